package reach

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/catalog/around"
	"offtrail/internal/rules/catalog/eks"
	"offtrail/internal/rules/catalog/iam"
	"offtrail/internal/rules/catalog/kube"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
)

// Resource is one as the ledger knows it at some time. The graph keeps it, so it must not be altered.
type Resource struct {
	drift.Place
	// Gone says that it is known not to exist.
	Gone bool
	// Fields has those that are known, marks included, and Sources what set each.
	Fields  kind.Fields
	Sources map[string]Source
	// Remade is when it last came in place of another of its name, if it has.
	Remade time.Time
}

// Source is when a field got its value. It has no change if a scan only found it so.
type Source struct {
	Time   time.Time
	Change string
}

func (r *Resource) isThere() bool { return r != nil && !r.Gone }

func (r *Resource) text(field string) string { return r.Fields[field].JSON().String() }

func (r *Resource) grant(fields ...string) Grant {
	var last Grant
	for _, field := range fields {
		last = latest(last, Grant{r.Resource, r.Sources[field]})
	}
	// Within one second, the resource was made before its fields were written.
	return latest(last, Grant{r.Resource, r.Sources[drift.Exists]})
}

// members returns, in order, those of a group of fields that are set.
func (r *Resource) members(group string) (names []string) {
	for field, value := range r.Fields {
		if name, isMember := strings.CutPrefix(field, group+"."); isMember && value.Present() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// arn returns a user's, group's, role's or policy's ARN with its path and its case, as policies match it.
func (r *Resource) arn() string {
	prefix, name, _ := strings.Cut(r.Resource, "/")
	for _, spelled := range []string{r.text(kind.NameField), r.text(iam.SpellingMark)} {
		if strings.EqualFold(spelled, name) {
			return prefix + cmp.Or(r.text("path"), "/") + spelled
		}
	}
	return prefix + cmp.Or(r.text("path"), "/") + name
}

// read has the fields that bear on access, for each kind of resource that does.
var read = []struct {
	kind   string
	fields []string
}{
	{"iam:role/*", []string{"path", "trustPolicy", "permissionsBoundary", "attachedPolicies.*", "inlinePolicies.*", "tags.*", iam.SpellingMark, iam.ProfilesMark}},
	{"iam:user/*", []string{
		"name", "path", "permissionsBoundary", "attachedPolicies.*", "inlinePolicies.*", "tags.*", "groups.*", "accessKeys.*", "consoleAccess", "mfaDevices.*",
		iam.SpellingMark, kind.FormerName("*"),
	}},
	{"iam:group/*", []string{"name", "path", "attachedPolicies.*", "inlinePolicies.*", iam.SpellingMark, kind.FormerName("*")}},
	{"iam:policy/*", []string{"path", "document", "versions.*", iam.SpellingMark}},
	{"iam:instance-profile/*", []string{"roles.*"}},
	{"iam:*-provider/*", nil},
	{"organizations:policy/*", []string{"type", "content", "targets.*"}},
	{"organizations:account/*", []string{"parent", around.PathMark}},
	{"sso:permissionSet/*", []string{"name", "assignments.*"}},
	{"identitystore:group/*", []string{"members.*"}},
	{"eks:cluster/*", []string{"accessConfig.authenticationMode", "tags.*", eks.CreatorMark, eks.IssuerMark}},
	{"eks:access-entry/*", []string{"type", "username", "kubernetesGroups", "accessPolicies.*"}},
	{"eks:podidentityassociation/*", []string{"namespace", "serviceAccount", "roleArn", "targetRoleArn", "disableSessionTags", "policy"}},
	{"eks:nodegroup/*", []string{"nodeRole"}},
	{"k8s:*roles" + kube.RBACGroup + "/*", []string{"rules", "aggregationRule", "labels"}},
	{"k8s:*rolebindings" + kube.RBACGroup + "/*", []string{"roleRef", "subjects"}},
	{"k8s:kube-system/configmaps/" + kube.AWSAuth, []string{"mapRoles", "mapUsers", "mapAccounts"}},
	{"k8s:-/namespaces/*", []string{enforcedLevel}},
}

// Reads returns patterns for the fields of a resource that bear on access. It reports false if the resource does not.
func Reads(key string) (fields []string, bears bool) {
	name := resource.LocalName(key)
	for _, r := range read {
		if glob.Match(r.kind, name) {
			return r.fields, true
		}
	}
	return nil, false
}
