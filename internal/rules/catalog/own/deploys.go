package own

import (
	"regexp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog/iam"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/policy"
)

// Anyone can give a stack the name of one of offtrail's. So a deploy stands only for what such a stack could do to its own parts.

// memberStack is the name that StackSets gives the instances of the set named offtrail.
var memberStack = regexp.MustCompile(`^StackSet-` + Prefix + `-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// IsStack reports whether a stack in a region has the name of one of offtrail's.
func IsStack(name, region string) bool {
	own := []string{Prefix, Prefix + "-member", Prefix + "-forwarder-" + region, Prefix + "-relay-" + region}
	return slices.Contains(own, name) || memberStack.MatchString(name)
}

// ownRole matches the names of offtrail's roles, in lower case. CloudFormation makes most of them from
// the stack's name, the role's id and a random ending.
var ownRole = regexp.MustCompile(`^` + Prefix + `-(?:reader|sender-[a-z]+(?:-[a-z]+)+-\d+|` +
	`(?:(?:audit|chat|decide|ingest|notify|scan|sweep)role|canary|(?:forwarder|relay)-[a-z\d-]+-sender|relay-[a-z\d-]+-relayrole)[\da-f]*(?:-[a-z\d]+)?)$`)

func isOwnRole(key string) bool {
	name, isRole := strings.CutPrefix(resource.Short(key), "role/")
	return isRole && ownRole.MatchString(name)
}

// Touches reports whether a call touches a part of offtrail, or a subscription that feeds it.
func Touches(r *kind.Reading) bool {
	if r.Rule == nil || r.Kube != nil {
		return false
	}
	if r.Record.Service == "logs" {
		return slices.Contains(LogFilters, r.Record.Param("filterName")) || ownLogGroup.MatchString(r.Record.Param("logGroupName"))
	}
	return r.Rule.Own || isOwnRole(r.Resource)
}

// ownLogGroup matches the names that CloudFormation gives the logs of offtrail's functions.
var ownLogGroup = regexp.MustCompile(`^` + Prefix + `-(?:Audit|Decide|Ingest|Notify|Scan|Sweep|relay-[a-z\d-]+-Relay)Logs[\dA-F]*-\w+$`)

// MayBeDeployedIn reports whether a call on one of offtrail's parts is one that its stack in a region could make.
func MayBeDeployedIn(r *kind.Reading, region string, cfg *config.Config) bool {
	if !isOwnRole(r.Resource) {
		return r.Record.Region == region
	}
	if r.Vague || iam.TrustedAs(cfg, r.Resource, false) != "" {
		return false
	}
	return !slices.ContainsFunc(r.Offered, func(o kind.Offer) bool { return empowers(r, o.Setting, cfg) })
}

// empowers reports whether a setting gives a role more than any of offtrail's has.
func empowers(r *kind.Reading, s kind.Setting, cfg *config.Config) bool {
	_, isAttached := iam.AttachedPolicies.Member(s.Field)
	_, isInline := iam.InlinePolicies.Member(s.Field)
	p := policy.Of(s.Value)
	switch {
	case isAttached:
		return s.Value == change.True // Theirs are all inline.
	case isInline:
		return len(p.Broad())+len(p.Escalations(policy.Setting{})) > 0
	case s.Field == iam.Trust.Name:
		return slices.ContainsFunc(p, func(s policy.Statement) bool { return !isOwnTrust(r, s, cfg) })
	}
	return s.Field == iam.Boundary.Name && s.Value == change.Absent
}

var ownServices = []string{"lambda.amazonaws.com", "events.amazonaws.com", "chatbot.amazonaws.com"}

// isOwnTrust reports whether a statement lets in only the services that run offtrail or, to the member role, the hub's functions.
func isOwnTrust(r *kind.Reading, s policy.Statement, cfg *config.Config) bool {
	switch {
	case strings.EqualFold(s.Effect, "Deny"):
		return true
	case len(s.Principal) != 1:
		return false
	case len(s.Principal["Service"]) > 0:
		return len(text.Without(s.Principal["Service"], ownServices)) == 0
	}
	hub := string(cfg.Deploy.Account)
	readers := s.Condition["ArnLike"]["aws:PrincipalArn"]
	isStranger := func(arn string) bool {
		account := resource.Account(arn)
		isReader := slices.Contains([]string{"role/" + Prefix + "-ScanRole*", "role/" + Prefix + "-SweepRole*"}, resource.Short(arn))
		return !isReader || glob.IsPattern(account) || hub != "" && account != hub
	}
	return resource.Name(r.Resource) == MemberRole && len(readers) > 0 && !slices.ContainsFunc(readers, isStranger)
}
