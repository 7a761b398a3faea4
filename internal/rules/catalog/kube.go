package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/record/kubeaudit"
)

// Object describes the writes to a kind of Kubernetes object.
type Object struct {
	// Resource is the kind as [kubeaudit.Event] names it.
	Resource string
	Noun     string
	Severity change.Severity
	// Made, Updated and Removed judge a create, any other write, and a delete.
	Made, Updated, Removed []Check
}

// ObjectPath says where a field is in the object after a write. The field's form is also given a missing member.
type ObjectPath struct {
	// Keys lead to it through the object's members.
	Keys []string
	// Merged marks a map or list that a patch adds to, rather than replaces.
	Merged bool
	// Explicit marks a field that a write sets even by leaving it out.
	Explicit bool
}

// clusterObject returns a kind of object that is in no namespace. Every kind has labels.
func clusterObject(o Object, fields ...Field) *Kind {
	return &Kind{Key: "k8s:*/" + o.Resource + "/*", Object: &o, Fields: append(slices.Clip(fields), labels)}
}

// namespacedObject returns a kind of object that goes with its namespace.
func namespacedObject(o Object, fields ...Field) *Kind {
	k := clusterObject(o, fields...)
	k.Parent = namespace
	return k
}

// WatchedKinds lists the kinds that are always watched, aws-auth aside, as [kubeaudit.Event] names them.
func WatchedKinds() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(registered.objects)), func(name string) bool { return name == awsAuth.Object.Resource })
}

// AWSAuth is the one ConfigMap that is watched, in kube-system.
const AWSAuth = "aws-auth"

// watchedKind returns nil for an object that is not watched. extra has patterns for more kinds.
func watchedKind(e *kubeaudit.Event, extra []string) *Kind {
	// A namespace's labels can be written through its subresources too.
	if e.Subresource != "" && e.Subresource != "scale" && (e.Kind != "namespaces" || strings.HasSuffix(e.User, ":kube-system:namespace-controller")) {
		return nil
	}
	plural, _, _ := strings.Cut(e.Kind, ".")
	switch {
	case e.Kind == "configmaps" && e.Namespace == "kube-system" && (e.Name == AWSAuth || e.Verb == "deletecollection"):
		return awsAuth
	case e.Kind != "configmaps" && registered.objects[e.Kind] != nil:
		return registered.objects[e.Kind]
	case e.Kind == "" && e.Truncated:
		return clusterObject(Object{Noun: "an object", Severity: change.High}) // It could be of any kind.
	case e.Kind != "" && (glob.Any(extra, e.Kind) || glob.Any(extra, plural)):
		return otherKind(Object{Resource: e.Kind, Noun: plural, Severity: change.Medium}, e.Subresource == "scale")
	}
	return nil
}

// ReadKube returns what an audit event says by itself, or nil if its object is not watched.
func ReadKube(e *kubeaudit.Event, cluster string, extraKinds []string) *Reading {
	k := watchedKind(e, extraKinds)
	if k == nil {
		return nil
	}
	verb := e.Verb
	if e.Creates() {
		verb = "create" // A patch or an update makes what it does not find.
	}
	rule := k.Object.rule(verb)
	rule.Checks = append(slices.Clip(rule.Checks), k.truncation(), bodiless)
	r := &Reading{
		Target: Target{Cluster: cluster, Label: k.Object.Noun}, Effect: Effect{Life: rule.Life},
		rule: rule, record: &cloudtrail.Record{Name: e.Verb}, kube: e, outcome: e.Outcome(),
	}
	if name := cmp.Or(e.Name, when(e.Verb == "deletecollection", "*")); name != "" {
		r.Resource = resource.Object{Cluster: cluster, Namespace: e.Namespace, Kind: e.Kind, Name: name}.Key()
		r.Label += " " + when(e.Namespace != "", e.Namespace+"/") + name
	} else if e.Kind != "" {
		r.Label = article(k.Object.Noun)
	}
	r.Label += when(cluster != "", " in cluster "+cluster)

	r.described = registered.objects[e.Kind] == k
	room, object := maxSetBytes, e.Object()
	for _, f := range k.Fields {
		if !e.Deletes() {
			f.offer(r, object, &room)
		}
	}
	return r
}

