// Ingest is the function that judges and stores the events on the queue.
package main

import (
	"context"

	"github.com/aws/aws-lambda-go/events"

	"offtrail/internal/lambda/handler"
)

func main() {
	handler.Start(func(env *handler.Env) func(context.Context, events.SQSEvent) (events.SQSEventResponse, error) {
		return handler.OnceDeployed(env.Rollout(), handler.NewIngest(env.Engine(), env.Hub(), env.Parser(), env.Log).Handle, handler.LeaveQueued)
	})
}
