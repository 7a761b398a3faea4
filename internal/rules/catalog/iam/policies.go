package iam

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/origin"
	"offtrail/internal/rules/policy"
)

// gained words what list finds in a field's new policy and not in its old one.
func gained(verb string, d change.Delta, list func(policy.Policy) []string) string {
	after := list(policy.Of(d.After))
	if len(after) == 0 {
		return ""
	}
	return text.Listed(verb, text.Without(after, list(policy.Of(d.Before))))
}

// grantsMoved only informs the summary.
func grantsMoved(verb string) kind.FieldCheck {
	return kind.FieldCheck{Test: func(_ *kind.Call, d change.Delta) string {
		before, after := policy.Of(d.Before).Grants(), policy.Of(d.After).Grants()
		return text.Either(text.Listed(verb, Uncovered(after, before)), text.Listed("no longer "+verb, Uncovered(before, after)))
	}}
}

// Uncovered returns the members of a that no pattern in b stands for.
func Uncovered(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(s string) bool { return policy.Covers(b, s) })
}

var permissionChecks = []kind.FieldCheck{
	writesPower,
	{When: "it drops a Deny", Severity: change.Medium, Test: func(_ *kind.Call, d change.Delta) string {
		return text.When(d.After.Known(), text.Listed("no longer denies", Uncovered(policy.Of(d.Before).Denials(), policy.Of(d.After).Denials())))
	}},
	grantsMoved("allows"),
}

// TrustChecks apply to a policy that says who may use a resource.
var TrustChecks = []kind.FieldCheck{
	{
		When: "it opens trust to everyone, another account, or an OIDC provider without a subject", Severity: change.High, Techniques: kind.AddsRoles,
		Test: func(c *kind.Call, d change.Delta) string {
			return gained("trusts", d, func(p policy.Policy) []string { return p.Outsiders(c.Account) })
		},
	},
	grantsMoved("trusts"),
}

// altersTrustedPrincipal is for calls that change who can act as a role or user, or what it may do.
var altersTrustedPrincipal = []kind.Check{{When: "it is a configured pipeline or controller", Severity: change.Critical, Test: func(c *kind.Call) string {
	if c.Resource == "" || c.Restates() {
		return ""
	}
	path := cmp.Or(c.Param("path", "newPath"), c.Before.Get(iamPath.Name).JSON().String(), text.When(c.Name == "CreateRole" || c.Name == "CreateUser", "/"))
	kind, name, _ := strings.Cut(c.Resource, "/")
	as := func(name string) string { return TrustedAs(c.Config, kind+cmp.Or(path, "/")+name, path != "") }
	return cmp.Or(as(name), as(cmp.Or(c.Param("newUserName"), name)))
}}}

// altersTrustedPolicy finds a policy's holders by looking at each entry of the config, so it passes over those whose names are patterns.
var altersTrustedPolicy = kind.Check{When: "a configured pipeline or controller is known to have the policy", Severity: change.Critical, Test: func(c *kind.Call) string {
	arn := c.Param("policyArn", "Arn")
	if arn == "" || len(c.Sets) == 0 || c.Restates() {
		return ""
	}
	for _, entry := range slices.Concat(c.Config.Pipelines, c.Config.Controllers) {
		name := resource.Short(resource.Key(entry.Principal))
		if !entry.IsAWS() || glob.IsPattern(name) || !glob.Match(resource.Account(entry.Principal), c.Account) {
			continue
		}
		key := c.ARN("iam", name)
		if c.Related(key).Get(kind.FieldName(AttachedPolicies.Of(arn))) == change.True {
			return cmp.Or(TrustedAs(c.Config, key, false), entry.Name) + ", and has this policy"
		}
	}
	return ""
}}

// TrustedAs words the config's entry for a role or user, if it has one.
func TrustedAs(cfg *config.Config, arn string, hasPath bool) string {
	matches := func(p config.Principal) bool {
		return hasPath && glob.MatchFold(p.Principal, arn) || !hasPath && origin.MatchesPathless(p.Principal, arn)
	}
	if i := slices.IndexFunc(cfg.Pipelines, matches); i >= 0 {
		return resource.Name(arn) + " is trusted as pipeline " + cfg.Pipelines[i].Name
	}
	if i := slices.IndexFunc(cfg.Controllers, matches); i >= 0 {
		return resource.Name(arn) + " is trusted as controller " + cfg.Controllers[i].Name
	}
	return ""
}
