package report_test

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"offtrail/internal/iac/manifest"
	"offtrail/internal/model/change"
	"offtrail/internal/report"
)

type policyReport struct {
	manifest.Header `yaml:",inline"`
	Summary         map[string]int
	Results         []struct{ Result, Message string }
}

func policyReports(t *testing.T, changes ...change.Change) (reports []policyReport) {
	t.Helper()
	dec := yaml.NewDecoder(strings.NewReader(render(t, report.PolicyReport, report.Input{Changes: changes})))
	for {
		var r policyReport
		if err := dec.Decode(&r); errors.Is(err, io.EOF) {
			return reports
		} else if err != nil {
			t.Fatal(err)
		}
		reports = append(reports, r)
	}
}

func inProd(second int64, verb, object string, origin change.Origin, outcome change.Outcome) change.Change {
	return change.Change{
		ID: strconv.FormatInt(second, 10), Time: time.Unix(second, 0), Action: change.Action{Service: change.Kubernetes, Name: verb}, Cluster: "prod", Resource: "k8s:prod/" + object,
		Verdict: change.Verdict{Origin: origin}, Outcome: outcome, Severity: change.Medium, Summary: "\"\n---\nkind: Pod",
		Alert: origin == change.Manual && outcome == change.Succeeded,
	}
}

func TestPolicyReportsGoWhereTheyCanBeApplied(t *testing.T) {
	var got []string
	for _, r := range policyReports(t,
		inProd(1, "patch", "shop/roles/a", change.Manual, change.Succeeded),
		inProd(2, "patch", "shop/roles/a", change.Pipeline, change.Succeeded),
		inProd(3, "patch", "shop/roles/a", change.Manual, change.Denied),
		inProd(4, "patch", "shop/roles/a", change.Pipeline, change.Failed),
		inProd(5, "create", "gone/roles/a", change.Manual, change.Succeeded),
		inProd(6, "delete", "-/namespaces/gone", change.Pipeline, change.Succeeded),
		inProd(7, "deletecollection", "gone/roles/*", change.Service, change.Succeeded),
		inProd(8, "create", "typo/roles/a", change.Manual, change.Failed),
		change.Change{Action: change.ParseAction("iam:CreateRole")},
	) {
		got = append(got, fmt.Sprint(r.Kind, " ", r.Metadata.Namespace, " ", r.Summary))
	}
	want := "ClusterPolicyReport  map[error:0 fail:1 pass:2 skip:0 warn:1]\nPolicyReport shop map[error:0 fail:1 pass:1 skip:1 warn:1]"
	if got := strings.Join(got, "\n"); got != want {
		t.Errorf("want\n%s\ngot\n%s", want, got)
	}
	if empty := policyReports(t); len(empty) != 1 || len(empty[0].Results) != 0 {
		t.Errorf("want one empty report, got %+v", empty)
	}
}

func TestALargePolicyReportKeepsItsFailures(t *testing.T) {
	changes := []change.Change{inProd(0, "patch", "-/clusterroles/a", change.Manual, change.Succeeded)}
	for i := range int64(2000) {
		changes = append(changes, inProd(i+1, "patch", "-/clusterroles/a", change.Pipeline, change.Succeeded))
	}
	r := policyReports(t, changes...)[0]
	omitted, _ := strconv.Atoi(r.Metadata.Annotations["offtrail/omitted-results"])
	if omitted == 0 || omitted+len(r.Results) != len(changes) || r.Results[0].Result != "fail" {
		t.Errorf("%d omitted and %d kept, the first of them %+v", omitted, len(r.Results), r.Results[0])
	}
}

func TestPolicyReportsAreForOneCluster(t *testing.T) {
	first := change.Change{Action: change.ParseAction("k8s:patch"), Cluster: "prod", Account: "111122223333"}
	for want, second := range map[string]change.Change{
		"(dev, prod); choose one with --cluster": {Cluster: "dev"},
		"one without a name":                     {Action: change.ParseAction("k8s:patch")},
		"choose one with --account":              {Cluster: "prod", Account: "444455556666"},
	} {
		err := report.Write(io.Discard, report.PolicyReport, report.Input{Changes: []change.Change{first, second}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
