package around

import (
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/kind"
)

var (
	anywhereEnabled = kind.Param("enabled")
	anywhereRoles   = kind.FieldOf("roleArns", kind.AsSet)
	anchorSource    = kind.FieldOf("source", kind.Form{API: func(v laxjson.Value) change.Value {
		return kind.DigestOf(v.First("sourceData.x509CertificateData", "sourceData.acmPcaArn"))
	}})
)

const anchorTrusts = "whoever holds a certificate from it can ask for AWS credentials"

var trustAnchor = &kind.Kind{
	Key:       "rolesanywhere:trust-anchor/*",
	Lifecycle: kind.Lifecycle{Delete: "rolesanywhere delete-trust-anchor --trust-anchor-id {name}"},
	On:        kind.Named("Roles Anywhere trust anchor", "rolesanywhere", "trust-anchor/", "trustAnchorId").OrResponse("trustAnchor.trustAnchorArn"),
	Calls: kind.InFamily(config.RolesAnywhere,
		kind.Rule{
			Name: "CreateTrustAnchor", Life: kind.Creates, Says: "create {it}, named {name}: " + anchorTrusts, Severity: change.High, Techniques: kind.AddsCredentials,
			Sets: []kind.Field{anchorSource, anywhereEnabled}, Names: kind.ByName,
			Checks: []kind.Check{{Test: func(c *kind.Call) string { return text.When(c.Param("enabled") == "false", "it is not enabled yet") }}},
		},
		kind.Rule{Name: "UpdateTrustAnchor", Says: "update {it}", Severity: change.Medium, Names: kind.ByName, Sets: []kind.Field{anchorSource.Checked(kind.FieldCheck{
			When: "its certificate authority is replaced", Severity: change.High, Techniques: kind.AddsCredentials, OfWrite: true,
			Test: func(*kind.Call, change.Delta) string { return "it trusts another certificate authority" },
		})}},
		kind.Rule{Name: "EnableTrustAnchor", Says: "enable {it}: " + anchorTrusts, Severity: change.High, Sets: []kind.Field{anywhereEnabled.Is(change.True)}},
		kind.Rule{Name: "DisableTrustAnchor", Says: "disable {it}", Severity: change.Medium, Sets: []kind.Field{anywhereEnabled.Is(change.False)}},
		kind.Rule{Name: "DeleteTrustAnchor", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium},
	),
}

var anywhereProfile = &kind.Kind{
	Key:       "rolesanywhere:profile/*",
	Lifecycle: kind.Lifecycle{Delete: "rolesanywhere delete-profile --profile-id {name}"},
	On:        kind.Named("Roles Anywhere profile", "rolesanywhere", "profile/", "profileId").OrResponse("profile.profileArn"),
	Calls: kind.InFamily(config.RolesAnywhere,
		kind.Rule{Name: "CreateProfile", Life: kind.Creates, Says: "create {it}, named {name}, for {roleArns|no role}", Severity: change.Medium, Sets: []kind.Field{anywhereRoles, anywhereEnabled}, Names: kind.ByName},
		kind.Rule{Name: "UpdateProfile", Says: "update {it}: {diff}", Severity: change.Medium, Sets: []kind.Field{anywhereRoles}, Names: kind.ByName},
		kind.Rule{Name: "EnableProfile", Says: "enable {it}", Severity: change.Medium, Sets: []kind.Field{anywhereEnabled.Is(change.True)}},
		kind.Rule{Name: "DisableProfile", Says: "disable {it}", Severity: change.Low, Sets: []kind.Field{anywhereEnabled.Is(change.False)}},
		kind.Rule{Name: "DeleteProfile", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium},
	),
}
