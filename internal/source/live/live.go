// Package live reads an account as it is now. It only reads, and hands on each
// resource as the AWS CLI prints it; the catalogue says what that means.
package live

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	"golang.org/x/sync/errgroup"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/survey"
)

// Place is a part of an account that is read at one go: its IAM, one of its regions, or a cluster there.
type Place struct {
	Account string `json:"account"`
	// Region is "" for IAM.
	Region string `json:"region,omitempty"`
	// Cluster, if set, makes it the inside of that one.
	Cluster string `json:"cluster,omitempty"`
}

func (p Place) String() string {
	if p.Region == "" {
		return p.Account + " IAM"
	}
	return p.Account + " " + p.Region + text.When(p.Cluster != "", " cluster "+p.Cluster)
}

// Result is what was found in a place.
type Result struct {
	Listings []survey.Listing
	// Unread says what could not be read, and why. Nothing is concluded about that.
	Unread []string
	// Gaps says what is closed to a scan by its owner's choice, and how to open it. That is no failure.
	Gaps []string

	// Clusters are those that were found, and that have an API server to ask.
	Clusters []Place
}

// Resources counts those that were found.
func (r Result) Resources() (n int) {
	for _, l := range r.Listings {
		n += len(l.Items)
	}
	return n
}

// Reader reads places.
type Reader struct {
	Now func() time.Time
	// Unwatched families are not read, since no record would explain their changes.
	Unwatched []config.Family
	// Kinds are the Kubernetes kinds to read besides the usual.
	Kinds []string
	// Delegate is an account that is expected to be able to read its organization, even if it does not manage that.
	Delegate string

	// Progress, if set, is told of each resource that has been read.
	Progress func()
}

const (
	// atOnce is how many resources are described side by side.
	atOnce = 4
	// attempts, with the SDK's backoff, outlast about a minute of throttling.
	attempts = 8
)

// Read reads a place with a config that reaches its account.
func (r Reader) Read(ctx context.Context, cfg aws.Config, p Place) Result {
	cfg = cfg.Copy()
	if p.Region != "" {
		cfg.Region = p.Region
	}
	if cfg.Retryer == nil {
		cfg.Retryer = patient
	}
	v := &visit{Reader: r, place: p, aws: cfg, survey: survey.Survey{Now: r.Now, Account: p.Account, Region: cfg.Region, Cluster: p.Cluster, Kinds: r.Kinds}}
	switch _, err := cfg.Credentials.Retrieve(ctx); {
	case err != nil:
		v.fail("all of it", err)
	case p.Cluster != "":
		v.readInside(ctx)

	case p.Region == "":
		v.readIAM(ctx)
	default:
		v.readRegion(ctx)
	}
	return Result{v.survey.Listings(), v.unread(), v.gaps, v.clusters}
}

func patient() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) { o.MaxAttempts, o.RateLimiter = attempts, ratelimit.None })
}

// visit is the reading of one place.
type visit struct {
	Reader
	place Place
	aws   aws.Config

	mu     sync.Mutex
	survey survey.Survey

	failures []*failure
	gaps     []string
	clusters []Place
}

// failure is one cause, and what it kept from being read.
type failure struct {
	cause, first string
	count        int
}

func (v *visit) fail(what string, err error) {
	cause := causeOf(err)
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, f := range v.failures {
		if f.cause == cause {
			f.count++
			return
		}
	}
	v.failures = append(v.failures, &failure{cause, what, 1})
}

// causeOf words an error the same for every call that it stops.
func causeOf(err error) string {
	op, isCall := errors.AsType[*smithy.OperationError](err)
	if !isCall {
		return text.Clip(err.Error(), 300)
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return op.OperationName + " answered " + refusal.ErrorCode()
	}
	return op.OperationName + " failed: " + text.Clip(op.Err.Error(), 300)
}

func (v *visit) unread() (lines []string) {
	for _, f := range v.failures {
		if f.count > 1 {
			f.first += fmt.Sprintf(" and %d more", f.count-1)
		}
		lines = append(lines, fmt.Sprintf("%s: %s: %s", v.place, f.first, f.cause))
	}
	return lines
}

// put hands on one resource's content, and reports whether it was taken.
func (v *visit) put(under, content string) bool {
	v.mu.Lock()
	err := v.survey.Put(under, content)

	if v.Progress != nil {
		v.Progress()
	}
	v.mu.Unlock()
	if err != nil {
		v.fail(under, err)
	}
	return err == nil
}

// asJSON spells one of the SDK's values as the AWS CLI would.
func asJSON(v any) string { return string(change.ValueOf(v)) }

// collection is the resources of one kind in a place, or in a cluster there.
type collection[T any] struct {
	// what names it for people, and under for the catalogue.
	what, under, cluster string
	list                 iter.Seq2[T, error]
	describe             func(T) (content string, err error)
	// name says which an item is. It is not needed for a string, or where describing cannot fail.
	name func(T) *string
}

// one names an item for people.
func (c collection[T]) one(item T) string {
	if c.name == nil {
		return fmt.Sprintf("%s (%v)", c.what, item)
	}
	return fmt.Sprintf("%s (%s)", c.what, aws.ToString(c.name(item)))
}

// readAll reads a collection, and says that it is whole only if all of it was read.
func readAll[T any](v *visit, c collection[T]) {
	var describing errgroup.Group
	describing.SetLimit(atOnce)
	var listErr error
	for item, err := range c.list {
		if listErr = err; err != nil {
			v.fail(c.what, err)
			break
		}
		describing.Go(func() error {
			switch content, err := c.describe(item); {
			case isNotFound(err): // It has just been deleted.
			case err != nil:
				v.fail(c.one(item), err)
				return err
			case !v.put(c.under, content):
				return errors.New("not taken")
			}
			return nil
		})
	}
	if describing.Wait() == nil && listErr == nil {
		v.complete(c.under, c.cluster)
	}
}

func (v *visit) complete(under, cluster string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.survey.Complete(under, cluster)
}

func isNotFound(err error) bool {
	refusal, ok := errors.AsType[smithy.APIError](err)
	return ok && (strings.Contains(refusal.ErrorCode(), "NotFound") || strings.HasPrefix(refusal.ErrorCode(), "NoSuch"))
}

// paginator is any of the SDK's.
type paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (*Page, error)
}

// paged yields the items of every page, up to the first error.
func paged[Page, Options, T any](ctx context.Context, pages paginator[Page, Options], items func(*Page) []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for pages.HasMorePages() {
			page, err := pages.NextPage(ctx)
			for item, err := range answered(page, err, items) {
				if !yield(item, err) || err != nil {
					return
				}
			}
		}
	}
}

// answered yields the items of one answer, or its error.
func answered[Page, T any](page *Page, err error, items func(*Page) []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if err != nil {
			var none T
			yield(none, err)
			return
		}
		for _, item := range items(page) {
			if !yield(item, nil) {
				return
			}
		}
	}
}

func gathered[T any](items iter.Seq2[T, error]) ([]T, error) {
	all := []T{}
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}
