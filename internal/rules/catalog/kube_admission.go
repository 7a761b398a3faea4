package catalog

import (
	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
)

var admissionKinds = []*Kind{
	clusterObject(admission("validatingwebhookconfigurations.admissionregistration.k8s.io", "ValidatingWebhookConfiguration"), webhooks),
	clusterObject(admission("mutatingwebhookconfigurations.admissionregistration.k8s.io", "MutatingWebhookConfiguration"), webhooks),
	clusterObject(admission("validatingadmissionpolicies.admissionregistration.k8s.io", "ValidatingAdmissionPolicy"), policySpec),
	clusterObject(admission("validatingadmissionpolicybindings.admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding"), policySpec),
	clusterObject(admission("mutatingadmissionpolicies.admissionregistration.k8s.io", "MutatingAdmissionPolicy"), policySpec),
	clusterObject(admission("mutatingadmissionpolicybindings.admissionregistration.k8s.io", "MutatingAdmissionPolicyBinding"), policySpec),
	clusterObject(admission("clusterpolicies.kyverno.io", "Kyverno ClusterPolicy"), policySpec),
	namespacedObject(admission("policies.kyverno.io", "Kyverno Policy"), policySpec),
	clusterObject(admission("validatingpolicies.policies.kyverno.io", "Kyverno ValidatingPolicy"), policySpec),
	clusterObject(admission("mutatingpolicies.policies.kyverno.io", "Kyverno MutatingPolicy"), policySpec),
	clusterObject(admission("imagevalidatingpolicies.policies.kyverno.io", "Kyverno ImageValidatingPolicy"), policySpec),
	policyException("policyexceptions.kyverno.io"),
	policyException("policyexceptions.policies.kyverno.io"),
}

func admission(name, noun string) Object {
	return Object{Resource: name, Noun: noun, Severity: change.Medium, Removed: removal(disablesTools, "admission no longer applies it")}
}

func policyException(name string) *Kind {
	exempts := Check{When: "always", Severity: change.Medium, Techniques: disablesTools, Test: func(*Call) string { return "it exempts objects from a policy" }}
	return namespacedObject(Object{Resource: name, Noun: "Kyverno PolicyException", Severity: change.Medium, Made: []Check{exempts}}, spec())
}

func removal(techniques []change.Technique, words string) []Check {
	return []Check{{When: "always", Severity: change.High, Techniques: techniques, Test: func(*Call) string { return words }}}
}

var policySpec = spec(relaxed, outgrown)

// webhooks leaves out each one's certificate, which is rotated as a matter of course.
var webhooks = Field{
	Name: "webhooks", Object: ObjectPath{Keys: []string{"webhooks"}, Merged: true},
	Form: Form{API: each(func(hook laxjson.Value) change.Value {
		kept := map[string]change.Value{}
		for _, path := range []string{"name", "failurePolicy", "rules", "namespaceSelector", "objectSelector", "matchConditions", "clientConfig.url", "clientConfig.service"} {
			if v := hook.Get(path); v.Exists() {
				kept[path] = change.Canonical(v.Raw())
			}
		}
		return change.ValueOf(kept)
	})},
	Checks: []FieldCheck{
		{When: "a webhook is removed", Severity: change.High, Techniques: disablesTools, Test: func(_ *Call, d change.Delta) string {
			names := func(v change.Value) (list []string) {
				for _, hook := range v.JSON().Items() {
					list = append(list, hook.Key("name").String())
				}
				return list
			}
			return text.When(!d.Before.IsDigest(), listed("no longer calls", without(names(d.Before), names(d.After))))
		}},
		relaxed, outgrown,
	},
}
