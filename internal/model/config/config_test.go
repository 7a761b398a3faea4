package config

import (
	"strings"
	"testing"

	"offtrail/internal/model/change"
)

func TestErrorsNameTheLineAndTheRemedy(t *testing.T) {
	const entry = "pipelines:\n  - name: infra\n"
	for content, want := range map[string]string{
		"pipeline: []":                                    `line 1: unknown key "pipeline"; the keys here are pipelines,`,
		entry + "    principle: x":                        `line 3: unknown key "principle"`,
		entry:                                             "line 2: infra needs a principal",
		entry + "    principal: '*'":                      "line 3: principal \"*\" would trust everyone",
		entry + "    assumed_by: x":                       "line 3: want a list",
		"alerts:\n  min_severity: loud":                   "line 2: \"loud\" is not a severity; use one of info, low",
		"drift:\n  ageing_after: 3":                       "line 2: \"3\" is not a length of time such as 12h",
		"drift:\n  digest_every: 0d":                      "line 2: \"0d\" is not a length of time",
		"alerts: {}\nalerts: {}":                          "line 2: mapping key \"alerts\" already defined",
		"alerts: {}\n---\npipelines: []":                  "line 2: a second YAML document",
		"pipelines:\n  - name: [a\n":                      "line ",
		entry + "    principal: arn:aws:iam::1111:role/x": "line 3: principal \"arn:aws:iam::1111:role/x\" is not of the form",
		entry + "    principal: arn:aws:sts::111122223333:assumed-role/ci/run":     "line 3: principal is a session's ARN",
		"alerts:\n  subscriptions:\n    - email: nobody":                           "line 3: email \"nobody\"",
		"alerts:\n  subscriptions:\n    - https_secret: a\n      format: cef":      "line 4: format \"cef\" is neither json nor ocsf",
		"alerts:\n  subscriptions:\n    - pagerduty_secret: a\n      format: ocsf": "line 4: format is only for https",
	} {
		if _, err := Parse([]byte(content)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", content, err, want)
		}
	}
}

func TestEmptyFilesGiveTheDefaults(t *testing.T) {
	for _, content := range []string{"", "# nothing yet\n", "pipelines:\nalerts:\n", "---\n"} {
		cfg, err := Parse([]byte(content))
		if err != nil || cfg.Alerts.MinSeverity.Severity != change.Low {
			t.Errorf("%q: got %+v, %v", content, cfg, err)
		}
	}
}

func TestDriftKeepsTheDefaultsThatAreNotSet(t *testing.T) {
	want := defaultDrift
	want.LongestException.Duration = 14 * day
	if cfg, err := Parse([]byte("drift:\n  longest_exception: 2w")); err != nil || cfg.Drift != want {
		t.Errorf("got %+v, %v", cfg, err)
	}
}

func TestOnlyANamedFileMustExist(t *testing.T) {
	t.Chdir(t.TempDir())
	if _, err := Load(""); err != nil {
		t.Error(err)
	}
	if _, err := Load(DefaultPath); err == nil {
		t.Error("a missing file was accepted")
	}
}

func TestTheExampleIsValid(t *testing.T) {
	cfg, err := Load("../../../offtrail.example.yaml")
	if err != nil || len(cfg.Pipelines) == 0 {
		t.Errorf("got %+v, %v", cfg, err)
	}
}

func TestOpenTofuIsApprovedThoughItCallsItselfTerraform(t *testing.T) {
	cfg, err := Parse([]byte(`accounts: [{name: all, ids: ["*"], approved: {terraform: [1.13.3], opentofu: [1.10.6]}}]`))
	if err != nil {
		t.Fatal(err)
	}
	for version, rejected := range map[string]bool{"1.13.3": false, "1.10.6": false, "1.11.0": true} {
		if got := cfg.Accounts[0].Approved.RejectsCaller(change.Tool{Name: "terraform", Version: version}); len(got) > 0 != rejected {
			t.Errorf("%s: got %q", version, got)
		}
	}
}

func TestAConfigThatWouldStallIsRefused(t *testing.T) {
	for want, text := range map[string]string{
		"over the limit of 1 MiB": strings.Repeat("#\n", 1<<20),
		"over 1000 keys":          strings.Repeat("pipelines: []\n", 1001),
		"line 1: ":                "alerts: &a {<<: *a}",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
