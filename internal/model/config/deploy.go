package config

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// Deploy says where and how `cdk deploy` sets offtrail up.
type Deploy struct {
	// Region holds the hub. A deploy needs it.
	Region Region `yaml:"region"`
	// Account holds the hub. Empty means the deployer's.
	Account AccountID `yaml:"account"`
	// AdoptTable names a ledger to use in place of a new one.
	AdoptTable AdoptedTable `yaml:"adopt_table"`
	// CreateTrail adds a multi-region trail, for an account that has none.
	CreateTrail Switch `yaml:"create_trail"`
	// TrailDays is how long that trail's logs are kept. Zero is for ever.
	TrailDays Count `yaml:"trail_days"`
	// AuditConcurrency, if set, is reserved for the function that takes audit logs, which then uses no more.
	AuditConcurrency Count `yaml:"audit_concurrency"`
	// ScanEvery is how often the stack scans what it watches.
	ScanEvery Interval `yaml:"scan_every"`
	// Regions are watched as well as the hub's and the partition's home region.
	Regions []Region `yaml:"regions"`
	// Organization and Accounts say who else may send to the hub's bus.
	Organization Organization `yaml:"organization"`
	Accounts     AccountIDs   `yaml:"accounts"`
	// MemberRole, unless it is false, gives those accounts a role through which the hub reads them.
	MemberRole *Switch `yaml:"member_role"`
	// Tags are given to all that the stacks make.
	Tags Tags `yaml:"tags"`
}

// HasMembers reports whether other accounts may send to the hub.
func (d Deploy) HasMembers() bool { return d.Organization != "" || len(d.Accounts) > 0 }

// ReadsMembers reports whether the hub scans and heals them.
func (d Deploy) ReadsMembers() bool {
	return d.HasMembers() && (d.MemberRole == nil || bool(*d.MemberRole))
}

// Tags are those of AWS's resources.
type Tags map[string]string

// maxTags leaves room, within AWS's 50, for offtrail's own.
const maxTags = 49

// tagText is what every service takes in a tag.
var tagText = regexp.MustCompile(`^[\p{L}\p{N} _.:/=+@-]+$`)

// UnmarshalYAML rejects what would fail a deploy.
func (t *Tags) UnmarshalYAML(node *yaml.Node) error {
	if node.Decode((*map[string]string)(t)) != nil || len(*t) > maxTags {
		return badValue(node, "want at most %d tags, such as {owner: security}", maxTags)
	}
	for key, value := range *t {
		fits := utf8.RuneCountInString(key) <= 128 && utf8.RuneCountInString(value) <= 256
		if !fits || !tagText.MatchString(key) || !tagText.MatchString(value) || strings.HasPrefix(strings.ToLower(key), "aws:") {
			return badValue(valueOf(node, key), "tag %q: want a key of up to 128 characters that does not start with aws:, and a value of 1 to 256, "+
				"both of letters, digits, spaces and _.:/=+@-", key)
		}
	}
	return nil
}

// Interval is how often something is done. Zero is never.
type Interval struct{ time.Duration }

// ScanTick is how often the scan function looks whether it has work.
const ScanTick = 15 * time.Minute

// UnmarshalYAML reads a length of time, or off.
func (i *Interval) UnmarshalYAML(node *yaml.Node) error {
	every, ok := text.ParseDuration(node.Value)
	if node.Value != "off" && node.Value != "false" && (!ok || every < ScanTick) {
		return badValue(node, "want off, or a length of time of 15m or more such as 6h, not %q", node.Value)
	}
	i.Duration = every
	return nil
}

// Count is a whole number above zero.
type Count int

// UnmarshalYAML rejects anything else.
func (c *Count) UnmarshalYAML(node *yaml.Node) error {
	if node.Decode((*int)(c)) != nil || *c < 1 {
		return badValue(node, "want a whole number above 0, not %q", node.Value)
	}
	return nil
}

// WatchedRegions returns every region that is watched, given the hub's, which comes first.
func (d Deploy) WatchedRegions(hub string) []string {
	others := []string{resource.HomeRegion(hub)}
	for _, region := range d.Regions {
		others = append(others, string(region))
	}
	slices.Sort(others)
	return slices.Insert(slices.DeleteFunc(slices.Compact(others), func(r string) bool { return r == hub }), 0, hub)
}

// Organization is the id of an AWS organization.
type Organization string

var organizationID = regexp.MustCompile(`^o-[a-z0-9]{10,}$`)

// UnmarshalYAML rejects what cannot be an organization's id.
func (o *Organization) UnmarshalYAML(node *yaml.Node) error {
	if !organizationID.MatchString(node.Value) {
		return badValue(node, "%q is not an organization's id such as o-a1b2c3d4e5", node.Value)
	}
	*o = Organization(node.Value)
	return nil
}

// AccountID is a whole account id.
type AccountID string

// UnmarshalYAML rejects anything else.
func (a *AccountID) UnmarshalYAML(node *yaml.Node) error {
	if !resource.IsAccount(node.Value) {
		return badValue(node, "%q is not an account id of 12 digits", node.Value)
	}
	*a = AccountID(node.Value)
	return nil
}

// AccountIDs is [Accounts] without patterns.
type AccountIDs []string

// UnmarshalYAML rejects patterns.
func (a *AccountIDs) UnmarshalYAML(node *yaml.Node) error {
	if err := (*Accounts)(a).UnmarshalYAML(node); err != nil {
		return err
	}
	if i := slices.IndexFunc(*a, glob.IsPattern); i >= 0 {
		return badValue(node.Content[i], "give whole account ids here, not a pattern")
	}
	return nil
}

// Region is the name of an AWS region.
type Region string

// UnmarshalYAML rejects what cannot be a region.
func (r *Region) UnmarshalYAML(node *yaml.Node) error {
	if !resource.IsRegion(node.Value) {
		return badValue(node, "%q is not an AWS region such as eu-west-1", node.Value)
	}
	*r = Region(node.Value)
	return nil
}

// Switch is a boolean whose errors name the line and the remedy.
type Switch bool

// UnmarshalYAML reads true or false.
func (s *Switch) UnmarshalYAML(node *yaml.Node) error {
	if node.Decode((*bool)(s)) != nil {
		return badValue(node, "want true or false, not %q", node.Value)
	}
	return nil
}

// AdoptedTable is an existing ledger table. The config gives its stream's ARN,
// which names the table too and which CloudFormation cannot look up.
type AdoptedTable struct {
	StreamARN, Region, Account, Name string
}

var streamARN = regexp.MustCompile(`^arn:[a-z-]+:dynamodb:([a-z0-9-]+):(\d{12}):table/([\w.-]{3,})/stream/[\w:.-]+$`)

// UnmarshalYAML reads a stream's ARN.
func (t *AdoptedTable) UnmarshalYAML(node *yaml.Node) error {
	parts := streamARN.FindStringSubmatch(node.Value)
	if parts == nil {
		return badValue(node, "%q is not the ARN of a table's stream; get it with "+
			"`aws dynamodb describe-table --table-name TABLE --query Table.LatestStreamArn`", node.Value)
	}
	*t = AdoptedTable{StreamARN: parts[0], Region: parts[1], Account: parts[2], Name: parts[3]}
	return nil
}
