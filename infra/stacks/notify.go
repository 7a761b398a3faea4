package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambdaeventsources"

	"offtrail/internal/ledger"
	"offtrail/internal/ledger/dynamo"
)

func (h *hub) addNotify() error {
	fn, err := h.newLedgerFunction("notify", "Publishes the alerts that are pending in offtrail's ledger", timeoutSeconds)
	if err != nil {
		return err
	}
	h.grantPublish(fn)
	fn.role.AddToPolicy(allowDelete(h.table, dynamo.OutboxPrefix))
	fn.role.AddToPolicy(allow(h.table.TableStreamArn(), "dynamodb:DescribeStream", "dynamodb:GetRecords", "dynamodb:GetShardIterator"))
	fn.role.AddToPolicy(allow(new("*"), "dynamodb:ListStreams"))
	suppress(fn.role, "AwsSolutions-IAM5", "Lambda needs dynamodb:ListStreams to poll, and that action takes no resource.", "Resource::*")

	failed := h.newDeadLetters("NotifyFailed",
		"The notify function gave up on alerts. They are still pending in the table, and its log says why.")
	// Retries are not limited: a late alert is better than a lost one.
	mapping := fn.AddEventSourceMapping(new("Stream"), &awslambda.EventSourceMappingOptions{
		EventSourceArn:          h.table.TableStreamArn(),
		StartingPosition:        awslambda.StartingPosition_TRIM_HORIZON,
		BatchSize:               new(50.0),
		ReportBatchItemFailures: new(true),
		BisectBatchOnError:      new(true),
		OnFailure:               awslambdaeventsources.NewSqsDlq(failed),
		Filters: &[]*map[string]any{
			streamFilter([]string{dynamo.OutboxPrefix}, "INSERT", "MODIFY"),
			streamFilter(evidencePrefixes(), "MODIFY", "REMOVE"), // These may be tampering.
		},
	})
	h.own.mappings = append(h.own.mappings, *mapping.EventSourceMappingId())
	h.alarms.alarm("AlertsLate", fn.Metric(new("IteratorAge"), nil), lateSeconds*1000,
		"Alerts have waited 15 minutes for the notify function. Its log says why.")
	return nil
}

// streamFilter passes some kinds of write to the items whose partition key starts with any of some prefixes.
func streamFilter(prefixes []string, writes ...string) *map[string]any {
	var starts []any
	for _, prefix := range prefixes {
		starts = append(starts, map[string]any{"prefix": prefix})
	}
	return awslambda.FilterCriteria_Filter(&map[string]any{
		"eventName": writes,
		"dynamodb":  map[string]any{"Keys": map[string]any{dynamo.PartitionKey: map[string]any{"S": starts}}},
	})
}

func evidencePrefixes() []string {
	prefixes := []string{dynamo.ChangePrefix}
	for _, evidence := range ledger.EvidenceTopics {
		prefixes = append(prefixes, dynamo.NotePrefix+evidence.Topic)
	}
	return prefixes
}
