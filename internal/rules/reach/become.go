package reach

import (
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/policy"
)

// service is one that runs things under a role, and the calls that get it to run the caller's.
type service struct {
	name string
	// needs has lists of actions. One of each is needed.
	needs [][]string
}

func runs(name string, needs ...string) service {
	s := service{name: name + ".amazonaws.com"}
	for _, alternatives := range needs {
		s.needs = append(s.needs, strings.Fields(alternatives))
	}
	return s
}

// launchers start something new with a role that is passed to them.
var launchers = []service{
	runs("ec2", "ec2:RunInstances ec2:RequestSpotInstances"),
	runs("lambda", "lambda:CreateFunction", "lambda:InvokeFunction lambda:CreateEventSourceMapping lambda:AddPermission"),
	runs("cloudformation", "cloudformation:CreateStack"),
	runs("codebuild", "codebuild:CreateProject", "codebuild:StartBuild codebuild:StartBuildBatch"),
	runs("ecs-tasks", "ecs:RegisterTaskDefinition", "ecs:RunTask ecs:StartTask ecs:CreateService"),
	runs("glue", "glue:CreateDevEndpoint"),
	runs("glue", "glue:CreateJob glue:UpdateJob", "glue:StartJobRun glue:CreateTrigger"),
	runs("sagemaker", "sagemaker:CreateNotebookInstance sagemaker:CreateTrainingJob sagemaker:CreateProcessingJob"),
	runs("datapipeline", "datapipeline:CreatePipeline", "datapipeline:PutPipelineDefinition", "datapipeline:ActivatePipeline"),
	runs("tasks.apprunner", "apprunner:CreateService"),
	runs("bedrock-agentcore", "bedrock-agentcore:CreateCodeInterpreter", "bedrock-agentcore:StartCodeInterpreterSession", "bedrock-agentcore:InvokeCodeInterpreter"),
	runs("pods.eks", "eks:CreatePodIdentityAssociation"),
}

// takeovers get into something that already has a role.
var takeovers = []service{
	runs("ec2", "ssm:SendCommand ssm:StartSession ec2-instance-connect:SendSSHPublicKey ec2:ModifyInstanceAttribute ec2:CreateLaunchTemplateVersion"),
	runs("lambda", "lambda:UpdateFunctionCode lambda:UpdateFunctionConfiguration"),
	runs("cloudformation", "cloudformation:UpdateStack"),
	runs("cloudformation", "cloudformation:CreateChangeSet", "cloudformation:ExecuteChangeSet"),
	runs("codebuild", "codebuild:StartBuild codebuild:StartBuildBatch"),
	runs("glue", "glue:UpdateDevEndpoint"),
	runs("sagemaker", "sagemaker:CreatePresignedNotebookInstanceUrl sagemaker:UpdateNotebookInstance"),
	runs("tasks.apprunner", "apprunner:UpdateService"),
}

// way is an edge by which a principal becomes another of its own account.
type way struct {
	*Edge
	// actions are those of which the caller has one, on the other's ARN if onIt is set.
	actions []string
	onIt    bool
	test    func(caller *principal) verdict
}

// ways returns those into the principal.
func (p *principal) ways() []way {
	if p.node.Kind == User {
		return []way{
			{makesKey, []string{"iam:CreateAccessKey"}, true, p.keyMadeBy},
			{setsPassword, []string{"iam:CreateLoginProfile", "iam:UpdateLoginProfile"}, true, p.passwordSetBy},
		}
	}
	if p.isReserved() {
		return nil
	}
	ways := []way{{rewritesTrust, []string{"iam:UpdateAssumeRolePolicy"}, true, func(caller *principal) verdict { return caller.canOn(p, "iam:UpdateAssumeRolePolicy") }}}
	for _, s := range launchers {
		if trusted := p.trustsService(s.name, nil); trusted.isPossible() {
			ways = append(ways, way{passesRole, []string{"iam:PassRole"}, true, func(caller *principal) verdict { return p.passedBy(caller, s).and(trusted) }})
		}
	}
	for _, s := range takeovers {
		if trusted := p.trustsService(s.name, nil); trusted.isPossible() && (!s.isEC2() || p.hasProfile(p) != policy.No || p.isNodeRole()) {
			ways = append(ways, way{entersRunning, s.needs[0], false, func(caller *principal) verdict { return caller.canRun(s).and(trusted) }})
		}
	}
	return ways
}

