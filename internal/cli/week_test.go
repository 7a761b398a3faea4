package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"offtrail/internal/model/resource"
	"offtrail/internal/testkit/testenv"
	tt "offtrail/internal/testkit/trailtest"
)

const (
	hour = 3600
	day  = 24 * hour
)

// week is what a well-run cluster logs, and what scans of it find.
type week struct {
	second       int
	trail, audit []string
	scans        map[int]string
	// These are what scans show.
	release, nodes, scalingMax int
	rules                      []string
}

func (w *week) assume(by tt.Caller, role, session string) tt.Caller {
	given := tt.Role(role, session, w.second)
	w.trail = append(w.trail, by.Assumes(given).JSON())
	return given
}

// call takes the parameters and, after " => ", the answer.
func (w *week) call(by tt.Caller, agent, action, format string, args ...any) {
	w.second += 5
	params, answer, answered := strings.Cut(fmt.Sprintf(format, args...), " => ")
	r := by.Calls(fmt.Sprint("call-", w.second), w.second, action, params).With(agent)
	if answered {
		r.Response = []byte(answer)
	}
	w.trail = append(w.trail, r.JSON())
}

func (w *week) request(user, agent, verb, kind, name, object string) {
	w.second += 5
	w.audit = append(w.audit, fmt.Sprintf(`{"auditID":"request-%d","stage":"ResponseComplete","requestURI":"/apis","verb":%q,"requestReceivedTimestamp":%q,`+
		`"userAgent":%q,"user":{"username":%q},"objectRef":{"resource":%q,"apiGroup":"rbac.authorization.k8s.io","name":%q},`+
		`"responseStatus":{"code":200},"requestObject":%[8]s,"responseObject":%[8]s}`,
		w.second, verb, tt.At(w.second).Format(time.RFC3339), agent, user, kind, name, object))
}

const (
	terraformAgent = "APN/1.0 HashiCorp/1.0 Terraform/1.13.3 terraform-provider-aws/6.14.0"
	sdkAgent       = "aws-sdk-go-v2/1.39.0"
	nodeGroupARN   = "arn:aws:eks:eu-west-1:111122223333:nodegroup/prod/workers/1a"
	scalingGroup   = "eks-workers-1a"
	rule           = `{"groupId":%q,"ipPermissions":{"items":[{"ipProtocol":"tcp","fromPort":%d,"toPort":%[2]d,%s}]}}`
	fromWorld      = `"ipRanges":{"items":[{"cidrIp":"0.0.0.0/0"}]}`
)

func (w *week) apply() {
	ci := w.assume(tt.OIDC("repo:acme/infra:ref:refs/heads/main"), "infra-apply", "GitHubActions")
	if w.release++; w.release == 1 {
		w.call(ci, terraformAgent, "eks:CreateCluster", `{"name":"prod","version":"1.33"}`)
		w.call(ci, terraformAgent, "eks:CreateNodegroup",
			`{"name":"prod","nodegroupName":"workers","scalingConfig":{"minSize":1,"maxSize":9,"desiredSize":3}} => {"nodegroup":{"nodegroupArn":%q}}`, nodeGroupARN)
	}
	w.call(ci, terraformAgent, "eks:UpdateNodegroupConfig", `{"name":"prod","nodegroupName":"workers","labels":{"addOrUpdateLabels":{"release":"r%d"}}}`, w.release)
	w.call(ci, terraformAgent, "iam:TagRole", `{"roleName":"orders","tags":[{"key":"release","value":"r%d"}]}`, w.release)
}

// launch is what Karpenter and Auto Mode both do.
func (w *week) launch(by tt.Caller, agent, tag string) {
	id := w.second
	w.call(by, agent, "ec2:CreateLaunchTemplate", `{"CreateLaunchTemplateRequest":{"LaunchTemplateName":"nodes-%d","LaunchTemplateData":{"ImageId":"ami-1"},`+
		`"TagSpecification":{"tag":1,"Tag":{"Key":%q,"Value":"prod"}}}} => {"CreateLaunchTemplateResponse":{"launchTemplate":{"launchTemplateId":"lt-%[1]d"}}}`, id, tag)
	w.call(by, agent, "iam:CreateInstanceProfile", `{"instanceProfileName":"prod_%d"}`, id)
	w.call(by, agent, "iam:AddRoleToInstanceProfile", `{"instanceProfileName":"prod_%d","roleName":"node"}`, id)
	w.call(by, agent, "ec2:DeleteLaunchTemplate", `{"DeleteLaunchTemplateRequest":{"LaunchTemplateId":"lt-%d"}}`, id)
}

