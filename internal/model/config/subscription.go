package config

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/text"
)

// Subscription is one receiver of alerts, and the filters that they must pass.
type Subscription struct {
	// Exactly one of these is set. E-mail gets text, HTTPS and SQS get what Format says.
	Email string `yaml:"email"`
	HTTPS string `yaml:"https"`
	// HTTPSSecret is the name or ARN of a secret in Secrets Manager whose value is the URL.
	HTTPSSecret string `yaml:"https_secret"`
	SQS         string `yaml:"sqs"`
	// PagerDuty is the URL of a CloudWatch integration, and PagerDutySecret a secret that holds one.
	PagerDuty       string        `yaml:"pagerduty"`
	PagerDutySecret string        `yaml:"pagerduty_secret"`
	Slack           *Slack        `yaml:"slack"`
	Teams           *TeamsChannel `yaml:"teams"`

	// Format is json, the default, or ocsf.
	Format string `yaml:"format"`

	MinSeverity Severity   `yaml:"min_severity"`
	Accounts    AccountIDs `yaml:"accounts"`
	Clusters    []string   `yaml:"clusters"`
	// SNS cannot apply these, so the publisher does.
	Resources  []string           `yaml:"resources"`
	Origins    []change.Origin    `yaml:"origins"`
	Techniques []change.Technique `yaml:"techniques"`
	ForTeams   []string           `yaml:"for_teams"`
}

// Form is a way to word alerts. Each has a topic, and each chat one of its own.
type Form string

// The forms.
const (
	TextForm      Form = "Text"
	JSONForm      Form = "JSON"
	ChatForm      Form = "Chat"
	PagerDutyForm Form = "PagerDuty"
	OCSFForm      Form = "OCSF"
)

// The values of a subscription's format.
const (
	jsonFormat = "json"
	ocsfFormat = "ocsf"
)

// TopicOutput names the hub's output that has the form's topic.
func (f Form) TopicOutput() string { return text.When(f != TextForm, string(f)) + "TopicArn" }

// TopicVariable names the environment variable that gives the functions the form's topic.
func (f Form) TopicVariable() string {
	return "OFFTRAIL_" + text.When(f != TextForm, strings.ToUpper(string(f))+"_") + "TOPIC"
}

// Form returns the one that the receiver takes.
func (s Subscription) Form() Form {
	switch {
	case s.Email != "":
		return TextForm
	case s.IsChat():
		return ChatForm
	case s.PagerDuty != "" || s.PagerDutySecret != "":
		return PagerDutyForm
	case s.Format == ocsfFormat:
		return OCSFForm
	}
	return JSONForm
}

// URL returns the address to which SNS posts, if the config holds one.
func (s Subscription) URL() string { return cmp.Or(s.HTTPS, s.PagerDuty) }

// Secret returns the secret that holds that address, if one does.
func (s Subscription) Secret() string { return cmp.Or(s.HTTPSSecret, s.PagerDutySecret) }

// IsChat reports whether the receiver is in Slack or Teams.
func (s Subscription) IsChat() bool { return s.Slack != nil || s.Teams != nil }

// Channel returns the id of a chat's channel.
func (s Subscription) Channel() string {
	if s.Slack != nil {
		return s.Slack.Channel
	}
	return s.Teams.Channel
}

// IsScoped reports whether the subscription is for a part of the estate, and so not for whoever runs offtrail.
func (s Subscription) IsScoped() bool {
	return len(s.Accounts)+len(s.Clusters)+len(s.Resources)+len(s.ForTeams) > 0
}

// ID stands for the receiver, whatever its place in the config.
func (s Subscription) ID() string {
	receiver := cmp.Or(s.Email, s.URL(), s.Secret(), s.SQS)
	if s.Slack != nil {
		receiver = s.Slack.Workspace + " " + s.Slack.Channel
	} else if s.Teams != nil {
		receiver = s.Teams.Team + " " + s.Teams.Channel
	}
	sum := sha256.Sum256([]byte(receiver))
	return fmt.Sprintf("%X", sum[:4])
}

func (s Subscription) sameReceiver(other Subscription) bool { return s.ID() == other.ID() }

// Slack is a channel of a workspace that has authorised Amazon Q Developer.
type Slack struct {
	Workspace string `yaml:"workspace"`
	Channel   string `yaml:"channel"`
}

// TeamsChannel is a channel of a team that has authorised Amazon Q Developer.
type TeamsChannel struct {
	Tenant  string `yaml:"tenant"`
	Team    string `yaml:"team"`
	Channel string `yaml:"channel"`
}

var (
	queueARN = regexp.MustCompile(`^arn:[a-z-]+:sqs:[a-z0-9-]+:\d{12}:[\w-]+$`)
	secretID = regexp.MustCompile(`^(arn:[a-z-]+:secretsmanager:[a-z0-9-]+:\d{12}:secret:)?[\w/+=.@-]+$`)
	slackID  = regexp.MustCompile(`^[0-9A-Z]{5,}$`)
)

// maxCombinations is SNS's limit on a filter policy.
const maxCombinations = 150

