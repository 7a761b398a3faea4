package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"offtrail/e2e/harness"
	"offtrail/internal/engine"
	"offtrail/internal/lambda/decide"
	"offtrail/internal/model/change"
	"offtrail/internal/rules/drift"
	"offtrail/internal/testkit/testenv"
)

// motoUser is who the emulator says that the tests are.
const motoUser = "arn:aws:sts::" + testenv.Account + ":user/moto"

func forgedActor(t *testing.T, d *harness.Deployment) {
	table := strings.TrimPrefix(d.Hub.Outputs["Ledger"], "dynamodb://")
	request := engine.Request{Except: &drift.Exception{
		Resource: "*/forged", By: "the CISO", Exception: change.Exception{Owner: "vic", Reason: "test", Until: time.Now().Add(time.Hour)},
	}}
	receipt, err := decide.Submit(t.Context(), d.Front(), table, request)
	must(t, err)
	if shown := string(d.CLI(t, "show", receipt.ID, "--raw", "--ledger", d.Hub.Outputs["Ledger"])); receipt.By != motoUser || strings.Contains(shown, "CISO") {
		t.Errorf("it is recorded as %s's:\n%s", receipt.By, shown)
	}

	unsigned := change.ValueOf(decide.Submission{Request: string(change.ValueOf(request))})
	out, err := lambda.NewFromConfig(d.Front()).Invoke(t.Context(), &lambda.InvokeInput{FunctionName: new("offtrail-decide"), Payload: []byte(unsigned)})
	if must(t, err); !strings.Contains(string(out.Payload), "does not vouch") {
		t.Errorf("a request without a proof got %s", out.Payload)
	}
	d.Settle(t)
}
