package versions

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"offtrail/internal/model/config"
)

// Level says whether a problem fails the gate.
type Level string

// The levels.
const (
	Error   Level = "error"
	Warning Level = "warning"
)

// Problem is one thing to put right in a folder. Its JSON names are a public contract.
type Problem struct {
	Rule  string `json:"finding"`
	Level Level  `json:"level"`
	Place
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
}

const awsProvider = "hashicorp/aws"

type checker struct {
	config   *config.Config
	accounts []string
	problems []Problem
}

// Check returns what is wrong in and between root modules, in order of place.
// accounts, if any, are where those that name no account are applied.
func Check(roots []*Root, uses []Use, cfg *config.Config, accounts []string) []Problem {
	c := checker{config: cfg, accounts: accounts}
	for _, r := range roots {
		c.constraints(r)
		c.lock(r)
		c.approval(r)
		c.modules(r)
		c.againstUses(r, uses)
	}
	c.betweenRoots(roots)
	slices.SortFunc(c.problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(c.problems) // Roots share modules.
}

func (c *checker) add(level Level, rule string, at Place, remedy, format string, args ...any) {
	c.problems = append(c.problems, Problem{rule, level, at, fmt.Sprintf(format, args...), remedy})
}

func (c *checker) accountsOf(r *Root) []string {
	if len(r.accounts) > 0 {
		return r.accounts
	}
	return c.accounts
}

func (c *checker) constraints(r *Root) {
	if r.start.File == "" { // There is only a lock file.
		return
	}
	c.floating("Terraform", "required_version", append(slices.Clip(r.core), pin{Place: r.start}), "1.13.0")
	for address, pins := range r.providers {
		c.floating(address, "its version in required_providers", pins, cmp.Or(r.locked[address].value, "X.Y.0"))
	}
}

// floating judges constraints together: a shared module should set only a minimum.
func (c *checker) floating(what, setting string, pins []pin, example string) {
	if slices.ContainsFunc(pins, pin.bounded) {
		return
	}
	remedy := fmt.Sprintf("Set %s to a range such as \"~> %s\".", setting, example)
	if p := pins[0]; p.value == "" {
		c.add(Warning, "floating", p.Place, remedy, "%s has no version constraint.", what)
	} else {
		c.add(Warning, "floating", p.Place, remedy, "%s %q has no upper bound.", what, p.value)
	}
}

func (c *checker) lock(r *Root) {
	addresses := sortedKeys(r.providers)
	if r.locked == nil {
		if len(addresses) > 0 || len(r.remoteCalls()) > 0 {
			c.add(Error, "missing-lock", r.start, "Run 'terraform init' there, and commit the file.", "%s has no %s.", r.dir, lockName)
		}
		return
	}
	for _, address := range addresses {
		locked, ok := r.locked[address]
		if !ok {
			c.add(Error, "stale-lock", r.providers[address][0].Place, "Run 'terraform init', and commit the lock file.", "The lock file of %s lacks %s.", r.dir, address)
		}
		for _, p := range r.providers[address] {
			if !p.allows(locked.value) {
				c.add(Error, "stale-lock", locked.Place, "Run 'terraform init -upgrade', and commit the lock file.",
					"%s is locked at %s, but %s asks for %q.", address, locked.value, p.Place, p.value)
			}
		}
	}
}

// approval holds a root whose accounts are unknown to the rules of every group.
func (c *checker) approval(r *Root) {
	groups, remedy := c.config.Accounts, "Lock an approved version, approve this one, or name the folder's accounts with --account."
	if accounts := c.accountsOf(r); len(accounts) > 0 {
		groups, remedy = nil, "Lock an approved version, or approve this one in the config."
		for _, account := range accounts {
			groups = append(groups, c.config.Group(account))
		}
	}
	for _, group := range groups {
		if locked, ok := r.locked[awsProvider]; ok && !group.Approved.Provider.Allow(locked.value) {
			c.add(Error, "unapproved", locked.Place, remedy, "%s %s is not approved for %s.", awsProvider, locked.value, group.Name)
		}
	}
}

// remoteCalls leaves out sources that are local or computed.
func (r *Root) remoteCalls() map[string]call {
	remote := map[string]call{}
	for key, m := range r.calls {
		if m.source.value != "" && !isLocal(m.source.value) {
			remote[key] = m
		}
	}
	return remote
}

func (c *checker) modules(r *Root) {
	for key, m := range r.calls {
		for _, p := range []pin{m.source, m.version} {
			if p.isComputed() {
				c.add(Warning, "floating", p.Place, "Write it as a literal.", "Module %s takes its source or version from a variable, which can be anything.", key)
			}
		}
	}
	for key, m := range r.remoteCalls() {
		name, ref, pinned := splitSource(m.source.value)
		pinIt := fmt.Sprintf("Set version = %q: the lock file does not cover modules.", cmp.Or(r.installed[key].version.value, "X.Y.Z"))
		switch {
		case !isRegistry(m.source.value):
			if !pinned {
				c.add(Error, "unpinned-module", m.source.Place, "Name a version's tag or a commit with ?ref=, or an archive of one version.",
					"Module %s follows %s.", name, cmp.Or(ref, "whatever is latest"))
			} else if branchLike.MatchString(ref) {
				c.add(Warning, "floating", m.source.Place, "Name a commit, or a tag with a whole version.", "Module %s follows %s, which may be a branch.", name, ref)
			}
		case exact.MatchString(m.version.value), m.version.isComputed():
		case m.version.bounded():
			c.add(Warning, "floating", m.version.Place, pinIt, "Module %s %q can move at any init.", name, m.version.value)
		default:
			c.add(Error, "unpinned-module", cmp.Or(m.version.Place, m.source.Place), pinIt, "Module %s follows its latest release.", name)
		}
	}
	// Only modules.json shows what remote modules call in their turn.
	for key, m := range r.installed {
		top, _, nested := strings.Cut(key, ".")
		_, inCode := r.calls[key]
		_, current := r.calls[top]
		name, ref, pinned := splitSource(m.source.value)
		if nested && current && !inCode && !pinned && !isLocal(m.source.value) && !isRegistry(m.source.value) {
			c.add(Warning, "unpinned-module", m.source.Place, "Use a release of the calling module that pins it.",
				"Module %s, installed as %s, follows %s.", name, key, cmp.Or(ref, "whatever is latest"))
		}
	}
}
