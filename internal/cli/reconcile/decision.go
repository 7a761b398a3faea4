package reconcile

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"offtrail/internal/engine"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

func ticketFlag(cmd *cobra.Command, to *string) {
	cmd.Flags().StringVar(to, "ticket", "", "the `id` or address of the ticket behind it")
}

// driftOf returns the key or pattern that a name stands for, and the drift under
// it that is not closed. The end of a key will do, if only one drifted resource has it.
func driftOf(ctx context.Context, eng *engine.Engine, name string) (string, []drift.Row, error) {
	rows, err := eng.Drift(ctx, false)
	if err != nil {
		return "", nil, err
	}
	key := name
	switch {
	case glob.IsPattern(name):
	case strings.HasPrefix(name, "arn:") || resource.IsObject(name):
		key = resource.Key(name)
	default:
		var keys []string
		for _, row := range rows {
			if glob.MatchFold("*/"+name, row.Resource) || glob.MatchFold("*:"+name, row.Resource) {
				keys = append(keys, row.Resource)
			}
		}
		if len(keys) != 1 {
			return "", nil, fmt.Errorf("%s is the name of %s; give a whole key from 'offtrail drift', or a pattern such as '*/%s'",
				name, text.Count(len(keys), "drifted resource"), name)
		}
		key = keys[0]
	}
	return key, slices.DeleteFunc(rows, func(r drift.Row) bool { return !drift.Exception{Resource: key}.Covers(r.Resource) }), nil
}
