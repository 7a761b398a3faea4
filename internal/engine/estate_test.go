package engine_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"offtrail/internal/engine/event"
	"offtrail/internal/model/resource"
	"offtrail/internal/record"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/survey"
	"offtrail/internal/source/live"
	"offtrail/internal/testkit/ledgertest"
	tt "offtrail/internal/testkit/trailtest"
)

// estate is a cluster and what is around it, as AWS keeps them: calls have side effects, and records leave things out.
// Like [account], it knows nothing of offtrail.
type estate struct {
	// actual has each setting, and intended what it would be but for changes by hand.
	actual, intended map[string]string
	log              []happening
	story            []string
	second, versions int
}

// happening is a record or a scan.
type happening struct {
	arrival
	byHand bool
}

const (
	scalingGroup = "eks-web-00c0ffee-0000-4000-8000-000000000000"
	here         = tt.Region + ":" + tt.Account
)

// homes says on which resources the drift of each setting may be.
var homes = map[string][]string{
	"max": {"nodegroup/prod/web", scalingGroup}, "rolled": {"nodegroup/prod/web"}, "userData": {"lt-1"}, "encrypted": {"lt-1"},
	"range": {"sg-1"}, "audit": {"cluster/prod"}, "subject": {"/ops"},
}

func newEstate() *estate {
	e := &estate{actual: map[string]string{"max": "6", "rolled": "1", "userData": "one", "encrypted": "true", "range": "10.0.0.0/16", "audit": "true", "subject": "ops"}}
	e.intended = maps.Clone(e.actual)
	return e
}

func (e *estate) call(by tt.Caller, action, params, response string) {
	r := by.Calls(fmt.Sprint("call-", len(e.log)), e.second, action, params)
	r.Response = json.RawMessage(cmp.Or(response, "null"))
	e.log = append(e.log, happening{func(w *world) { w.add(r) }, by != pipeline})
}

func (e *estate) bind(by tt.Caller, subject string) {
	line := fmt.Sprintf(`{"auditID":"audit-%d","stage":"ResponseComplete","verb":"update","requestReceivedTimestamp":%q,"user":{"username":"u","extra":{"arn":[%q]}},
		"objectRef":{"resource":"clusterrolebindings","apiGroup":"rbac.authorization.k8s.io","name":"ops"},"responseStatus":{"code":200},"responseObject":%s}`,
		len(e.log), tt.At(e.second).Format(time.RFC3339), by.ARN, binding(subject))
	raw := record.Raw{JSON: line, Format: record.Audit, Envelope: record.Envelope{Cluster: "prod", Account: tt.Account, Region: tt.Region}}
	e.log = append(e.log, happening{func(w *world) { w.must(w.Add(w.t.Context(), []*event.Event{event.Parser{}.Parse(raw)})) }, by != pipeline})
}

func binding(subject string) string {
	return fmt.Sprintf(`{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"ClusterRoleBinding","metadata":{"name":"ops"},
		"roleRef":{"kind":"ClusterRole","name":"view"},"subjects":[{"kind":"User","name":%q}]}`, subject)
}

func (e *estate) step(t *rapid.T) {
	pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "choice") }
	by := rapid.SampledFrom([]tt.Caller{dana, pipeline}).Draw(t, "caller")
	setting, value := pick(slices.Sorted(maps.Keys(homes))...), ""
	version := func(data string) {
		e.versions++
		e.call(by, "ec2:CreateLaunchTemplateVersion", `{"CreateLaunchTemplateVersionRequest":{"LaunchTemplateId":"lt-1","SourceVersion":"$Latest","LaunchTemplateData":{`+data+`}}}`,
			`{"CreateLaunchTemplateVersionResponse":{"launchTemplateVersion":{"launchTemplateId":"lt-1","launchTemplateData":{"imageId":"ami-1","userData":"<sensitiveDataRemoved>"}}}}`)
	}
	switch setting {
	case "max": // EKS copies it to the other.
		if value = pick("6", "9"); pick("group", "node group") == "group" {
			e.call(by, "autoscaling:UpdateAutoScalingGroup", fmt.Sprintf(`{"autoScalingGroupName":%q,"maxSize":%s}`, scalingGroup, value), "")
		} else {
			e.call(by, "eks:UpdateNodegroupConfig", `{"name":"prod","nodegroupName":"web","scalingConfig":{"maxSize":`+value+`}}`, "")
		}
	case "rolled": // It brings another image.
		value = pick("1", "2")
		e.call(by, "eks:UpdateNodegroupVersion", `{"name":"prod","nodegroupName":"web","launchTemplate":{"id":"lt-1","version":"`+value+`"}}`, "")
	case "userData":
		value = pick("one", "two")
		version(`"UserData":"<sensitiveDataRemoved>"`)
	case "encrypted":
		value = pick("true", "false")
		version(`"BlockDeviceMapping":{"DeviceName":"/dev/xvda","Ebs":{"Encrypted":` + value + `}}`)
	case "range": // Its old range goes.
		value = pick("10.0.0.0/16", "10.1.0.0/16", "0.0.0.0/0")
		e.call(by, "ec2:ModifySecurityGroupRules", `{"ModifySecurityGroupRulesRequest":{"GroupId":"sg-1","SecurityGroupRule":{"SecurityGroupRuleId":"sgr-1",
			"SecurityGroupRule":{"CidrIpv4":"`+value+`","FromPort":443,"ToPort":443,"IpProtocol":"tcp"}}}}`, "")
	case "audit":
		value = pick("true", "false")
		e.call(by, "eks:UpdateClusterConfig", `{"name":"prod","logging":{"clusterLogging":[{"types":["audit"],"enabled":`+value+`}]}}`, "")
	case "subject":
		value = pick("ops", "intruder")
		e.bind(by, value)
	}
	if e.actual[setting] = value; by == pipeline {
		e.intended[setting] = value
	}
	e.story = append(e.story, fmt.Sprintf("%d: %s sets %s to %s", len(e.log)-1, resource.Name(by.ARN), setting, value))
}

