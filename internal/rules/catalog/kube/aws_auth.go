package kube

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"offtrail/internal/model/bounded"
	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/kind"
)

var authData = []kind.Field{
	mappings("mapRoles").ShapedInTerraform("data.mapRoles", asIs),
	mappings("mapUsers").ShapedInTerraform("data.mapUsers", asIs),
	kind.Field{Name: "mapAccounts", Object: kind.ObjectPath{Keys: []string{"data", "mapAccounts"}, Spell: asItIs}, Form: kind.Form{API: kind.OrAbsent}}.ShapedInTerraform("data.mapAccounts", asIs),
}

// AuthMap is aws-auth, which maps IAM identities to a cluster's users.
var AuthMap = namespacedObject(
	kind.Object{Resource: "configmaps", Noun: "ConfigMap", Severity: change.Medium, Removed: removal(nil, "every identity that it mapped loses access")},
	authData...,
).ManagedAs("kubernetes_config_map").PartlyManagedAs("kubernetes_config_map_data", authData...)

// mapping is one entry of aws-auth.
type mapping struct {
	RoleARN  string   `json:"rolearn,omitempty"`
	UserARN  string   `json:"userarn,omitempty"`
	Username string   `json:"username,omitempty"`
	Groups   []string `json:"groups,omitempty"`
}

func mappings(key string) kind.Field {
	words := func(m laxjson.Value) string {
		groups := strings.Join(m.Key("groups").Strings(), "+")
		return m.First("rolearn", "userarn").String() + " to " + cmp.Or(groups, m.Key("username").String())
	}
	return kind.Field{
		Name: key, Object: kind.ObjectPath{Keys: []string{"data", key}, Spell: func(v change.Value) any { return cmp.Or(v.JSON().String(), string(v)) }},
		Form: kind.Form{API: func(text laxjson.Value) change.Value {
			var list []mapping
			// As in EKS, the YAML is read as JSON, whose keys may have any case.
			documents, err := bounded.YAMLToJSON(text.String())
			if err != nil || json.Unmarshal([]byte(cmp.Or(cmp.Or(documents...), "null")), &list) != nil {
				return kind.OrAbsent(text)
			}
			for _, m := range list {
				slices.Sort(m.Groups)
			}
			return kind.Each(func(m laxjson.Value) change.Value { return change.Value(m.Raw()) })(change.ValueOf(list).JSON())
		}},
		Checks: []kind.FieldCheck{
			{When: "it maps someone to system:masters, or to a component's name", Severity: change.High, Techniques: kind.AddsClusterRoles, Test: func(c *kind.Call, d change.Delta) string {
				if raw := d.After.JSON().String(); raw != "" { // It is not YAML that we can read, and may yet be to EKS.
					return cmp.Or(text.When(strings.Contains(raw, "system:masters"), "names system:masters"), key+" cannot be read, so it may map anyone")
				}
				return kind.WordItems("maps", func(m laxjson.Value) string {
					name := m.Key("username").String()
					posing := strings.HasPrefix(name, "eks:") || strings.HasPrefix(name, "system:") && !strings.HasPrefix(name, "system:node:")
					groups := m.Key("groups").Strings()
					return text.When(posing || slices.Contains(groups, "system:masters") || slices.Contains(groups, change.Redacted), words(m))
				})(c, d)
			}},
			kind.GainedAndLost("maps", words),
		},
	}
}
