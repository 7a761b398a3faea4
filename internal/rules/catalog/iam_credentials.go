package catalog

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
)

// userOrCaller is the named user or, for calls that may leave the name out, the caller.
var userOrCaller = &Locator{
	Noun: "user",
	Find: func(r *cloudtrail.Record) string {
		if namesRoot(r) {
			return r.ARN("iam", "root")
		}
		implied := r.ErrorCode == "" && !isOmitted(r.Params) && (r.Identity.Type == cloudtrail.IAMUser || r.Identity.Type == cloudtrail.Root)
		return cmp.Or(namedUser.Find(r), text.When(implied, r.Identity.ARN))
	},
	Label: func(name string) string {
		return cmp.Or(text.When(name == "root", "the root user"), namedUser.Label(name))
	},
}

var (
	accessKeys    = group("accessKeys", asText).restoredBy("iam update-access-key --user-name {name} --access-key-id {member} --status {value}")
	consoleAccess = field("consoleAccess", asPresence)
	mfaDevices    = group("mfaDevices", asPresence)
)

func isOwn(c *Call) bool { return c.Resource == resource.Key(c.Identity.ARN) }

var issuesCredential = append([]Check{{When: "it is for someone else", Severity: change.High, Techniques: addsCredentials, Test: func(c *Call) string {
	if c.Name == "" { // A scan found it, so there is no caller.
		return "it is a credential"
	}
	return text.When(c.Resource != "" && !isOwn(c), "for someone other than the caller")
}}, armsRoot}, altersTrustedPrincipal...)

// ownIsRoutine makes a call low unless it is on the caller's own user.
var ownIsRoutine = []Check{{When: "it is for someone else", Severity: change.Low, Test: func(c *Call) string {
	return text.When(!isOwn(c), "for someone other than the caller")
}}}

// credentialRules are the calls on a user's passwords, keys and MFA.
var credentialRules = slices.Concat(
	keyRules("AccessKey", "Create", "access key", accessKeys, "accessKeyId", "accessKey"),
	keyRules("SSHPublicKey", "Upload", "SSH key", group("sshKeys", asText), "sshPublicKeyId", "sshPublicKey"),
	keyRules("SigningCertificate", "Upload", "signing certificate", group("signingCertificates", asText), "certificateId", "certificate"),
	keyRules("ServiceSpecificCredential", "Create", "service credential", group("serviceCredentials", asText), "serviceSpecificCredentialId", "serviceSpecificCredential"),
	[]Rule{
		{Name: "ResetServiceSpecificCredential", On: userOrCaller, Says: "reset service credential {serviceSpecificCredentialId} of {it}", Severity: change.Low, Checks: issuesCredential},
		{Name: "ChangePassword", On: userOrCaller, Says: "change the caller's own password, as {it}", Severity: change.Info},
		{Name: "CreateLoginProfile", On: userOrCaller, Says: "give {it} a console password", Severity: change.Medium, Sets: []Field{consoleAccess.is(change.True)}, Checks: issuesCredential},
		{Name: "UpdateLoginProfile", On: userOrCaller, Says: "reset the console password of {it}", Severity: change.Info, Checks: append(slices.Clip(issuesCredential), ownIsRoutine...)},
		{Name: "DeleteLoginProfile", On: userOrCaller, Says: "remove the console password of {it}", Severity: change.Low, Sets: []Field{consoleAccess.is(change.Absent)}},
		{Name: "ResyncMFADevice", On: userOrCaller, Says: "resynchronise {serialNumber|an MFA device} of {it}", Severity: change.Info, Checks: ownIsRoutine},
		{Name: "EnableMFADevice", On: userOrCaller, Says: "give {it} MFA device {serialNumber}", Severity: change.Low, Sets: []Field{mfaDevices.memberIs("serialNumber", change.True)}},
		{
			Name: "DeactivateMFADevice", On: userOrCaller, Says: "remove MFA device {serialNumber} from {it}", Severity: change.Medium, Techniques: removesMFA,
			Sets: []Field{mfaDevices.memberIs("serialNumber", change.Absent)}, Checks: []Check{disarmsRoot},
		},
	},
)

// keyRules are the three calls that make, switch and delete one kind of a
// user's credentials. The call that makes one gives its id in the response, under reply.
func keyRules(kind, create, noun string, keys Field, id, reply string) []Rule {
	made := keys.readBy(func(r *cloudtrail.Record) []Setting {
		if key := r.Response.Key(reply).Key(id).String(); key != "" {
			return []Setting{{Field: keys.of(key), Value: `"Active"`, Was: change.Absent}}
		}
		return nil
	})
	status := keys.valueAt("status")
	return []Rule{
		{Name: create + kind, On: userOrCaller, Says: strings.ToLower(create) + " " + article(noun) + " for {it}", Severity: change.Low, Sets: []Field{made}, Checks: issuesCredential},
		{Name: "Update" + kind, On: userOrCaller, Says: "set " + noun + " {" + id + "} of {it} to {status}", Severity: change.Low, Sets: []Field{keys.member(id, status)}, Checks: []Check{rearmsRoot}},
		{Name: "Delete" + kind, On: userOrCaller, Says: "delete " + noun + " {" + id + "} of {it}", Severity: change.Low, Sets: []Field{keys.memberIs(id, change.Absent)}},
	}
}
