package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	tt "offtrail/internal/testkit/trailtest"
)

const (
	otherAccount = "444455556666"
	auditOff     = `{"name":%q,"logging":{"clusterLogging":[{"types":["audit"],"enabled":false}]}}`
)

// filtered has each command that takes filters, with what it prints only of the needle.
var filtered = map[string]string{
	"changes":                   "audit logs",
	"drift":                     "logging.audit",
	"report --format markdown":  "audit logs → off",
	"report --format audit-csv": "audit logs",
	"inventory":                 "cluster/needle",
	"versions":                  "1.99.0",
}

// filters has each filter, with a value that the needle has and one that only the hay has.
var filters = []struct{ flag, needle, hay string }{
	{"--actor", "dana", "sam"},
	{"--resource", "cluster/needle", "cluster/hay"},
	{"--session", "needle", "hay"},
	{"--account", tt.Account, otherAccount},
	{"--account", "production", otherAccount},
	{"--region", tt.Region, "us-west-2"},
	{"--cluster", "needle", "hay"},
	{"--cluster", "arn:aws:eks:eu-west-1:111122223333:cluster/needle", "arn:aws:eks:us-west-2:444455556666:cluster/needle"},
	{"--access-key", "AKIANEEDLE", "AKIAHAYSTACK"},
	{"--ip", "192.0.2.0/24", "198.51.100.7"},
	{"--action", "UpdateClusterConfig", "eks:Tag*"},
	{"--origin", "manual", "pipeline"},
	{"--outcome", "succeeded", "denied"},
	{"--technique", "T1562", "T1098"},
}

func TestEveryFilterOfEveryCommand(t *testing.T) {
	t.Parallel()
	d, dana, sam := newDesk(t), tt.User("dana"), tt.User("sam")
	dana.AccessKey, sam.AccessKey = "AKIANEEDLE", "AKIAHAYSTACK"
	d.write("offtrail.yaml", `accounts: [{name: production, ids: ["111122223333"]}]`)
	tag := func(id, cluster string) tt.Record {
		params := `{"resourceArn":"arn:aws:eks:us-west-2:444455556666:cluster/` + cluster + `","tags":{"a":"b"}}`
		return in(otherAccount, "us-west-2", sam.Calls(id, 0, "eks:TagResource", params).From("198.51.100.7"))
	}
	needle := dana.Calls("needle", 0, "eks:UpdateClusterConfig", fmt.Sprintf(auditOff, "needle")).From("192.0.2.9")
	d.ingest(needle.With("HashiCorp/1.0 Terraform/1.99.0 terraform-provider-aws/6.14.0"), tag("hay", "hay"), tag("namesake", "needle").Fails("AccessDenied"))

	for command, mark := range filtered {
		help := d.run(command + " --help")
		if command == "inventory" {
			mark = tt.Account + ":" + mark
		}
		for _, f := range filters {
			isPlace := slices.Contains([]string{"--account", "--region", "--cluster"}, f.flag)
			if !strings.Contains(help, f.flag+" ") || strings.Contains(command, "audit") && !isPlace {
				continue
			}
			for _, c := range []struct {
				values string
				listed bool
			}{
				{f.needle, true},
				{f.hay, false},
				{f.needle + " " + f.flag + " " + f.hay, true},
				{f.hay + "," + f.needle, true},
			} {
				out := d.try("", command+" "+f.flag+" "+c.values)
				if strings.Contains(out.stdout, mark) != c.listed || out.status != 0 {
					t.Errorf("%s %s %s: want it listed: %t, got %+v", command, f.flag, c.values, c.listed, out)
				}
			}
		}
	}
}

func TestAFilterFindsAllThatConcernsIt(t *testing.T) {
	t.Parallel()
	d, dana := newDesk(t), tt.User("dana")
	iam := func(id string, second int, call, params string) tt.Record {
		return in(tt.Account, "us-east-1", dana.Calls(id, second, "iam:"+call, params))
	}
	const trust = `{"roleName":"ops","policyDocument":"{\"Statement\":[{\"Effect\":\"Allow\",\"Action\":\"sts:AssumeRole\",\"Principal\":{\"AWS\":\"444455556666\"}}]}"}`
	const assignment = `{"instanceArn":"arn:aws:sso:::instance/ssoins-1","targetId":"444455556666","targetType":"AWS_ACCOUNT",` +
		`"permissionSetArn":"arn:aws:sso:::permissionSet/ssoins-1/ps-1","principalType":"USER","principalId":"u-1"}`
	d.ingest(
		iam("joined", 1, "AddUserToGroup", `{"groupName":"admins","userName":"kim"}`),
		iam("renamed", 2, "UpdateUser", `{"userName":"kim","newUserName":"kym"}`),
		iam("tagged", 3, "TagUser", `{"userName":"kym","tags":[{"key":"a","value":"b"}]}`),
		iam("trusted", 4, "UpdateAssumeRolePolicy", trust),
		in(tt.Account, "us-east-1", dana.Calls("assigned", 5, "sso:CreateAccountAssignment", assignment)),
	)
	for filter, want := range map[string][]string{
		"--resource group/admins":   {"joined"},
		"--resource user/kim":       {"joined", "renamed", "tagged"},
		"--resource user/kym":       {"joined", "renamed", "tagged"},
		"--region ap-south-1":       {"joined", "renamed", "tagged", "trusted"},
		"--account " + otherAccount: {"assigned"},
	} {
		got := d.column("id", "changes "+filter)
		for _, id := range want {
			if !slices.Contains(got, id) {
				t.Errorf("changes %s lists %q, without %s", filter, got, id)
			}
		}
	}
}
