package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
)

var authData = []Field{
	mappings("mapRoles").terraformShaped("data.mapRoles", asIs),
	mappings("mapUsers").terraformShaped("data.mapUsers", asIs),
	Field{Name: "mapAccounts", Object: ObjectPath{Keys: []string{"data", "mapAccounts"}}, Form: Form{API: orAbsent}}.terraformShaped("data.mapAccounts", asIs),
}

var awsAuth = namespacedObject(
	Object{Resource: "configmaps", Noun: "ConfigMap", Severity: change.Medium, Removed: removal(nil, "every identity that it mapped loses access")},
	authData...,
).managedAs("kubernetes_config_map").partlyManagedAs("kubernetes_config_map_data", authData...)

// mapping is one entry of aws-auth.
type mapping struct {
	RoleARN  string   `json:"rolearn,omitempty"`
	UserARN  string   `json:"userarn,omitempty"`
	Username string   `json:"username,omitempty"`
	Groups   []string `json:"groups,omitempty"`
}

// UnmarshalYAML ignores the case of keys, as EKS's authenticator does.
func (m *mapping) UnmarshalYAML(node *yaml.Node) error {
	var members map[string]yaml.Node
	if err := node.Decode(&members); err != nil {
		return err
	}
	into := map[string]any{"rolearn": &m.RoleARN, "userarn": &m.UserARN, "username": &m.Username, "groups": &m.Groups}
	for key, member := range members {
		field, isKnown := into[strings.ToLower(key)]
		if !isKnown {
			continue
		}
		if field == nil {
			return fmt.Errorf("%s is given twice", key)
		}
		if err := member.Decode(field); err != nil {
			return err
		}
		into[strings.ToLower(key)] = nil
	}
	return nil
}

func mappings(key string) Field {
	words := func(m laxjson.Value) string {
		groups := strings.Join(m.Key("groups").Strings(), "+")
		return m.First("rolearn", "userarn").String() + " to " + cmp.Or(groups, m.Key("username").String())
	}
	return Field{
		Name: key, Object: ObjectPath{Keys: []string{"data", key}},
		Form: Form{API: func(text laxjson.Value) change.Value {
			var list []mapping
			if yaml.Unmarshal([]byte(text.String()), &list) != nil {
				return orAbsent(text)
			}
			for _, m := range list {
				slices.Sort(m.Groups)
			}
			return each(func(m laxjson.Value) change.Value { return change.Value(m.Raw()) })(change.ValueOf(list).JSON())
		}},
		Checks: []FieldCheck{
			{When: "it maps someone to system:masters, or to a component's name", Severity: change.High, Techniques: addsClusterRoles, Test: func(c *Call, d change.Delta) string {
				if text := d.After.JSON().String(); text != "" { // It is not YAML that we can read, and may yet be to EKS.
					return cmp.Or(when(strings.Contains(text, "system:masters"), "names system:masters"), key+" cannot be read, so it may map anyone")
				}
				return wordItems("maps", func(m laxjson.Value) string {
					name := m.Key("username").String()
					posing := strings.HasPrefix(name, "eks:") || strings.HasPrefix(name, "system:") && !strings.HasPrefix(name, "system:node:")
					groups := m.Key("groups").Strings()
					return when(posing || slices.Contains(groups, "system:masters") || slices.Contains(groups, change.Redacted), words(m))
				})(c, d)
			}},
			gainedAndLost("maps", words),
		},
	}
}
