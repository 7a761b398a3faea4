// Sweep is the function that runs each minute.
package main

import (
	"context"

	"offtrail/internal/lambda/handler"
	"offtrail/internal/lambda/sweep"
)

func main() {
	handler.Start(func(env *handler.Env) func(context.Context, struct{}) (struct{}, error) {
		s := &sweep.Sweep{
			Engine: env.Engine(), Publisher: env.Publisher(), Log: env.Log, AWS: env.AWS, Parser: env.Parser(), Hub: env.Hub(), Topics: env.Topics(),
		}
		// Publishing only removes items.
		return handler.OnceDeployed(env.Rollout(), s.Handle, func(ctx context.Context, _ struct{}) (struct{}, error) { return struct{}{}, s.Flush(ctx) })
	})
}
