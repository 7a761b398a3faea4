package around

import (
	"cmp"
	"slices"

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
		{Key: "identitystore:group/*", Service: service, On: locate("group", "groupId", "group.groupId"), Calls: kind.InFamily(config.Directory, append(memberships,
			kind.Rule{Name: "CreateGroup", Life: kind.Creates, Says: "create {it}", Severity: change.Low, Names: named("displayName", "groupName", "group.displayName")},
			kind.Rule{Name: "UpdateGroup", Says: "update {it}", Severity: change.Low},
			kind.Rule{Name: "DeleteGroup", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium},
		)...)},
	}
}

var groupMembers = kind.GroupOf("members", kind.AsPresence)

var identityStoreKinds = slices.Concat(
	directoryKinds("identitystore",
		kind.Rule{
			Name: "CreateGroupMembership", Says: "add user {memberId.userId} to {it}", Severity: change.Medium, Techniques: kind.AddsRoles,
			Sets: []kind.Field{groupMembers.MemberIs("memberId.userId", change.True)},
		},
		// The call names neither the group nor the user.
		kind.Rule{Name: "DeleteGroupMembership", Says: "remove membership {membershipId} from {it}", Severity: change.Medium}),
	directoryKinds("sso-directory",
		kind.Rule{
			Name: "AddMemberToGroup", Says: "add user {member.memberId} to {it}", Severity: change.Medium, Techniques: kind.AddsRoles,
			Sets: []kind.Field{groupMembers.MemberIs("member.memberId", change.True)},
		},
		kind.Rule{Name: "RemoveMemberFromGroup", Says: "remove user {memberId} from {it}", Severity: change.Medium, Sets: []kind.Field{groupMembers.MemberIs("memberId", change.Absent)}}),
)
