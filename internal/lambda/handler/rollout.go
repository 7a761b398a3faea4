package handler

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"golang.org/x/sync/errgroup"

	"offtrail/internal/engine"
	"offtrail/internal/engine/event"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/record"
	"offtrail/internal/rules/catalog/own"
)

// Rollout keeps this release from writing to an older one's ledger while CloudFormation may still
// put that release's functions back. They refuse every item of a later format, and would be deaf.
type Rollout struct {
	Store  ledger.Store
	Stacks cloudformation.DescribeStacksAPIClient
	Log    *slog.Logger

	done bool
}

// mayRollBack has the states in which the functions that are running may not be the ones that stay.
var mayRollBack = []types.StackStatus{
	types.StackStatusUpdateInProgress, types.StackStatusUpdateFailed,
	types.StackStatusUpdateRollbackInProgress, types.StackStatusUpdateRollbackFailed, types.StackStatusUpdateRollbackCompleteCleanupInProgress,
}

// Rollout returns the hub's.
func (e *Env) Rollout() *Rollout {
	return &Rollout{Store: e.Store(), Stacks: cloudformation.NewFromConfig(e.AWS), Log: e.Log}
}

func (r *Rollout) isDone(ctx context.Context) (bool, error) {
	if format, err := engine.StoredFormat(ctx, r.Store); err != nil || format == ledger.Format {
		return err == nil, err
	}
	out, err := r.Stacks.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: new(own.Prefix)})
	if err != nil {
		return false, fmt.Errorf("asking whether the deploy has ended: %w", err)
	}
	return !slices.ContainsFunc(out.Stacks, func(s types.Stack) bool { return slices.Contains(mayRollBack, s.StackStatus) }), nil
}

// OnceDeployed returns a handler that calls meanwhile, which must store nothing, until the rollout is done.
func OnceDeployed[In, Out any](r *Rollout, handle, meanwhile func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (out Out, err error) {
		if !r.done {
			r.done, err = r.isDone(ctx)
		}
		if r.done {
			return handle(ctx, in)
		}
		r.Log.Warn("storing nothing until the deploy has ended", "error", err)
		return meanwhile(ctx, in)
	}
}

// LeaveQueued has SQS deliver a batch again later.
func LeaveQueued(_ context.Context, batch events.SQSEvent) (response events.SQSEventResponse, _ error) {
	for _, message := range batch.Records {
		response.BatchItemFailures = append(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: message.MessageId})
	}
	return response, nil
}

// Enqueue returns what puts audit events on the hub's queue as a relay would, for the ingest function of either release.
func (e *Env) Enqueue() func(context.Context, []*event.Event) error {
	client, queue := sqs.NewFromConfig(e.AWS), e.Var("OFFTRAIL_QUEUE")
	return func(ctx context.Context, found []*event.Event) error {
		var sending errgroup.Group
		sending.SetLimit(10)
		for _, ev := range found {
			body := change.ValueOf(events.EventBridgeEvent{
				Source: record.RelaySource, DetailType: record.RelayType,
				AccountID: ev.Facts.Account, Region: ev.Facts.Region, Time: ev.Facts.Time, Detail: json.RawMessage(ev.Relayed()),
			})
			sending.Go(func() error {
				_, err := client.SendMessage(ctx, &sqs.SendMessageInput{QueueUrl: &queue, MessageBody: new(string(body))})
				return err
			})
		}
		return sending.Wait()
	}
}
