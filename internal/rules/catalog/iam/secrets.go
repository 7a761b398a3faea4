package iam

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

// Only the secrets that the config declares as trust material are watched. Their values are never read.

var secretSuffix = regexp.MustCompile(`-[A-Za-z0-9]{6}$`)

// secretNames returns the names that a name or an ARN may stand for. An ARN usually ends in a random suffix, and need not.
func secretNames(id string) []string {
	name := strings.TrimPrefix(resource.Short(id), "secret:")
	if name == id {
		return []string{name}
	}
	return []string{secretSuffix.ReplaceAllString(name, ""), name}
}

func secretID(r *cloudtrail.Record) string {
	return cmp.Or(r.Param("secretId", "name"), kind.DeniedResource(r))
}

var secret = &kind.Kind{
	Key: "secretsmanager:secret:*",
	On: &kind.Locator{
		Noun: "declared secret",
		Find: func(r *cloudtrail.Record) string {
			return text.When(secretID(r) != "", r.ARN("secretsmanager", "secret:"+secretNames(secretID(r))[0]))
		},
		Label: func(name string) string { return "secret " + strings.TrimPrefix(name, "secret:") },
	},
	Calls: kind.OnlyWhere(isDeclared, slices.Concat(kind.TagRules("Resource"), []kind.Rule{
		{Name: "CreateSecret", Life: kind.Creates, Says: "create {it}", Severity: change.Medium},
		{Name: "PutSecretValue", Says: "replace the value of {it}", Severity: change.Medium},
		{Name: "UpdateSecret", Says: "update {it}", Severity: change.Medium},
		{Name: "UpdateSecretVersionStage", Says: "move stage {versionStage} of {it}", Severity: change.Medium},
		{Name: "RotateSecret", Says: "rotate {it}", Severity: change.Medium},
		{Name: "CancelRotateSecret", Says: "stop rotating {it}", Severity: change.Medium},
		{Name: "DeleteSecret", Life: kind.Deletes, Says: "delete {it}", Severity: change.High},
		{Name: "RestoreSecret", Life: kind.Creates, Says: "restore {it}", Severity: change.Medium},
		{Name: "ReplicateSecretToRegions", Says: "replicate {it} to other regions", Severity: change.Medium},
		{Name: "RemoveRegionsFromReplication", Says: "remove the replicas of {it} in {removeReplicaRegions}", Severity: change.Medium},
		{
			Name: "PutResourcePolicy", Says: "replace the resource policy of {it}", Severity: change.Medium,
			Sets: []kind.Field{resourcePolicy.Checked(TrustChecks...)},
		},
		{Name: "DeleteResourcePolicy", Says: "remove the resource policy of {it}", Severity: change.Medium, Sets: []kind.Field{resourcePolicy.Is(change.Absent)}},
	})),
}

func isDeclared(r *cloudtrail.Record, s kind.Scope) bool {
	return slices.ContainsFunc(s.Secrets, func(declared string) bool {
		return declared == "*" || slices.ContainsFunc(secretNames(secretID(r)), func(name string) bool { return slices.Contains(secretNames(declared), name) })
	})
}
