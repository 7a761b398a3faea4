package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/record/kubeaudit"
	"offtrail/internal/record/redact"
)

// Listing is what a scan found in one scope.
type Listing struct {
	// Scope is as [ScopeOf] gives it.
	Scope, Account, Region string
	Time                   time.Time
	// Whole says that the scope has nothing else.
	Whole bool
	// Items has each resource's redacted content, by key.
	Items map[string]string
}

// Survey sorts the answers of AWS and of kubectl into listings. It knows them by their content.
type Survey struct {
	// Now gives the time at which the latest answer was true.
	Now func() time.Time
	// Account, Region and Cluster say where resources are whose content does not.
	Account, Region, Cluster string
	// Kinds are the Kubernetes kinds to take besides the usual.
	Kinds []string
	// Unwatched counts the objects of other kinds.
	Unwatched int

	listings map[string]*Listing
}

// Listings returns what has been gathered, in order of scope.
func (s *Survey) Listings() (all []Listing) {
	for _, scope := range slices.Sorted(maps.Keys(s.listings)) {
		all = append(all, *s.listings[scope])
	}
	return all
}

func (s *Survey) listing(scope string) *Listing {
	if s.listings[scope] == nil {
		l := &Listing{Scope: scope, Account: cmp.Or(resource.Account(scope), s.Account), Region: resource.Region(scope), Items: map[string]string{}}
		l.Region = cmp.Or(l.Region, s.Region)
		if s.listings == nil {
			s.listings = map[string]*Listing{}
		}
		s.listings[scope] = l
	}
	s.listings[scope].Time = s.Now().UTC().Truncate(time.Microsecond)
	return s.listings[scope]
}

func kindUnder(member string) *Kind {
	return Kinds()[slices.IndexFunc(Kinds(), func(k *Kind) bool { return k.Live != nil && k.Live.Under == member })]
}

// Complete says that all of a kind have been put, in the survey's place and in a cluster if they belong to one.
// The kind is named by its [Live.Under].
func (s *Survey) Complete(under, clusterName string) {
	k := kindUnder(under)
	s.listing(k.scope(s.placeOf(k), clusterName)).Whole = true
}

func (s *Survey) placeOf(k *Kind) string {
	service, _, _ := strings.Cut(k.Key, ":")
	return resource.ARN(service, s.Region, s.Account, "")
}

// Found returns the content of those of a kind that have been put, in order of key.
func (s *Survey) Found(under string) (contents []laxjson.Value) {
	k := kindUnder(under)
	for _, l := range s.Listings() {
		for _, key := range slices.Sorted(maps.Keys(l.Items)) {
			if KindOf(key) != k {
				break
			}
			contents = append(contents, laxjson.Parse(l.Items[key]))
		}
	}
	return contents
}

