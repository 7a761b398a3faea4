package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/constructs-go/constructs/v10"

	"offtrail/internal/model/config"
)

// hub is the main stack, with the parts that its functions share.
type hub struct {
	site
	table  awsdynamodb.ITable
	alerts alertTopics
	events awssqs.Queue
	own    ownIDs
	// subscriptions are those to alerts.
	subscriptions []constructs.IDependable
	// notices is nil unless a chat hears of offtrail's own trouble.
	notices      awssns.Topic
	noticePolicy constructs.IDependable
}

func newHub(app awscdk.App, at place, props Props) (awscdk.Stack, error) {
	h := &hub{site: newSite(app, name, name, "offtrail: records changes to EKS and IAM, and alerts on the manual ones", at, props)}
	stack := h.stack
	h.table = newTable(stack, props.Config.Deploy.AdoptTable)
	h.alerts = newAlertTopics(stack, props.Config.Alerts)
	h.events = h.newEventQueue()
	h.own = ownIDs{keys: []string{*h.alerts.key.KeyId(), *h.alarms.key.KeyId()}, table: props.Config.Deploy.AdoptTable.Name}
	h.addSubscriptions()
	// Each is told the ids of the mappings made before it. Ingest cannot know its own,
	// which depends on it; the tamper rules and sweep do.
	for _, add := range []func() error{h.addNotify, h.addIngest, h.addAudit, h.addSweep, h.addScan, h.addDecide} {
		if err := add(); err != nil {
			return nil, err
		}
	}
	h.addRules()
	h.addMonitoring()
	h.addAccess()
	if props.Config.Deploy.CreateTrail {
		newTrail(stack, props.Config.Deploy.TrailDays)
	}

	output(stack, "Ledger", "The value for offtrail's --ledger flag", new("dynamodb://"+*h.table.TableName()))
	output(stack, "TableStreamArn", "The value for deploy.adopt_table, should the stack be made again", h.table.TableStreamArn())
	output(stack, "TopicArn", "Where alerts are published as text", h.alerts.forms[config.TextForm].TopicArn())
	output(stack, "JSONTopicArn", "Where alerts are published as JSON", h.alerts.forms[config.JSONForm].TopicArn())
	for _, form := range props.Config.Alerts.OptionalForms() {
		output(stack, form.TopicOutput(), "Where alerts are published in the form for "+string(form), h.alerts.forms[form].TopicArn())
	}
	return stack, nil
}

// describeSelf tells a function where it is, and the parts that it cannot know by their names.
func (h *hub) describeSelf(fn function) {
	fn.AddEnvironment(new("OFFTRAIL_ACCOUNT"), h.stack.Account(), nil)
	fn.AddEnvironment(new("OFFTRAIL_OWN"), commaList(h.own.list()), nil)
}

// addRules sends the queue this region's events, and those that forwarders bring.
func (h *hub) addRules() {
	toQueue := newRouter(h.newUndelivered(), h.events.QueueArn(), nil)
	toAlarms := toQueue.to(h.alarms.TopicArn(), h.alarms.policy)
	if h.notices != nil {
		toAlarms.chat = h.notices.TopicArn()
		toAlarms.dependOn(h.noticePolicy)
	}
	toQueue.dependOn(acceptFromRules(h.events))

	for _, rule := range siteRules(h.props, h.at.isHome()) {
		toQueue.add(rule, nil)
	}
	for _, rule := range append(h.tamperRules(), deployNotice("deploys")) {
		toAlarms.add(rule, nil)
	}
	bus := h.newBus()
	for _, rule := range forwardedRules(h.props.sources()) {
		toQueue.add(rule, bus)
	}
	toAlarms.add(deployNotice("forwarded-deploys"), bus)
}
