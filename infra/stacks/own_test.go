package stacks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/catalog/own"
	"offtrail/internal/rules/kind"
	"offtrail/internal/testkit/testenv"
	tt "offtrail/internal/testkit/trailtest"
)

// resolved returns a part of a template with a likely value in place of each function.
func resolved(v gjson.Result) any {
	switch {
	case v.Get("Fn::Join").Exists():
		var parts []string
		for _, part := range v.Get("Fn::Join.1").Array() {
			parts = append(parts, fmt.Sprint(resolved(part)))
		}
		return strings.Join(parts, v.Get("Fn::Join.0").Str)
	case v.Get("Ref").Exists():
		return cmp.Or(map[string]string{"AWS::Partition": "aws", "AWS::Region": testenv.Region, "AWS::AccountId": tt.Account}[v.Get("Ref").Str], "part")
	case v.Get("Fn::GetAtt").Exists():
		return "arn:aws:service:::part"
	case v.IsObject():
		members := map[string]any{}
		for key, member := range v.Map() {
			members[key] = resolved(member)
		}
		return members
	case v.IsArray():
		var items []any
		for _, item := range v.Array() {
			items = append(items, resolved(item))
		}
		return items
	}
	return v.Value()
}

// Otherwise a deploy would page for that stack's parts, or for that role.
func TestTheCatalogueKnowsEveryStackAndRole(t *testing.T) {
	cfg := config.Default()
	cfg.Deploy.Account = testenv.Account
	for _, stack := range append(slices.Collect(maps.Values(synth(t, everything))), member(t, everything)) {
		stackName, region := *stack.StackName(), *stack.Environment().Region
		if !own.IsStack(stackName, region) {
			t.Errorf("stack %s is unknown", stackName)
		}
		for id, role := range stack.all("IAM::Role") {
			var roleName any = stackName + "-" + id + "-Ab12Cd34Ef56"
			if given := role.Get("Properties.RoleName"); given.Exists() {
				roleName = resolved(given)
			}
			check := func(call, param string, document gjson.Result) {
				params := change.ValueOf(map[string]any{"roleName": roleName, "policyName": "p", param: resolved(document)})
				reading := catalog.Read(cloudtrail.Parse(tt.User("dana").Calls("c", 0, call, string(params)).JSON()), kind.Scope{})
				if !own.Touches(reading) || !own.MayBeDeployedIn(reading, region, cfg) {
					t.Errorf("%s %s is not taken for part of a deploy", call, params)
				}
			}
			check("iam:CreateRole", "assumeRolePolicyDocument", role.Get("Properties.AssumeRolePolicyDocument"))
			policies := role.Get("Properties.Policies").Array()
			for _, policy := range stack.all("IAM::Policy") {
				if policy.Get("Properties.Roles.0.Ref").Str == id {
					policies = append(policies, policy.Get("Properties"))
				}
			}
			for _, policy := range policies {
				check("iam:PutRolePolicy", "policyDocument", policy.Get("PolicyDocument"))
			}
			expect(t, role, map[string]string{"Properties.ManagedPolicyArns": ""})
		}
	}
}
