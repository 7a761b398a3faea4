package policy

import (
	"slices"
	"strings"

	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
)

// way is a known way for a principal to come by more than it was given.
type way struct {
	// words follow "can".
	words string
	// Any one of actions does it, on a resource whose ARN ends in something that starts with on.
	actions []string
	on      string
	// ofOthers marks a way that gains nothing when it is used on oneself.
	ofOthers bool
}

var ways = []way{
	{words: "rewrite managed policies", actions: []string{"iam:CreatePolicyVersion", "iam:SetDefaultPolicyVersion"}, on: "policy/"},
	{words: "give roles any permission", actions: []string{"iam:AttachRolePolicy", "iam:PutRolePolicy"}, on: "role/"},
	{words: "give users any permission", actions: []string{"iam:AttachUserPolicy", "iam:PutUserPolicy"}, on: "user/"},
	{words: "give groups any permission", actions: []string{"iam:AttachGroupPolicy", "iam:PutGroupPolicy"}, on: "group/"},
	{words: "add users to groups", actions: []string{"iam:AddUserToGroup"}, on: "group/"},
	{words: "rewrite the trust of roles", actions: []string{"iam:UpdateAssumeRolePolicy"}, on: "role/"},
	{words: "lift the boundaries of roles", actions: []string{"iam:DeleteRolePermissionsBoundary", "iam:PutRolePermissionsBoundary"}, on: "role/"},
	{words: "lift the boundaries of users", actions: []string{"iam:DeleteUserPermissionsBoundary", "iam:PutUserPermissionsBoundary"}, on: "user/"},
	{words: "make access keys for other users", actions: []string{"iam:CreateAccessKey"}, on: "user/", ofOthers: true},
	{words: "set other users' passwords", actions: []string{"iam:CreateLoginProfile", "iam:UpdateLoginProfile"}, on: "user/", ofOthers: true},
	{words: "make an EKS access entry an admin", actions: []string{"eks:AssociateAccessPolicy"}, on: "access-entry/"},
}

// runner is a service that runs the caller's code under a role that the caller passes to it.
type runner struct {
	name, principal string
	actions         []string
}

var runners = []runner{
	{"Lambda", "lambda", []string{"lambda:CreateFunction", "lambda:UpdateFunctionConfiguration"}},
	{"EC2", "ec2", []string{"ec2:RunInstances", "ec2:AssociateIamInstanceProfile", "ec2:ReplaceIamInstanceProfileAssociation", "ec2:RequestSpotInstances"}},
	{"Auto Scaling", "ec2", []string{"autoscaling:CreateLaunchConfiguration"}},
	{"CloudFormation", "cloudformation", []string{"cloudformation:CreateStack", "cloudformation:UpdateStack", "cloudformation:CreateChangeSet", "cloudformation:CreateStackSet"}},
	{"ECS", "ecs-tasks", []string{"ecs:RegisterTaskDefinition", "ecs:RunTask", "ecs:StartTask"}},
	{"EKS pods", "pods.eks", []string{"eks:CreatePodIdentityAssociation", "eks:UpdatePodIdentityAssociation"}},
	{"CodeBuild", "codebuild", []string{"codebuild:CreateProject", "codebuild:UpdateProject"}},
	{"Glue", "glue", []string{"glue:CreateDevEndpoint", "glue:CreateJob", "glue:UpdateJob", "glue:CreateSession"}},
	{"SageMaker", "sagemaker", []string{"sagemaker:CreateNotebookInstance", "sagemaker:CreateProcessingJob", "sagemaker:CreateTrainingJob"}},
	{"Data Pipeline", "datapipeline", []string{"datapipeline:CreatePipeline", "datapipeline:PutPipelineDefinition"}},
	{"Step Functions", "states", []string{"states:CreateStateMachine", "states:UpdateStateMachine"}},
	{"App Runner", "tasks.apprunner", []string{"apprunner:CreateService", "apprunner:UpdateService"}},
	{"Batch", "ecs-tasks", []string{"batch:RegisterJobDefinition"}},
}

// Setting is what is known around a policy.
type Setting struct {
	// Self is the key of the principal that has the policy, if that is known.
	Self string
	// Content, if set, returns one of the account's policies by its ARN. It is empty if it is unknown.
	Content func(arn string) Policy
}

// Escalations words the ways to escalate that the policy opens, each to follow "can".
func (p Policy) Escalations(in Setting) (found []string) {
	for _, w := range ways {
		opens := func(action string) bool {
			return p.permits(action, func(s Statement) bool { return s.reaches(w, in.Self) && !p.fences(s, action, in) })
		}
		if slices.ContainsFunc(w.actions, opens) {
			found = append(found, w.words)
		}
	}
	for _, r := range runners {
		passes := func(s Statement) bool { return s.onEvery("role/") && s.passesTo(r.principal+".amazonaws.com") }
		if p.permits("iam:PassRole", passes) && slices.ContainsFunc(r.actions, p.permitsSomewhere) {
			found = append(found, "pass any role to "+r.name)
		}
	}
	return found
}

// permits reports whether a statement that passes a test allows an action, and none denies it outright.
func (p Policy) permits(action string, test func(Statement) bool) bool {
	return !p.forbids(action) && slices.ContainsFunc(p, func(s Statement) bool { return s.Allows() && s.Names(action) && test(s) })
}

func (p Policy) permitsSomewhere(action string) bool {
	return p.permits(action, func(Statement) bool { return true })
}

// forbids reports whether an action, or all that a pattern stands for, is denied always and everywhere.
func (p Policy) forbids(action string) bool {
	return slices.ContainsFunc(p, func(s Statement) bool {
		return !s.Allows() && s.Names(action) && s.applies(&Request{Resource: "*"}).Answer == Yes
	})
}

// onEvery reports whether the statement is on every resource of a kind, such as "role/".
func (s Statement) onEvery(kind string) bool {
	return s.NotResource != nil || slices.ContainsFunc(s.Resource, func(r string) bool { return glob.IsPattern(r) && like(widest(ending(r)), kind+"*") })
}

// ending returns what follows the account in a pattern for ARNs. One that stops short of that has any ending.
func ending(pattern string) string {
	parts := strings.SplitN(pattern, ":", 6)
	if len(parts) > 2 && !glob.Match(parts[2], "iam") && !glob.Match(parts[2], "eks") {
		return ""
	}
	if len(parts) < 6 {
		return "*"
	}
	return parts[5]
}

// reaches reports whether the statement is on any resource on which a way gains something.
func (s Statement) reaches(w way, self string) bool {
	return s.NotResource != nil || slices.ContainsFunc(s.Resource, func(r string) bool {
		isSelf := strings.HasSuffix(r, "/${aws:username}") || self != "" && resource.Key(r) == self
		return overlaps(widest(ending(r)), w.on+"*", false) && (!isSelf || !w.ofOthers)
	})
}

func (s Statement) passesTo(service string) bool {
	return !s.confines("iam:PassedToService", func(pattern string) bool { return !mayBe(pattern, service) })
}
