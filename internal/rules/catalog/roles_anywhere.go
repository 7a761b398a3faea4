package catalog

import (
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
)

var (
	anywhereEnabled = param("enabled")
	anywhereRoles   = field("roleArns", asSet)
	anchorSource    = field("source", Form{API: func(v laxjson.Value) change.Value {
		return digestOf(v.First("sourceData.x509CertificateData", "sourceData.acmPcaArn"))
	}})
)

const anchorTrusts = "whoever holds a certificate from it can ask for AWS credentials"

var trustAnchor = &Kind{
	Key: "rolesanywhere:trust-anchor/*",
	On:  named("Roles Anywhere trust anchor", "rolesanywhere", "trust-anchor/", "trustAnchorId").orResponse("trustAnchor.trustAnchorArn"),
	Calls: inFamily(config.RolesAnywhere,
		Rule{
			Name: "CreateTrustAnchor", Life: Creates, Says: "create {it}, named {name}: " + anchorTrusts, Severity: change.High, Techniques: addsCredentials,
			Sets: []Field{anchorSource, anywhereEnabled}, Names: byName,
			Checks: []Check{{Test: func(c *Call) string { return text.When(c.Param("enabled") == "false", "it is not enabled yet") }}},
		},
		Rule{Name: "UpdateTrustAnchor", Says: "update {it}", Severity: change.Medium, Names: byName, Sets: []Field{anchorSource.checked(FieldCheck{
			When: "its certificate authority is replaced", Severity: change.High, Techniques: addsCredentials, OfWrite: true,
			Test: func(*Call, change.Delta) string { return "it trusts another certificate authority" },
		})}},
		Rule{Name: "EnableTrustAnchor", Says: "enable {it}: " + anchorTrusts, Severity: change.High, Sets: []Field{anywhereEnabled.is(change.True)}},
		Rule{Name: "DisableTrustAnchor", Says: "disable {it}", Severity: change.Medium, Sets: []Field{anywhereEnabled.is(change.False)}},
		Rule{Name: "DeleteTrustAnchor", Life: Deletes, Says: "delete {it}", Severity: change.Medium},
	),
}

var anywhereProfile = &Kind{
	Key: "rolesanywhere:profile/*",
	On:  named("Roles Anywhere profile", "rolesanywhere", "profile/", "profileId").orResponse("profile.profileArn"),
	Calls: inFamily(config.RolesAnywhere,
		Rule{Name: "CreateProfile", Life: Creates, Says: "create {it}, named {name}, for {roleArns|no role}", Severity: change.Medium, Sets: []Field{anywhereRoles, anywhereEnabled}, Names: byName},
		Rule{Name: "UpdateProfile", Says: "update {it}: {diff}", Severity: change.Medium, Sets: []Field{anywhereRoles}, Names: byName},
		Rule{Name: "EnableProfile", Says: "enable {it}", Severity: change.Medium, Sets: []Field{anywhereEnabled.is(change.True)}},
		Rule{Name: "DisableProfile", Says: "disable {it}", Severity: change.Low, Sets: []Field{anywhereEnabled.is(change.False)}},
		Rule{Name: "DeleteProfile", Life: Deletes, Says: "delete {it}", Severity: change.Medium},
	),
}
