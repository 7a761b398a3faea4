package kind

import (
	"strings"

	"offtrail/internal/model/change"
)

// Tags is the field of a resource's tags.
var Tags = GroupOf("tags", AsText).Entries("tags", "").MembersInTerraform("tags_all", Pairs)

// TagRules are the rules TagKIND and UntagKIND.
func TagRules(kind string) []Rule {
	return []Rule{
		{Name: "Tag" + kind, Says: "tag {it}: {diff}", Severity: change.Low, Sets: []Field{Tags}},
		{Name: "Untag" + kind, Says: "untag {it}: {diff}", Severity: change.Low, Sets: []Field{Tags.Entries("", "tagKeys")}},
	}
}

// IsAWSTag reports whether a field is one of the tags that only AWS's services can set, and that not every answer shows.
func IsAWSTag(field string) bool { return strings.HasPrefix(field, Tags.Of("aws:")) }
