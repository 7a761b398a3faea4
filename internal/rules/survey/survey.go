// Package survey reads what a scan listed as sights of resources.
package survey

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/kind"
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
	// additions are second answers, which may come before the resources that they are about.
	additions []addition
	// last is the key of the latest resource to be put.
	last string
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
		if l.Account == "aws" {
			l.Account, l.Region = "", ""
		}
		if s.listings == nil {
			s.listings = map[string]*Listing{}
		}
		s.listings[scope] = l
	}
	s.listings[scope].Time = s.Now().UTC().Truncate(time.Microsecond)
	return s.listings[scope]
}

func kindUnder(member string) *kind.Kind {
	return catalog.Kinds()[slices.IndexFunc(catalog.Kinds(), func(k *kind.Kind) bool { return k.Live != nil && k.Live.Under == member })]
}

// Complete says that all of a kind have been put, in the survey's place and in a cluster if they belong to one.
// The kind is named by its [Live.Under].
func (s *Survey) Complete(under, clusterName string) {
	k := kindUnder(under)
	s.listing(k.Scope(s.placeOf(k), clusterName)).Whole = true
}

func (s *Survey) placeOf(k *kind.Kind) string {
	service, _, _ := strings.Cut(k.Key, ":")
	return resource.ARN(service, s.Region, s.Account, "")
}

// Found returns the content of those of a kind that have been put, in order of key.
func (s *Survey) Found(under string) (contents []laxjson.Value) {
	k := kindUnder(under)
	for _, l := range s.Listings() {
		for _, key := range slices.Sorted(maps.Keys(l.Items)) {
			if catalog.KindOf(key) != k {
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
	scope := k.Scope(s.placeOf(k), "")
	for _, l := range s.listings {
		for key, content := range l.Items {
			user := catalog.KindOf(key)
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

// put returns nil for a resource that is not worth keeping.
func (s *Survey) put(k *kind.Kind, content laxjson.Value) (*Listing, error) {
	arn := content.Get(k.Live.ARN).String()
	if arn != "" && !strings.HasPrefix(arn, "arn:") && k.IsAround() {
		if s.Account == "" || s.Region == "" {
			return nil, fmt.Errorf("%s do not say where they are; give --account and --region", k.Live.Under)
		}
		arn = k.Scope(s.placeOf(k), "") + arn
	}
	key := resource.Key(arn)
	switch {
	case resource.Account(arn) == "aws" && k.Service == "organizations" && s.Account != "": // Calls name it as the caller's own.
		key = strings.Replace(key, "::aws:", "::"+s.Account+":", 1)
	case catalog.KindOf(key) != k:
		return nil, fmt.Errorf("%s has no %s that can be read; give the answer as AWS printed it, without --query", nameOf(k, content), k.Live.ARN)
	}
	members := membersOf(content, func(member string) bool {
		isNoise := func(noise string) bool { return strings.EqualFold(noise, member) }
		return member != "ResultMetadata" && !slices.ContainsFunc(k.Live.Noise, isNoise)
	})
	if k.Live.Trim != nil && !k.Live.Trim(members) {
		return nil, nil //nolint:nilnil // It is passed over.
	}
	l := s.listing(catalog.ScopeOf(key))
	l.Items[key], s.last = spelled(members), key
	return l, nil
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
	for _, k := range catalog.Kinds() {
		switch {
		case k.Live == nil:
		case k.Live.With != "" && answer.Has(k.Live.With):
			s.additions = append(s.additions, addition{k, answer, cut, s.last})
			return nil
		case answer.Get(k.Live.Under).IsObject() || answer.Get(k.Live.Under).IsArray():
			if err = s.addAll(k, answer.Get(k.Live.Under), k.Live.Lists && !cut); err != nil {
				return err
			}
		}
	}
	return err
}

func (s *Survey) addAll(k *kind.Kind, items laxjson.Value, whole bool) error {
	for _, content := range items.Items() {
		l, err := s.put(k, content)
		if err != nil {
			return err
		}
		if l != nil && resource.Account(l.Scope) != "aws" { // No account's listing has all of AWS's own.
			l.Whole = l.Whole || whole
		}
	}
	return nil
}

// join adds a second answer to the content of the resource that it is about.
func (s *Survey) join(a addition) error {
	k := a.kind
	if a.cut {
		return fmt.Errorf("a list of %s is cut short; print it without --max-items", k.Live.With)
	}
	for _, l := range s.listings {
		for key, item := range l.Items {
			content := laxjson.Parse(item)
			differs := func(member string) bool { return content.Key(member).String() != a.answer.Key(member).String() }
			if catalog.KindOf(key) != k || slices.ContainsFunc(k.Live.On, differs) || k.Live.On == nil && key != a.after {
				continue
			}
			both := laxjson.List(append(content.Key(k.Live.With).Items(), a.answer.Key(k.Live.With).Items()...))
			rest := kept(content, func(member string) bool { return member != k.Live.With })
			_, err := s.put(k, laxjson.Parse(laxjson.With(rest, k.Live.With, both.Raw())))
			return err
		}
	}
	return fmt.Errorf("these %s do not say whose they are; give the description of that %s before them", k.Live.With, k.On.Noun)
}

// nameOf names a resource whose ARN cannot be read, as well as its content allows.
func nameOf(k *kind.Kind, content laxjson.Value) string {
	noun := strings.ReplaceAll(k.On.Noun, " ", "")
	if name := content.First(noun+"Name", "name", k.Live.ARN, "principalArn").String(); name != "" {
		return k.On.Noun + " " + text.Clip(text.Line(name), kind.MaxQuoted)
	}
	return "an item of " + k.Live.Under
}

type addition struct {
	kind   *kind.Kind
	answer laxjson.Value
	cut    bool
	// after is the key of the resource that came before it.
	after string
}

// Join adds each second answer to the resource that it is about. Call it after the last Add.
func (s *Survey) Join() error {
	for _, a := range s.additions {
		if err := s.join(a); err != nil {
			return err
		}
	}
	s.additions = nil
	return nil
}
