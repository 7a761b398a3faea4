package kube

import (
	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/kind"
)

var admissionKinds = []*kind.Kind{
	ClusterObject(admission("validatingwebhookconfigurations.admissionregistration.k8s.io", "ValidatingWebhookConfiguration"), webhooks),
	ClusterObject(admission("mutatingwebhookconfigurations.admissionregistration.k8s.io", "MutatingWebhookConfiguration"), webhooks),
	ClusterObject(admission("validatingadmissionpolicies.admissionregistration.k8s.io", "ValidatingAdmissionPolicy"), policySpec),
	ClusterObject(admission("validatingadmissionpolicybindings.admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding"), policySpec),
	ClusterObject(admission("mutatingadmissionpolicies.admissionregistration.k8s.io", "MutatingAdmissionPolicy"), policySpec),
	ClusterObject(admission("mutatingadmissionpolicybindings.admissionregistration.k8s.io", "MutatingAdmissionPolicyBinding"), policySpec),
	ClusterObject(admission("clusterpolicies.kyverno.io", "Kyverno ClusterPolicy"), policySpec),
	namespacedObject(admission("policies.kyverno.io", "Kyverno Policy"), policySpec),
	ClusterObject(admission("validatingpolicies.policies.kyverno.io", "Kyverno ValidatingPolicy"), policySpec),
	ClusterObject(admission("mutatingpolicies.policies.kyverno.io", "Kyverno MutatingPolicy"), policySpec),
	ClusterObject(admission("imagevalidatingpolicies.policies.kyverno.io", "Kyverno ImageValidatingPolicy"), policySpec),
	policyException("policyexceptions.kyverno.io"),
	policyException("policyexceptions.policies.kyverno.io"),
}

func admission(name, noun string) kind.Object {
	return kind.Object{Resource: name, Noun: noun, Severity: change.Medium, Removed: removal(kind.DisablesTools, "admission no longer applies it")}
}

func policyException(name string) *kind.Kind {
	exempts := kind.Check{When: "always", Severity: change.Medium, Techniques: kind.DisablesTools, Test: func(*kind.Call) string { return "it exempts objects from a policy" }}
	return namespacedObject(kind.Object{Resource: name, Noun: "Kyverno PolicyException", Severity: change.Medium, Made: []kind.Check{exempts}}, spec())
}

func removal(techniques []change.Technique, words string) []kind.Check {
	return []kind.Check{{When: "always", Severity: change.High, Techniques: techniques, Test: func(*kind.Call) string { return words }}}
}

var policySpec = spec(relaxed, kind.Outgrown)

// webhooks leaves out each one's certificate, which is rotated as a matter of course.
var webhooks = kind.Field{
	Name: "webhooks", Object: kind.ObjectPath{Keys: []string{"webhooks"}, Merged: true},
	Form: kind.Form{API: kind.Each(func(hook laxjson.Value) change.Value {
		kept := map[string]change.Value{}
		for _, path := range []string{"name", "failurePolicy", "rules", "namespaceSelector", "objectSelector", "matchConditions", "clientConfig.url", "clientConfig.service"} {
			if v := hook.Get(path); v.Exists() {
				kept[path] = change.Canonical(v.Raw())
			}
		}
		return change.ValueOf(kept)
	})},
	Checks: []kind.FieldCheck{
		{When: "a webhook is removed", Severity: change.High, Techniques: kind.DisablesTools, Test: func(_ *kind.Call, d change.Delta) string {
			names := func(v change.Value) (list []string) {
				for _, hook := range v.JSON().Items() {
					list = append(list, hook.Key("name").String())
				}
				return list
			}
			return text.When(!d.Before.IsDigest(), text.Listed("no longer calls", text.Without(names(d.Before), names(d.After))))
		}},
		relaxed, kind.Outgrown,
	},
}
