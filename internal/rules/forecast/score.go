package forecast

import (
	"fmt"

	"offtrail/internal/model/text"
)

// Score is how the forecast would have done in past weeks, beside taking each to be the same as the one before.
type Score struct {
	Weeks int
	// Picks is how many resources each method named. Hits and PlainHits are how many of those were then changed.
	Picks, Hits, PlainHits int
	// Likely counts the forecasts of a half or more, Expected sums their chances, and Came counts those that came true.
	Likely, Came int
	Expected     float64
}

// Score forecasts each past week from those before it.
func (h *History) Score() (s Score) {
	for ago := 1; ago+Least <= h.weeks; ago++ {
		s.Weeks++
		picks := 0
		for _, r := range h.resources {
			if r.changed[ago] {
				picks++
				s.PlainHits += count(r.changed[ago-1])
			}
		}
		s.Picks += picks
		for rank, r := range h.ranked(ago) {
			s.Hits += count(rank < picks && r.changed[ago-1])
			if chance := r.chance(ago); chance >= 0.5 {
				s.Likely, s.Came, s.Expected = s.Likely+1, s.Came+count(r.changed[ago-1]), s.Expected+chance
			}
		}
	}
	return s
}

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}

func (s Score) String() string {
	if s.Picks == 0 {
		return "No past week of this ledger could test the forecast, so take its chances as rough."
	}
	words := fmt.Sprintf(`Tried on %s of this ledger, %d of its %s came true; "the same as last week" had %d.`,
		text.Count(s.Weeks, "past week"), s.Hits, text.Count(s.Picks, "top pick"), s.PlainHits)
	return words + text.When(s.Likely > 0, fmt.Sprintf(" Of %s at 50%% or more, it expected %.0f and %d came true.", text.Count(s.Likely, "forecast"), s.Expected, s.Came))
}
