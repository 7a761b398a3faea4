package start

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"time"

	"offtrail/internal/engine"
	"offtrail/internal/engine/namesake"
	"offtrail/internal/ledger"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/survey"
	"offtrail/internal/source"
	"offtrail/internal/source/live"
)

// scanFiles reads every file before it stores any, since one may complete another.
func (o *scanOptions) scanFiles(ctx context.Context, eng *engine.Engine, take func(live.Result) error) error {
	into, err := o.newSurvey(ctx, eng, resource.Cluster{}, func() time.Time { return o.at })
	if err != nil {
		return err
	}
	for _, path := range o.from {
		if err := o.readListings(ctx, into, path); err != nil {
			return fmt.Errorf("%w\nNothing was stored.", err) //nolint:staticcheck,revive // A sentence for the user.
		}
	}
	if err := into.Join(); err != nil {
		return err
	}
	if into.Unwatched > 0 {
		o.io.Warn("Passed over %s of kinds that are not watched.", text.Count(into.Unwatched, "object"))
	}
	listings := into.Listings()
	if err := o.doubtNarrowed(ctx, eng, listings); err != nil {
		return err
	}
	return take(live.Result{Listings: listings})
}

// checkOneCluster refuses a list that could be of any of several clusters, since nothing could be concluded from it.
func checkOneCluster(ctx context.Context, store ledger.Store, named resource.Cluster) error {
	known, _, err := namesake.Of(named.Name).Load(ctx, store)
	if matching := known.Matching(named); len(matching) > 1 {
		return fmt.Errorf("several clusters are named %s; give --cluster the ARN of one, such as %s", named.Name, matching[0])
	}
	return err
}

func (o *scanOptions) readListings(ctx context.Context, into *survey.Survey, path string) error {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		content, err := o.files.Read(ctx, path)
		if err != nil {
			return err
		}
		return live.ReadAnswers(into, path, bytes.NewReader(content))
	}
	for file, err := range source.Files(path) {
		if err != nil {
			return err
		}
		if err := o.readListings(ctx, into, file.Name); err != nil {
			return err
		}
	}
	return nil
}

// doubtNarrowed takes none of a cluster's lists for whole if one shows that a selector narrowed it.
func (o *scanOptions) doubtNarrowed(ctx context.Context, eng *engine.Engine, listings []survey.Listing) error {
	for _, l := range listings {
		lacking, err := eng.LacksBuiltIn(ctx, l)
		if err != nil {
			return err
		}
		if lacking == "" {
			continue
		}
		o.io.Warn("The list lacks %s, which Kubernetes keeps, so it was narrowed. Nothing is concluded about what it leaves out.", text.Line(lacking))
		for i := range listings {
			listings[i].Whole = listings[i].Whole && !resource.IsObject(listings[i].Scope)
		}
		return nil
	}
	return nil
}
