package report

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"offtrail/internal/iac/manifest"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// policyReportBytes is within the 256 KiB of annotations, where kubectl apply keeps a copy of the object.
const policyReportBytes = 240_000

type policyReport struct {
	manifest.Header `yaml:",inline"`
	Summary         map[string]int `yaml:"summary"`
	Results         []policyResult `yaml:"results"`
}

func writePolicyReports(w io.Writer, in Input) error {
	var changes []*change.Change
	for i, c := range in.Changes {
		if c.Cluster != "" || c.Action.IsKubernetes() {
			changes = append(changes, &in.Changes[i])
		}
	}
	if err := oneCluster(changes); err != nil {
		return err
	}
	slices.SortFunc(changes, byTime)

	live := liveNamespaces(changes)
	byNamespace := map[string][]*change.Change{"": nil}
	for _, c := range changes {
		object, _ := resource.ParseObject(c.Resource)
		if !live[object.Namespace] {
			object.Namespace = ""
		}
		byNamespace[object.Namespace] = append(byNamespace[object.Namespace], c)
	}
	var reports []any
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		report, err := newPolicyReport(namespace, byNamespace[namespace])
		if err != nil {
			return err
		}
		reports = append(reports, report)
	}
	return manifest.Write(w, reports...)
}

// oneCluster keeps one cluster's history from being applied to another.
func oneCluster(changes []*change.Change) error {
	names, accounts, regions := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, c := range changes {
		names[c.Cluster], accounts[c.Account], regions[c.Region] = true, true, true
	}
	if names[""] {
		names["one without a name"] = true
	}
	for _, by := range []struct {
		noun string
		seen map[string]bool
	}{{"cluster", names}, {"account", accounts}, {"region", regions}} {
		delete(by.seen, "")
		if len(by.seen) > 1 {
			return fmt.Errorf("policy reports are for one cluster, and these changes span %s (%s); choose one with --%s",
				text.Count(len(by.seen), by.noun), someOf(slices.Sorted(maps.Keys(by.seen)), 10), by.noun)
		}
	}
	return nil
}

var namespaceName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)

// liveNamespaces returns those that can hold a report, as far as changes in order of time show.
func liveNamespaces(changes []*change.Change) map[string]bool {
	live := map[string]bool{}
	for _, c := range changes {
		object, _ := resource.ParseObject(c.Resource)
		_, known := live[object.Namespace]
		switch {
		case c.Outcome != change.Succeeded:
		case object.Kind == "namespaces" && (c.Action.Name == "create" || c.Action.Name == "delete"):
			live[object.Name] = c.Action.Name == "create" && namespaceName.MatchString(object.Name)
		case !known: // A namespace is emptied after its deletion, which does not bring it back.
			live[object.Namespace] = namespaceName.MatchString(object.Namespace)
		}
	}
	return live
}

// newPolicyReport lists the gravest changes that fit. No namespace means the whole cluster.
func newPolicyReport(namespace string, changes []*change.Change) (policyReport, error) {
	kind := "PolicyReport"
	if namespace == "" {
		kind = "ClusterPolicyReport"
	}
	report := policyReport{
		Header:  manifest.NewHeader("wgpolicyk8s.io/v1alpha2", kind, "offtrail"),
		Summary: map[string]int{"pass": 0, "fail": 0, "warn": 0, "error": 0, "skip": 0},
	}
	report.Metadata.Namespace = namespace

	slices.SortFunc(changes, byResult)
	size := 0
	for i, c := range changes {
		result := newPolicyResult(c)
		encoded, err := json.Marshal(result)
		if err != nil {
			return report, err
		}
		size += len(encoded)
		if size > policyReportBytes {
			report.Metadata.Annotations = map[string]string{"offtrail/omitted-results": strconv.Itoa(len(changes) - i)}
			break
		}
		report.Results = append(report.Results, result)
		report.Summary[result.Result]++
	}
	return report, nil
}
