package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	tt "offtrail/internal/testkit/trailtest"
)

const adminPolicy = `"policyArn":"arn:aws:iam::aws:policy/AdministratorAccess"`

// calls are one caller's, a minute apart. Each is an action and its parameters.
func calls(caller tt.Caller, from int, list ...string) (records []tt.Record) {
	for i, call := range list {
		action, params, _ := strings.Cut(call, " ")
		records = append(records, caller.Calls(fmt.Sprint("call-", from+i), 60*(from+i), action, "{"+params+"}"))
	}
	return records
}

// No record has the earlier value in any of these, so inverting the last call would repeat the first.
func TestUndoDoesNotRedoWhatTheIntruderUndid(t *testing.T) {
	const role, member, trail = `"roleName":"r",` + adminPolicy, `"userName":"mal","groupName":"admins"`, `"name":"main"`
	const rule = `"groupId":"sg-1","ipPermissions":{"items":[{"ipProtocol":"tcp","fromPort":22,"toPort":22,"ipRanges":{"items":[{"cidrIp":"0.0.0.0/0"}]}}]}`
	for name, c := range map[string]struct {
		calls []string
		want  string
	}{
		"attached and detached": {calls: []string{"iam:AttachRolePolicy " + role, "iam:DetachRolePolicy " + role}},
		"detached and attached": {calls: []string{"iam:DetachRolePolicy " + role, "iam:AttachRolePolicy " + role}},
		"joined and left":       {calls: []string{"iam:AddUserToGroup " + member, "iam:RemoveUserFromGroup " + member}},
		"stopped and started":   {calls: []string{"cloudtrail:StopLogging " + trail, "cloudtrail:StartLogging " + trail}},
		"opened and closed":     {calls: []string{"ec2:AuthorizeSecurityGroupIngress " + rule, "ec2:RevokeSecurityGroupIngress " + rule}},
		"attached again":        {[]string{"iam:AttachRolePolicy " + role, "iam:DetachRolePolicy " + role, "iam:AttachRolePolicy " + role}, "aws iam detach-role-policy"},
		"a service-linked role": {[]string{`iam:CreateRole "roleName":"AWSServiceRoleForBatch"`}, "aws iam delete-service-linked-role"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.ingest(calls(tt.User("mal"), 0, c.calls...)...)
			commands := strings.Join(d.column("command", "undo --since 2000-01-01"), "\n")
			if !strings.HasPrefix(commands, c.want) || c.want == "" && d.column("says", "undo --since 2000-01-01") != nil {
				t.Errorf("want %q; got\n%s", c.want, d.run("undo --since 2000-01-01"))
			}
		})
	}
}

func TestRemovingACredentialClosesAllItsDrift(t *testing.T) {
	d := newDesk(t)
	d.ingest(calls(tt.User("kim"), 0, `iam:CreateLoginProfile "userName":"bob","passwordResetRequired":false`, `iam:DeleteLoginProfile "userName":"bob"`)...)
	if got := d.column("status", "drift --all"); !slices.Equal(got, []string{"reverted"}) {
		t.Errorf("the drift is %q", got)
	}
}

func TestAccessIsOpenedByTheGrant(t *testing.T) {
	d, kim := newDesk(t), tt.User("kim")
	d.ingest(
		kim.Calls("a-create", 0, "iam:CreateUser", `{"userName":"bob"}`),
		kim.Calls("the-grant", 0, "iam:AttachUserPolicy", `{"userName":"bob",`+adminPolicy+`}`),
		kim.Calls("a-rename", 600, "iam:UpdateUser", `{"userName":"bob","newUserName":"robert"}`),
	)
	for _, question := range []string{"access", "access --since 2000-01-01", "access --from user/robert", "access --since 2000-01-01 --from user/bob"} {
		if got := d.column("opened_by", question); !slices.Equal(got, []string{"the-grant"}) {
			t.Errorf("%s: opened by %q", question, got)
		}
	}
	if said := d.run("show a-rename"); strings.Contains(said, "Access that it opened") {
		t.Error(said)
	}
}
