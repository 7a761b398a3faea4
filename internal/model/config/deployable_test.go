package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhatADeployWouldFailOn(t *testing.T) {
	const usual = "deploy: {region: eu-west-1}\nalerts:\n  subscriptions:\n    - email: a@example.com\n    - "
	hook := func(host string) string { return usual + "https: https://" + host + "/x" }
	const slack = "slack: {workspace: T0123ABCD, channel: C0123ABCD}"
	for yaml, want := range map[string]string{
		hook("hooks.example.com:8443"):                                         "",
		hook("203.0.113.9"):                                                    "",
		usual + "https_secret: alerts/hook":                                    "",
		usual + slack:                                                          "",
		usual + "email: a@example.com":                                         "",
		hook("10.1.2.3"):                                                       "refused line 5: SNS cannot reach 10.1.2.3",
		hook("[::1]"):                                                          "refused line 5: SNS cannot reach ::1",
		hook("siem"):                                                           "refused line 5: SNS cannot reach siem",
		hook("SIEM.acme.internal"):                                             "refused line 5: SNS cannot reach siem.acme.internal",
		hook("my_siem.example.com"):                                            "refused line 5: SNS refuses a host with an underscore",
		usual + "sqs: arn:aws:sqs:eu-west-1:111122223333:q":                    "",
		usual + "sqs: arn:aws:sqs:eu-west-1:444455556666:q":                    "warned line 5: the queue is in account 444455556666",
		usual + "{email: a@example.com, min_severity: high}":                   "refused line 5: entries 1 and 2 have the same receiver",
		strings.Replace(usual, "eu-west-1", "us-gov-west-1", 1) + slack:        "refused line 5: Amazon Q Developer has no chat channels in us-gov-west-1",
		strings.Replace(hook("a.example.com"), "region: eu-west-1", "", 1):     "refused line 1: deploy.region is required, or a profile with another region would build a second hub. If you have a hub, it is likely to be in us-east-1",
		strings.Replace(hook("a.example.com"), "}", ", member_role: true}", 1): "refused line 1: member_role is for other accounts",
		"deploy: {region: eu-west-1}":                                          "warned alerts.subscriptions has no email",
		hook("a.example.com") + "\nkubernetes: {clusters: [" + strings.Repeat("{name: c},", 150) + "\n{name: d}]}": "refused line 7: one stack can watch 150",
	} {
		cfg, err := Parse([]byte(yaml))
		if err != nil {
			t.Fatal(yaml, err)
		}
		review, got := cfg.ReviewDeploy("111122223333", "us-east-1"), ""
		for verb, problems := range map[string][]string{"refused": review.Refusals, "warned": review.Warnings} {
			for _, problem := range problems {
				got += fmt.Sprintln(verb, problem)
			}
		}
		if !strings.HasPrefix(got, want) || strings.Count(got, "\n") != min(len(want), 1) {
			t.Errorf("%.200s\ngot  %swant %s", yaml, got, want)
		}
	}
}
