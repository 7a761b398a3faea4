package restore

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"offtrail/internal/engine/incident"
	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/kubeaudit"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/kind"
)

// restoreObject writes the steps for a Kubernetes object.
func (w *writer) restoreObject(life *incident.Field) {
	o, _ := resource.ParseObject(w.Resource)
	w.kind = catalog.ObjectKind(&kubeaudit.Event{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}, []string{"*"})
	label := o.Kind + " " + text.When(o.Namespace != "", o.Namespace+"/") + o.Name
	fixed := slices.IndexFunc(w.remnant.Fields, func(f *incident.Field) bool { return w.fieldOf(f.Name).Object.Fixed })
	switch {
	case o.Cluster == "":
		w.add(PutBack, "put back "+label, w.remnant.Fields[0], "", errors.New("no record says which cluster it is in; read its log again with --cluster"))
	case o.Name == "*":
		w.add(Remake, "make "+label+" again", w.remnant.Fields[0], "", errors.New("the record does not say which objects were deleted"))
	case life != nil && life.Now == change.True:
		// A binding is a way in, so it goes early. A namespace may hold what is yet to be put back.
		stage := map[bool]Stage{true: Delete, false: TakeAway}[o.Kind == "namespaces"]
		w.add(stage, "delete "+label, life, w.kubectl(o, "delete", o.Kind+"/"+o.Name, "--ignore-not-found"), nil)
	case life != nil:
		command, err := w.apply(o, "apply")
		w.add(Remake, "make "+label+" again", life, command, err)
	case fixed >= 0:
		command, err := w.apply(o, "replace", "--force")
		w.add(PutBack, "put back "+label, w.remnant.Fields[fixed], command, err)
	default:
		for _, f := range w.remnant.Fields {
			command, err := w.patch(o, f)
			w.add(PutBack, "put back "+f.Name+" of "+label, f, command, err)
		}
	}
}

func (w *writer) fieldOf(name string) kind.Field {
	field, _ := cmp.Or(w.kind, &kind.Kind{}).Field(name)
	return field
}

// kubectl names the context that 'aws eks update-kubeconfig' gives a cluster.
func (w *writer) kubectl(o resource.Object, args ...string) string {
	cluster := resource.Cluster{Name: o.Cluster, Account: w.remnant.Account, Region: w.remnant.Region}
	words := slices.Concat([]string{"kubectl", "--context=" + cluster.String()}, args)
	if o.Namespace != "" {
		words = append(words, "--namespace="+o.Namespace)
	}
	for i, word := range words {
		words[i] = text.ShellWord(word)
	}
	return strings.Join(words, " ")
}

func (w *writer) patch(o resource.Object, f *incident.Field) (string, error) {
	field := w.fieldOf(f.Name)
	was, err := w.spelled(field, f)
	if err != nil {
		return "", err
	}
	patch := node{}
	patch.put(field.Object.Keys, mergePatch(f.Now.JSON(), was))
	return w.kubectl(o, "patch", o.Kind+"/"+o.Name, "--type=merge", "--patch="+inertJSON(patch)), nil
}

// apply returns a command that is given the whole object as it is to be.
func (w *writer) apply(o resource.Object, args ...string) (string, error) {
	if w.kind == nil || w.kind.Object.Added {
		return "", errors.New("the ledger keeps only a part of such an object")
	}
	_, group, _ := strings.Cut(o.Kind, ".")
	object := node{"apiVersion": strings.TrimPrefix(group+"/v1", "/"), "kind": w.kind.Object.Noun}
	known := false
	for _, field := range w.kind.Fields {
		value := w.present(field.Name)
		f := cmp.Or(w.remnant.Field(field.Name), &incident.Field{Name: field.Name, Was: value})
		if known = known || f.Was.Present(); !f.Was.Present() && f.Tangled == "" {
			continue
		}
		was, err := w.spelled(field, f)
		if err != nil {
			return "", err
		}
		object.put(field.Object.Keys, was)
	}
	if !known && o.Kind != "namespaces" {
		return "", errUnknown
	}
	object.put([]string{"metadata", "name"}, change.ValueOf(o.Name))
	return "printf '%s\\n' " + text.ShellWord(inertJSON(object)) + " | " + w.kubectl(o, append(args, "--filename=-")...), nil
}

// spelled returns a field's earlier value as an object has it.
func (w *writer) spelled(field kind.Field, f *incident.Field) (change.Value, error) {
	switch err := obstacle(f, f.Was); {
	case err != nil:
		return "", err
	case field.Object.Keys == nil:
		return "", errNoCommand
	case f.Was == change.Absent:
		return f.Was, nil
	case field.Object.Spell != nil:
		return change.ValueOf(field.Object.Spell(f.Was)), nil
	}
	for record := range w.records {
		v := laxjson.Parse(record).First("responseObject", "requestObject", "content")
		for _, key := range field.Object.Keys {
			v = v.Key(key)
		}
		if v.Exists() && field.Form.API(v) == f.Was {
			written := change.Canonical(v.Raw())
			return written, usable(written)
		}
	}
	return "", errors.New("no record in the ledger has its earlier value as it was written")
}

// mergePatch returns what turns one value into another, as RFC 7386 has it.
func mergePatch(from laxjson.Value, to change.Value) change.Value {
	if !from.IsObject() || to != change.Absent && !to.JSON().IsObject() {
		return to
	}
	members, present := map[string]change.Value{}, maps.Collect(from.Members())
	for key := range present {
		members[key] = change.Absent
	}
	for key, member := range to.JSON().Members() {
		members[key] = mergePatch(present[key], change.Value(member.Raw()))
	}
	return change.ValueOf(members)
}

// node is a JSON object under construction.
type node map[string]any

// put sets a member, and keeps any that are set beside it or inside it.
func (n node) put(path []string, value change.Value) {
	name := path[0] //nolint:gosec // No path is empty.
	inner, isNode := n[name].(node)
	if len(path) == 1 && (!value.JSON().IsObject() || value == "{}") {
		n[name] = value
		return
	}
	if !isNode {
		inner = node{}
		n[name] = inner
	}
	if len(path) > 1 {
		inner.put(path[1:], value)
		return
	}
	for key, member := range value.JSON().Members() {
		inner[key] = change.Value(member.Raw())
	}
}

// inertJSON encodes a value on one line, with nothing in it that a terminal acts on.
func inertJSON(v any) string { return text.InertJSON(string(change.ValueOf(v))) }
