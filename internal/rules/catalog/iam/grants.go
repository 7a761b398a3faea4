package iam

import (
	"cmp"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/policy"
)

// These judge a grant by what it lets someone do, wherever the ledger knows that.

// gainedPower words what a policy lets the call's principal do, that matters and that an earlier one did not.
func gainedPower(c *kind.Call, before, after policy.Policy) string {
	switch {
	case before.IsAdmin():
		return ""
	case after.IsAdmin():
		return "allows every action on every resource"
	}
	// A policy that cannot be read may be what opens a way, and does not show that one was open.
	opened := after.Escalations(policy.Setting{Self: c.Resource, Content: func(arn string) policy.Policy { return atWorst(ownPolicy(c, arn)) }})
	had := before.Escalations(policy.Setting{Self: c.Resource, Content: func(arn string) policy.Policy { return policy.Of(ownPolicy(c, arn)) }})
	ways := text.Without(opened, had)
	return text.Either(text.When(len(ways) > 0, "can "+strings.Join(ways, ", ")), text.Listed("allows", text.Without(after.Broad(), before.Broad())))
}

// atWorst returns the policy in a value or, if it was too large to keep, one that allows everything.
func atWorst(document change.Value) policy.Policy {
	if document.IsDigest() {
		return policy.Policy{{Effect: "Allow", Action: []string{"*"}, Resource: []string{"*"}}}
	}
	return policy.Of(document)
}

// powerOf words what is grave in some documents, taken together.
func powerOf(c *kind.Call, documents ...change.Value) string {
	var held policy.Policy
	var doubt string
	for _, document := range documents {
		held = append(held, policy.Of(document)...)
		doubt = cmp.Or(doubt, text.When(document.IsDigest(), "may allow anything, since there was too much to read"))
	}
	return cmp.Or(gainedPower(c, nil, held), doubt)
}

var writesPower = kind.FieldCheck{
	When: "it adds an admin or wildcard grant, or a way to escalate", Severity: change.High, Techniques: kind.AddsRoles,
	Test: func(c *kind.Call, d change.Delta) string {
		return gainedPower(c, policy.Of(d.Before), policy.Of(d.After))
	},
}

// attachedARN returns that of the policy which a delta attaches or detaches.
func attachedARN(d change.Delta) string {
	arn, _ := AttachedPolicies.Member(d.Field)
	return arn
}

var attachesAdmin = kind.FieldCheck{When: "the policy is one of AWS's admin policies", Severity: change.High, Techniques: kind.AddsRoles, Test: func(_ *kind.Call, d change.Delta) string {
	return text.When(d.After == change.True && policy.IsAWSAdmin(attachedARN(d)), "grants admin access")
}}

// ownPolicy returns the document of one of the account's policies, if the ledger knows it.
func ownPolicy(c *kind.Call, arn string) change.Value {
	if policy.AWSName(arn) != "" || !strings.HasPrefix(arn, "arn:") {
		return ""
	}
	// A condition may leave the account open, and a principal can have only its own account's policies.
	return c.Related(resource.Key(c.ARN("iam", "policy/"+resource.Name(arn)))).Get(policyDocumentName)
}

var attachesPower = kind.FieldCheck{
	When: "the policy is known to hold an admin or wildcard grant, or a way to escalate", Severity: change.High, Techniques: kind.AddsRoles,
	Test: func(c *kind.Call, d change.Delta) string {
		if d.After != change.True {
			return ""
		}
		return powerOf(c, ownPolicy(c, attachedARN(d)))
	},
}

// quarantineNames are those of the policies that AWS attaches, or puts inline, when a key has leaked.
var quarantineNames = []string{"awscompromisedkeyquarantine*", "awsexposedcredentialpolicy*"}

var quarantines = kind.FieldCheck{When: "it is AWS's quarantine of a leaked key", Severity: change.High, Test: func(_ *kind.Call, d change.Delta) string {
	name, isInline := InlinePolicies.Member(d.Field)
	if !isInline {
		name = policy.AWSName(attachedARN(d))
	}
	switch {
	case !glob.Any(quarantineNames, strings.ToLower(name)):
		return ""
	case !d.After.Present():
		return "it lifts AWS's quarantine of a leaked key"
	case isInline && d.Before.Present():
		return "it rewrites AWS's quarantine of a leaked key"
	}
	return "AWS applies this when a key has leaked"
}}

// heldPower words what is grave in the policies of a group or a permission set.
func heldPower(c *kind.Call, holder kind.Before) string {
	if holder == (kind.Before(kind.OutOfReach{})) {
		return powerOf(c, holder.Get(""))
	}
	var documents []change.Value
	for field, value := range holder.All() {
		arn, isAttached := AttachedPolicies.Member(field)
		_, isInline := InlinePolicies.Member(field)
		switch {
		case isAttached && value == change.True && policy.IsAWSAdmin(arn):
			return "grants admin access"
		case isAttached && value == change.True:
			documents = append(documents, ownPolicy(c, arn))
		case isInline || field == inlinePolicy.Name:
			documents = append(documents, value)
		}
	}
	return powerOf(c, documents...)
}

var joinsPower = kind.FieldCheck{
	When: "the group is known to hold an admin or wildcard grant, or a way to escalate", Severity: change.High, Techniques: kind.AddsRoles,
	Test: func(c *kind.Call, d change.Delta) string {
		name, _ := userGroups.Member(d.Field)
		power := heldPower(c, c.Related(resource.Key(c.ARN("iam", "group/"+name))))
		return text.When(power != "", "the group "+power)
	},
}

// liftsBoundary is for a boundary that is removed, or replaced by one that caps nothing.
var liftsBoundary = kind.FieldCheck{When: "it lifts the boundary", Severity: change.High, Techniques: kind.AddsRoles, Test: func(c *kind.Call, d change.Delta) string {
	// Identity Center gives a boundary as an object.
	arn := cmp.Or(d.After.JSON().Key("managedPolicyArn").String(), d.After.JSON().String())
	capsNothing := d.After == change.Absent || policy.AWSName(arn) == "AdministratorAccess" || atWorst(ownPolicy(c, arn)).CapsNothing()
	return text.When(capsNothing, "that leaves no cap on its permissions")
}}