// expose is what the load balancer controller and Auto Mode both do.
func (w *week) expose(by tt.Caller, agent, tag string) {
	group := fmt.Sprint("sg-", w.second)
	w.call(by, agent, "ec2:CreateSecurityGroup", `{"groupName":"k8s-shop","tagSpecificationSet":{"items":[{"tags":[{"key":%q,"value":"prod"}]}]}} => {"groupId":%q}`, tag, group)
	w.call(by, agent, "ec2:AuthorizeSecurityGroupIngress", rule, group, 443, fromWorld)
	w.call(by, agent, "ec2:AuthorizeSecurityGroupIngress", rule, "sg-cluster", 8080, `"groups":{"items":[{"groupId":"`+group+`"}]}`)
	w.rules = append(w.rules, `{"IpProtocol":"tcp","FromPort":8080,"ToPort":8080,"UserIdGroupPairs":[{"GroupId":"`+group+`"}]}`)
}

// runControllers gives their roles names that say nothing.
func (w *week) runControllers() {
	pod := func(account, role string) tt.Caller {
		return w.assume(tt.OIDC("system:serviceaccount:kube-system:"+account), role, fmt.Sprint(w.second))
	}
	w.launch(pod("karpenter", "prod-a"), sdkAgent+" karpenter.sh-1.8.0", "karpenter.k8s.aws/cluster")
	w.expose(pod("aws-load-balancer-controller", "prod-b"), sdkAgent+" elbv2.k8s.aws/v2.13.0", "elbv2.k8s.aws/cluster")
	w.nodes = 2 + w.nodes%5
	w.call(pod("cluster-autoscaler", "prod-c"), sdkAgent, "autoscaling:SetDesiredCapacity", `{"autoScalingGroupName":%q,"desiredCapacity":%d}`, scalingGroup, w.nodes)

	const eks = "eks.amazonaws.com"
	auto := w.assume(tt.Service(eks), "prod-d", fmt.Sprint("aws-go-sdk-", w.second)).Via(eks)
	w.launch(auto, eks, "eks:eks-cluster-name")
	w.expose(auto, eks, "eks:eks-cluster-name")
	w.request("system:serviceaccount:argocd:argocd-application-controller", "argocd-application-controller/v0.0.0", "update", "clusterroles", "shop", w.clusterRole())
}

func (w *week) clusterRole() string {
	return fmt.Sprintf(`{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"ClusterRole","metadata":{"name":"shop"},`+
		`"rules":[{"apiGroups":[""],"resources":["pods"],"resourceNames":["r%d"],"verbs":["get"]}]}`, w.release)
}

func (w *week) scan() {
	w.scans[w.second] = fmt.Sprintf(`
{"cluster":{"name":"prod","arn":"arn:aws:eks:eu-west-1:111122223333:cluster/prod","status":"ACTIVE","version":"1.33","resourcesVpcConfig":{"clusterSecurityGroupId":"sg-cluster"}}}
{"nodegroup":{"nodegroupArn":%q,"status":"ACTIVE","labels":{"release":"r%d"},"scalingConfig":{"minSize":1,"maxSize":9,"desiredSize":%d}}}
{"AutoScalingGroups":[{"AutoScalingGroupARN":"arn:aws:autoscaling:eu-west-1:111122223333:autoScalingGroup:1b:autoScalingGroupName/%s","MinSize":1,"MaxSize":%d,"DesiredCapacity":%[3]d}]}
{"SecurityGroups":[{"GroupId":"sg-cluster","IpPermissions":[%[6]s]}]}
%s`, nodeGroupARN, w.release, w.nodes, scalingGroup, w.scalingMax, strings.Join(w.rules, ","), w.clusterRole())
}

