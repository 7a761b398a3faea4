package flags

import (
	"context"
	"slices"
	"strings"

	"offtrail/internal/cli/env"
	"offtrail/internal/engine"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/text"
)

// Hint points out the filters that may not ask what was meant.
func (f *Filters) Hint(cfg *config.Config) {
	for _, value := range slices.Concat(f.actors, f.resources, f.clusters) {
		if advice := rightFlag(value); advice != "" {
			f.io.Warn("As for %s: %s.", value, advice)
		}
	}
	for _, name := range f.q.Pipelines {
		if !slices.ContainsFunc(cfg.Pipelines, func(p config.Principal) bool { return p.Name == name }) {
			f.io.Warn("The config has no pipeline named %s.", name)
		}
	}
	if len(f.q.AccessKeys) > 0 {
		f.io.Warn("A key is matched whole. The ledger has only writes, and links a session to a key only through its STS record; try --actor with the key's user too.")
	}
	if len(f.actors) > 0 && rightFlag(f.actors[0]) == "" {
		f.io.Warn("An actor is the person or workload at the start of a session chain, and not a role that they used; --role finds that.")
	}
	for _, value := range slices.Concat(f.actors, f.resources) {
		if glob.IsPattern(value) && !strings.HasPrefix(value, "*") && !strings.HasPrefix(value, "arn:") {
			f.io.Warn("A pattern must match whole, so try %s.", text.ShellWord("*"+value))
		}
	}
}

// VouchForChanges ends a command that has listed some changes.
func (f *Filters) VouchForChanges(ctx context.Context, eng *engine.Engine, q ledger.Query, listed int) error {
	err := f.io.Vouch(ctx, eng, evidence.About(q), env.Answer{None: text.When(listed == 0, "No changes match.")})
	if listed == 0 {
		f.Hint(eng.Config)
	}
	return err
}

// rightFlag names the filter for a value that looks like a key or an address, or is "".
func rightFlag(value string) string {
	if key, err := parseAccessKey(value); err == nil && (change.IsLongTermKey(key) || strings.HasPrefix(key, "ASIA")) {
		return "it looks like an access key, so try 'offtrail changes --access-key " + key + "'"
	}
	if _, err := parseAddress(value); err == nil {
		return "it looks like an address, so try 'offtrail changes --ip " + text.ShellWord(value) + "'"
	}
	return ""
}
