package harness

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	arn "offtrail/internal/model/resource"
	"offtrail/internal/rules/policy"
)

// permission is one thing that a call needs to be allowed.
type permission struct {
	action, resource string
	// context holds the condition keys whose values are known, such as the partition key that a DynamoDB call touches.
	context map[string]string
}

// identityPolicy is the statements that are attached to a role.
type identityPolicy policy.Policy

func parsePolicy(t *testing.T, document string) identityPolicy {
	t.Helper()
	statements, ok := policy.Parse(document)
	if !ok {
		t.Fatalf("not a policy: %s", document)
	}
	return identityPolicy(statements)
}

// policyIn returns the document of one of the template's policies.
func (s *Stack) policyIn(t *testing.T, id string) identityPolicy {
	t.Helper()
	var document json.RawMessage
	s.decode(t, s.resources[id].Properties["PolicyDocument"], &document)
	return parsePolicy(t, string(document))
}

// policyOf gathers the policies that the template attaches to a role.
func (s *Stack) policyOf(t *testing.T, role string) identityPolicy {
	t.Helper()
	for _, property := range []string{"ManagedPolicyArns", "Policies", "PermissionsBoundary"} {
		if s.resources[role].Properties[property] != nil {
			t.Fatalf("the harness does not know a role's %s", property)
		}
	}
	var all identityPolicy
	for _, id := range s.ids(typePolicy) {
		roles, _ := s.resources[id].Properties["Roles"].([]any)
		if slices.ContainsFunc(roles, func(r any) bool { return target(r) == role }) {
			all = append(all, s.policyIn(t, id)...)
		}
	}
	return all
}

func (s *Stack) managedPolicy(t *testing.T, output string) identityPolicy {
	t.Helper()
	for _, id := range s.ids(typeManagedPolicy) {
		if s.ref(t, id) == s.Outputs[output] {
			return s.policyIn(t, id)
		}
	}
	t.Fatalf("output %s names no policy", output)
	return nil
}

// authorize returns an error for the first need that the policy does not surely allow.
func (p identityPolicy) authorize(needs ...permission) error {
	policies := policy.Policies{Identity: []policy.Document{{Name: "its policy", Policy: policy.Policy(p)}}}
	for _, need := range needs {
		// With the role in the resource's account, its own policy decides alone.
		role := "arn:aws:iam::" + arn.Account(need.resource) + ":role/caller"
		decision := policy.Decide(policy.Request{Principal: role, Action: need.action, Resource: need.resource, Context: policy.Listed(need.context)}, policies)
		if decision.Allowed != policy.Yes {
			return fmt.Errorf("the role does not allow %s on %s %q: %s", need.action, need.resource, need.context, decision.Reason())
		}
	}
	return nil
}