// Used returns the ids of the resources of a kind, in the survey's place, that those which have been put depend on.
func (s *Survey) Used(under string) (ids []string) {
	k := kindUnder(under)
	scope := k.scope(s.placeOf(k), "")
	for _, l := range s.listings {
		for key, content := range l.Items {
			user := KindOf(key)
			if user == nil || user.Live == nil || user.Live.Uses == nil {
				continue
			}
			for _, arn := range user.Live.Uses(&cloudtrail.Record{Account: l.Account, Region: l.Region, Params: laxjson.Parse(content)}) {
				if id, isHere := strings.CutPrefix(arn, scope); isHere {
					ids = append(ids, id)
				}
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Put adds one resource of the kind that is named by its [Live.Under].
func (s *Survey) Put(under, content string) error {
	_, err := s.put(kindUnder(under), laxjson.Parse(content))
	return err
}

// put returns nil for a resource that is AWS's own.
func (s *Survey) put(k *Kind, content laxjson.Value) (*Listing, error) {
	arn := content.Get(k.Live.ARN).String()
	if arn != "" && !strings.HasPrefix(arn, "arn:") && k.isAround() {
		if s.Account == "" || s.Region == "" {
			return nil, fmt.Errorf("%s do not say where they are; give --account and --region", k.Live.Under)
		}
		arn = k.scope(s.placeOf(k), "") + arn
	}
	key := resource.Key(arn)
	switch {
	case resource.Account(arn) == "aws":
		return nil, nil //nolint:nilnil // It is passed over.
	case KindOf(key) != k:
		return nil, fmt.Errorf("an item of %s has no %s; give the answer as AWS printed it, without --query", k.Live.Under, k.Live.ARN)
	}
	l := s.listing(ScopeOf(key))
	l.Items[key] = kept(content, func(member string) bool {
		isNoise := func(noise string) bool { return strings.EqualFold(noise, member) }
		return member != "ResultMetadata" && !slices.ContainsFunc(k.Live.Noise, isNoise)
	})
	return l, nil
}

// kept returns some members of a resource's content, in one spelling and without secrets.
func kept(content laxjson.Value, keep func(member string) bool) string {
	var members map[string]any
	_ = json.Unmarshal([]byte(content.Raw()), &members) // It has been seen to be an object.
	maps.DeleteFunc(members, func(member string, _ any) bool { return !keep(member) })
	return redact.JSON(string(change.ValueOf(tidied(members))))
}

// plainDocument undoes a policy's URL encoding, which would hide its secrets, and drops its white space, of which IAM takes far more than the ledger keeps.
func plainDocument(document string) string {
	if strings.HasPrefix(document, "%") {
		document, _ = url.PathUnescape(document)
	}
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(document)) != nil {
		return document
	}
	return compact.String()
}

// tidied leaves out what is null, and makes policies plain.
func tidied(v any) any {
	switch v := v.(type) {
	case map[string]any:
		maps.DeleteFunc(v, func(_ string, member any) bool { return member == nil })
		for key, member := range v {
			v[key] = tidied(member)
			if document, isText := member.(string); isText && strings.HasSuffix(key, "Document") {
				v[key] = plainDocument(document)
			}
		}
	case []any:
		for i := range v {
			v[i] = tidied(v[i])
		}
	}
	return v
}

// ErrUnknownAnswer means that a JSON object is none that a scan reads.
var ErrUnknownAnswer = errors.New("this is no answer that a scan reads")

// Add takes in what the AWS CLI or kubectl printed.
func (s *Survey) Add(answer laxjson.Value) error {
	if answer.Has("apiVersion") && answer.Has("kind") {
		return s.addObjects(answer)
	}
	cut := answer.Key("IsTruncated").True() || answer.First("NextToken", "Marker").String() != ""
	err := ErrUnknownAnswer
	for _, k := range Kinds() {
		switch {
		case k.Live == nil:
		case k.Live.With != "" && answer.Has(k.Live.With):
			return s.join(k, answer, cut)
		case answer.Get(k.Live.Under).IsObject() || answer.Get(k.Live.Under).IsArray():
			if err = s.addAll(k, answer.Get(k.Live.Under), k.Live.Lists && !cut); err != nil {
				return err
			}
		}
	}
	return err
}

func (s *Survey) addAll(k *Kind, items laxjson.Value, whole bool) error {
	for _, content := range items.Items() {
		l, err := s.put(k, content)
		if err != nil {
			return err
		}
		if l != nil {
			l.Whole = l.Whole || whole
		}
	}
	return nil
}

// join adds a second answer to the content of the resource that it is about.
func (s *Survey) join(k *Kind, answer laxjson.Value, cut bool) error {
	for _, l := range s.listings {
		for key, item := range l.Items {
			content := laxjson.Parse(item)
			differs := func(member string) bool { return content.Key(member).String() != answer.Key(member).String() }
			if KindOf(key) != k || slices.ContainsFunc(k.Live.On, differs) {
				continue
			}
			if cut {
				return fmt.Errorf("its %s are cut short; print them without --max-items", k.Live.With)
			}
			_, err := s.put(k, laxjson.Parse(laxjson.With(item, k.Live.With, answer.Key(k.Live.With).Raw())))
			return err
		}
	}
	return fmt.Errorf("these %s do not say whose they are; give the description of that %s before them", k.Live.With, k.On.Noun)
}

// addObjects takes in a Kubernetes object, or a list, which is whole for the kinds and namespaces that it holds.
func (s *Survey) addObjects(answer laxjson.Value) error {
	if s.Cluster == "" {
		return errors.New("kubectl does not say which cluster this is; name it with --cluster")
	}
	objects, whole := []laxjson.Value{answer}, false
	if answer.Has("items") {
		objects, whole = answer.Key("items").Items(), answer.Get("metadata.continue").String() == ""
	}
	for _, object := range objects {
		e := &kubeaudit.Event{Kind: resourceOf(object, answer), Namespace: object.Get("metadata.namespace").String(), Name: object.Get("metadata.name").String()}
		k := watchedKind(e, s.Kinds)
		if k == nil || e.Name == "" {
			s.Unwatched++
			continue
		}
		key := resource.Object{Cluster: s.Cluster, Namespace: e.Namespace, Kind: e.Kind, Name: e.Name}.Key()
		l := s.listing(ScopeOf(key))
		l.Items[key], l.Whole = keptObject(k, object), l.Whole || whole
	}
	return nil
}

// resourceOf names an object's kind as an audit event does. The items of a typed list leave that to the list.
func resourceOf(object, list laxjson.Value) string {
	kind := strings.ToLower(cmp.Or(object.Key("kind").String(), strings.TrimSuffix(list.Key("kind").String(), "List")))
	switch {
	case strings.HasSuffix(kind, "y") && !strings.HasSuffix(kind, "ay"):
		kind = strings.TrimSuffix(kind, "y") + "ie"
	case strings.HasSuffix(kind, "s"):
		kind += "e"
	}
	group, _, grouped := strings.Cut(cmp.Or(object.Key("apiVersion").String(), list.Key("apiVersion").String()), "/")
	return kind + "s" + when(grouped, "."+group)
}

// keptObject leaves out all that no field reads, such as a Secret's data and the annotations that may repeat it.
func keptObject(k *Kind, object laxjson.Value) string {
	content := kept(object, func(member string) bool {
		return member != "metadata" && slices.ContainsFunc(k.Fields, func(f Field) bool { return f.Object.Keys[0] == member })
	})
	metadata := kept(object.Key("metadata"), func(member string) bool {
		return slices.Contains([]string{"name", "namespace", "labels", "deletionTimestamp"}, member)
	})
	return laxjson.With(content, "metadata", metadata)
}
