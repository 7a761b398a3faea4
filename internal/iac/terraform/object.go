package terraform

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/record/tfvalue"
)

// object is one instance of a resource.
type object struct {
	address, kind string
	// attrs is for comparing. Only shown, which lacks what is sensitive, may be printed.
	attrs, shown laxjson.Value
}

func newObject(address, kind string, attrs, unknown, sensitive any) *object {
	if attrs == nil {
		return nil
	}
	o := &object{address: address, kind: kind, attrs: change.ValueOf(mask(attrs, unknown)).JSON()}
	o.shown = o.attrs
	o.hide(sensitive)
	return o
}

func (o *object) hide(sensitive any) {
	var attrs any
	if o == nil || sensitive == nil || json.Unmarshal([]byte(o.shown.Raw()), &attrs) != nil {
		return
	}
	if marks, ok := sensitive.(map[string]any); ok { // The provider copies tags without their marks.
		attrs = mask(attrs, map[string]any{"tags_all": marks["tags"]})
	}
	o.shown = change.ValueOf(mask(attrs, sensitive)).JSON()
}

// mask returns a copy of value that is withheld wherever marks, which has the same shape, is true.
func mask(value, marks any) any {
	switch marks := marks.(type) {
	case bool:
		if marks {
			return tfvalue.Withheld
		}
	case map[string]any:
		if members, ok := value.(map[string]any); ok {
			members = maps.Clone(members)
			for key, mark := range marks {
				if masked := mask(members[key], mark); masked != nil {
					members[key] = masked
				}
			}
			return members
		}
	case []any:
		if items, ok := value.([]any); ok {
			items = slices.Clone(items)
			for i := range min(len(items), len(marks)) {
				items[i] = mask(items[i], marks[i])
			}
			return items
		}
	}
	return value
}

// Scope is where a state or a plan applies. An attachment names no account, and a
// Kubernetes object no cluster, so both are taken from the rest of the file.
type Scope struct {
	Accounts []string
	Clusters []string
	// Kubernetes is set if it has objects that need a cluster.
	Kubernetes bool
}

func (s *Scope) learn(o *object, managed bool) {
	if o == nil {
		return
	}
	add := func(list *[]string, v string) {
		if v != "" && v != tfvalue.Withheld && !slices.Contains(*list, v) {
			*list = append(*list, v)
		}
	}
	if o.kind == "aws_eks_cluster" || o.kind == "aws_eks_cluster_auth" {
		add(&s.Clusters, o.attrs.Key("name").String())
	}
	account := o.account()
	if o.kind == "aws_caller_identity" {
		account = o.attrs.Key("account_id").String()
	}
	// Another data source may be of another account.
	if _, err := strconv.Atoi(account); err == nil && (managed || o.kind == "aws_caller_identity") {
		add(&s.Accounts, account)
	}
	s.Kubernetes = s.Kubernetes || managed && strings.HasPrefix(o.kind, "kubernetes_") && o.mapping() != nil
}

// NeedsCluster reports whether there are Kubernetes objects whose cluster is in doubt.
func (s *Scope) NeedsCluster() bool { return s.Kubernetes && len(s.Clusters) != 1 }

func (s *Scope) hasAccount(account string) bool {
	return account == "" || len(s.Accounts) == 0 || slices.Contains(s.Accounts, account)
}

func (o *object) arn() arn.ARN {
	a, _ := arn.Parse(o.attrs.First("arn", "access_entry_arn", "association_arn").String())
	return a
}

func (o *object) account() string { return o.arn().AccountID }

func (o *object) mapping() *mapping {
	if o == nil {
		return nil
	}
	return byType[strings.TrimSuffix(strings.Replace(o.kind, "_v1_", "_", 1), "_v1")]
}

// targets names the resources that an object manages, in whole or in part.
func (o *object) targets(attrs laxjson.Value) (all []string) {
	m := o.mapping()
	if m == nil {
		return nil
	}
	for _, template := range m.keys {
		fromID := m.valuesInID(template, attrs)
		// Only one placeholder of a template is ever a list.
		for i, n := 0, 1; i < n; i++ {
			key := tfvalue.Expand(template, func(path string) string {
				values := keyValues(attrs, path)
				if len(values) == 0 && fromID[path] != "" {
					values = []string{fromID[path]}
				}
				n = max(n, len(values))
				if len(values) == 0 {
					return ""
				}
				return values[min(i, len(values)-1)]
			})
			switch service, rest, _ := strings.Cut(key, ":"); {
			case service == "k8s":
				all = append(all, key)
			case key != "":
				all = append(all, resource.LocalName("arn:aws:"+service+":::"+rest))
			}
		}
	}
	return all
}

// valuesInID returns a key's attributes as a resource's id has them. One whose making failed may have nothing else.
func (m *mapping) valuesInID(template string, attrs laxjson.Value) map[string]string {
	var paths []string
	tfvalue.Expand(template, func(path string) string {
		paths = append(paths, path)
		return path
	})
	parts := strings.SplitN(attrs.Key("id").String(), ":", len(paths))
	if m.part || len(parts) != len(paths) || tfvalue.IsWithheld(attrs.Key("id")) {
		return nil
	}
	values := map[string]string{}
	for i, path := range paths {
		values[path] = keyValue(path, parts[i])
	}
	return values
}

// keyValue returns an attribute's value as a key has it.
func keyValue(path, value string) string {
	if path != "principal_arn" || value == tfvalue.Withheld {
		return value
	}
	kind, _, _ := strings.Cut(resource.Short(value), "/")
	return kind + "/" + resource.Account(value) + "/" + resource.Name(value)
}

func keyValues(attrs laxjson.Value, path string) []string {
	values := tfvalue.At(attrs, path).Strings()
	switch {
	case len(values) == 1:
		return []string{keyValue(path, values[0])}
	case path == "metadata.namespace" && len(values) == 0:
		return []string{"default"}
	}
	return values
}

// isFor reports whether an object that has a resource's name is in its place too.
func (s *Scope) isFor(o *object, key, account string) bool {
	if k, ok := resource.ParseObject(key); ok {
		return len(s.Clusters) == 1 && s.Clusters[0] == k.Cluster && s.hasAccount(account)
	}
	a, _ := arn.Parse(key)
	if region := cmp.Or(o.arn().Region, o.attrs.Key("region").String()); a.Region != "" && region != "" && region != tfvalue.Withheld && region != a.Region {
		return false
	}
	if own := o.account(); own != "" && a.AccountID != "" {
		return own == a.AccountID
	}
	return s.hasAccount(a.AccountID)
}

// lookup returns the value that attributes give a field of the ledger, and the mapping that says so, or nil.
func (o *object) lookup(attrs laxjson.Value, name string) (change.Value, *field) {
	if m := o.mapping(); m != nil {
		for i := range m.fields {
			if v, ok := m.fields[i].read(attrs, name); ok {
				return v, &m.fields[i]
			}
		}
	}
	return "", nil
}

// index finds, by [catalog.LocalName], the things that have an object.
type index[T comparable] map[string][]T

func (x index[T]) add(o *object, thing T) {
	if o == nil {
		return
	}
	for _, b := range o.targets(o.attrs) {
		if !slices.Contains(x[b], thing) {
			x[b] = append(x[b], thing)
		}
	}
}

func (o *object) names(key string) bool {
	return o != nil && slices.Contains(o.targets(o.attrs), resource.LocalName(key))
}
