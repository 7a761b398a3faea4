package propose

import (
	"regexp"
	"slices"
	"strings"

	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/origin"
)

// Whoever makes a role, a service account or a call chooses its name, its session's name and its user agent.
// Those only suggest what a principal is. What vouches for it is STS's record of who assumed it.

// customResources names the handlers of CDK's custom resources, which people and pipelines both set to work.
const customResources = "cdk-custom-resources"

// controller is one that many accounts have.
type controller struct {
	name string
	// tool and names suggest it.
	tool  string
	names []string
	// assumers vouch for it, as long as it makes only these calls.
	assumers, calls []string
}

const pod = "system:serviceaccount:"

var usual = []controller{
	{
		name: "stacksets", names: []string{"stacksets-exec-*", "AWSCloudFormationStackSetExecutionRole"},
		assumers: []string{"arn:*:role/aws-service-role/stacksets.cloudformation.amazonaws.com/*"}, calls: []string{"*"},
	},
	{
		name: "control-tower", names: []string{"AWSControlTowerExecution", "AWSControlTowerAdmin", "AWSControlTowerStackSetRole"},
		assumers: []string{"controltower.amazonaws.com"}, calls: []string{"*"},
	},
	{
		name:  customResources,
		names: []string{"*-OnEventHandler*", "*-IsCompleteHandler*", "*CreationRole*", "*-CustomAWSCDK*", "*-Custom*Provider*", "*-AWS679f53fac002430cb0da5b7982bd*", "*-LogRetention*", "*-awscdkawseks*"},
	},
	{
		name: "karpenter", tool: "karpenter", names: []string{"*karpenter*"},
		assumers: []string{pod + "karpenter:karpenter", pod + "kube-system:karpenter"},
		calls:    []string{"ec2:*LaunchTemplate*", "ec2:*Tags", "iam:*InstanceProfile"},
	},
	{
		name: "load-balancer-controller", names: []string{"*load-balancer-controller*", "*LoadBalancerController*"},
		assumers: []string{pod + "kube-system:aws-load-balancer-controller"},
		calls:    []string{"ec2:*SecurityGroup*", "ec2:*Tags", "iam:CreateServiceLinkedRole"},
	},
	{
		name: "cluster-autoscaler", names: []string{"*cluster-autoscaler*", "*ClusterAutoscaler*"},
		assumers: []string{pod + "kube-system:cluster-autoscaler", pod + "kube-system:cluster-autoscaler-aws-cluster-autoscaler"},
		calls:    []string{"autoscaling:*"},
	},
	{name: "crossplane", tool: "crossplane", names: []string{"*crossplane*", "*:upbound-system:*"}},
	{name: "ack", tool: "ack", names: []string{"ack-*", "*-ack-*"}},
}

// resembled returns the usual controller that a principal's names or tools suggest.
func resembled(principal string, tools, assumedBy counts) (controller, bool) {
	// A role may have any name, and the service account behind it seldom does.
	names := []string{resource.Name(principal)}
	for _, subject := range assumedBy.top() {
		if strings.HasPrefix(subject, pod) {
			names = append(names, subject)
		}
	}
	isNamed := func(pattern string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return glob.MatchFold(pattern, name) })
	}
	i := slices.IndexFunc(usual, func(u controller) bool { return tools[u.tool] > 0 || slices.ContainsFunc(u.names, isNamed) })
	if i < 0 || strings.Contains(principal, ":user/") {
		return controller{}, false
	}
	return usual[i], true
}

// vouchesFor reports whether whoever assumed a role is one of the controller's assumers.
func (u controller) vouchesFor(assumer origin.Link) bool {
	// A token's issuer chooses its subject, and could make it look like an ARN or a service.
	isToken := assumer.Type == cloudtrail.WebIdentityUser
	return glob.Any(u.assumers, assumer.AsAssumer()) && isToken == strings.HasPrefix(assumer.AsAssumer(), pod)
}

// ciSessions are the session names that CI systems give by default.
var ciSessions = []string{"GitHubActions*", "GitLabRunner-*", "AWSCodeBuild-*", "terraform-run-*", "spacelift*"}

// ciIssuers are the hosts that issue CI systems' tokens, each with the part of a subject that says whose job it is.
var ciIssuers = []struct {
	host  string
	owner *regexp.Regexp
}{
	{"token.actions.githubusercontent.com", regexp.MustCompile(`^repo:[^/]+`)},
	{"gitlab.com", regexp.MustCompile(`^project_path:[^/]+`)},
	{"app.terraform.io", regexp.MustCompile(`^organization:[^:]+`)},
	{"oidc.circleci.com", regexp.MustCompile(`^org/[^/]+`)},
}

var ciServices = []string{"codebuild.amazonaws.com", "codepipeline.amazonaws.com"}

// ciOwner returns whose CI job assumed a role, or "" if no known CI system says that one did.
func ciOwner(assumer origin.Link) string {
	if assumer.IsAWS() && slices.Contains(ciServices, assumer.InvokedBy) {
		return "AWS"
	}
	host, _, _ := strings.Cut(strings.TrimPrefix(resource.Short(assumer.Provider), "oidc-provider/"), "/")
	for _, issuer := range ciIssuers {
		if assumer.Type == cloudtrail.WebIdentityUser && issuer.host == host {
			return issuer.owner.FindString(assumer.Name)
		}
	}
	return ""
}

// ciSubjects are the forms of CI systems' subjects, whoever issued them.
var ciSubjects = []string{"repo:*", "project_path:*", "organization:*", "org/*/project/*", "space:*"}

var workloads = []string{"lambda.amazonaws.com", "pods.eks.amazonaws.com", "ecs-tasks.amazonaws.com", pod + "*"}

var pipelineWords = regexp.MustCompile(`(?i)(^|[^a-z])(ci|cd|cicd|bot)([^a-z]|$)|jenkins|atlantis|github|gitlab|circleci|buildkite|spacelift|codebuild|pipeline|terraform|pulumi|deploy|automation|argocd|flux`)

func namedLikeAPipeline(principal string) bool {
	name := resource.Short(principal)
	// People and pipelines share CDK's roles, so the name shows nothing.
	return pipelineWords.MatchString(name) && !strings.Contains(name, "/cdk-") && !strings.Contains(name, "@")
}

func anyMatch(patterns []string, values counts) bool {
	return slices.ContainsFunc(values.top(), func(v string) bool { return glob.Any(patterns, v) })
}
