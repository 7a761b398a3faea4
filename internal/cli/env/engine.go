package env

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"offtrail/internal/engine"
	"offtrail/internal/engine/heartbeat"
	"offtrail/internal/engine/settings"
	"offtrail/internal/ledger"
	"offtrail/internal/ledger/sqlite"
	"offtrail/internal/load/archive"
	"offtrail/internal/model/config"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog"
)

// purpose is what a command does with a ledger's conclusions.
type purpose int

const (
	// Lists reads changes as they are stored, so it can do without a config, and without a copy of a table.
	Lists purpose = iota
	// Asks only reads.
	Asks
	// Previews tries the config that it is given, and stores nothing.
	Previews
	// Decides adds a decision, under the ledger's own config.
	Decides
	// Judges draws conclusions. On a local ledger, the config that it is given takes the place of the ledger's.
	Judges
	// Rejudges is judges for the command that brings old conclusions up to date itself.
	Rejudges
)

func (p purpose) writes() bool { return p >= Decides }

// WithEngine runs work on the ledger, with the config that judges it and, unless that is a deployed stack's job, with its conclusions up to date.
func (l *Ledger) WithEngine(ctx context.Context, ifAbsent absence, p purpose, work func(*engine.Engine) error) error {
	given, err := l.GivenConfig()
	if err != nil && p != Lists { // A config that cannot be read is no reason to withhold the changes.
		return err
	}
	return l.WithStore(ctx, ifAbsent, func(store ledger.Store) error { return l.RunEngine(ctx, store, p, given, work) })
}

// GivenConfig returns the config that --config names or that is in the working folder, or nil.
func (l *Ledger) GivenConfig() (*config.Config, error) {
	if _, err := os.Stat(config.DefaultPath); l.ConfigPath == "" && errors.Is(err, os.ErrNotExist) {
		return nil, nil //nolint:nilnil // None is no error.
	}
	return config.Load(l.ConfigPath)
}

// ConfigOrLedgers is for commands that need a config, and a ledger only if they are given none.
func (l *Ledger) ConfigOrLedgers(ctx context.Context) (cfg *config.Config, err error) {
	if cfg, err = l.GivenConfig(); cfg != nil || err != nil {
		return cfg, err
	}
	err = l.WithStore(ctx, MustExist, func(store ledger.Store) error {
		stored, _, err := settings.Load(ctx, store)
		if err == nil {
			cfg, err = stored.Config()
		}
		return err
	})
	if errors.Is(err, errNoLedger) {
		return config.Default(), nil
	}
	return cfg, err
}

// configs are the ledger's own, if it has one, and the one that a command was given, if any.
type configs struct {
	own, given *config.Config
	deployed   bool
}

// differ reports whether the two would conclude different things.
func (c configs) differ() bool {
	return c.own != nil && c.given != nil && c.own.Digest() != c.given.Digest()
}

// RunEngine is WithEngine for a store that is already open.
func (l *Ledger) RunEngine(ctx context.Context, store ledger.Store, p purpose, given *config.Config, work func(*engine.Engine) error) error {
	stored, found, err := settings.Load(ctx, store)
	if err != nil {
		return err
	}
	c := configs{given: given, deployed: stored.Deployed}

	l.deployed = stored.Deployed
	if found {
		if c.own, err = stored.Config(); err != nil && given == nil && p != Lists {
			return err
		}
	}
	eng := &engine.Engine{Store: store, Now: time.Now, Config: l.chooseConfig(p, c), ConfigGuessed: c.own == nil && given == nil}
	if p >= Judges || p == Previews {
		for _, misfit := range catalog.Misfits(eng.Config) {
			l.io.Warn("In the config, %s.", misfit)
		}
	}
	if p.writes() {
		return l.runWriting(ctx, eng, p, c, work)
	}
	return l.runReading(ctx, eng, p, c, work)
}

func (l *Ledger) chooseConfig(p purpose, c configs) *config.Config {
	switch {
	case c.own == nil || c.given == nil:
		return cmp.Or(c.own, c.given, config.Default())
	case p == Previews || p != Decides && !c.deployed:
		return c.given
	case c.differ() && c.deployed && p >= Judges:
		l.io.Warn("This ledger is judged by its deployed config, and not by the one given. To change that, run 'cdk deploy'.")
	}
	c.own.Drift = c.given.Drift // It limits what this command may do, and concludes nothing.
	return c.own
}

