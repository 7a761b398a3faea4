package policy

import (
	"slices"
	"strings"

	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
)

// adminPolicies are AWS's policies that grant everything, or the means to.
var adminPolicies = []string{
	"AdministratorAccess", "AdministratorAccess-Amplify", "AdministratorAccess-AWSElasticBeanstalk",
	"PowerUserAccess", "IAMFullAccess", "AWSOrganizationsFullAccess", "AWSSSOMasterAccountAdministrator",
}

// adminAccessPolicies are EKS's access policies that, over kube-system, lead to cluster-admin.
var adminAccessPolicies = []string{"AmazonEKSClusterAdminPolicy", "AmazonEKSAdminPolicy", "AmazonEKSEditPolicy"}

// AWSName returns the name of one of AWS's own policies, given its ARN, or else "".
func AWSName(arn string) string {
	if resource.Account(arn) != "aws" {
		return ""
	}
	return resource.Name(arn)
}

// IsAWSAdmin reports whether an ARN is that of one of AWS's admin policies.
func IsAWSAdmin(arn string) bool {
	return slices.ContainsFunc(adminPolicies, func(name string) bool { return strings.EqualFold(name, AWSName(arn)) })
}

// fences reports whether a statement's conditions hold what an action can hand out to less than an admin has.
func (p Policy) fences(s Statement, action string, in Setting) bool {
	if strings.HasPrefix(action, "eks:") {
		return s.confines("eks:policyArn", func(value string) bool {
			return !mayName(value, "eks::aws:cluster-access-policy/", adminAccessPolicies)
		})
	}
	isModest := func(value string) bool {
		return p.namesOnlyHarmless(value, in, func(named Policy) bool { return len(named.Broad())+len(named.Escalations(Setting{})) > 0 })
	}
	isCap := func(value string) bool { return p.namesOnlyHarmless(value, in, Policy.CapsNothing) }
	// On a call that removes a boundary, the key names the one that goes.
	keepsBoundary := !strings.HasPrefix(action, "iam:Delete")
	return s.confines("iam:PolicyARN", isModest) || keepsBoundary && s.confines("iam:PermissionsBoundary", isCap)
}

// namesOnlyHarmless reports whether a condition's value names no policy that is known to be grave, and none that the caller could write.
func (p Policy) namesOnlyHarmless(value string, in Setting, isGrave func(Policy) bool) bool {
	name := resource.Name(widest(value))
	switch {
	case mayName(value, "iam::aws:policy/", adminPolicies):
		return false
	case AWSName(value) != "":
		return true
	case glob.IsPattern(name):
		return !isAnything(name) && !p.permitsSomewhere("iam:CreatePolicy")
	}
	return in.Content == nil || !isGrave(in.Content(value))
}

// mayName reports whether a condition's value could match the ARN of one of AWS's policies, in any partition.
func mayName(value, prefix string, names []string) bool {
	partitions := []string{"aws", "aws-cn", "aws-us-gov", "aws-eusc"}
	return slices.ContainsFunc(partitions, func(partition string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return mayBe(value, "arn:"+partition+":"+prefix+name) })
	})
}
