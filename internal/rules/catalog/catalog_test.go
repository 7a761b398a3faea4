package catalog

import (
	"strings"
	"testing"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
	tt "offtrail/internal/testkit/trailtest"
)

// example is a call by IAM user sam, and what it must mean.
type example struct {
	action, params string
	before         kind.Fields
	severity       change.Severity
	// technique is one that it must carry. If it is "", it must carry none.
	technique change.Technique
	// says is part of the summary.
	says string
}

var exampleConfig = &config.Config{
	Pipelines:   config.Principals{{Name: "infra", Principal: tt.RoleARN("ci/apply")}, {Name: "team", Principal: tt.RoleARN("teams/*")}},
	Controllers: config.Principals{{Name: "karpenter", Principal: "arn:aws:iam::*:role/Karpenter-*"}},
}

func checkExamples(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		reading := Read(cloudtrail.Parse(tt.User("sam").Calls("id", 0, e.action, e.params).JSON()), kind.Scope{})
		m := reading.Assess(kind.Circumstances{Before: e.before, Config: exampleConfig})
		tagged := e.technique == "" && len(m.Techniques) == 0 || e.technique != "" && m.Techniques.Has(e.technique)
		if m.Severity != e.severity || !tagged || !strings.Contains(m.Summary, e.says) {
			t.Errorf("%s %s\n got %s %v %q\nwant %s [%s] %q", e.action, e.params, m.Severity, m.Techniques, m.Summary, e.severity, e.technique, e.says)
		}
	}
}
