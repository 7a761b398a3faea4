// Audit is the function that judges and stores the writes in clusters' audit logs.
package main

import (
	"context"

	"github.com/aws/aws-lambda-go/events"

	"offtrail/internal/lambda/handler"
)

func main() {
	handler.Start(func(env *handler.Env) func(context.Context, events.CloudwatchLogsEvent) (struct{}, error) {
		queueing := handler.NewFeed(env.Config, env.AWS.Region, env.Log, env.Enqueue())
		return handler.OnceDeployed(env.Rollout(), handler.NewAudit(env.Engine(), env.AWS.Region, env.Log).Handle, queueing.Handle)
	})
}
