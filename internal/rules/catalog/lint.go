package catalog

import (
	"fmt"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/glob"
	"offtrail/internal/record/kubeaudit"
	"offtrail/internal/rules/catalog/kube"
	"offtrail/internal/rules/kind"
)

// Misfits words each override and mute of a config that can match no known call, resource or field.
func Misfits(cfg *config.Config) (warnings []string) {
	for _, o := range cfg.Overrides {
		service, call, _ := strings.Cut(o.Action, ":")
		if o.Action != "" && cfg.Watch.Severity(service, call) == 0 && !slices.ContainsFunc(actions(), func(action string) bool { return glob.MatchFold(o.Action, action) }) {
			warnings = append(warnings, fmt.Sprintf("the override for %s matches no call that offtrail knows; 'offtrail rules' lists them", o.Action))
		}
		if o.Resource != "" && !mayBeKey(o.Resource) {
			warnings = append(warnings, notAKey("override", o.Resource))
		}
	}
	for _, m := range cfg.Mutes {
		if !mayBeKey(m.Resource) {
			warnings = append(warnings, notAKey("mute", m.Resource))
		}
		if !mayBeField(m.Field) {
			warnings = append(warnings, fmt.Sprintf("the mute of %s matches no field that offtrail knows; 'offtrail rules CALL' lists a call's", m.Field))
		}
	}
	return warnings
}

func actions() (all []string) {
	for _, e := range List() {
		all = append(all, e.Action)
	}
	for _, verb := range kubeaudit.Writes {
		all = append(all, change.Kubernetes+":"+verb)
	}
	return all
}

func mayBeKey(pattern string) bool {
	return overlap(strings.ToLower(pattern), "arn:*") || overlap(strings.ToLower(pattern), "k8s:*")
}

func notAKey(what, pattern string) string {
	return fmt.Sprintf("the %s for %s matches no resource, since a pattern must match a whole key; try '*%[2]s'", what, pattern)
}

func mayBeField(pattern string) bool {
	kinds := append(slices.Clone(Kinds()), kube.Other(kind.Object{}, false))
	return slices.ContainsFunc(kinds, func(k *kind.Kind) bool {
		return slices.ContainsFunc(k.Fields, func(f kind.Field) bool {
			return overlap(pattern, f.Name) || k.Object != nil && overlap(pattern, f.Name+" (patched)")
		})
	})
}

// overlap reports whether a pattern can match a name, or a member of a group whose name ends in *.
func overlap(pattern, name string) bool {
	prefix, isGroup := strings.CutSuffix(name, "*")
	if !isGroup {
		return glob.Match(pattern, name)
	}
	fixed, _, starred := strings.Cut(pattern, "*")
	return strings.HasPrefix(fixed, prefix) || starred && strings.HasPrefix(prefix, fixed)
}