func (s service) isEC2() bool { return s.name == "ec2.amazonaws.com" }

func (p *principal) canOn(other *principal, action string) verdict {
	return p.can(request{action: action, on: other.arn, about: other.record})
}

func (p *principal) canRun(s service) verdict {
	v := allowed
	for _, alternatives := range s.needs {
		v = v.and(p.canAny(alternatives))
	}
	return v
}

func (p *principal) keyMadeBy(caller *principal) verdict {
	v := caller.canOn(p, "iam:CreateAccessKey")
	if len(p.record.members("accessKeys")) >= 2 {
		return v.and(caller.canOn(p, "iam:DeleteAccessKey"))
	}
	return v
}

func (p *principal) passwordSetBy(caller *principal) verdict {
	creates, updates := caller.canOn(p, "iam:CreateLoginProfile"), caller.canOn(p, "iam:UpdateLoginProfile")
	v := creates.and(updates).or(creates.or(updates).given(policy.Unknown, "whether the user has a password"))
	switch has := p.record.Fields["consoleAccess"]; {
	case has == change.True:
		v = updates
	case has.Known() || p.record.Sources[drift.Exists].Change != "":
		v = creates
	}
	if len(p.record.members("mfaDevices")) > 0 {
		return v.given(policy.Unknown, "that the user's MFA does not stop it")
	}
	return v
}

func (p *principal) passedBy(caller *principal, s service) verdict {
	v := caller.canRun(s)
	if !v.isPossible() {
		return v
	}
	v = v.and(caller.can(request{action: "iam:PassRole", on: p.arn, about: p.record, facts: map[string]string{"iam:passedtoservice": s.name}}))
	switch {
	case s.isEC2():
		makesProfile := caller.can(request{action: "iam:CreateInstanceProfile"}).and(caller.can(request{action: "iam:AddRoleToInstanceProfile"}))
		v = v.and(allowed.given(p.hasProfile(p), "that the role is in an instance profile").or(makesProfile))
	case s.name == podsService && !caller.runsPods():
		return verdict{}
	}
	return v.named(strings.TrimSuffix(s.name, ".amazonaws.com") + ", with " + v.by)
}

// stepTo returns the best single step from the principal to another of its account.
func (p *principal) stepTo(other *principal) (step Step, can bool) {
	best, by := p.canAssume(other), assumesRole
	for _, w := range other.ways() {
		if v := w.test(p); v.answer > best.answer && (w.Assuming == "" || !best.isPossible()) {
			best, by = v, w.Edge
		}
	}
	step = best.step(p.node, by)
	step.To = other.node
	return step, best.isPossible()
}

func (s *search) intoPrincipal(p *principal) {
	switch {
	case p == nil: // A cluster maps it, and nothing more is known of it.
		return
	case p.node.Within != "":
		s.offer(p.by)
		return
	case p.node.Kind == Role:
		s.intoRole(p)
	}
	for _, w := range p.ways() {
		if root := p.administrator(); w.Edge != entersRunning && w.Edge != passesRole && s.wants(root.node, administers) {
			s.take(root.node, administers, w.test(root))
		}
		for _, action := range w.actions {
			for caller := range p.holding(action, text.When(w.onIt, p.arn)) {
				if s.wants(caller.node, w.Edge) {
					s.take(caller.node, w.Edge, w.test(caller))
				}
			}
		}
	}
}
