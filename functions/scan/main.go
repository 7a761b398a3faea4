// Scan is the function that compares what exists with the ledger.
package main

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/transport/http"

	"offtrail/internal/lambda/handler"
	"offtrail/internal/lambda/scan"
)

func main() {
	handler.Start(func(env *handler.Env) func(context.Context, struct{}) (struct{}, error) {
		reads := env.AWS.Copy()
		reads.HTTPClient = http.NewBuildableClient().WithTimeout(time.Minute) // A page of IAM's takes many seconds.
		s := &scan.Scan{Engine: env.Engine(), Log: env.Log, AWS: reads, Hub: env.Hub()}
		return handler.OnceDeployed(env.Rollout(), s.Handle, func(context.Context, struct{}) (struct{}, error) { return struct{}{}, nil })
	})
}
