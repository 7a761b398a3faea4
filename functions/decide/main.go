// Decide is the function that stores acknowledgements, exceptions and resolutions.
package main

import (
	"context"

	"offtrail/internal/lambda/decide"
	"offtrail/internal/lambda/handler"
)

func main() {
	handler.Start(func(env *handler.Env) func(context.Context, decide.Submission) (decide.Receipt, error) {
		h := &decide.Handler{Engine: env.Engine(), AWS: env.AWS, Table: env.Table(), Log: env.Log}
		return handler.OnceDeployed(env.Rollout(), h.Handle, func(context.Context, decide.Submission) (decide.Receipt, error) {
			return decide.Receipt{Refusal: "offtrail is being upgraded; try again when its deploy has ended"}, nil
		})
	})
}
