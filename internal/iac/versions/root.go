package versions

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Root is a root module, together with the local modules that it calls.
type Root struct {
	dir      string
	start    Place
	accounts []string
	core     []pin
	// providers and locked are by address. locked is nil without a lock file.
	providers map[string][]pin
	locked    map[string]pin
	// calls and installed are by Terraform's key: "network.vpc".
	calls, installed map[string]call
}

// Read finds the root modules in and below some folders. With an error, it
// still returns those that could be read whole.
func Read(folders []string) ([]*Root, error) {
	t := tree{modules: map[string]*module{}, broken: map[*module]bool{}}
	var found []*module
	named := map[*module]bool{}
	for _, folder := range folders {
		for _, dir := range t.walk(folder) {
			m := t.load(dir)
			if !slices.Contains(found, m) {
				found = append(found, m)
			}
			below, _ := filepath.Rel(folder, dir)
			named[m] = named[m] || !slices.Contains(strings.Split(below, string(filepath.Separator)), "modules")
		}
	}
	called := map[*module]bool{}
	for _, m := range found {
		for _, c := range m.calls {
			called[t.child(m, c)] = true
		}
	}
	var roots []*Root
	for _, m := range found {
		locked, lockErr := readLock(m.dir)
		if isRoot := locked != nil || m.hasBackend || !called[m] && (named[m] || m.hasProvider); !isRoot {
			continue
		}
		installed, installErr := readInstalled(m.dir)
		t.errs = append(t.errs, lockErr, installErr)
		r := &Root{dir: m.dir, start: m.start, accounts: m.accounts, locked: locked, installed: installed, providers: map[string][]pin{}, calls: map[string]call{}}
		if t.gather(r, "", []*module{m}) && lockErr == nil {
			roots = append(roots, r)
		}
	}
	return roots, errors.Join(t.errs...)
}

// tree reads each folder once.
type tree struct {
	modules map[string]*module
	broken  map[*module]bool
	errs    []error
}

// walk returns the folders that hold code or a lock file. Hidden ones hold caches.
func (t *tree) walk(folder string) (dirs []string) {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		t.errs = append(t.errs, fmt.Errorf("%s is not a folder; give one that holds Terraform code", folder))
		return nil
	}
	_ = fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			t.errs = append(t.errs, fmt.Errorf("%s: %w", folder, err))
		case entry.IsDir():
			if path != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules") {
				return fs.SkipDir
			}
		case isCode(entry.Name()) || entry.Name() == lockName:
			dirs = append(dirs, filepath.Join(folder, filepath.Dir(path)))
		}
		return nil
	})
	if len(dirs) == 0 {
		t.errs = append(t.errs, fmt.Errorf("%s has no .tf, .tf.json or lock file; give a folder that holds Terraform code", folder))
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func (t *tree) load(dir string) *module {
	key, _ := filepath.Abs(dir)
	if target, err := filepath.EvalSymlinks(key); err == nil {
		key = target
	}
	if t.modules[key] == nil {
		m, err := readModule(dir)
		t.modules[key], t.broken[m], t.errs = m, err != nil, append(t.errs, err)
	}
	return t.modules[key]
}

// child returns the local module that a call names, or nil.
func (t *tree) child(m *module, c call) *module {
	if !isLocal(c.source.value) {
		return nil
	}
	dir := filepath.Join(m.dir, strings.ReplaceAll(c.source.value, `\`, "/"))
	if _, err := os.Stat(dir); err != nil {
		t.refuse(m, fmt.Errorf("%s: there is no module at %s; correct the source, or check that folder out", c.source.Place, dir))
		return nil
	}
	return t.load(dir)
}

// refuse marks a module as broken, and keeps the first reason.
func (t *tree) refuse(m *module, reason error) {
	if !t.broken[m] {
		t.errs = append(t.errs, reason)
	}
	t.broken[m] = true
}

// maxCalls bounds a root module's calls, which double at each level where a module calls the next twice.
const maxCalls = 10_000

// gather adds the last module of a chain of calls to r, and reports whether all of it could be read.
func (t *tree) gather(r *Root, prefix string, chain []*module) bool {
	m, whole := chain[len(chain)-1], true
	r.core = append(r.core, m.core...)
	for _, name := range sortedKeys(m.providers) {
		if address := m.address(name); cmp.Or(m.sources[name], name) != "terraform" && !strings.HasPrefix(address, "terraform.io/builtin/") {
			r.providers[address] = append(r.providers[address], m.providers[name])
		}
	}
	for _, name := range sortedKeys(m.calls) {
		if len(r.calls) >= maxCalls || len(chain) > maxNesting {
			t.refuse(chain[0], fmt.Errorf("%s: its modules make over %d calls, or nest deeper than %d; split it", r.dir, maxCalls, maxNesting))
			return false
		}
		r.calls[prefix+name] = m.calls[name]
		if child := t.child(m, m.calls[name]); child != nil && !slices.Contains(chain, child) {
			whole = t.gather(r, prefix+name+".", append(slices.Clip(chain), child)) && whole
		}
	}
	return whole && !t.broken[m]
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