// scan comes when every write has shown.
func (e *estate) scan() {
	e.second += 3600
	at := tt.At(e.second)
	answers := os.Expand(`{"cluster":{"name":"prod","arn":"arn:aws:eks:`+here+`:cluster/prod","status":"ACTIVE",
			"logging":{"clusterLogging":[{"types":["audit"],"enabled":${audit}}]},"resourcesVpcConfig":{"securityGroupIds":["sg-1"]}}}
		{"nodegroup":{"nodegroupArn":"arn:aws:eks:`+here+`:nodegroup/prod/web/00c0ffee-0000-4000-8000-000000000000","status":"ACTIVE",
			"scalingConfig":{"maxSize":${max}},"releaseVersion":"ami-${rolled}","launchTemplate":{"id":"lt-1","version":"${rolled}"}}}
		{"AutoScalingGroups":[{"AutoScalingGroupName":"`+scalingGroup+`","MaxSize":${max},"Tags":[{"Key":"eks:cluster-name","Value":"prod"}],
			"AutoScalingGroupARN":"arn:aws:autoscaling:`+here+`:autoScalingGroup:1:autoScalingGroupName/`+scalingGroup+`"}]}
		{"LatestLaunchTemplateVersion":{"LaunchTemplateId":"lt-1","VersionNumber":`+strconv.Itoa(1+e.versions)+`,
			"LaunchTemplateData":{"ImageId":"ami-1","UserData":"${userData}","BlockDeviceMappings":[{"Ebs":{"Encrypted":${encrypted}}}]}}}
		{"SecurityGroups":[{"GroupId":"sg-1","IpPermissions":[{"IpProtocol":"tcp","FromPort":443,"ToPort":443,"IpRanges":[{"CidrIp":"${range}"}]}]}]}
		`+binding("${subject}"), func(setting string) string { return e.actual[setting] })
	e.log = append(e.log, happening{arrival: func(w *world) {
		s := survey.Survey{Now: func() time.Time { return at }, Account: tt.Account, Region: tt.Region, Cluster: "prod"}
		w.must(live.ReadAnswers(&s, "scan", strings.NewReader(answers)))
		w.must(w.AddListings(w.t.Context(), s.Listings()))
	}})
	e.story = append(e.story, "a scan")
}

// live makes calls and scans. It returns what reaches the ledger, which is without some of people's records if they can be lost.
func (e *estate) live(t *rapid.T, losing bool) (arrivals []arrival) {
	e.scan()
	for range rapid.IntRange(1, 6).Draw(t, "calls") {
		e.second += 60
		// A scan shows only the last of several writes, so each that may be lost gets one.
		if e.step(t); losing || rapid.Bool().Draw(t, "scan") {
			e.scan()
		}
	}
	e.scan()
	for i, h := range e.log {
		if losing && h.byHand && rapid.Bool().Draw(t, "lost") {
			e.story = append(e.story, fmt.Sprint(i, " is lost"))
			continue
		}
		arrivals = append(arrivals, h.arrival)
	}
	return arrivals
}

// missed lists the settings that have drifted, and whose resources have no open drift.
func (e *estate) missed(w *world) (found []string) {
	for setting, resources := range homes {
		isOpen := func(row drift.Row) bool {
			return !row.Status.Closed() && slices.ContainsFunc(resources, func(name string) bool { return strings.HasSuffix(row.Resource, name) })
		}
		if e.actual[setting] != e.intended[setting] && !slices.ContainsFunc(w.drift(), isOpen) {
			found = append(found, setting+" has drifted unseen")
		}
	}
	return found
}

func TestWithEveryRecordScansOfAClusterObserveNothing(t *testing.T) {
	check(t, 80, func(rt *rapid.T) {
		e, w := newEstate(), newWorld(t, ledgertest.SQLite(t))
		w.receiveShuffled(rt, e.live(rt, false))
		if found := append(w.observations(), e.missed(w)...); len(found) > 0 {
			rt.Fatalf("%s\nafter\n%s", strings.Join(found, "\n"), strings.Join(e.story, "\n"))
		}
	})
}

func TestWithRecordsLostScansOfAClusterFindEachDifferenceAndItCanBeResolved(t *testing.T) {
	check(t, 80, func(rt *rapid.T) {
		e, w := newEstate(), newWorld(t, ledgertest.SQLite(t))
		w.receiveShuffled(rt, e.live(rt, true))
		if found := e.missed(w); len(found) > 0 {
			rt.Fatalf("%s\nafter\n%s", strings.Join(found, "\n"), strings.Join(e.story, "\n"))
		}
		isOpen := func(row drift.Row) bool { return !row.Status.Closed() }
		w.now = tt.At(e.second + 60)
		for _, row := range w.drift() {
			if isOpen(row) {
				w.resolve(row)
			}
		}
		e.scan()
		w.receive([]arrival{e.log[len(e.log)-1].arrival})
		if slices.ContainsFunc(w.drift(), isOpen) {
			rt.Fatalf("%s\nis left after resolving all of\n%s", w.statuses(), strings.Join(e.story, "\n"))
		}
	})
}
