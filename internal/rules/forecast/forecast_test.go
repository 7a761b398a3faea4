package forecast_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/rules/forecast"
)

// Each resource has a steady chance of its own, and a few new ones are touched once each week.
func TestItBeatsLastWeekAndItsChancesHold(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	h := forecast.History{At: time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)}
	touch := func(name string, ago int) {
		h.Add(&change.Change{
			Time: h.At.Add(-time.Duration(ago)*forecast.Week - time.Hour), Resource: name,
			Outcome: change.Succeeded, Severity: change.Low, Verdict: change.Verdict{Origin: change.Manual},
		})
	}
	for ago := forecast.Memory - 1; ago >= 0; ago-- {
		for n := range 20 {
			if random.Float64() < 0.9/float64(1+n/4) {
				touch(fmt.Sprint("habit-", n), ago)
			}
		}
		for n := range 5 {
			touch(fmt.Sprint("once-", ago, "-", n), ago)
		}
	}
	s := h.Score()
	if s.Hits <= s.PlainHits || math.Abs(s.Expected-float64(s.Came)) > 0.15*float64(s.Likely) {
		t.Error(s)
	}
	t.Log(s)
}
