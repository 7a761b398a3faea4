package doctor

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"offtrail/internal/model/resource"
	"offtrail/internal/rules/policy"
)

// rolePolicies reads a role's inline and attached policies, and its boundary.
func rolePolicies(ctx context.Context, client *iam.Client, role *types.Role) (all policy.Policies, _ error) {
	for pages := iam.NewListRolePoliciesPaginator(client, &iam.ListRolePoliciesInput{RoleName: role.RoleName}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return all, err
		}
		for _, name := range page.PolicyNames {
			out, err := client.GetRolePolicy(ctx, &iam.GetRolePolicyInput{RoleName: role.RoleName, PolicyName: &name})
			if err != nil {
				return all, err
			}
			doc, err := document("inline policy "+name, out.PolicyDocument)
			if err != nil {
				return all, err
			}
			all.Identity = append(all.Identity, doc)
		}
	}
	for pages := iam.NewListAttachedRolePoliciesPaginator(client, &iam.ListAttachedRolePoliciesInput{RoleName: role.RoleName}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return all, err
		}
		for _, attached := range page.AttachedPolicies {
			doc, err := managedPolicy(ctx, client, "policy", attached.PolicyArn)
			if err != nil {
				return all, err
			}
			all.Identity = append(all.Identity, doc)
		}
	}
	if role.PermissionsBoundary == nil {
		return all, nil
	}
	boundary, err := managedPolicy(ctx, client, "permissions boundary", role.PermissionsBoundary.PermissionsBoundaryArn)
	all.Boundary = &boundary
	return all, err
}

func managedPolicy(ctx context.Context, client *iam.Client, kind string, arn *string) (policy.Document, error) {
	about, err := client.GetPolicy(ctx, &iam.GetPolicyInput{PolicyArn: arn})
	if err != nil {
		return policy.Document{}, err
	}
	out, err := client.GetPolicyVersion(ctx, &iam.GetPolicyVersionInput{PolicyArn: arn, VersionId: about.Policy.DefaultVersionId})
	if err != nil {
		return policy.Document{}, err
	}
	return document(kind+" "+resource.Name(aws.ToString(arn)), out.PolicyVersion.Document)
}

// document parses a policy, which may be absent.
func document(name string, text *string) (doc policy.Document, err error) {
	doc.Name = name
	if aws.ToString(text) != "" {
		doc.Policy, err = parse(name, *text)
	}
	return doc, err
}
