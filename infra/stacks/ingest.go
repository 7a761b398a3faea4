package stacks

import "github.com/aws/aws-cdk-go/awscdk/v2/awslambda"

func (h *hub) addIngest() error {
	fn, err := h.newLedgerFunction("ingest", "Judges CloudTrail events and stores them in offtrail's ledger", timeoutSeconds)
	if err != nil {
		return err
	}
	h.grantEngine(fn)
	h.describeSelf(fn)
	fn.role.AddToPolicy(allow(h.events.QueueArn(), "sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"))

	mapping := fn.AddEventSourceMapping(new("Queue"), &awslambda.EventSourceMappingOptions{
		EventSourceArn:          h.events.QueueArn(),
		BatchSize:               new(10.0),
		ReportBatchItemFailures: new(true),
		// A burst must not use up the account's concurrency, and reserving some fails in new accounts.
		MaxConcurrency: new(5.0),
	})
	h.own.mappings = append(h.own.mappings, *mapping.EventSourceMappingId())
	return nil
}

// grantEngine lets a function run the engine, and ask whether a deploy that brought it may yet be rolled back.
func (h *hub) grantEngine(fn function) {
	for _, statement := range append(h.writing(), allow(h.table.TableArn(), "dynamodb:BatchGetItem", "dynamodb:Query")) {
		fn.role.AddToPolicy(statement)
	}
	fn.role.AddToPolicy(allow(h.stack.StackId(), "cloudformation:DescribeStacks"))
}
