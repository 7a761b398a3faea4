package config

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// Team owns the resources that any one of its other keys matches.
type Team struct {
	Name       string            `yaml:"name"`
	Resources  []string          `yaml:"resources"`
	Namespaces []string          `yaml:"namespaces"`
	Accounts   Accounts          `yaml:"accounts"`
	Tags       map[string]string `yaml:"tags"`
}

// UnmarshalYAML rejects a team without a name, and a pattern that could match no key.
func (t *Team) UnmarshalYAML(node *yaml.Node) error {
	type fields Team
	switch err := node.Decode((*fields)(t)); {
	case err != nil:
		return err
	case t.Name == "":
		return badValue(node, "a team needs a name")
	}
	return checkResources(node, t.Resources)
}

func checkResources(node *yaml.Node, patterns []string) error {
	for _, p := range patterns {
		if !strings.HasPrefix(p, "*") && !strings.HasPrefix(p, "arn:") && !strings.HasPrefix(p, "k8s:") {
			return badValue(valueOf(node, "resources"), "a pattern must match a resource's whole key, so start it with arn:, k8s: or *, as in \"*:role/orders-*\"")
		}
	}
	return nil
}

// anyResource reports whether one of some ARNs or patterns is for a key.
func anyResource(patterns []string, key string) bool {
	return key != "" && slices.ContainsFunc(patterns, func(p string) bool { return glob.MatchFold(p, key) || resource.Key(p) == key })
}

// TeamTag names a resource's team, as a tag or a label, in any case.
const TeamTag = "team"

// Teams is the config's list of them.
type Teams []Team

// Of returns the first that matches a resource, or else what its tags say, or "". The tags' keys are in lower case.
func (all Teams) Of(key, account string, tags map[string]string) string {
	object, isObject := resource.ParseObject(key)
	if object.Kind == "namespaces" {
		object.Namespace = object.Name
	}
	for _, t := range all {
		inNamespace := isObject && object.Namespace != "" && glob.Any(t.Namespaces, object.Namespace)
		if inNamespace || anyResource(t.Resources, key) || account != "" && glob.Any(t.Accounts, account) || t.isTagged(tags) {
			return t.Name
		}
	}
	if i := slices.IndexFunc(all, func(t Team) bool { return strings.EqualFold(t.Name, tags[TeamTag]) }); i >= 0 {
		return all[i].Name
	}
	return tags[TeamTag]
}

func (t Team) isTagged(tags map[string]string) bool {
	for key, pattern := range t.Tags {
		if value, has := tags[strings.ToLower(key)]; has && glob.Match(pattern, value) {
			return true
		}
	}
	return false
}

// GoBy reports whether a tag bears on whose a resource is.
func (all Teams) GoBy(tag string) bool {
	return strings.EqualFold(tag, TeamTag) || slices.ContainsFunc(all, func(t Team) bool { return text.Among(slices.Collect(maps.Keys(t.Tags)), tag) })
}
