package around

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

// SecurityGroupPrefix goes before a group's id in its ARN.
const SecurityGroupPrefix = "security-group/"

// direction is that of a security group's rules.
type direction struct{ name, preposition string }

var (
	inbound  = direction{"ingress", "from"}
	outbound = direction{"egress", "to"}
	// rulesByID has those of which a call gave only the id, and perhaps the new values.
	rulesByID = kind.GroupOf("rules", kind.AsText)
)

var securityGroup = &kind.Kind{
	Key:       "ec2:" + SecurityGroupPrefix + "*",
	Lifecycle: kind.Lifecycle{Delete: "ec2 delete-security-group --group-id {name}"},
	On: &kind.Locator{Noun: "security group", Label: kind.Labelled("security group"), Find: func(r *cloudtrail.Record) string {
		answered := cmp.Or(r.Response.Key("groupId").String(), kind.FirstItem(answeredRules(r)).Key("groupId").String())
		return cmp.Or(kind.ArnsOf(r, "ec2", SecurityGroupPrefix, r.Param("groupId", "ModifySecurityGroupRulesRequest.GroupId"), answered, r.Param("groupName"))...)
	}},
	// Ports mean nothing to a rule for every protocol.
	Harmless: []string{"*description", "*.tag", "*port", "*userid", "*.groupname", "groupname", "*tagspecification*"},
	Fields:   []kind.Field{inbound.inline(), outbound.inline(), ec2Tags},
	Terraform: []kind.TerraformType{
		kind.Whole("aws_security_group", "ec2:security-group/{id}", "{name}"),
		kind.Whole("aws_default_security_group", "ec2:security-group/{id}", ""),
		kind.Part("aws_security_group_rule", "ec2:security-group/{security_group_id}", "", inbound.typed(), outbound.typed()),
		kind.Part("aws_vpc_security_group_ingress_rule", "ec2:security-group/{security_group_id}", "", inbound.separate(), ruleInTerraform),
		kind.Part("aws_vpc_security_group_egress_rule", "ec2:security-group/{security_group_id}", "", outbound.separate(), ruleInTerraform),
	},
	Live: &kind.Live{
		Under: "SecurityGroups", ARN: "GroupId", Actions: []string{"ec2:DescribeSecurityGroups"},
		Marks: marksEKSOwn(SecurityGroupPrefix, "GroupId", func(r *cloudtrail.Record) bool {
			return tagIn(r, "aws:eks:cluster-name") != "" || strings.HasPrefix(r.Param("GroupName"), "eks-remoteAccess-")
		}),
		Sets: []kind.Field{inbound.live("IpPermissions"), outbound.live("IpPermissionsEgress"), kind.Tags.AllAt("")},
	},
	Calls: kind.Around(config.SecurityGroups,
		kind.Rule{Name: "CreateSecurityGroup", Life: kind.Creates, Says: "create {it}, named {groupName}", Severity: change.Low, Sets: []kind.Field{defaultEgress, specifiedTags("tagSpecificationSet")}},
		kind.Rule{Name: "DeleteSecurityGroup", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium},
		kind.Rule{Name: "AuthorizeSecurityGroupIngress", Says: "open {it} to {rules}", Spells: spellsRules, Severity: change.Medium, Sets: []kind.Field{inbound.called(change.True).Checked(opensToWorld)}, Marks: marksRules},
		kind.Rule{Name: "AuthorizeSecurityGroupEgress", Says: "let {it} reach {rules}", Spells: spellsRules, Severity: change.Medium, Sets: []kind.Field{outbound.called(change.True)}, Marks: marksRules},
		kind.Rule{Name: "RevokeSecurityGroupIngress", Says: "close {it} to {rules}", Spells: spellsRules, Severity: change.Medium, Sets: []kind.Field{inbound.called(change.Absent), byIDAlone}, Marks: marksRules, Knowing: knowingRules},
		kind.Rule{Name: "RevokeSecurityGroupEgress", Says: "stop {it} reaching {rules}", Spells: spellsRules, Severity: change.Medium, Sets: []kind.Field{outbound.called(change.Absent), byIDAlone}, Marks: marksRules, Knowing: knowingRules},
		kind.Rule{Name: "ModifySecurityGroupRules", Says: "edit the rules of {it}: {diff}", Severity: change.Medium, Sets: []kind.Field{byIDAlone.Checked(editedToWorld, edited)}, Marks: marksRules, Knowing: knowingRules},
	),
}

// permission is one rule of a security group.
type permission struct {
	// ports is "all", "tcp/443" or "udp/1000-2000". For ICMP the two numbers are a type and a code.
	ports string
	// peer is a range, a group or a prefix list.
	peer string
}

func portsOf(protocol, from, to laxjson.Value) string {
	name := strings.ToLower(protocol.String())
	name = cmp.Or(map[string]string{"-1": "all", "6": "tcp", "17": "udp", "1": "icmp", "58": "icmpv6"}[name], name)
	switch {
	case !slices.Contains([]string{"tcp", "udp", "icmp", "icmpv6"}, name), !from.Exists(), from.String() == "-1":
		return name
	case strings.HasPrefix(name, "icmp"):
		return name + "/" + from.String() + ":" + to.String()
	case from.String() == to.String():
		return name + "/" + from.String()
	}
	return name + "/" + from.String() + "-" + to.String()
}

func permissionsOf(ports string, peers []string) (all []permission) {
	for _, peer := range peers {
		if p, err := netip.ParsePrefix(peer); err == nil {
			peer = p.Masked().String() // EC2 clears the host's bits.
		} else {
			peer = resource.Name(peer) // Terraform puts another account's id first.
		}
		if peer != "" && ports != "" {
			all = append(all, permission{ports, peer})
		}
	}
	return all
}

