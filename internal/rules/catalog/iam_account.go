package catalog

import (
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
)

var accountAlias = param("alias").at("accountAlias")

var iamAccount = &Kind{
	Key: "iam:root",
	On:  ofAccount("account", "root"),
	Calls: slices.Concat(
		featureRules("OrganizationLevelResources", "organization-level resources"),
		featureRules("OrganizationsRootCredentialsManagement", "central management of root credentials"),
		featureRules("OrganizationsRootSessions", "root sessions in member accounts"),
		featureRules("OutboundWebIdentityFederation", "outbound web identity federation"),
		[]Rule{
			{Name: "CreateAccountAlias", Says: "set the alias of {it} to {accountAlias}", Severity: change.Low, Sets: []Field{accountAlias}},
			{Name: "DeleteAccountAlias", Says: "remove alias {accountAlias} from {it}", Severity: change.Low, Sets: []Field{accountAlias.is(change.Absent)}},
			{Name: "PutAccountProperties", Says: "switch features of {it}: {diff}", Severity: change.Medium, Sets: []Field{group("properties", asText).entries("properties", "")}},
			{Name: "SetSecurityTokenServicePreferences", Says: "set STS preferences of {it}: {diff}", Severity: change.Low, Sets: params("globalEndpointTokenVersion")},
		},
	),
}

var passwordRules = restoredWith("iam update-account-password-policy",
	option{param("minimumPasswordLength").terraform("minimum_password_length"), "--minimum-password-length {value}", "6"},
	option{param("maxPasswordAge").terraform("max_password_age"), "--max-password-age {value}", "0"},
	option{param("passwordReusePrevention").terraform("password_reuse_prevention"), "--password-reuse-prevention {value}", "0"},
	option{param("hardExpiry").terraform("hard_expiry"), "--hard-expiry", change.False},
	option{param("allowUsersToChangePassword").terraform("allow_users_to_change_password"), "--allow-users-to-change-password", change.False},
	option{param("requireLowercaseCharacters").terraform("require_lowercase_characters"), "--require-lowercase-characters", change.False},
	option{param("requireUppercaseCharacters").terraform("require_uppercase_characters"), "--require-uppercase-characters", change.False},
	option{param("requireNumbers").terraform("require_numbers"), "--require-numbers", change.False},
	option{param("requireSymbols").terraform("require_symbols"), "--require-symbols", change.False})

var passwordPolicy = &Kind{
	Key:       "iam:password-policy",
	On:        ofAccount("password policy", "password-policy"),
	Fields:    passwordRules,
	Terraform: []TerraformType{whole("aws_iam_account_password_policy", "iam:password-policy", "iam-account-password-policy")},
	Calls: []Rule{
		{Name: "DeleteAccountPasswordPolicy", Life: Deletes, Says: "delete {it}", Severity: change.Medium},
		{Name: "UpdateAccountPasswordPolicy", Says: "replace {it}: {diff}", Severity: change.Medium, Sets: passwordRules},
	},
}

var namedDelegation = named("delegation request", "iam", "delegation-request/", "delegationRequestId")

var delegation = &Kind{
	Key: "iam:delegation-request/*",
	On:  namedDelegation,
	Calls: []Rule{
		{
			Name: "CreateDelegationRequest", On: &Locator{Noun: namedDelegation.Noun, Label: namedDelegation.Label, Find: func(r *cloudtrail.Record) string {
				id := r.Response.Key("delegationRequestId").String()
				return text.When(id != "", r.ARN("iam", "delegation-request/"+id))
			}},
			Life: Creates, Says: "ask for access to {ownerAccountId|an account} with {it}", Severity: change.Medium, Sets: params("permissions", "sessionDuration"),
		},
		{Name: "AssociateDelegationRequest", Says: "take up {it}", Severity: change.Low},
		{Name: "UpdateDelegationRequest", Says: "send {it} for approval", Severity: change.Low},
		{Name: "RejectDelegationRequest", Says: "reject {it}", Severity: change.Low},
		{Name: "AcceptDelegationRequest", Says: "accept {it}, which lets a vendor into the account", Severity: change.High, Techniques: addsRoles},
		{Name: "SendDelegationToken", Says: "send a vendor the credentials of {it}", Severity: change.High, Techniques: addsCredentials},
	},
}

// ofAccount returns the locator of something that an account has one of.
func ofAccount(noun, name string) *Locator {
	return &Locator{
		Noun:  noun,
		Find:  func(r *cloudtrail.Record) string { return r.ARN("iam", name) },
		Label: func(string) string { return "the " + noun },
	}
}

// featureRules are the calls EnableNAME and DisableNAME.
func featureRules(name, feature string) []Rule {
	enabled := param("features." + name)
	return []Rule{
		{Name: "Enable" + name, Says: "turn on " + feature, Severity: change.Medium, Sets: []Field{enabled.is(change.True)}},
		{Name: "Disable" + name, Says: "turn off " + feature, Severity: change.Medium, Sets: []Field{enabled.is(change.False)}},
	}
}
