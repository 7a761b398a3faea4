package around

import (
	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
	"offtrail/internal/record/tfvalue"
	"offtrail/internal/rules/kind"
)

// permissionsInTerraform reads an inline rule, or one that is a resource of either type.
func permissionsInTerraform(rule laxjson.Value, ownID string) []permission {
	peers := []string{text.When(rule.Key("self").True(), ownID)}
	for _, attribute := range []string{
		"cidr_blocks", "ipv6_cidr_blocks", "prefix_list_ids", "security_groups", "source_security_group_id",
		"cidr_ipv4", "cidr_ipv6", "prefix_list_id", "referenced_security_group_id",
	} {
		peers = append(peers, rule.Key(attribute).Strings()...)
	}
	return permissionsOf(portsOf(rule.First("protocol", "ip_protocol"), rule.Key("from_port"), rule.Key("to_port")), peers)
}

// mapped returns the rules as a whole Terraform object has them.
func (d direction) mapped(read func(object laxjson.Value) []permission) kind.Field {
	return d.field().MembersInTerraform(tfvalue.Whole, func(object laxjson.Value) map[string]change.Value {
		members := map[string]change.Value{}
		for _, p := range read(object) {
			members[d.member(p)] = change.True
		}
		return members
	})
}

// inline is for the blocks of aws_security_group, which copy the live rules unless the code has any.
func (d direction) inline() kind.Field {
	return d.mapped(func(object laxjson.Value) (all []permission) {
		for _, rule := range object.Key(d.name).Items() {
			all = append(all, permissionsInTerraform(rule, object.Key("id").String())...)
		}
		return all
	}).Mirrored()
}

// separate is for a type that is one rule, and says nothing of the others.
func (d direction) separate() kind.Field {
	return d.mapped(func(rule laxjson.Value) []permission { return permissionsInTerraform(rule, "") }).WhenUnlisted("")
}

// typed is for the older such type, which serves both directions.
func (d direction) typed() kind.Field {
	return d.mapped(func(rule laxjson.Value) []permission {
		if rule.Key("type").String() != d.name {
			return nil
		}
		return permissionsInTerraform(rule, rule.Key("security_group_id").String())
	}).WhenUnlisted("")
}

var ruleInTerraform = rulesByID.MembersInTerraform(tfvalue.Whole, func(rule laxjson.Value) map[string]change.Value {
	members := map[string]change.Value{}
	for _, p := range permissionsInTerraform(rule, "") {
		members[rule.Key("security_group_rule_id").String()] = change.ValueOf(p.String())
	}
	return members
}).WhenUnlisted("")
