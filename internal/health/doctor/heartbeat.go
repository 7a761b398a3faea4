package doctor

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/organizations"

	"offtrail/internal/engine/heartbeat"
	"offtrail/internal/ledger"
	"offtrail/internal/ledger/dynamo"
	"offtrail/internal/model/config"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// ledger opens the table that the hub writes to.
func (d *Doctor) ledger(hub *stack) (ledger.Store, error) {
	u, err := url.Parse(hub.outputs["Ledger"])
	if err != nil || u.Scheme != "dynamodb" {
		return nil, fmt.Errorf("stack %s has no output Ledger that names a table; deploy this release of offtrail", hub.name)
	}
	return dynamo.New(d.AWS, u.Host), nil
}

func unreadLedger(subject string, err error) Result {
	if errorCode(err) == "ResourceNotFoundException" {
		return result(Fail, subject, "the ledger's table has been deleted").fix("Restore it from a backup, name it in deploy.adopt_table, and deploy.")
	}
	return unread(subject, err)
}

func (d *Doctor) heartbeats(ctx context.Context) []Result {
	hub, _ := d.hub(ctx) // It has been read.
	store, err := d.ledger(hub)
	if err != nil {
		return []Result{unread(hub.name, err)}
	}
	lastHeard, err := heartbeat.Monitor{Store: store, Now: d.Now}.Heard(ctx)
	if err != nil {
		return []Result{unreadLedger(hub.name, err)}
	}
	// An organization's accounts are known only by their heartbeats.
	sites := slices.AppendSeq(heartbeat.Expected(d.Config, heartbeat.Site{Account: d.account, Region: d.AWS.Region}), maps.Keys(lastHeard))
	slices.SortFunc(sites, func(a, b heartbeat.Site) int { return strings.Compare(a.String(), b.String()) })

	return each(slices.Compact(sites), func(site heartbeat.Site) Result {
		remedy := "Check the forwarder's stack, rules and dead-letter queue there, and that deploy.accounts or deploy.organization admits the account."
		if site == (heartbeat.Site{Account: d.account, Region: d.AWS.Region}) {
			remedy = "Check the hub's rules, and the ingest function's log and event source mapping."
		}
		if site.Relay {
			remedy = "Deploy the relay's stack from this release, and check its function's log, its rules and its dead-letter queues."
		}
		last, heard := lastHeard[site]
		switch age := d.Now().Sub(last); {
		case !heard && d.Now().Sub(hub.changed) <= heartbeat.Silence:
			return result(Unknown, site.String(), "no heartbeat yet, %s after the hub was deployed", text.Age(d.Now().Sub(hub.changed))).
				fix("Run doctor again in five minutes.")
		case !heard:
			return result(Fail, site.String(), "no heartbeat has reached the ledger").fix("%s", remedy)
		case age > heartbeat.Silence:
			return result(Fail, site.String(), "the last heartbeat reached the ledger %s ago; one is due every 5m", text.Age(age)).fix("%s", remedy)
		default:
			return result(Pass, site.String(), "a heartbeat reached the ledger %s ago", text.Age(age))
		}
	})
}

// managementAccount checks that the one account in which Organizations and Identity Center log is sending.
func (d *Doctor) managementAccount(ctx context.Context) []Result {
	if d.Config.Deploy.Organization == "" || slices.Contains(d.Config.Unwatched, config.Organizations) {
		return nil
	}
	out, err := organizations.NewFromConfig(d.AWS).DescribeOrganization(ctx, &organizations.DescribeOrganizationInput{})
	if err != nil {
		return []Result{unread(string(d.Config.Deploy.Organization), err)}
	}
	hub, _ := d.hub(ctx) // It has been read.
	store, err := d.ledger(hub)
	if err != nil {
		return []Result{unread(hub.name, err)}
	}
	lastHeard, err := heartbeat.Monitor{Store: store, Now: d.Now}.Heard(ctx)
	if err != nil {
		return []Result{unreadLedger(hub.name, err)}
	}
	site := heartbeat.Site{Account: aws.ToString(out.Organization.MasterAccountId), Region: resource.HomeRegion(d.AWS.Region)}
	if d.Now().Sub(lastHeard[site]) > heartbeat.Silence {
		return []Result{result(Fail, site.String(), "the management account is not sending, so changes to the organization go unseen").
			fix("StackSets skip that account. Deploy the member template there as a stack, in %s and in Identity Center's region.", site.Region)}
	}
	return []Result{result(Pass, site.String(), "the management account is sending")}
}
