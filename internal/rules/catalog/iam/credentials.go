package iam

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

// userOrCaller is the named user or, for calls that may leave the name out, the caller.
var userOrCaller = &kind.Locator{
	Noun: "user",
	Find: func(r *cloudtrail.Record) string {
		if namesRoot(r) {
			return r.ARN("iam", "root")
		}
		implied := r.ErrorCode == "" && !kind.IsOmitted(r.Params) && (r.Identity.Type == cloudtrail.IAMUser || r.Identity.Type == cloudtrail.Root)
		return cmp.Or(namedUser.Find(r), text.When(implied, r.Identity.ARN))
	},
	Label: func(name string) string {
		return cmp.Or(text.When(name == "root", "the root user"), namedUser.Label(name))
	},
}

var (
	accessKeys    = kind.GroupOf("accessKeys", kind.AsText).Restored(credential("access-key", "--access-key-id"))
	consoleAccess = kind.FieldOf("consoleAccess", kind.AsPresence).Restored(kind.Restore{Unset: "iam delete-login-profile --user-name {name}", Toggles: true, Credential: true})
	mfaDevices    = kind.GroupOf("mfaDevices", kind.AsPresence).Restored(kind.Restore{
		Unset: "iam deactivate-mfa-device --user-name {name} --serial-number {member}", Toggles: true, Credential: true,
	})
)

// credential has the commands for one that can be switched off and deleted.
func credential(noun, idFlag string) kind.Restore {
	which := noun + " --user-name {name} " + idFlag + " {member}"
	return kind.Restore{Set: "iam update-" + which + " --status {value}", Unset: "iam delete-" + which, Credential: true}
}

func isOwn(c *kind.Call) bool { return c.Resource == resource.Key(c.Identity.ARN) }

var issuesCredential = append([]kind.Check{{When: "it is for someone else", Severity: change.High, Techniques: kind.AddsCredentials, Test: func(c *kind.Call) string {
	if c.Name == "" { // A scan found it, so there is no caller.
		return "it is a credential"
	}
	return text.When(c.Resource != "" && !isOwn(c), "for someone other than the caller")
}}, armsRoot}, altersTrustedPrincipal...)

// ownIsRoutine makes a call low unless it is on the caller's own user.
var ownIsRoutine = []kind.Check{{When: "it is for someone else", Severity: change.Low, Test: func(c *kind.Call) string {
	return text.When(!isOwn(c), "for someone other than the caller")
}}}

// ofACredential are the parameters that describe one, and so go when it does.
var ofACredential = []string{"password*", "servicename", "credentialagedays", "*body", "authenticationcode*"}

// credentialRules are the calls on a user's passwords, keys and MFA.
var credentialRules = slices.Concat(
	keyRules("AccessKey", "Create", "access key", accessKeys, "accessKeyId", "accessKey"),
	keyRules("SSHPublicKey", "Upload", "SSH key", kind.GroupOf("sshKeys", kind.AsText).Restored(credential("ssh-public-key", "--ssh-public-key-id")), "sshPublicKeyId", "sshPublicKey"),
	keyRules("SigningCertificate", "Upload", "signing certificate", kind.GroupOf("signingCertificates", kind.AsText).Restored(credential("signing-certificate", "--certificate-id")), "certificateId", "certificate"),
	keyRules("ServiceSpecificCredential", "Create", "service credential", kind.GroupOf("serviceCredentials", kind.AsText).
		Restored(credential("service-specific-credential", "--service-specific-credential-id")), "serviceSpecificCredentialId", "serviceSpecificCredential"),
	[]kind.Rule{
		{Name: "ResetServiceSpecificCredential", On: userOrCaller, Says: "reset service credential {serviceSpecificCredentialId} of {it}", Severity: change.Low, Checks: issuesCredential},
		{Name: "ChangePassword", On: userOrCaller, Says: "change the caller's own password, as {it}", Severity: change.Info},
		{Name: "CreateLoginProfile", On: userOrCaller, Says: "give {it} a console password", Severity: change.Medium, Sets: []kind.Field{consoleAccess.Is(change.True)}, Checks: issuesCredential},
		{Name: "UpdateLoginProfile", On: userOrCaller, Says: "reset the console password of {it}", Severity: change.Info, Checks: append(slices.Clip(issuesCredential), ownIsRoutine...)},
		{Name: "DeleteLoginProfile", On: userOrCaller, Says: "remove the console password of {it}", Severity: change.Low, Sets: []kind.Field{consoleAccess.Is(change.Absent)}},
		{Name: "ResyncMFADevice", On: userOrCaller, Says: "resynchronise {serialNumber|an MFA device} of {it}", Severity: change.Info, Checks: ownIsRoutine},
		{Name: "EnableMFADevice", On: userOrCaller, Says: "give {it} MFA device {serialNumber}", Severity: change.Low, Sets: []kind.Field{mfaDevices.MemberIs("serialNumber", change.True)}},
		{
			Name: "DeactivateMFADevice", On: userOrCaller, Says: "remove MFA device {serialNumber} from {it}", Severity: change.Medium, Techniques: kind.RemovesMFA,
			Sets: []kind.Field{mfaDevices.MemberIs("serialNumber", change.Absent)}, Checks: []kind.Check{disarmsRoot},
		},
	},
)

// keyRules are the three calls that make, switch and delete one kind of a
// user's credentials. The call that makes one gives its id in the response, under reply.
func keyRules(stem, create, noun string, keys kind.Field, id, reply string) []kind.Rule {
	made := keys.ReadBy(func(r *cloudtrail.Record) []kind.Setting {
		if key := r.Response.Key(reply).Key(id).String(); key != "" {
			return []kind.Setting{{Field: keys.Of(key), Value: `"Active"`, Was: change.Absent}}
		}
		return nil
	})
	status := keys.ValueAt("status")
	return []kind.Rule{
		{Name: create + stem, On: userOrCaller, Says: strings.ToLower(create) + " " + text.Article(noun) + " for {it}", Severity: change.Low, Sets: []kind.Field{made}, Checks: issuesCredential},
		{Name: "Update" + stem, On: userOrCaller, Says: "set " + noun + " {" + id + "} of {it} to {status}", Severity: change.Low, Sets: []kind.Field{keys.MemberAt(id, status)}, Checks: []kind.Check{rearmsRoot}},
		{Name: "Delete" + stem, On: userOrCaller, Says: "delete " + noun + " {" + id + "} of {it}", Severity: change.Low, Sets: []kind.Field{keys.MemberIs(id, change.Absent)}},
	}
}
