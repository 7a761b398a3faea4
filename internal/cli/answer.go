package cli

import (
	"context"
	"errors"

	"offtrail/internal/engine"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/model/text"
)

// answer is what a list or a gate has found.
type answer struct {
	// none is what to say if nothing was listed, and is "" if something was.
	none string
	// gates says that the exit status is to tell, and found that there is something to stop for.
	gates, found bool
}

// errLacking is what a gate returns, once it has said what evidence it lacks.
var errLacking = errors.New("the ledger lacks the evidence to say that there is nothing")

// lacksShown is how many missing things are named. An audit names them all.
const lacksShown = 8

// vouch ends a command by saying how far the ledger's evidence bears its answer out.
func (a *app) vouch(ctx context.Context, eng *engine.Engine, q evidence.Question, ans answer) error {
	assessed, err := evidence.Check(ctx, eng, q)
	if err != nil {
		return err
	}
	return a.tell(assessed, ans)
}

// tell is vouch for a command that has needed the assessment to print its answer.
func (a *app) tell(assessed evidence.Assessment, ans answer) error {
	switch lacking := len(assessed.Lacks) > 0; {
	case ans.none != "" && lacking:
		a.warn("Nothing is listed, and that is no all-clear.")
	case ans.none != "":
		a.warn("%s%s", ans.none, text.When(assessed.Last != 0, " The latest evidence is of "+assessed.Last.String()+"."))
	}
	for _, lack := range assessed.Lacks[:min(len(assessed.Lacks), lacksShown)] {
		a.warn("%s", lack)
	}
	if more := len(assessed.Lacks) - lacksShown; more > 0 {
		a.warn("And %d more such; 'offtrail report --format audit' lists them.", more)
	}
	switch {
	case ans.gates && ans.found:
		return errFound
	case ans.gates && len(assessed.Lacks) > 0:
		return errLacking
	}
	return nil
}
