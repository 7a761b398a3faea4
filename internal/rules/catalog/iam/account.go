package iam

import (
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

var accountAlias = kind.Param("alias").At("accountAlias")

var iamAccount = &kind.Kind{
	Key: "iam:root",
	On:  ofAccount("account", "root"),
	Calls: slices.Concat(
		featureRules("OrganizationLevelResources", "organization-level resources"),
		featureRules("OrganizationsRootCredentialsManagement", "central management of root credentials"),
		featureRules("OrganizationsRootSessions", "root sessions in member accounts"),
		featureRules("OutboundWebIdentityFederation", "outbound web identity federation"),
		[]kind.Rule{
			{Name: "CreateAccountAlias", Says: "set the alias of {it} to {accountAlias}", Severity: change.Low, Sets: []kind.Field{accountAlias}},
			{Name: "DeleteAccountAlias", Says: "remove alias {accountAlias} from {it}", Severity: change.Low, Sets: []kind.Field{accountAlias.Is(change.Absent)}},
			{Name: "PutAccountProperties", Says: "switch features of {it}: {diff}", Severity: change.Medium, Sets: []kind.Field{kind.GroupOf("properties", kind.AsText).Entries("properties", "")}},
			{Name: "SetSecurityTokenServicePreferences", Says: "set STS preferences of {it}: {diff}", Severity: change.Low, Sets: kind.Params("globalEndpointTokenVersion")},
		},
	),
}

var passwordRules = kind.RestoredWith("iam update-account-password-policy",
	kind.OptionOf{Field: kind.Param("minimumPasswordLength").InTerraform("minimum_password_length"), Words: "--minimum-password-length {value}", Default: "6"},
	kind.OptionOf{Field: kind.Param("maxPasswordAge").InTerraform("max_password_age"), Words: "--max-password-age {value}", Default: "0"},
	kind.OptionOf{Field: kind.Param("passwordReusePrevention").InTerraform("password_reuse_prevention"), Words: "--password-reuse-prevention {value}", Default: "0"},
	kind.OptionOf{Field: kind.Param("hardExpiry").InTerraform("hard_expiry"), Words: "--hard-expiry", Default: change.False},
	kind.OptionOf{Field: kind.Param("allowUsersToChangePassword").InTerraform("allow_users_to_change_password"), Words: "--allow-users-to-change-password", Default: change.False},
	kind.OptionOf{Field: kind.Param("requireLowercaseCharacters").InTerraform("require_lowercase_characters"), Words: "--require-lowercase-characters", Default: change.False},
	kind.OptionOf{Field: kind.Param("requireUppercaseCharacters").InTerraform("require_uppercase_characters"), Words: "--require-uppercase-characters", Default: change.False},
	kind.OptionOf{Field: kind.Param("requireNumbers").InTerraform("require_numbers"), Words: "--require-numbers", Default: change.False},
	kind.OptionOf{Field: kind.Param("requireSymbols").InTerraform("require_symbols"), Words: "--require-symbols", Default: change.False})

var passwordPolicy = &kind.Kind{
	Key:       "iam:password-policy",
	On:        ofAccount("password policy", "password-policy"),
	Fields:    passwordRules,
	Terraform: []kind.TerraformType{kind.Whole("aws_iam_account_password_policy", "iam:password-policy", "iam-account-password-policy")},
	Calls: []kind.Rule{
		{Name: "DeleteAccountPasswordPolicy", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium},
		{Name: "UpdateAccountPasswordPolicy", Says: "replace {it}: {diff}", Severity: change.Medium, Sets: passwordRules},
	},
}

var namedDelegation = kind.Named("delegation request", "iam", "delegation-request/", "delegationRequestId")

var delegation = &kind.Kind{
	Key: "iam:delegation-request/*",
	On:  namedDelegation,
	Calls: []kind.Rule{
		{
			Name: "CreateDelegationRequest", On: &kind.Locator{Noun: namedDelegation.Noun, Label: namedDelegation.Label, Find: func(r *cloudtrail.Record) string {
				id := r.Response.Key("delegationRequestId").String()
				return text.When(id != "", r.ARN("iam", "delegation-request/"+id))
			}},
			Life: kind.Creates, Says: "ask for access to {ownerAccountId|an account} with {it}", Severity: change.Medium, Sets: kind.Params("permissions", "sessionDuration"),
		},
		{Name: "AssociateDelegationRequest", Says: "take up {it}", Severity: change.Low},
		{Name: "UpdateDelegationRequest", Says: "send {it} for approval", Severity: change.Low},
		{Name: "RejectDelegationRequest", Says: "reject {it}", Severity: change.Low},
		{Name: "AcceptDelegationRequest", Says: "accept {it}, which lets a vendor into the account", Severity: change.High, Techniques: kind.AddsRoles},
		{Name: "SendDelegationToken", Says: "send a vendor the credentials of {it}", Severity: change.High, Techniques: kind.AddsCredentials},
	},
}

// ofAccount returns the locator of something that an account has one of.
func ofAccount(noun, name string) *kind.Locator {
	return &kind.Locator{
		Noun:  noun,
		Find:  func(r *cloudtrail.Record) string { return r.ARN("iam", name) },
		Label: func(string) string { return "the " + noun },
	}
}

// featureRules are the calls EnableNAME and DisableNAME.
func featureRules(name, feature string) []kind.Rule {
	enabled := kind.Param("features." + name)
	return []kind.Rule{
		{Name: "Enable" + name, Says: "turn on " + feature, Severity: change.Medium, Sets: []kind.Field{enabled.Is(change.True)}},
		{Name: "Disable" + name, Says: "turn off " + feature, Severity: change.Medium, Sets: []kind.Field{enabled.Is(change.False)}},
	}
}