func (o *Object) rule(verb string) *Rule {
	rule := &Rule{On: &Locator{Noun: o.Noun}, Says: "update {it}: {diff}", Severity: o.Severity, Checks: o.Updated}
	switch verb {
	case "create":
		rule.Life, rule.Says, rule.Checks = Creates, "create {it}", o.Made
	case "delete", "deletecollection":
		rule.Life, rule.Says, rule.Checks = Deletes, "delete {it}", o.Removed
	}
	return rule
}

// truncation weighs a write that has lost its content as the gravest that it could have been.
func (k *Kind) truncation() Check {
	return Check{Severity: change.Medium, Test: func(c *Call) string {
		const words = "its audit entry was truncated, so what it changed is unknown"
		if !c.Kube.Truncated {
			return ""
		}
		for _, f := range k.Fields {
			if c.Life != Deletes {
				c.raiseWorst(words, f.Checks)
			}
		}
		return words
	}}
}

var bodiless = Check{Test: func(c *Call) string {
	logged := c.Kube.Request.Exists() || c.Kube.Response.Exists()
	return when(!logged && !c.Kube.Truncated && !c.Kube.Deletes(), "its content is not logged")
}}

func (f Field) offer(r *Reading, object kubeaudit.Object, room *int) {
	v, present := object.Value, object.Exists()
	for _, key := range f.Object.Keys {
		if isOmitted(v) {
			break
		}
		present = present && v.Has(key)
		v = v.Key(key)
	}
	// A part of a JSON patch that is cut may have been about any field.
	if isCut(v) || !object.Whole && r.kube.Request.IsArray() && isCut(r.kube.Request) {
		r.offer(Setting{Field: f.Name, Value: change.Digest(cmp.Or(v.Raw(), r.kube.Request.Raw()))}, f.Checks, room)
		return
	}
	var fragment change.Value
	if added := object.Added[f.Object.Keys[len(f.Object.Keys)-1]]; added != nil {
		fragment = f.Form.API(laxjson.List(added))
	} else if present && f.Object.Merged && !object.Whole {
		fragment = f.Form.API(v)
	}

	switch {
	case fragment.Known():
		// What the patch brought is judged by itself, and the whole is no longer known.
		r.offer(Setting{Field: f.Name + " (patched)", Value: fragment}, f.Checks, room)
		r.offer(Setting{Field: f.Name + " (patched)"}, nil, room)
		r.offer(Setting{Field: f.Name}, nil, room)
	case present || object.Whole:
		r.offer(Setting{Field: f.Name, Value: f.Form.API(v), Implied: !present && !f.Object.Explicit}, f.Checks, room)
	case !object.Exists():
		r.offer(Setting{Field: f.Name}, nil, room)
	}
}

// orAbsent is the value of a member as it stands.
func orAbsent(v laxjson.Value) change.Value { return cmp.Or(valueOf(v), change.Absent) }

func spec(checks ...FieldCheck) Field {
	return Field{Name: "spec", Object: ObjectPath{Keys: []string{"spec"}, Merged: true}, Form: Form{API: orAbsent}, Checks: checks}
}

// each is the value of a list whose order does not matter, given the value of an item.
func each(item func(laxjson.Value) change.Value) func(laxjson.Value) change.Value {
	return func(list laxjson.Value) change.Value {
		values := []change.Value{}
		for _, v := range list.Items() {
			if v.Exists() {
				values = append(values, item(v))
			}
		}
		slices.Sort(values)
		return change.ValueOf(slices.Compact(values))
	}
}

// gainedItems returns the items that a list has and did not have.
func gainedItems(d change.Delta) []laxjson.Value {
	before := d.Before.JSON().Items()
	return slices.DeleteFunc(d.After.JSON().Items(), func(item laxjson.Value) bool {
		return !item.Exists() || slices.ContainsFunc(before, func(old laxjson.Value) bool { return old.Raw() == item.Raw() })
	})
}

// wordItems words those of a list's new items for which word has words.
func wordItems(verb string, word func(laxjson.Value) string) func(*Call, change.Delta) string {
	return func(_ *Call, d change.Delta) string {
		var words []string
		for _, item := range gainedItems(d) {
			if w := word(item); w != "" {
				words = append(words, w)
			}
		}
		return listed(verb, words)
	}
}

// gainedAndLost only informs the summary.
func gainedAndLost(verb string, word func(laxjson.Value) string) FieldCheck {
	return FieldCheck{Test: func(c *Call, d change.Delta) string {
		return either(wordItems(verb, word)(c, d), wordItems("no longer "+verb, word)(c, reversed(d)))
	}}
}
