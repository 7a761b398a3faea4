package env

import (
	"context"
	"errors"

	"offtrail/internal/engine"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/model/text"
)

// Answer is what a list or a gate has found.
type Answer struct {
	// None is what to say if nothing was listed, and is "" if something was.
	None string
	// Gates says that the exit status is to tell, and found that there is something to stop for.
	Gates, Found bool
}

// errLacking is what a gate returns, once it has said what evidence it lacks.
var errLacking = errors.New("the ledger lacks the evidence to say that there is nothing")

// lacksShown is how many missing things are named. An audit names them all.
const lacksShown = 8

// Vouch ends a command by saying how far the ledger's evidence bears its answer out.
func (streams *IO) Vouch(ctx context.Context, eng *engine.Engine, q evidence.Question, ans Answer) error {
	assessed, err := evidence.Check(ctx, eng, q)
	if err != nil {
		return err
	}
	return streams.Tell(assessed, ans)
}

// Tell is vouch for a command that has needed the assessment to print its answer.
func (streams *IO) Tell(assessed evidence.Assessment, ans Answer) error {
	switch lacking := len(assessed.Lacks) > 0; {
	case ans.None != "" && lacking:
		streams.Warn("Nothing is listed, and that is no all-clear.")
	case ans.None != "":
		streams.Warn("%s%s", ans.None, text.When(assessed.Last != 0, " The latest evidence is of "+assessed.Last.String()+"."))
	}
	for _, lack := range assessed.Lacks[:min(len(assessed.Lacks), lacksShown)] {
		streams.Warn("%s", lack)
	}
	if more := len(assessed.Lacks) - lacksShown; more > 0 {
		streams.Warn("And %d more such; 'offtrail report --format audit' lists them.", more)
	}
	switch {
	case ans.Gates && ans.Found:
		return ErrFound
	case ans.Gates && len(assessed.Lacks) > 0:
		return errLacking
	}
	return nil
}

// ErrFound is what a gate returns, once it has printed what it found.
var ErrFound = errors.New("the gate found something")
