package sqlite

import (
	"context"
	"iter"
	"math"
	"regexp"
	"slices"
	"strings"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
)

var indexColumns = [ledger.IndexCount]string{
	ledger.ByResource: "resource", ledger.BySession: "session", ledger.ByActor: "actor", ledger.ByCluster: "cluster",
}

// Find implements [ledger.Store].
func (s *Store) Find(ctx context.Context, q ledger.Query) iter.Seq2[change.Change, error] {
	until := int64(math.MaxInt64)
	if !q.Until.IsZero() {
		until = q.Until.UnixMicro()
	}
	from, where, args := `changes`, `at BETWEEN ? AND ?`, []any{q.Since.UnixMicro(), until}
	if index, key := q.Index(); q.IDPrefix != "" {
		// Left to itself, the planner prefers the index that saves it a sort.
		from += ` INDEXED BY sqlite_autoindex_changes_1`
		where, args = where+` AND id BETWEEN ? AND ?`, append(args, q.IDPrefix, q.IDPrefix+"\U0010FFFF")
	} else if index != ledger.ByTime {
		where, args = where+` AND `+indexColumns[index]+` = ?`, append(args, key)
	}
	sieve, sieveArgs := sieve(&q)
	where, args = where+sieve, append(args, sieveArgs...)
	order := direction(q.Newest)
	return q.Select(rows(ctx, s, scanChange, `SELECT doc FROM `+from+` WHERE `+where+` ORDER BY at`+order+`, id`+order, args...))
}

// plainPattern matches what JSON leaves as it is, and LIKE folds as Go does.
var plainPattern = regexp.MustCompile(`^[\w*@:/.+=,-]+$`)

// sieve returns conditions that every match meets, to spare decoding the rest.
func sieve(q *ledger.Query) (where string, args []any) {
	where, args = ` AND severity >= ?`, []any{int64(q.MinSeverity)}
	if len(q.Origins) > 0 {
		where, args = where+` AND origin IN (SELECT value FROM json_each(?))`, append(args, string(change.ValueOf(q.Origins)))
	}
	if q.Unaccounted {
		where += ` AND origin = 'manual'`
	}
	if len(q.Accounts) == 1 && len(q.Groups) == 0 {
		where, args = where+` AND (doc LIKE ? OR doc NOT LIKE '%"account":"%"action":%')`, append(args, "%"+q.Accounts[0]+"%")
	}
	for _, wanted := range [][]string{q.Actors, {q.Resource}, q.Resources, q.AccessKeys, q.Pipelines, q.Actions, strs(q.Outcomes), strs(q.Techniques)} {
		if len(wanted) == 0 || slices.ContainsFunc(wanted, func(s string) bool { return !plainPattern.MatchString(s) }) {
			continue
		}
		where += ` AND (doc LIKE ?` + strings.Repeat(` OR doc LIKE ?`, len(wanted)-1) + `)`
		for _, pattern := range wanted {
			args = append(args, "%"+strings.ReplaceAll(pattern, "*", "%")+"%")
		}
	}
	return where, args
}

func strs[S ~string](values []S) []string {
	plain := make([]string, len(values))
	for i, v := range values {
		plain[i] = string(v)
	}
	return plain
}
