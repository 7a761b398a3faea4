package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/rules/catalog"
)

// rulesVersion counts the releases whose rules can conclude something else from the same evidence.
const rulesVersion = 3

// status is what holds of the ledger as a whole.
type status struct {
	// Format is that of all that it holds. It is zero until that has been made sure of.
	Format int `json:"format,omitempty"`
	// Bases are those of all that has been concluded since the last whole rejudge.
	Bases []ledger.Basis `json:"bases,omitempty"`
	// Pass is how far a whole rejudge has got. It is here so that whoever concludes by another basis can void it.
	Pass bookmark `json:"pass,omitzero"`
	// Upgraded is the time up to which an upgrade has passed over the changes.
	Upgraded time.Time `json:"upgraded,omitzero"`
}

var statusKey = ledger.Topic[status](ledger.Status).Own()

func (e *Engine) editStatus(ctx context.Context, edit func(*status)) error {
	return ledger.Update(ctx, e.Store, func(tx *ledger.Tx) {
		s, _ := statusKey.Get(tx)
		edit(&s)
		statusKey.Put(tx, s)
	})
}

// Basis returns the rules and config by which the engine concludes.
func (e *Engine) Basis() ledger.Basis {
	return ledger.Basis{Rules: rulesVersion, Config: e.Config.Digest()}
}

// Scope identifies what the engine takes from a log: its rules, and the calls and kinds that its config watches.
func (e *Engine) Scope() string {
	cfg := e.Config
	return change.Fingerprint(fmt.Sprint(rulesVersion, catalog.Watched(cfg), cfg.Watch, cfg.Kubernetes.Kinds, cfg.Secrets()))
}

// noteBasis records that the ledger holds a conclusion of this basis.
func (t *transaction) noteBasis(basis ledger.Basis) {
	// Only a change to it guards the note, which every transaction reads.
	s, _ := statusKey.Peek(t.tx)
	known := slices.Contains(s.Bases, basis)
	spoilsPass := s.Pass.Basis != ledger.Basis{} && stalenessOf(basis, s.Pass.Basis).Due()
	if !known {
		s.Bases = append(s.Bases, basis)
	}
	if spoilsPass {
		s.Pass = bookmark{}
	}
	if !known || spoilsPass {
		statusKey.Put(t.tx, s)
	}
}

// Staleness says why some of a ledger's conclusions are not those that the engine would draw.
type Staleness struct {
	// Rules says that another release drew some, and Config that another config was in force.
	Rules, Config bool
	// Format says that the ledger has yet to be upgraded, and Unsettled that revisions for late records are unfinished.
	Format, Unsettled bool
}

func stalenessOf(basis, present ledger.Basis) Staleness {
	return Staleness{Rules: basis.Rules != present.Rules, Config: basis.Config != "" && basis.Config != present.Config}
}

// Due reports whether anything is out of date.
func (s Staleness) Due() bool { return s != Staleness{} }

// String says what is, or is "".
func (s Staleness) String() string {
	switch {
	case s.Rules || s.Format:
		return "some changes were judged by another release's rules"
	case s.Config:
		return "some changes were judged under another config"
	case s.Unsettled:
		return "some changes have yet to be revised for records that came late"
	}
	return ""
}

// Staleness compares the ledger's conclusions with the engine's rules and config.
func (e *Engine) Staleness(ctx context.Context) (Staleness, error) {
	own := e.Basis()
	stale, err := ledger.View(ctx, e.Store, func(tx *ledger.Tx) Staleness {
		s, _ := statusKey.Peek(tx)
		stale := Staleness{Format: s.Format > 0 && s.Format < ledger.Format, Unsettled: unsettled(tx)}
		for _, basis := range s.Bases {
			one := stalenessOf(basis, own)
			stale.Rules, stale.Config = stale.Rules || one.Rules, stale.Config || one.Config
		}
		return stale
	})
	if err != nil || stale.Format {
		return stale, err
	}
	stale.Format, err = e.hasFormat1(ctx)
	return stale, err
}
