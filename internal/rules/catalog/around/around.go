// Package around describes what a cluster or a trail depends on, and the ways into an account other than IAM.
package around

import (
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/policy"
)

// Kinds matter through the cluster or the trail that uses them, or grant access without a call to IAM.
var Kinds = slices.Concat([]*kind.Kind{
	bucket, securityGroup, launchTemplate, taggedEC2, scalingGroup, encryptionKey,
	organizationPolicy, memberAccount, organization, trustAnchor, anywhereProfile,
}, identityStoreKinds)

// ofTrail and ofCluster are checks that apply where one depends on the resource.
func ofTrail(severity change.Severity, words string) kind.Check {
	return kind.Check{When: "a trail depends on it", Severity: severity, Techniques: kind.BlindsLogs, Test: func(c *kind.Call) string {
		return text.When(len(c.Ties.Trails) > 0 && !c.Restates(), words)
	}}
}

func ofCluster(severity change.Severity, words string) kind.Check {
	return kind.Check{When: "a cluster depends on it", Severity: severity, Test: func(c *kind.Call) string {
		return text.When(len(c.Ties.Clusters) > 0 && !c.Restates(), words)
	}}
}

// opensToOutsiders is for a policy of a key or a bucket that lets in more than the call's account and those that the config names.
// Going by the accounts that the ledger has seen would make that depend on the order of arrival.
var opensToOutsiders = []kind.Check{{Severity: change.Medium, Test: func(c *kind.Call) string {
	after := c.After(bucketPolicy) // A key's has the same name.
	return text.When(!c.Restates(), text.Listed("trusts", policy.Of(after).Outsiders(append(c.Config.Insiders(), c.Account)...)))
}}}

// marksEKSOwn marks a scanned resource, whose id is at a path, if EKS made it.
func marksEKSOwn(prefix, path string, byEKS func(*cloudtrail.Record) bool) func(*cloudtrail.Record) []kind.Mark {
	return func(r *cloudtrail.Record) []kind.Mark {
		if !byEKS(r) {
			return nil
		}
		return []kind.Mark{{Resource: r.ARN(r.Service, prefix+r.Param(path)), Setting: kind.Setting{Field: kind.BuiltInMark, Value: change.True}}}
	}
}
