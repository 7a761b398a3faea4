package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	// lists reads changes as they are stored, so it can do without a config, and without a copy of a table.
	lists purpose = iota
	// asks only reads.
	asks
	// previews tries the config that it is given, and stores nothing.
	previews
	// decides adds a decision, under the ledger's own config.
	decides
	// judges draws conclusions. On a local ledger, the config that it is given takes the place of the ledger's.
	judges
	// rejudges is judges for the command that brings old conclusions up to date itself.
	rejudges
)

func (p purpose) writes() bool { return p >= decides }

// withEngine runs work on the ledger, with the config that judges it and, unless that is a deployed stack's job, with its conclusions up to date.
func (a *app) withEngine(ctx context.Context, ifAbsent absence, p purpose, work func(*engine.Engine) error) error {
	given, err := a.givenConfig()
	if err != nil && p != lists { // A config that cannot be read is no reason to withhold the changes.
		return err
	}
	return a.withLedger(ctx, ifAbsent, func(store ledger.Store) error { return a.runEngine(ctx, store, p, given, work) })
}

// givenConfig returns the config that --config names or that is in the working folder, or nil.
func (a *app) givenConfig() (*config.Config, error) {
	if _, err := os.Stat(config.DefaultPath); a.configPath == "" && errors.Is(err, os.ErrNotExist) {
		return nil, nil //nolint:nilnil // None is no error.
	}
	return config.Load(a.configPath)
}

// configOrLedgers is for commands that need a config, and a ledger only if they are given none.
func (a *app) configOrLedgers(ctx context.Context) (cfg *config.Config, err error) {
	if cfg, err = a.givenConfig(); cfg != nil || err != nil {
		return cfg, err
	}
	err = a.withLedger(ctx, mustExist, func(store ledger.Store) error {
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

func (a *app) runEngine(ctx context.Context, store ledger.Store, p purpose, given *config.Config, work func(*engine.Engine) error) error {
	stored, found, err := settings.Load(ctx, store)
	if err != nil {
		return err
	}
	c := configs{given: given, deployed: stored.Deployed}
	if found {
		if c.own, err = stored.Config(); err != nil && given == nil && p != lists {
			return err
		}
	}
	eng := &engine.Engine{Store: store, Now: a.now, Config: a.chooseConfig(p, c), ConfigGuessed: c.own == nil && given == nil}
	if p >= judges || p == previews {
		for _, misfit := range catalog.Misfits(eng.Config) {
			a.warn("In the config, %s.", misfit)
		}
	}
	if p.writes() {
		return a.runWriting(ctx, eng, p, c, work)
	}
	return a.runReading(ctx, eng, p, c, work)
}

func (a *app) chooseConfig(p purpose, c configs) *config.Config {
	switch {
	case c.own == nil || c.given == nil:
		return cmp.Or(c.own, c.given, config.Default())
	case p == previews || p != decides && !c.deployed:
		return c.given
	case c.differ() && c.deployed && p >= judges:
		a.warn("This ledger is judged by its deployed config, and not by the one given. To change that, run 'cdk deploy'.")
	}
	c.own.Drift = c.given.Drift // It limits what this command may do, and concludes nothing.
	return c.own
}

func (a *app) runWriting(ctx context.Context, eng *engine.Engine, p purpose, c configs, work func(*engine.Engine) error) error {
	if err := a.checkNoOlderStack(ctx, eng.Store, c.deployed); err != nil {
		return err
	}
	if c.deployed {
		return work(eng) // Its own sweep keeps it up to date.
	}
	if err := a.bringUpToDate(ctx, eng, p, c); err != nil {
		return err
	}
	return work(eng)
}

// runReading never alters which config judges a ledger, nor writes to a table. Where it would have to, it works on a copy.
func (a *app) runReading(ctx context.Context, eng *engine.Engine, p purpose, c configs, work func(*engine.Engine) error) error {
	stale, err := eng.Staleness(ctx)
	if err != nil {
		return err
	}
	local, isLocal := eng.Store.(*sqlite.Store)
	switch {
	case c.deployed || !stale.Due() || p == previews && !stale.Format || p == lists && !isLocal:
		return work(eng)
	case isLocal && !local.ReadOnly() && !c.differ() && p != previews:
	default:
		copied, err := a.copyOf(ctx, eng)
		if err != nil {
			return err
		}
		defer copied.Close() //nolint:errcheck // Nothing in it is kept.
		eng.Store = copied
		if p != previews {
			a.warn("This answer comes from a copy of the ledger, judged again, since %s. 'offtrail rejudge' does that once for all.", stale)
		}
	}
	if err := a.bringUpToDate(ctx, eng, p, c); err != nil {
		return err
	}
	return work(eng)
}

func (a *app) bringUpToDate(ctx context.Context, eng *engine.Engine, p purpose, c configs) error {
	if eng.Config == c.given && p != previews {
		if err := settings.Save(ctx, eng.Store, settings.Stored{YAML: c.given.Shareable()}, a.now()); err != nil {
			return err
		}
	}
	defer a.progress("")
	if p == rejudges || p == previews {
		return eng.Upgrade(ctx, a.judging("Upgrading the ledger"))
	}
	return eng.Refresh(ctx, a.judging("Bringing the ledger up to date"))
}

func (a *app) judging(what string) engine.Progress {
	return func(judged int, upTo time.Time) {
		a.progress(what + ": " + text.Count(judged, "change") + ", up to " + upTo.Format(time.DateTime))
	}
}

// copyOf returns a temporary ledger with the evidence of an engine's.
func (a *app) copyOf(ctx context.Context, eng *engine.Engine) (*sqlite.Store, error) {
	if local, ok := eng.Store.(*sqlite.Store); ok {
		return local.Copy(ctx)
	}
	if err := eng.CheckConfigKnown(ctx); err != nil {
		return nil, err
	}
	copied, err := sqlite.Temporary(ctx, a.now)
	if err != nil {
		return nil, err
	}
	if err := archive.Copy(ctx, eng.Store, engine.Engine{Store: copied, Config: eng.Config, Now: a.now}); err != nil {
		return nil, errors.Join(err, copied.Close())
	}
	return copied, nil
}

// checkNoOlderStack keeps the present format out of a table whose functions could not read it.
func (a *app) checkNoOlderStack(ctx context.Context, store ledger.Store, deployed bool) error {
	format, err := engine.StoredFormat(ctx, store)
	if _, isLocal := store.(*sqlite.Store); err != nil || isLocal || format == ledger.Format || deployed && format == 0 {
		return err
	}
	heard, err := heartbeat.Monitor{Store: store, Now: a.now}.Heard(ctx)
	for _, last := range heard {
		if a.now().Sub(last).Abs() < heartbeat.Silence {
			return errors.New("this table is still of an older release, whose functions could not read what this one writes; run 'cdk deploy' first, and wait for its upgrade")
		}
	}
	return err
}

// progress shows one line of progress on a terminal, or clears it.
func (a *app) progress(line string) {
	if a.stderr.Styled {
		_, _ = fmt.Fprint(a.stderr, "\r\x1b[K"+line)
	}
}
