package catalog

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/origin"
	"offtrail/internal/rules/policy"
)

// gained words what list finds in a field's new policy and not in its old one.
func gained(verb string, d change.Delta, list func(policy.Policy) []string) string {
	after := list(policy.Of(d.After))
	if len(after) == 0 {
		return ""
	}
	return listed(verb, without(after, list(policy.Of(d.Before))))
}

// grantsMoved only informs the summary.
func grantsMoved(verb string) FieldCheck {
	return FieldCheck{Test: func(_ *Call, d change.Delta) string {
		before, after := policy.Of(d.Before).Grants(), policy.Of(d.After).Grants()
		return either(listed(verb, uncovered(after, before)), listed("no longer "+verb, uncovered(before, after)))
	}}
}

// uncovered returns the members of a that no pattern in b stands for.
func uncovered(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(s string) bool { return policy.Covers(b, s) })
}

var permissionChecks = []FieldCheck{
	writesPower,
	{When: "it drops a Deny", Severity: change.Medium, Test: func(_ *Call, d change.Delta) string {
		return text.When(d.After.Known(), listed("no longer denies", uncovered(policy.Of(d.Before).Denials(), policy.Of(d.After).Denials())))
	}},
	grantsMoved("allows"),
}

var trustChecks = []FieldCheck{
	{
		When: "it opens trust to everyone, another account, or an OIDC provider without a subject", Severity: change.High, Techniques: addsRoles,
		Test: func(c *Call, d change.Delta) string {
			return gained("trusts", d, func(p policy.Policy) []string { return p.Outsiders(c.Account) })
		},
	},
	grantsMoved("trusts"),
}

// altersTrustedPrincipal is for calls that change who can act as a role or user, or what it may do.
var altersTrustedPrincipal = []Check{{When: "it is a configured pipeline or controller", Severity: change.Critical, Test: func(c *Call) string {
	if c.Resource == "" || c.Restates() {
		return ""
	}
	path := cmp.Or(c.Param("path", "newPath"), c.Before.Get(iamPath.Name).JSON().String(), text.When(c.Name == "CreateRole" || c.Name == "CreateUser", "/"))
	kind, name, _ := strings.Cut(c.Resource, "/")
	as := func(name string) string { return trustedAs(c.Config, kind+cmp.Or(path, "/")+name, path != "") }
	return cmp.Or(as(name), as(cmp.Or(c.Param("newUserName"), name)))
}}}

// altersTrustedPolicy finds a policy's holders by looking at each entry of the config, so it passes over those whose names are patterns.
var altersTrustedPolicy = Check{When: "a configured pipeline or controller is known to have the policy", Severity: change.Critical, Test: func(c *Call) string {
	arn := c.Param("policyArn", "Arn")
	if arn == "" || len(c.sets) == 0 || c.Restates() {
		return ""
	}
	for _, entry := range slices.Concat(c.Config.Pipelines, c.Config.Controllers) {
		name := resource.Short(resource.Key(entry.Principal))
		if !entry.IsAWS() || glob.IsPattern(name) || !glob.Match(resource.Account(entry.Principal), c.Account) {
			continue
		}
		key := c.ARN("iam", name)
		if c.Related(key).Get(fieldName(attachedPolicies.of(arn))) == change.True {
			return cmp.Or(trustedAs(c.Config, key, false), entry.Name) + ", and has this policy"
		}
	}
	return ""
}}

// trustedAs words the config's entry for a role or user, if it has one.
func trustedAs(cfg *config.Config, arn string, hasPath bool) string {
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
