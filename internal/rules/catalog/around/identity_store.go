package around

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

// directoryKinds returns Identity Center's users and groups as one of its two event sources logs them:
// identitystore has the API's calls, and sso-directory the console's and SCIM's.
func directoryKinds(service string, memberships ...kind.Rule) []*kind.Kind {
	locate := func(noun string, ids ...string) *kind.Locator {
		return &kind.Locator{Noun: "Identity Center " + noun, Label: kind.Labelled("Identity Center " + noun), Find: func(r *cloudtrail.Record) string {
			id := cmp.Or(r.Params.First(ids...).String(), r.Response.First(ids...).String())
			return text.When(id != "", r.ARN("identitystore", noun+"/"+id))
		}}
	}
	named := func(paths ...string) func(*cloudtrail.Record) string {
		return func(r *cloudtrail.Record) string {
			return cmp.Or(r.Param(paths...), r.Response.First(paths...).String())
		}
	}
	return []*kind.Kind{
		{Key: "identitystore:user/*", Service: service, On: locate("user", "userId", "user.userId"), Calls: kind.InFamily(config.Directory,
			kind.Rule{Name: "CreateUser", Life: kind.Creates, Says: "create {it}", Severity: change.Medium, Techniques: kind.CreatesAccount, Names: named("userName", "user.userName")},
			kind.Rule{Name: "UpdateUser", Says: "update {it}", Severity: change.Medium},
			kind.Rule{Name: "DeleteUser", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium},
		)},
		{Key: "identitystore:group/*", Service: service, Harmless: []string{"identitystoreid"}, On: locate("group", "groupId", "group.groupId"), Calls: kind.InFamily(config.Directory, append(memberships,
			kind.Rule{Name: "CreateGroup", Life: kind.Creates, Says: "create {it}", Severity: change.Low, Names: named("displayName", "groupName", "group.displayName")},
			kind.Rule{Name: "UpdateGroup", Says: "update {it}", Severity: change.Low},
			kind.Rule{Name: "DeleteGroup", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium},
		)...)},
	}
}

var groupMembers = kind.GroupOf("members", kind.AsPresence)

var identityStoreKinds = slices.Concat(
	[]*kind.Kind{scimKind("user", "User", change.Medium, "Put", "Patch"), scimKind("group", "Group", change.Low, "Patch")},
	directoryKinds("identitystore",
		kind.Rule{
			Name: "CreateGroupMembership", Says: "add user {memberId.userId} to {it}", Severity: change.Medium, Techniques: kind.AddsRoles,
			Sets: []kind.Field{groupMembers.MemberIs("memberId.userId", change.True)}, Alias: membershipMade,
		},
		// The call names neither the group nor the user.
		kind.Rule{Name: "DeleteGroupMembership", Says: "remove membership {membershipId} from {it}", Severity: change.Medium, ByAlias: membershipEnded}),
	directoryKinds("sso-directory",
		kind.Rule{
			Name: "AddMemberToGroup", Says: "add user {member.memberId} to {it}", Severity: change.Medium, Techniques: kind.AddsRoles,
			Sets: []kind.Field{groupMembers.MemberIs("member.memberId", change.True)},
		},
		kind.Rule{Name: "RemoveMemberFromGroup", Says: "remove user {memberId} from {it}", Severity: change.Medium, Sets: []kind.Field{groupMembers.MemberIs("memberId", change.Absent)}}),
)

func membershipMade(r *cloudtrail.Record) (id, meaning string) {
	return r.Response.Key("membershipId").String(), r.Param("groupId") + " " + r.Param("memberId.userId")
}

func membershipEnded(rule kind.Rule, r *cloudtrail.Record) (string, func(string) kind.Rule) {
	return r.Param("membershipId"), func(meaning string) kind.Rule {
		group, user, _ := strings.Cut(meaning, " ")
		on := *rule.On
		on.Find = func(r *cloudtrail.Record) string { return r.ARN("identitystore", "group/"+group) }
		rule.On, rule.Sets = &on, []kind.Field{kind.Param(groupMembers.Of(user)).Is(change.Absent)}
		rule.Says, rule.Spells = "remove user {user} from {it}", kind.Spelling{Blank: "user", Words: func(*cloudtrail.Record) string { return user }}
		rule.Harmless = append(slices.Clip(rule.Harmless), "membershipid")
		return rule
	}
}

// scimKind is for what an identity provider does through SCIM, whose records hide every name and value.
func scimKind(noun, called string, made change.Severity, updates ...string) *kind.Kind {
	rules := []kind.Rule{
		{Name: "Create" + called, Life: kind.Creates, Says: "create {it} through SCIM", Severity: made},
		{Name: "Delete" + called, Life: kind.Deletes, Says: "delete {it} through SCIM", Severity: change.Medium},
	}
	for _, verb := range updates {
		rules = append(rules, kind.Rule{Name: verb + called, Says: "update {it} through SCIM", Severity: change.Medium})
	}
	on := &kind.Locator{Noun: "Identity Center " + noun, Label: kind.Labelled("Identity Center " + noun), Find: func(r *cloudtrail.Record) string {
		id := cmp.Or(r.Param("id"), r.Response.Key("id").String())
		return text.When(id != "", r.ARN("identitystore", noun+"/"+id))
	}}
	return &kind.Kind{Key: "identitystore:" + noun + "/*", Service: "identitystore-scim", On: on, Calls: kind.InFamily(config.Directory, rules...)}
}
