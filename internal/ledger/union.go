package ledger

import (
	"iter"
	"slices"
)

// Union yields, once and in order, each value that any of some ordered sequences has. It stops at an error.
func Union[T any](sequences []iter.Seq2[T, error], compare func(a, b T) int, descending bool) iter.Seq2[T, error] {
	type cursor struct {
		value T
		next  func() (T, error, bool)
	}
	first := slices.MinFunc[[]cursor]
	if descending {
		first = slices.MaxFunc[[]cursor]
	}
	return func(yield func(T, error) bool) {
		var due, waiting []cursor
		for _, sequence := range sequences {
			next, stop := iter.Pull2(sequence)
			defer stop()
			due = append(due, cursor{next: next})
		}
		for {
			for _, c := range due {
				value, err, more := c.next()
				if err != nil {
					yield(value, err)
					return
				}
				if more {
					waiting = append(waiting, cursor{value, c.next})
				}
			}
			if len(waiting) == 0 {
				return
			}
			value := first(waiting, func(a, b cursor) int { return compare(a.value, b.value) }).value
			if !yield(value, nil) {
				return
			}
			due = slices.DeleteFunc(slices.Clone(waiting), func(c cursor) bool { return compare(c.value, value) != 0 })
			waiting = slices.DeleteFunc(waiting, func(c cursor) bool { return compare(c.value, value) == 0 })
		}
	}
}