func (w *week) meddle(today int) {
	const browser = "Mozilla/5.0"
	switch dana := tt.Person("dana@example.com"); today {
	case 2:
		w.call(dana, browser, "ec2:AuthorizeSecurityGroupIngress", rule, "sg-cluster", 22, fromWorld)
		w.rules = append(w.rules, `{"IpProtocol":"tcp","FromPort":22,"ToPort":22,"IpRanges":[{"CidrIp":"0.0.0.0/0"}]}`)
	case 3:
		w.scalingMax = 30
		w.call(dana, browser, "autoscaling:UpdateAutoScalingGroup", `{"autoScalingGroupName":%q,"maxSize":%d}`, scalingGroup, w.scalingMax)
	case 5:
		w.request("sam", "kubectl/v1.34.1", "create", "clusterrolebindings", "debug",
			`{"metadata":{"name":"debug"},"roleRef":{"kind":"ClusterRole","name":"cluster-admin"},"subjects":[{"kind":"User","name":"sam"}]}`)
	}
}

func newWeek() *week {
	w := &week{scans: map[int]string{}, scalingMax: 9}
	for today := range 7 {
		w.second = (today - 7) * day
		w.apply()
		for range 4 {
			w.second += 2 * hour
			w.runControllers()
		}
		w.meddle(today)
		w.second += hour
		w.scan()
	}
	return w
}

func TestOnlyTheManualChangesOfAWellRunWeekStandOut(t *testing.T) {
	w, dir := newWeek(), t.TempDir()
	offtrail := func(stdin string, args ...string) string {
		t.Helper()
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), "offtrail", args...)
		cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = dir, testenv.Environ("http://127.0.0.1:1"), strings.NewReader(stdin), &stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("offtrail %s: %v\n%s", args, err, &stderr)
		}
		return string(out)
	}
	// listed returns the name of the resource in each row that a command prints.
	listed := func(args ...string) (names []string) {
		for line := range strings.Lines(offtrail("", append(args, "--output", "jsonl")...)) {
			var row struct{ Resource string }
			if err := json.Unmarshal([]byte(line), &row); err != nil {
				t.Fatal(err)
			}
			names = append(names, resource.Name(row.Resource))
		}
		slices.Sort(names)
		return names
	}
	const cluster = "--cluster=arn:aws:eks:eu-west-1:111122223333:cluster/prod"
	offtrail(strings.Join(w.trail, "\n"), "ingest", "-")
	offtrail(strings.Join(w.audit, "\n"), "ingest", "-", cluster)
	for second, answers := range w.scans {
		offtrail(answers, "scan", "--from", "-", "--at", tt.At(second).Format(time.RFC3339), cluster)
	}
	if alerts := listed("changes", "--alerts"); len(alerts) < 100 {
		t.Fatalf("with no config only %d changes alert, so init has little to show", len(alerts))
	}

	proposal := offtrail("", "init", "--stdout")
	if !strings.Contains(proposal, "\n  - name: \"karpenter") || !strings.Contains(proposal, "\n#  - name: \"load-balancer-controller") {
		t.Errorf("want Karpenter listed, and in a comment the controller that opens ports to the world:\n%s", proposal)
	}
	// The reader knows the entries in comments to be theirs.
	if err := os.WriteFile(filepath.Join(dir, "offtrail.yaml"), []byte(strings.ReplaceAll(proposal, "\n#  ", "\n  ")), 0o600); err != nil {
		t.Fatal(err)
	}
	offtrail("", "rejudge")
	for _, question := range [][]string{{"changes", "--alerts"}, {"changes", "--origin=manual"}, {"drift"}} {
		if got := listed(question...); !slices.Equal(got, []string{"debug", scalingGroup, "sg-cluster"}) {
			config, _ := os.ReadFile(filepath.Join(dir, "offtrail.yaml"))
			t.Fatalf("%s lists %d resources:\n%s\nunder\n%s", question, len(got), offtrail("", question...), config)
		}
	}
}
