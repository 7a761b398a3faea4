package decide

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"offtrail/internal/engine"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog/own"
)

// Sign returns a request for a table's function, with the proof that it is the caller's.
func Sign(ctx context.Context, cfg aws.Config, table string, r engine.Request) (Submission, error) {
	request, err := json.Marshal(r)
	if err != nil {
		return Submission{}, err
	}
	proof, err := prove(ctx, cfg, digestOf(table, string(request)))
	return Submission{string(request), proof}, err
}

// Submit has the function in cfg's region store a decision.
func Submit(ctx context.Context, cfg aws.Config, table string, r engine.Request) (receipt Receipt, _ error) {
	submission, err := Sign(ctx, cfg, table, r)
	if err != nil {
		return receipt, fmt.Errorf("signing the decision: %w", err)
	}
	out, err := lambda.NewFromConfig(cfg).Invoke(ctx, &lambda.InvokeInput{FunctionName: new(own.DecideFunction), Payload: []byte(change.ValueOf(submission))})
	if _, missing := errors.AsType[*types.ResourceNotFoundException](err); missing {
		return receipt, fmt.Errorf("there is no function %s in %s to store the decision; run 'cdk deploy' first", own.DecideFunction, cfg.Region)
	}
	switch {
	case err != nil:
		return receipt, fmt.Errorf("submitting the decision, which needs the policy in the stack's output ExceptionPolicyArn: %w", err)
	case out.FunctionError != nil || json.Unmarshal(out.Payload, &receipt) != nil:
		return receipt, fmt.Errorf("%s failed: %s; see whether 'offtrail changes --action offtrail:*' lists the decision", own.DecideFunction, text.Clip(string(out.Payload), 300))
	case receipt.Refusal != "":
		return receipt, errors.New(receipt.Refusal)
	}
	return receipt, nil
}
