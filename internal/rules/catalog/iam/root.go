package iam

import (
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

// namesRoot reports whether a call on a user's credentials is on the root user's. No IAM user's name has a space or a bracket.
func namesRoot(r *cloudtrail.Record) bool {
	name := r.Param("userName")
	return name == "AWS ROOT USER" || name == "<root_account>" || r.Identity.Type == cloudtrail.Root && name == r.Account
}

func isRoot(c *kind.Call) bool { return strings.HasSuffix(c.Resource, ":root") }

var (
	armsRoot = kind.Check{When: "it is root's", Severity: change.Critical, Techniques: kind.AddsCredentials, Test: func(c *kind.Call) string {
		return text.When(isRoot(c), "no policy limits what root can do with it")
	}}
	rearmsRoot = kind.Check{When: "it makes one of root's active", Severity: change.Critical, Techniques: kind.AddsCredentials, Test: func(c *kind.Call) string {
		return text.When(c.Param("status") == "Active", armsRoot.Test(c))
	}}
	disarmsRoot = kind.Check{When: "it is root's", Severity: change.Critical, Test: func(c *kind.Call) string {
		return text.When(isRoot(c) || strings.HasSuffix(c.Resource, ":mfa/root-account-mfa-device"), "root's password may now be enough to sign in")
	}}
)
