// Package doctor checks what offtrail needs before it is deployed, and that
// it works afterwards. It only reads, but for the tag that a [Test] writes.
package doctor

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"offtrail/internal/model/config"
	"offtrail/internal/rules/catalog"
)

// Check names a kind of check.
type Check string

// The checks.
const (
	Config        Check = "config"
	Credentials   Check = "credentials"
	OneHub        Check = "one-hub"
	Concurrency   Check = "concurrency"
	LogGroup      Check = "log-group"
	LogFilters    Check = "log-filters"
	Bootstrap     Check = "bootstrap"
	Trail         Check = "trail"
	AuditLog      Check = "audit-log"
	PipelineRole  Check = "pipeline-role"
	TrustMaterial Check = "trust-material"
	Hub           Check = "hub"
	Forwarder     Check = "forwarder"
	Relay         Check = "relay"
	Rules         Check = "rules"
	Subscriptions Check = "subscriptions"
	DeadLetters   Check = "dead-letters"
	Heartbeat     Check = "heartbeat"
	Management    Check = "management-account"
	Scans         Check = "scans"
	Conclusions   Check = "conclusions"
	TestAlert     Check = "test-alert"
)

// The checks that [Doctor.Only] can choose from, by when they matter.
var (
	Prerequisites = []Check{Config, Credentials, Bootstrap, OneHub, Concurrency, Trail, AuditLog, LogGroup}
	Trust         = []Check{PipelineRole, TrustMaterial}
	Deployment    = []Check{Hub, Forwarder, Relay, Rules, LogFilters, Subscriptions, DeadLetters, Heartbeat, Management, Scans, Conclusions}
	Checks        = slices.Concat(Prerequisites, Trust, Deployment)
)

// Doctor checks one account.
type Doctor struct {
	// AWS has the hub's region.
	AWS    aws.Config
	Config *config.Config
	Now    func() time.Time
	// Only, if set, has the checks to make.
	Only []Check

	// Table, if set, is the one that the user takes for the hub's.
	Table string
	// SendTest, if set, asks for a test alert.
	SendTest *Test

	account string
	stacks  map[stackID]lookup
}

// patience bounds one check, so that an endpoint that never answers costs only that one.
const patience = 2 * time.Minute

// Run makes the checks. If the credentials do not work, it goes no further.
func (d *Doctor) Run(ctx context.Context) (all []Result) {
	d.stacks = map[stackID]lookup{}
	add := func(check Check, results ...Result) {
		for _, r := range results {
			r.Check = check
			all = append(all, r)
		}
	}
	wanted := func(check Check) bool { return len(d.Only) == 0 || slices.Contains(d.Only, check) }
	run := func(check Check, do func(context.Context) []Result) {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		results := do(ctx)
		if len(results) == 0 && slices.Contains(d.Only, check) { // Silence would look like a pass.
			results = []Result{result(Skip, d.account, "there is nothing of this kind to check")}
		}
		add(check, results...)
	}
	runWanted := func(check Check, do func(context.Context) []Result) {
		if wanted(check) {
			run(check, do)
		}
	}

	runWanted(Config, d.config)
	if !d.NeedsAWS() {
		return all
	}
	run(Credentials, d.credentials)
	if d.account == "" {
		return all
	}
	runWanted(Bootstrap, d.bootstrap)
	runWanted(OneHub, d.oneHub)
	runWanted(Concurrency, d.concurrency)
	runWanted(Trail, d.trails)
	runWanted(AuditLog, d.auditLogs)
	runWanted(LogGroup, d.logGroups)
	runWanted(PipelineRole, d.pipelines)
	runWanted(TrustMaterial, d.trustMaterial)

	// The hub's result is what says why the checks that depend on it are missing.
	if d.SendTest == nil && !slices.ContainsFunc(Deployment, wanted) {
		return all
	}
	run(Hub, d.hubStack)
	if hub, _ := d.hub(ctx); hub.usable() {
		runWanted(Forwarder, d.forwarders)
		runWanted(Relay, d.relays)
		runWanted(Rules, d.inEachStack(d.rules))
		runWanted(LogFilters, d.logFilters)
		runWanted(Subscriptions, d.inEachStack(d.subscriptions))
		runWanted(DeadLetters, d.inEachStack(d.deadLetters))
		runWanted(Heartbeat, d.heartbeats)
		runWanted(Management, d.managementAccount)
		runWanted(Scans, d.scans)
		runWanted(Conclusions, d.conclusions)
	}
	if d.SendTest != nil {
		add(TestAlert, d.testAlert(ctx))
	}
	return all
}

// NeedsAWS reports whether any of the checks calls AWS.
func (d *Doctor) NeedsAWS() bool { return d.SendTest != nil || !slices.Equal(d.Only, []Check{Config}) }

func (d *Doctor) config(context.Context) (results []Result) {
	const subject = "the config"
	review := d.Config.ReviewDeploy("", d.AWS.Region)
	for _, refusal := range review.Refusals {
		results = append(results, result(Fail, subject, "%s", refusal).fix("Mend it; `cdk deploy` refuses this config."))
	}
	if len(results) == 0 {
		results = append(results, result(Pass, subject, "it is valid, and nothing in it is known to fail a deploy"))
	}
	for _, warning := range append(review.Warnings, catalog.Misfits(d.Config)...) {
		results = append(results, result(Unknown, subject, "%s", warning).fix("Mend it, unless it is meant."))
	}
	return results
}

func (d *Doctor) credentials(ctx context.Context) []Result {
	// This call needs no permission, so an error is a failure rather than unknown.
	who, err := sts.NewFromConfig(d.AWS).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return []Result{result(Fail, d.AWS.Region, "AWS did not confirm who you are, so nothing else was checked: %s", cause(err)).
			fix("Sign in (`aws sso login`), or name a --profile that works; `aws sts get-caller-identity` must succeed.")}
	}
	d.account = aws.ToString(who.Account)
	return []Result{result(Pass, d.account, "signed in as %s", aws.ToString(who.Arn))}
}

// in returns the SDK's config for a region.
func (d *Doctor) in(region string) aws.Config {
	cfg := d.AWS.Copy()
	cfg.Region = region
	return cfg
}

func (d *Doctor) regions() []string { return d.Config.Deploy.WatchedRegions(d.AWS.Region) }

// each makes one check of each item.
func each[T any](items []T, check func(T) Result) []Result {
	results := make([]Result, len(items))
	for i, item := range items {
		results[i] = check(item)
	}
	return results
}