func (l *Ledger) runWriting(ctx context.Context, eng *engine.Engine, p purpose, c configs, work func(*engine.Engine) error) error {
	if err := l.checkNoOlderStack(ctx, eng.Store, c.deployed); err != nil {
		return err
	}
	if c.deployed {
		return work(eng) // Its own sweep keeps it up to date.
	}
	if err := l.bringUpToDate(ctx, eng, p, c); err != nil {
		return err
	}
	return work(eng)
}

// runReading never alters which config judges a ledger, nor writes to a table. Where it would have to, it works on a copy.
func (l *Ledger) runReading(ctx context.Context, eng *engine.Engine, p purpose, c configs, work func(*engine.Engine) error) error {
	stale, err := eng.Staleness(ctx)
	if err != nil {
		return err
	}
	local, isLocal := eng.Store.(*sqlite.Store)
	switch {
	case c.deployed || !stale.Due() || p == Previews && !stale.Format || p == Lists && !isLocal:
		return work(eng)
	case isLocal && !local.ReadOnly() && !c.differ() && (c.own != nil || !stale.Config) && p != Previews:
	default:
		copied, err := l.copyOf(ctx, eng)
		if err != nil {
			return err
		}
		defer copied.Close() //nolint:errcheck // Nothing in it is kept.
		eng.Store = copied
		if p != Previews {
			l.io.Warn("This answer comes from a copy of the ledger, judged again, since %s. 'offtrail rejudge' does that once for all.", stale)
		}
	}
	if err := l.bringUpToDate(ctx, eng, p, c); err != nil {
		return err
	}
	return work(eng)
}

func (l *Ledger) bringUpToDate(ctx context.Context, eng *engine.Engine, p purpose, c configs) error {
	if eng.Config == c.given && p != Previews {
		if err := settings.Save(ctx, eng.Store, settings.Stored{YAML: c.given.Shareable()}, time.Now()); err != nil {
			return err
		}
	}
	defer l.io.Progress("")
	if p == Rejudges || p == Previews {
		return eng.Upgrade(ctx, l.io.Judging("Upgrading the ledger"))
	}
	return eng.Refresh(ctx, l.io.Judging("Bringing the ledger up to date"))
}

// Judging returns what shows the progress of judging a ledger again.
func (streams *IO) Judging(what string) engine.Progress {
	return func(judged int, upTo time.Time) {
		streams.Progress(what + ": " + text.Count(judged, "change") + ", up to " + upTo.Format(time.DateTime))
	}
}

// copyOf returns a temporary ledger with the evidence of an engine's.
func (l *Ledger) copyOf(ctx context.Context, eng *engine.Engine) (*sqlite.Store, error) {
	if local, ok := eng.Store.(*sqlite.Store); ok {
		return local.Copy(ctx)
	}
	if err := eng.CheckConfigKnown(ctx); err != nil {
		return nil, err
	}
	copied, err := sqlite.Temporary(ctx, time.Now)
	if err != nil {
		return nil, err
	}
	if err := archive.Copy(ctx, eng.Store, engine.Engine{Store: copied, Config: eng.Config, Now: time.Now}); err != nil {
		return nil, errors.Join(err, copied.Close())
	}
	return copied, nil
}

// checkNoOlderStack keeps the present format out of a table whose functions could not read it.
func (l *Ledger) checkNoOlderStack(ctx context.Context, store ledger.Store, deployed bool) error {
	format, err := engine.StoredFormat(ctx, store)
	if _, isLocal := store.(*sqlite.Store); err != nil || isLocal || format == ledger.Format || deployed && format == 0 {
		return err
	}
	heard, err := heartbeat.Monitor{Store: store, Now: time.Now}.Heard(ctx)
	for _, last := range heard {
		if time.Since(last).Abs() < heartbeat.Silence {
			return errors.New("this table is still of an older release, whose functions could not read what this one writes; run 'cdk deploy' first, and wait for its upgrade")
		}
	}
	return err
}
