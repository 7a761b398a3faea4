package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

const policyTextBytes = 1000

// policyResult is a change as a PolicyReportResult of wgpolicyk8s.io/v1alpha2.
type policyResult struct {
	Source     string            `yaml:"source"`
	Policy     string            `yaml:"policy"`
	Rule       string            `yaml:"rule"`
	Category   string            `yaml:"category"`
	Result     string            `yaml:"result"`
	Severity   string            `yaml:"severity,omitempty"`
	Scored     bool              `yaml:"scored"`
	Message    string            `yaml:"message"`
	Timestamp  timestamp         `yaml:"timestamp"`
	Resources  []objectReference `yaml:"resources,omitempty"`
	Properties map[string]string `yaml:"properties"`
}

type timestamp struct {
	Seconds int64 `yaml:"seconds"`
	Nanos   int   `yaml:"nanos"`
}

type objectReference struct {
	APIVersion string `yaml:"apiVersion,omitempty"`
	Kind       string `yaml:"kind"`
	Namespace  string `yaml:"namespace,omitempty"`
	Name       string `yaml:"name"`
}

func newPolicyResult(c *change.Change) policyResult {
	e := newEntry(c)
	r := policyResult{
		Source: "offtrail", Policy: "changes-come-from-a-pipeline", Rule: policyText(c.Action.String()), Category: "Drift",
		Result: resultOf(c), Severity: c.Severity.String(), Scored: true,
		Message:   policyText(e.Who + ": " + e.Summary),
		Timestamp: timestamp{c.Time.Unix(), c.Time.Nanosecond()},
		Properties: map[string]string{
			"id": c.ID, "resource": c.Resource, "cluster": c.Cluster, "outcome": string(c.Outcome),
			"actor": c.Actor, "origin": string(c.Origin), "pipeline": c.Pipeline, "channel": string(c.Channel),
			"reasons": strings.Join(e.Reasons, " "), "diff": strings.Join(e.Diff, "; "), "techniques": text.Join(c.Techniques),
		},
	}
	if c.Outcome != change.Succeeded {
		r.Message += " (" + string(c.Outcome) + ")"
	}
	maps.DeleteFunc(r.Properties, func(_, value string) bool { return value == "" })
	for key, value := range r.Properties {
		r.Properties[key] = policyText(value)
	}
	if object, ok := resource.ParseObject(c.Resource); ok {
		r.Resources = []objectReference{referTo(object)}
	}
	return r
}

func policyText(s string) string { return text.Clip(text.Line(s), policyTextBytes) }

// results are gravest first.
var results = []string{"fail", "warn", "skip", "pass"}

func resultOf(c *change.Change) string {
	switch {
	case c.Alert && c.Outcome == change.Succeeded:
		return "fail"
	case c.Origin != change.Manual && c.Outcome == change.Succeeded:
		return "pass"
	case c.Alert || c.Origin == change.Manual && !c.Muted:
		return "warn"
	}
	return "skip"
}

func byResult(a, b *change.Change) int {
	return cmp.Or(slices.Index(results, resultOf(a))-slices.Index(results, resultOf(b)), byGravity(a, b))
}

// kindNames gives the kind for the plural name that an audit event has.
var kindNames = func() map[string]string {
	names := map[string]string{}
	for kind := range strings.FieldsSeq(`Role RoleBinding ClusterRole ClusterRoleBinding ConfigMap Namespace NetworkPolicy Secret ServiceAccount
		ValidatingWebhookConfiguration MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding
		MutatingAdmissionPolicy MutatingAdmissionPolicyBinding
		ClusterPolicy Policy PolicyException ValidatingPolicy MutatingPolicy ImageValidatingPolicy`) {
		names[strings.Replace(strings.ToLower(kind)+"s", "policys", "policies", 1)] = kind
	}
	return names
}()

// referTo gives an API version only for the groups that are known to be at v1: a key has none.
func referTo(object resource.Object) objectReference {
	plural, group, _ := strings.Cut(object.Kind, ".")
	ref := objectReference{Kind: cmp.Or(kindNames[plural], policyText(object.Kind)), Namespace: policyText(object.Namespace), Name: policyText(object.Name)}
	if slices.Contains([]string{"", "rbac.authorization.k8s.io", "networking.k8s.io", "admissionregistration.k8s.io"}, group) {
		ref.APIVersion = strings.TrimPrefix(group+"/v1", "/")
	}
	return ref
}
