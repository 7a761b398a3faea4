package doctor

import (
	"context"
	"slices"
	"strings"

	"offtrail/internal/model/config"
	"offtrail/internal/rules/catalog/own"
)

const redeploy = "Run `cdk deploy --all` with this config."

// restore is the remedy for a part that was removed behind CloudFormation's back.
const restore = "A deploy does not notice this. Put it back as the stack's template has it, or remove the stack and deploy it again (see the runbook)."

func (d *Doctor) hub(ctx context.Context) (*stack, error) {
	return d.stack(ctx, stackID{d.AWS.Region, own.Prefix})
}

func (d *Doctor) hubStack(ctx context.Context) []Result {
	switch hub, err := d.hub(ctx); {
	case err != nil:
		r := unread(d.AWS.Region, err)
		r.Detail += ", so the deployment was not checked"
		return []Result{r}
	case hub == nil:
		return []Result{result(Skip, d.AWS.Region, "offtrail is not deployed in this account and region, so there is no deployment to check").
			fix("Run `cdk deploy --all`, then doctor again.")}
	case d.Table != "" && hub.usable() && hub.outputs["Ledger"] != "dynamodb://"+d.Table:
		return []Result{result(Fail, d.AWS.Region, "the hub here keeps %s, and nothing writes to %s", hub.outputs["Ledger"], d.Table).
			fix("Correct --ledger or OFFTRAIL_LEDGER.")}

	default:
		return []Result{hub.health(d.AWS.Region)}
	}
}

func (s *stack) health(subject string) Result {
	switch status := string(s.status); {
	case strings.HasSuffix(status, "_IN_PROGRESS"):
		return result(Unknown, subject, "stack %s is %s", s.name, status).fix("Run doctor again once it has finished.")
	case !s.usable() || strings.Contains(status, "ROLLBACK") || strings.HasSuffix(status, "_FAILED"):
		return result(Fail, subject, "stack %s is %s, so its last deploy did not take", s.name, status).
			fix("Find the cause with `aws cloudformation describe-stack-events --region %s --stack-name %s`, and deploy again.", s.region, s.name)
	}
	return result(Pass, subject, "stack %s is deployed", s.name)
}

func forwarderIn(region string) stackID {
	return stackID{region, own.Prefix + "-forwarder-" + region}
}

func relayIn(region string) stackID { return stackID{region, own.Prefix + "-relay-" + region} }

// present checks a stack without which something goes unseen.
func (d *Doctor) present(ctx context.Context, subject string, id stackID, unseen string) Result {
	switch s, err := d.stack(ctx, id); {
	case err != nil:
		return unread(subject, err)
	case s == nil:
		return result(Fail, subject, "there is no stack %s, so %s", id.name, unseen).fix(redeploy)
	default:
		return s.health(subject)
	}
}

func (d *Doctor) forwarders(ctx context.Context) []Result {
	return each(d.regions()[1:], func(region string) Result {
		return d.present(ctx, region, forwarderIn(region), "this region's events do not reach the hub")
	})
}

// distant returns the clusters that need a relay, with their places filled in.
func (d *Doctor) distant() (clusters []config.Cluster) {
	for _, c := range d.Config.Kubernetes.Clusters {
		if account, region := c.Place(d.account, d.AWS.Region); account != d.account || region != d.AWS.Region {
			clusters = append(clusters, config.Cluster{Name: c.Name, Account: account, Region: config.Region(region)})
		}
	}
	return clusters
}

func (d *Doctor) relays(ctx context.Context) []Result {
	return each(d.distant(), func(c config.Cluster) Result {
		subject := c.Name + " in " + string(c.Region)
		if c.Account != d.account {
			return result(Unknown, subject, "its relay is in account %s, which these credentials cannot read", c.Account).
				fix("Look at the relay's stack in that account, or make a change in the cluster and look for it with `offtrail changes --cluster %s`.", c.Name)
		}
		return d.present(ctx, subject, relayIn(string(c.Region)), "this cluster's audit log does not reach the hub")
	})
}

// inEachStack makes a check of the parts of the hub, and of each forwarder and relay that is there.
func (d *Doctor) inEachStack(check func(context.Context, *stack) []Result) func(context.Context) []Result {
	return func(ctx context.Context) (results []Result) {
		ids := []stackID{{d.AWS.Region, own.Prefix}}
		for _, region := range d.regions()[1:] {
			ids = append(ids, forwarderIn(region))
		}
		for _, c := range d.distant() {
			if id := relayIn(string(c.Region)); c.Account == d.account && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
		for _, id := range ids {
			s, err := d.stack(ctx, id)
			if s.usable() {
				err = d.readParts(ctx, s)
			}
			if err != nil {
				results = append(results, unread(id.name, err))
			} else if s.usable() {
				results = append(results, check(ctx, s)...)
			}
		}
		return results
	}
}

// summarize returns the results that are not passes or, if there is none, the one given.
func summarize(results []Result, allWell Result) []Result {
	if len(results) == 0 {
		return nil
	}
	results = slices.DeleteFunc(results, func(r Result) bool { return r.Status == Pass })
	if len(results) == 0 {
		return []Result{allWell}
	}
	return slices.Compact(results) // One missing permission is said once.
}

func (s *stack) isHub() bool { return s.name == own.Prefix }
