package catalog

import (
	"cmp"
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
)

// directoryKinds returns Identity Center's users and groups as one of its two event sources logs them:
// identitystore has the API's calls, and sso-directory the console's and SCIM's.
func directoryKinds(service string, memberships ...Rule) []*Kind {
	locate := func(noun string, ids ...string) *Locator {
		return &Locator{Noun: "Identity Center " + noun, Label: labelled("Identity Center " + noun), Find: func(r *cloudtrail.Record) string {
			id := cmp.Or(r.Params.First(ids...).String(), r.Response.First(ids...).String())
			return text.When(id != "", r.ARN("identitystore", noun+"/"+id))
		}}
	}
	named := func(paths ...string) func(*cloudtrail.Record) string {
		return func(r *cloudtrail.Record) string {
			return cmp.Or(r.Param(paths...), r.Response.First(paths...).String())
		}
	}
	return []*Kind{
		{Key: "identitystore:user/*", Service: service, On: locate("user", "userId", "user.userId"), Calls: inFamily(config.Directory,
			Rule{Name: "CreateUser", Life: Creates, Says: "create {it}", Severity: change.Medium, Techniques: createsAccount, Names: named("userName", "user.userName")},
			Rule{Name: "UpdateUser", Says: "update {it}", Severity: change.Medium},
			Rule{Name: "DeleteUser", Life: Deletes, Says: "delete {it}", Severity: change.Medium},
		)},
		{Key: "identitystore:group/*", Service: service, On: locate("group", "groupId", "group.groupId"), Calls: inFamily(config.Directory, append(memberships,
			Rule{Name: "CreateGroup", Life: Creates, Says: "create {it}", Severity: change.Low, Names: named("displayName", "groupName", "group.displayName")},
			Rule{Name: "UpdateGroup", Says: "update {it}", Severity: change.Low},
			Rule{Name: "DeleteGroup", Life: Deletes, Says: "delete {it}", Severity: change.Medium},
		)...)},
	}
}

var groupMembers = group("members", asPresence)

var identityStoreKinds = slices.Concat(
	directoryKinds("identitystore",
		Rule{
			Name: "CreateGroupMembership", Says: "add user {memberId.userId} to {it}", Severity: change.Medium, Techniques: addsRoles,
			Sets: []Field{groupMembers.memberIs("memberId.userId", change.True)},
		},
		// The call names neither the group nor the user.
		Rule{Name: "DeleteGroupMembership", Says: "remove membership {membershipId} from {it}", Severity: change.Medium}),
	directoryKinds("sso-directory",
		Rule{
			Name: "AddMemberToGroup", Says: "add user {member.memberId} to {it}", Severity: change.Medium, Techniques: addsRoles,
			Sets: []Field{groupMembers.memberIs("member.memberId", change.True)},
		},
		Rule{Name: "RemoveMemberFromGroup", Says: "remove user {memberId} from {it}", Severity: change.Medium, Sets: []Field{groupMembers.memberIs("memberId", change.Absent)}}),
)
