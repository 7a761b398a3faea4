package config

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
)

// Review is what can be known of a deploy without trying it. Each entry names its line, where it has one, and its remedy.
type Review struct {
	// Refusals would fail the deploy. Warnings would not.
	Refusals, Warnings []string
}

// AWS's limits.
const (
	// maxAccounts is how many ids fit in the 10 KB of a bus's policy.
	maxAccounts = 600
	// maxClusters, with two filters each, leave a stack under 500 resources.
	maxClusters = 150
)

// reviewer reviews a config for a hub in an account and a region. Either is "" if it is unknown.
type reviewer struct {
	*Config
	Review
	account, region string
}

// ReviewDeploy reviews the config, given the deployer's account and region, which it may override. Either may be "".
func (c *Config) ReviewDeploy(account, region string) Review {
	r := &reviewer{Config: c, account: cmp.Or(string(c.Deploy.Account), account), region: cmp.Or(string(c.Deploy.Region), region)}
	r.regions()
	r.adoptedTable()
	r.members()
	r.clusters()
	for i, s := range c.Alerts.Subscriptions {
		r.subscription(i, s)
	}
	if len(c.Alerts.AlarmAddresses()) == 0 {
		r.warn("alerts.subscriptions", "alerts.subscriptions has no email, so no address hears of alarms or of tampering; add one, or subscribe to the AlarmTopicArn output")
	}
	return r.Review
}

func (r *reviewer) refuse(path, format string, args ...any) {
	r.Refusals = append(r.Refusals, r.At(path)+fmt.Sprintf(format, args...))
}

func (r *reviewer) warn(path, format string, args ...any) {
	r.Warnings = append(r.Warnings, r.At(path)+fmt.Sprintf(format, args...))
}

// At returns "line N: " for a path such as alerts.subscriptions.0, or "" if the file lacks it.
func (c *Config) At(path string) string {
	node := c.root
	for step := range strings.SplitSeq(path, ".") {
		if node == nil {
			return ""
		}
		node = child(cmp.Or(node.Alias, node), step)
	}
	if node == nil {
		return ""
	}
	return fmt.Sprintf("line %d: ", node.Line)
}

func child(parent *yaml.Node, step string) *yaml.Node {
	if i, err := strconv.Atoi(step); err == nil && i < len(parent.Content) {
		return parent.Content[i]
	}
	if parent.Kind != yaml.MappingNode || valueOf(parent, step) == parent {
		return nil
	}
	return valueOf(parent, step)
}

func (r *reviewer) regions() {
	if r.Deploy.Region == "" {
		r.refuse("deploy", "deploy.region is required, or a profile with another region would build a second hub. "+
			"If you have a hub, it is likely to be in %s; each of its alerts names its region after --ledger", r.likelyHub())
	}
	for i, region := range r.Deploy.Regions {
		r.checkPartition(fmt.Sprint("deploy.regions.", i), string(region))
	}
	for i, material := range r.TrustMaterial {
		if r.region != "" && !slices.Contains(r.Deploy.WatchedRegions(r.region), string(material.Region)) {
			r.warn(fmt.Sprint("trust_material.", i), "writes to trust material in %s are not seen; add that to deploy.regions", material.Region)
		}
	}
}

func (r *reviewer) likelyHub() string {
	switch {
	case r.Deploy.AdoptTable.Region != "":
		return r.Deploy.AdoptTable.Region + ", with the adopted table"
	case r.region != "":
		return r.region + ", where this profile deploys"
	}
	return "the region of the profile that deployed it"
}

func (r *reviewer) checkPartition(path, region string) {
	if r.region != "" && region != "" && resource.Partition(region) != resource.Partition(r.region) {
		r.refuse(path, "%s cannot send events to %s, which is in another partition; give it a hub of its own", region, r.region)
	}
}

func (r *reviewer) adoptedTable() {
	switch table := r.Deploy.AdoptTable; {
	case table.Name == "":
	case r.region != "" && table.Region != r.region:
		r.refuse("deploy.adopt_table", "the adopted table is in %s and the hub in %s; set deploy.region to %[1]s", table.Region, r.region)
	case r.account != "" && table.Account != r.account:
		r.refuse("deploy.adopt_table", "the adopted table is in account %s; deploy with credentials for that account, not %s", table.Account, r.account)
	}
}

func (r *reviewer) members() {
	if len(r.Deploy.Accounts) > maxAccounts {
		r.refuse("deploy.accounts", "deploy.accounts has %d ids, and a bus's policy holds %d; use deploy.organization", len(r.Deploy.Accounts), maxAccounts)
	}
	if asked := r.Deploy.MemberRole; asked != nil && bool(*asked) && !r.Deploy.HasMembers() {
		r.refuse("deploy.member_role", "member_role is for other accounts; set deploy.organization or deploy.accounts, or leave it out")
	}
}

func (r *reviewer) clusters() {
	inPlace := map[[2]string]int{}
	for i, cluster := range r.Kubernetes.Clusters {
		path := fmt.Sprint("kubernetes.clusters.", i)
		account, region := cluster.Place(r.account, r.region)
		if r.account != "" && account != r.account && r.Deploy.Organization == "" && !slices.Contains(r.Deploy.Accounts, account) {
			r.refuse(path, "cluster %s is in account %s, which may not send to the hub; add it to deploy.accounts, or set deploy.account if it is the hub's", cluster.Name, account)
		}
		r.checkPartition(path, region)
		place := [2]string{account, region}
		inPlace[place]++
		if inPlace[place] == maxClusters+1 {
			r.refuse(path, "one stack can watch %d clusters of an account and region; list fewer", maxClusters)
		}
	}
}

func (r *reviewer) subscription(i int, s Subscription) {
	path, all := fmt.Sprint("alerts.subscriptions.", i), r.Alerts.Subscriptions
	// A mere repeat of an address, a URL or a queue is let pass, and subscribed once.
	if first := slices.IndexFunc(all, s.sameReceiver); first < i && (s.IsChat() || !reflect.DeepEqual(s, all[first])) {
		r.refuse(path, "entries %d and %d have the same receiver, which can have one format and one set of filters; merge them", first+1, i+1)
	}
	if s.IsChat() && r.region != "" && resource.Partition(r.region) != "aws" {
		r.refuse(path, "Amazon Q Developer has no chat channels in %s; subscribe an address or a webhook instead", r.region)
	}
	if account := resource.Account(s.SQS); account != "" && r.account != "" && account != r.account {
		r.warn(path, "the queue is in account %s, whose owner must confirm the subscription within two days, from the message that SNS puts in the queue", account)
	}
	if endpoint, err := url.Parse(s.URL()); err == nil && s.URL() != "" {
		r.webhook(path, strings.ToLower(endpoint.Hostname()))
	}
}

// privateHosts are the names that no public DNS has.
var privateHosts = []string{"*.internal", "*.local", "*.localhost", "*.lan", "*.corp", "*.home", "*.home.arpa", "*.svc", "*.vpce.amazonaws.com"}

func (r *reviewer) webhook(path, host string) {
	address, err := netip.ParseAddr(host)
	private := err == nil && (address.IsPrivate() || !address.IsGlobalUnicast()) || err != nil && (!strings.Contains(host, ".") || glob.Any(privateHosts, host))
	switch {
	case private:
		r.refuse(path, "SNS cannot reach %s, which is private, and the stack would roll back; give a public host, or subscribe a queue", host)
	case strings.Contains(host, "_"):
		r.refuse(path, "SNS refuses a host with an underscore, such as %s, and the stack would roll back; give it another name", host)
	}
}
