package stacks

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"offtrail/infra/logfiltertest"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/logfilter"
)

const clusters = `
kubernetes:
  clusters: [{name: prod}, {name: pr-od}, {name: prod}]
  kinds: [secrets, certificates.cert-manager.io]`

func TestEachClusterIsSubscribedOnce(t *testing.T) {
	hub := synth(t, clusters)[name]
	var groups []string
	for _, filter := range hub.all("Logs::SubscriptionFilter") {
		group := filter.Get("Properties.LogGroupName").Str
		groups = append(groups, group)
		permission := hub.all("Lambda::Permission")[filter.Get("DependsOn.0").Str].Get("Properties")
		expect(t, permission, map[string]string{
			"Action": "lambda:InvokeFunction", "Principal": "logs.amazonaws.com", "SourceAccount": "123456789012",
			"SourceArn":    "arn:aws:logs:us-east-1:123456789012:log-group:/aws/eks/*/cluster:*",
			"FunctionName": filter.Get("Properties.DestinationArn|@ugly").Raw,
		})
	}
	slices.Sort(groups)
	if want := []string{"/aws/eks/pr-od/cluster", "/aws/eks/pr-od/cluster", "/aws/eks/prod/cluster", "/aws/eks/prod/cluster"}; !slices.Equal(groups, want) {
		t.Errorf("filters are on %q, want %q", groups, want)
	}

	const reserved = "Properties.ReservedConcurrentExecutions"
	expect(t, hub.one(t, "Lambda::Function", "Audit"), map[string]string{reserved: ""})
	expect(t, synth(t, everything)[name].one(t, "Lambda::Function", "Audit"), map[string]string{reserved: "4"})
	expect(t, hub.one(t, "Lambda::EventInvokeConfig", "Audit"), map[string]string{"Properties.MaximumRetryAttempts": "2"})
	queue := hub.one(t, "Lambda::Function", "Audit").Get("Properties.DeadLetterConfig.TargetArn.Fn::GetAtt.0").Str
	if !hub.all("SQS::Queue")[queue].Exists() {
		t.Fatal("the function has no dead-letter queue")
	}
	const sends = `Properties.PolicyDocument.Statement.#(Action=="sqs:SendMessage").Resource`
	if queues := hub.one(t, "IAM::Policy", "AuditRole").Get(sends).Raw; !strings.Contains(queues, queue) {
		t.Errorf("the function may send to %s, and not to %s", queues, queue)
	}
}

func TestNoClustersNoAuditFunction(t *testing.T) {
	for id := range synth(t, "")[name].template.Get("Resources").Map() {
		if strings.HasPrefix(id, "Audit") {
			t.Errorf("the stack has %s", id)
		}
	}
}

// entry is an audit event, with its keys in the API server's order.
func entry(stage, verb, object string) string {
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"RequestResponse","auditID":"a","stage":%q,`+
		`"requestURI":"/x","verb":%q,"user":{"username":"u"},"objectRef":{%s},"requestObject":{"data":"0123456789"}}`, stage, verb, object)
}

func finished(verb, object string) string { return entry("ResponseComplete", verb, object) }

func created(kind string) string {
	plural, group, _ := strings.Cut(kind, ".")
	return finished("create", fmt.Sprintf(`"resource":%q,"apiGroup":%q`, plural, group))
}

func TestFiltersPassOnlyWatchedWrites(t *testing.T) {
	const roles, configMaps = `"resource":"roles"`, `"resource":"configmaps","namespace":"kube-system"`
	cut := func(entry string) string { return entry[:len(entry)-8] }
	want := map[string]int{
		finished("update", roles):                                               1,
		finished("patch", roles):                                                1,
		finished("delete", roles):                                               1,
		finished("deletecollection", roles):                                     1,
		entry("Panic", "patch", roles):                                          1,
		finished("patch", configMaps+`,"name":"aws-auth"`):                      1,
		finished("deletecollection", configMaps):                                1,
		finished("update", `"resource":"namespaces","subresource":"status"`):    1,
		cut(finished("update", roles)):                                          1,
		cut(finished("update", roles)) + "[Truncated...]":                       1,
		cut(finished("list", roles)):                                            0,
		finished("get", roles):                                                  0,
		finished("watch", roles):                                                0,
		entry("RequestReceived", "create", roles):                               0,
		finished("get", configMaps+`,"name":"aws-auth"`):                        0,
		finished("update", configMaps+`,"name":"coredns"`):                      0,
		finished("update", `"resource":"configmaps","name":"aws-auth"`):         0,
		finished("update", `"resource":"policies","subresource":"status"`):      0,
		created("leases.coordination.k8s.io"):                                   0,
		created("leases.coordination.k8s.io") + "\n":                            0,
		created("secretstores.external-secrets.io"):                             0,
		`I1201 14:31:00.000000 11 controller.go:615] quota admission for roles`: 0,
	}
	for _, kind := range append(catalog.WatchedKinds(), "secrets", "certificates.cert-manager.io") {
		want[created(kind)] = 1
	}

	filters := synth(t, clusters)[name].all("Logs::SubscriptionFilter")
	for message, times := range want {
		got := 0
		for _, filter := range filters {
			if filter.Get("Properties.LogGroupName").Str == "/aws/eks/prod/cluster" &&
				logfiltertest.Matches(t, filter.Get("Properties.FilterPattern").Str, message) {
				got++
			}
		}
		if got != times {
			t.Errorf("delivered %d times, want %d: %s", got, times, message)
		}
	}
}

func TestManyKindsWidenTheFilterAndAreNotMissed(t *testing.T) {
	if _, widened := logfilter.Writes([]string{"secrets", "serviceaccounts", "certificates.cert-manager.io"}); widened {
		t.Error("three more kinds do not fit")
	}
	for _, count := range []int{30, 600} {
		var kinds []string
		for i := range count {
			kinds = append(kinds, fmt.Sprintf("%c%dwidgets.example.com", 'a'+i%26, i))
		}
		filter, widened := logfilter.Writes(kinds)
		if !widened {
			t.Errorf("%d kinds fit: %s", count, filter)
		}
		for _, kind := range append(kinds, catalog.WatchedKinds()...) {
			if !logfiltertest.Matches(t, filter, created(kind)) {
				t.Errorf("%s is missed by %s", kind, filter)
			}
		}
	}
}
