package kind

import (
	"cmp"
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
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
	// Added marks a kind that only the config asks for. It may keep what matters elsewhere than in its spec.
	Added bool
}

// ObjectPath says where a field is in the object after a write. The field's form is also given a missing member.
type ObjectPath struct {
	// Keys lead to it through the object's members.
	Keys []string
	// Merged marks a map or list that a patch adds to, rather than replaces.
	Merged bool
	// Explicit marks a field that a write sets even by leaving it out.
	Explicit bool
	// Fixed marks a field that can only be changed by making the object again.
	Fixed bool
	// Spell, if set, turns a value back into what an object has. Without it, that is taken from an earlier record.
	Spell func(change.Value) any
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
	return text.When(!logged && !c.Kube.Truncated && !c.Kube.Deletes(), "its content is not logged")
}}

func (f Field) offer(r *Reading, object kubeaudit.Object, room *int) {
	v, present := object.Value, object.Exists()
	for _, key := range f.Object.Keys {
		if IsOmitted(v) {
			break
		}
		present = present && v.Has(key)
		v = v.Key(key)
	}
	// A part of a JSON patch that is cut may have been about any field.
	if IsCut(v) || !object.Whole && r.Kube.Request.IsArray() && IsCut(r.Kube.Request) {
		r.add(Setting{Field: f.Name, Value: change.Digest(cmp.Or(v.Raw(), r.Kube.Request.Raw()))}, f.Checks, room)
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
		r.add(Setting{Field: f.Name + " (patched)", Value: fragment}, f.Checks, room)
		r.add(Setting{Field: f.Name + " (patched)"}, nil, room)
		r.add(Setting{Field: f.Name}, nil, room)
	case present || object.Whole:
		r.add(Setting{Field: f.Name, Value: f.Form.API(v), Implied: !present && !f.Object.Explicit}, f.Checks, room)
	case !object.Exists():
		r.add(Setting{Field: f.Name}, nil, room)
	}
}

// ReadObject returns what an audit event on an object of the kind says by itself.
func (k *Kind) ReadObject(e *kubeaudit.Event, cluster string) *Reading {
	verb := e.Verb
	if e.Creates() {
		verb = "create" // A patch or an update makes what it does not find.
	}
	rule := k.Object.rule(verb)
	rule.Checks = append(slices.Clip(rule.Checks), k.truncation(), bodiless)
	r := &Reading{
		Target: Target{Cluster: cluster, Label: k.Object.Noun}, Effect: Effect{Life: rule.Life},
		Kind: k, Rule: rule, Record: &cloudtrail.Record{Name: e.Verb}, Kube: e, outcome: e.Outcome(),
	}
	if name := cmp.Or(e.Name, text.When(e.Verb == "deletecollection", "*")); name != "" {
		r.Resource = resource.Object{Cluster: cluster, Namespace: e.Namespace, Kind: e.Kind, Name: name}.Key()
		r.Label += " " + text.When(e.Namespace != "", e.Namespace+"/") + name
	} else if e.Kind != "" {
		r.Label = text.Article(k.Object.Noun)
	}
	r.Label += text.When(cluster != "", " in cluster "+cluster)
	room, object := maxSetBytes, e.Object()
	for _, f := range k.Fields {
		if !e.Deletes() {
			f.offer(r, object, &room)
		}
	}
	return r
}