// UnmarshalYAML rejects what SNS would.
func (s *Subscription) UnmarshalYAML(node *yaml.Node) error {
	type fields Subscription
	if err := node.Decode((*fields)(s)); err != nil {
		return err
	}
	receivers := slices.DeleteFunc([]bool{s.Email != "", s.HTTPS != "", s.HTTPSSecret != "", s.SQS != "", s.PagerDuty != "", s.PagerDutySecret != "", s.Slack != nil, s.Teams != nil}, func(set bool) bool { return !set })
	address, badAddress := mail.ParseAddress(s.Email)
	endpoint, badEndpoint := url.Parse(s.URL())
	switch {
	case len(receivers) != 1:
		return badValue(node, "a subscription needs exactly one of email, https, https_secret, sqs, slack, teams, pagerduty and pagerduty_secret")
	case s.Email != "" && (badAddress != nil || address.Address != s.Email):
		return badValue(valueOf(node, "email"), "email %q is not a bare address such as security@example.com", s.Email)
	case s.URL() != "" && (badEndpoint != nil || endpoint.Scheme != "https" || endpoint.Host == ""):
		return badValue(valueOf(node, "https"), "%s needs a URL that starts with https://", cmp.Or(text.When(s.HTTPS != "", "https"), "pagerduty"))
	case s.Secret() != "" && !secretID.MatchString(s.Secret()):
		return badValue(valueOf(node, "https_secret"), "https_secret or pagerduty_secret takes the name or the ARN of a secret whose value is the URL")
	case s.SQS != "" && !queueARN.MatchString(s.SQS):
		return badValue(valueOf(node, "sqs"), "sqs %q is not the ARN of a standard queue", s.SQS)
	case s.Slack != nil && (!slackID.MatchString(s.Slack.Workspace) || !slackID.MatchString(s.Slack.Channel)):
		return badValue(valueOf(node, "slack"), "slack needs the ids, not the names, of a workspace (T0123ABCD) and a channel (C0123ABCD)")
	case s.Teams != nil && (s.Teams.Tenant == "" || s.Teams.Team == "" || s.Teams.Channel == ""):
		return badValue(valueOf(node, "teams"), "teams needs the ids of a tenant, a team and a channel")
	case !slices.Contains([]string{"", jsonFormat, ocsfFormat}, s.Format):
		return badValue(valueOf(node, "format"), "format %q is neither json nor ocsf", s.Format)
	case s.Format != "" && cmp.Or(s.HTTPS, s.HTTPSSecret, s.SQS) == "":
		return badValue(valueOf(node, "format"), "format is only for https, https_secret and sqs; take it out")
	case slices.ContainsFunc(s.Clusters, func(name string) bool { return glob.IsPattern(name) || strings.HasPrefix(name, "arn:") }):
		return badValue(node, "a subscription's clusters are whole names, not patterns or ARNs")
	case slices.ContainsFunc(s.Origins, func(o change.Origin) bool { return !slices.Contains(change.Origins, o) }):
		return badValue(valueOf(node, "origins"), "origins are %s", text.Join(change.Origins))
	case slices.ContainsFunc(s.Techniques, func(t change.Technique) bool { return !change.KnownTechniques().Has(t) }):
		return badValue(valueOf(node, "techniques"), "techniques are %s, or the part of one before its dot", text.Join(change.KnownTechniques()))

	case max(len(s.Severities()), 1)*max(len(s.Accounts), 1)*max(len(s.Clusters), 1) > maxCombinations:
		return badValue(node, "SNS allows %d combinations of severity, account and cluster; list fewer", maxCombinations)
	}
	return checkResources(node, s.Resources)
}

// Severities lists the severities that pass the filter, or is nil if it has none.
func (s Subscription) Severities() []string {
	if s.MinSeverity.Severity == 0 {
		return nil
	}
	return change.SeverityNames[s.MinSeverity.Severity-change.Info:]
}

// Wants reports whether an alert passes the filters, as SNS would decide it.
func (s Subscription) Wants(severity change.Severity, accounts, clusters []string) bool {
	passes := func(wanted, have []string) bool {
		return len(wanted) == 0 || slices.ContainsFunc(have, func(v string) bool { return slices.Contains(wanted, v) })
	}
	return severity >= s.MinSeverity.Severity && passes(s.Accounts, accounts) && passes(s.Clusters, clusters)
}

// IsRouted reports whether the subscription has a filter that the publisher applies.
func (s Subscription) IsRouted() bool {
	return len(s.Resources)+len(s.Origins)+len(s.Techniques)+len(s.ForTeams) > 0
}

// Routes reports whether a change passes the filters that the publisher applies.
func (s Subscription) Routes(c *change.Change) bool {
	return (len(s.Resources) == 0 || anyResource(s.Resources, c.Resource)) &&
		(len(s.Origins) == 0 || slices.Contains(s.Origins, c.Origin)) &&
		(len(s.Techniques) == 0 || slices.ContainsFunc(s.Techniques, c.Techniques.Has)) &&
		(len(s.ForTeams) == 0 || text.Among(s.ForTeams, c.Team))
}
