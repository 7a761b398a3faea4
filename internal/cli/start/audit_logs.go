package start

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"offtrail/internal/engine"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/source"
	"offtrail/internal/source/account"
	"offtrail/internal/source/auditlog"
)

// auditReaders is how many spans of audit logs are searched at once. A search is nearly all waiting.
const auditReaders = 16

// auditLogs returns those of the clusters that were named or, if none was, of all that the ledger knows.
func (o *ingestOptions) auditLogs(ctx context.Context, eng *engine.Engine) (source.Logs, error) {
	known, err := eng.Clusters(ctx)
	if err != nil {
		return nil, err
	}
	if len(known)+len(o.from.clusters)+len(eng.Config.Kubernetes.Clusters) == 0 {
		return nil, errors.New("the ledger knows of no cluster; run 'offtrail scan' first, or name one with --cluster")
	}
	cfg, err := o.cloud.Config(ctx, cmp.Or(o.from.regions...))
	if err != nil {
		return nil, err
	}
	caller, err := account.CallerOf(ctx, cfg)
	if err != nil {
		return nil, err
	}
	deploy := eng.Config.Deploy
	for _, listed := range eng.Config.Kubernetes.Clusters {
		id, region := listed.Place(cmp.Or(string(deploy.Account), caller.Account), cmp.Or(string(deploy.Region), cfg.Region))
		known = append(known, resource.Cluster{Name: listed.Name, Account: id, Region: region})
	}
	clusters := o.from.choose(known, resource.Cluster{Account: caller.Account, Region: cfg.Region})
	o.io.Warn("Reading the audit logs of %s.", text.Count(len(clusters), "cluster"))

	now := time.Now()
	clients := map[resource.Cluster]*auditlog.Client{} // An account's region has one rate.
	var logs []source.Logs
	for _, cluster := range clusters {
		place := resource.Cluster{Account: cluster.Account, Region: cluster.Region}
		if clients[place] == nil {
			clients[place] = auditlog.New(caller.Reach(cluster.Account, o.from.role), cluster.Region, eng.Config.Kubernetes.Kinds)
		}
		logs = append(logs, clients[place].Logs(ctx, cluster, o.from.since, cmp.Or(o.from.until, now), now))
	}
	return source.Join(logs...), nil
}

// choose returns the clusters to read, each once. A name that the ledger does not know is looked for at home.
func (from inputs) choose(known []resource.Cluster, home resource.Cluster) (chosen []resource.Cluster) {
	known = slices.DeleteFunc(known, func(c resource.Cluster) bool {
		return len(from.regions) > 0 && !slices.Contains(from.regions, c.Region)
	})
	if len(from.clusters) == 0 {
		chosen = known
	}
	for _, name := range from.clusters {
		named := resource.ParseCluster(name)
		matching := slices.DeleteFunc(slices.Clone(known), func(c resource.Cluster) bool { return !c.MayBe(named) })
		if len(matching) == 0 {
			matching = []resource.Cluster{{Name: named.Name, Account: cmp.Or(named.Account, home.Account), Region: cmp.Or(named.Region, home.Region)}}
		}
		chosen = append(chosen, matching...)
	}
	slices.SortFunc(chosen, func(a, b resource.Cluster) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(chosen)
}