// permissionsIn reads rules in any of the API's shapes.
func permissionsIn(rules ...laxjson.Value) (all []permission) {
	for _, rule := range rules {
		peers := []string{rule.First("cidrIp", "cidrIpv4", "cidrIpv6", "prefixListId", "referencedGroupId", "referencedGroupInfo.groupId", "sourceSecurityGroupName").String()}
		for _, list := range []string{"ipRanges", "ipv6Ranges", "groups", "userIdGroupPairs", "prefixListIds"} {
			for _, item := range itemsOf(rule.Key(list)) {
				peers = append(peers, item.First("cidrIp", "cidrIpv6", "groupId", "groupName", "prefixListId").String())
			}
		}
		all = append(all, permissionsOf(portsOf(rule.Key("ipProtocol"), rule.Key("fromPort"), rule.Key("toPort")), peers)...)
	}
	return all
}

func answeredRules(r *cloudtrail.Record) laxjson.Value {
	return r.Response.First("securityGroupRuleSet.items", "revokedSecurityGroupRuleSet.items")
}

// calledPermissions prefers the answer, which has the rules that a call named by their ids.
func calledPermissions(r *cloudtrail.Record) []permission {
	if answered := permissionsIn(answeredRules(r).Items()...); len(answered) > 0 {
		return answered
	}
	return permissionsIn(append(itemsOf(r.Params.Key("ipPermissions")), r.Params)...)
}

// wordPermissions completes "open … to".
func wordPermissions(r *cloudtrail.Record) string {
	var words []string
	permissions := calledPermissions(r)
	for i, p := range permissions {
		sharesPorts := i+1 < len(permissions) && permissions[i+1].ports == p.ports
		words = append(words, p.peer+text.When(!sharesPorts, " on "+strings.Replace(p.ports, "all", "all ports", 1)))
	}
	return strings.TrimSpace(cmp.Or(text.Listed("", words), text.Listed("rule", revokedIDs(r)), "(not logged)"))
}

var spellsRules = kind.Spelling{Blank: "rules", Words: wordPermissions}

func (d direction) member(p permission) string { return p.ports + " " + d.preposition + " " + p.peer }

func (d direction) field() kind.Field {
	const command = "-security-group-%s --group-id {name} --ip-permissions {spelled}"
	return kind.GroupOf(d.name, kind.AsPresence).Restored(kind.Restore{
		Set: "ec2 authorize" + fmt.Sprintf(command, d.name), Unset: "ec2 revoke" + fmt.Sprintf(command, d.name), Toggles: true, Spell: spellPermission,
	})
}

func (d direction) settings(permissions []permission, value change.Value) (settings []kind.Setting) {
	for _, p := range permissions {
		settings = append(settings, kind.Setting{Field: d.name + "." + d.member(p), Value: value})
	}
	return settings
}

func (d direction) called(value change.Value) kind.Field {
	f := d.field().ReadBy(func(r *cloudtrail.Record) []kind.Setting { return d.settings(calledPermissions(r), value) })
	f.Gives = value
	return f
}

func (d direction) live(list string) kind.Field {
	return d.field().ReadBy(func(r *cloudtrail.Record) []kind.Setting {
		return d.settings(permissionsIn(r.Params.Key(list).Items()...), change.True)
	}).AllAt(list)
}

// defaultEgress is what a new group has. Whether it has the same for IPv6 depends on its VPC.
var defaultEgress = outbound.field().ReadBy(func(*cloudtrail.Record) []kind.Setting {
	return []kind.Setting{{Field: "egress.all to 0.0.0.0/0", Value: change.True, Implied: true}, {Field: "egress.all to ::/0"}}
})

var memberOfRules = regexp.MustCompile(`^(\w+)(?:/(-?\d+)(?:[-:](-?\d+))?)? \w+ (\S+)$`)

// spellPermission writes a rule as --ip-permissions takes it.
func spellPermission(member string) string {
	m := memberOfRules.FindStringSubmatch(member)
	if m == nil {
		return ""
	}
	protocol, from, to, peer := strings.Replace(m[1], "all", "-1", 1), cmp.Or(m[2], "-1"), cmp.Or(m[3], m[2], "-1"), m[4]
	list, key := "IpRanges", "CidrIp"
	switch {
	case strings.HasPrefix(peer, "sg-"):
		list, key = "UserIdGroupPairs", "GroupId"
	case strings.HasPrefix(peer, "pl-"):
		list, key = "PrefixListIds", "PrefixListId"
	case strings.Contains(peer, ":"):
		list, key = "Ipv6Ranges", "CidrIpv6"
	}
	return fmt.Sprintf(`[{"IpProtocol":%q,"FromPort":%s,"ToPort":%s,%q:[{%q:%s}]}]`, protocol, from, to, list, key, string(change.ValueOf(peer)))
}

func reachesWorld(rule string) bool {
	p, err := netip.ParsePrefix(rule[strings.LastIndexByte(rule, ' ')+1:])
	return err == nil && kind.IsWorld(p)
}

var opensToWorld = kind.FieldCheck{When: "it is opened to the world", Severity: change.High, Techniques: kind.OpensFirewall, Test: func(_ *kind.Call, d change.Delta) string {
	rule, isInbound := inbound.field().Member(d.Field)
	ports, _, _ := strings.Cut(rule, " ")
	return text.When(isInbound && d.After == change.True && reachesWorld(rule), "anyone can reach "+strings.Replace(ports, "all", "every port", 1))
}}

func (p permission) String() string { return p.ports + " for " + p.peer }
