// Notify is the function that publishes the alerts on the table's stream.
package main

import (
	"context"

	"github.com/aws/aws-lambda-go/events"

	"offtrail/internal/lambda/handler"
	"offtrail/internal/lambda/tamper"
)

func main() {
	handler.Start(func(env *handler.Env) func(context.Context, events.DynamoDBEvent) (events.DynamoDBEventResponse, error) {
		watch := tamper.Watch{Config: env.Config, Basis: env.Engine().Basis()}
		return (&handler.Notify{Publisher: env.Publisher(), Watch: watch, Log: env.Log}).Handle
	})
}
