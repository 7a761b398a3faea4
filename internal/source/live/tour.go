package live

import (
	"cmp"
	"context"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"golang.org/x/sync/errgroup"
)

// Tour reads many accounts side by side.
type Tour struct {
	Reader
	// Reach returns a config whose calls are made in an account.
	Reach func(account string) aws.Config
	// Regions are read in each account. If there are none, all that it has enabled are.
	Regions []string
	// Take is given each place's result, and Done each account that has been read. They are called one at a time.
	Take func(Place, Result) error
	Done func(account string)
}

// AWS limits calls by account and region, so these bound only memory and connections.
const (
	accountsAtOnce = 64
	placesAtOnce   = 4
)

// Run reads the accounts, and the clusters in them. It ends early only if Take fails.
func (t Tour) Run(ctx context.Context, accounts []string) error {
	var turn sync.Mutex
	take := func(p Place, result Result) error {
		turn.Lock()
		defer turn.Unlock()
		return t.Take(p, result)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(accountsAtOnce)
	for _, id := range accounts {
		group.Go(func() error {
			err := t.readAccount(ctx, id, take)
			turn.Lock()
			defer turn.Unlock()
			t.Done(id)
			return err
		})
	}
	return group.Wait()
}

func (t Tour) readAccount(ctx context.Context, id string, take func(Place, Result) error) error {
	cfg, whole := t.Reach(id), Place{Account: id}
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		return take(whole, Result{Unread: []string{id + ": all of it: " + causeOf(err)}})
	}
	regions, err := t.regionsOf(ctx, cfg)
	if err != nil {
		if err := take(whole, Result{Unread: []string{id + ": its regions, which --region can name: " + causeOf(err)}}); err != nil {
			return err
		}
	}
	places, ctx := errgroup.WithContext(ctx)
	places.SetLimit(placesAtOnce)
	for _, region := range append([]string{""}, regions...) {
		places.Go(func() error { return t.readPlace(ctx, cfg, Place{Account: id, Region: region}, take) })
	}
	return places.Wait()
}

func (t Tour) readPlace(ctx context.Context, cfg aws.Config, p Place, take func(Place, Result) error) error {
	result := t.Read(ctx, cfg, p)
	if err := cmp.Or(ctx.Err(), take(p, result)); err != nil {
		return err
	}
	clusters, ctx := errgroup.WithContext(ctx)
	clusters.SetLimit(placesAtOnce)
	for _, cluster := range result.Clusters {
		clusters.Go(func() error { return t.readPlace(ctx, cfg, cluster, take) })
	}
	return clusters.Wait()
}

func (t Tour) regionsOf(ctx context.Context, cfg aws.Config) (enabled []string, _ error) {
	if len(t.Regions) > 0 {
		return t.Regions, nil
	}
	out, err := ec2.NewFromConfig(cfg, func(o *ec2.Options) { o.Retryer = patient() }).DescribeRegions(ctx, nil)
	if err != nil {
		return nil, err
	}
	for _, region := range out.Regions {
		enabled = append(enabled, aws.ToString(region.RegionName))
	}
	return enabled, nil
}
