package versions

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// pin is a version or a constraint, and where it is written. An empty one only says that something is used.
type pin struct {
	Place
	value string
}

// isComputed reports whether a module's source or version is written, but not as a literal. OpenTofu allows that.
func (p pin) isComputed() bool { return p.File != "" && p.value == "" }

// call is a module block, or an entry of modules.json.
type call struct {
	source, version pin
}

// module is what the files of one folder say.
type module struct {
	dir   string
	start Place
	// core has each required_version.
	core []pin
	// providers and sources are by local name, and calls by label.
	providers map[string]pin
	sources   map[string]string
	calls     map[string]call
	accounts  []string
	// hasBackend and hasProvider are signs of a root module.
	hasBackend, hasProvider bool
}

func isCode(name string) bool {
	ext := filepath.Ext(strings.TrimSuffix(name, ".json"))
	return !strings.HasPrefix(name, ".") && (ext == ".tf" || ext == ".tofu")
}

func isOverride(name string) bool {
	name = strings.TrimSuffix(name, ".json")
	return strings.HasSuffix("_"+strings.TrimSuffix(name, filepath.Ext(name)), "_override")
}

func readModule(dir string) (*module, error) {
	m := &module{dir: dir, providers: map[string]pin{}, sources: map[string]string{}, calls: map[string]call{}}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return m, err
	}
	var names, overrides []string
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.IsDir() || !isCode(name):
		case isOverride(name):
			overrides = append(overrides, name)
		default:
			names = append(names, name)
		}
	}
	var errs []error
	names = append(names, overrides...)
	for _, name := range names {
		if tofu := strings.Replace(name, ".tf", ".tofu", 1); tofu != name && slices.Contains(names, tofu) {
			continue // OpenTofu reads x.tofu in place of x.tf.
		}
		f := &file{path: filepath.Join(dir, name)}
		m.start = cmp.Or(m.start, Place{f.path, 1})
		m.read(f, isOverride(name))
		errs = append(errs, f.err)
	}
	return m, errors.Join(errs...)
}

func (m *module) read(f *file, override bool) {
	top := f.content(f.parse(), nil, block("terraform"), block("module", "name"), block("provider", "name"),
		block("resource", "type", "name"), block("data", "type", "name"))
	for _, b := range top.Blocks {
		switch b.Type {
		case "terraform":
			m.readSettings(f, b, override)
		case "module":
			attrs, old := f.content(b.Body, []string{"source", "version"}).Attributes, m.calls[b.Labels[0]]
			m.calls[b.Labels[0]] = call{cmp.Or(f.attribute(attrs["source"]), old.source), cmp.Or(f.constraint(f.attribute(attrs["version"])), old.version)}
		case "provider":
			m.readProvider(f, b)
		default:
			if name, _, _ := strings.Cut(b.Labels[0], "_"); f.content(b.Body, []string{"provider"}).Attributes["provider"] == nil {
				m.use(name, placeOf(b.DefRange))
			}
		}
	}
}

// use notes a provider that may have no entry in required_providers.
func (m *module) use(name string, at Place) {
	m.providers[name] = cmp.Or(m.providers[name], pin{Place: at})
}

func (m *module) readProvider(f *file, b *hcl.Block) {
	name, attrs := b.Labels[0], f.content(b.Body, []string{"version", "allowed_account_ids"}).Attributes
	m.hasProvider = true
	m.use(name, placeOf(b.DefRange))
	if legacy := f.constraint(f.attribute(attrs["version"])); legacy.value != "" && m.providers[name].value == "" {
		m.providers[name] = legacy
	}
	if ids := attrs["allowed_account_ids"]; ids != nil && name == "aws" {
		list, _ := hcl.ExprList(ids.Expr) // One that is computed names no account.
		for _, expr := range list {
			if id := literal(expr).value; id != "" {
				m.accounts = append(m.accounts, id)
			}
		}
	}
}

func (m *module) readSettings(f *file, b *hcl.Block, override bool) {
	settings := f.content(b.Body, []string{"required_version"}, block("required_providers"), block("backend", "type"), block("cloud"))
	if required := f.constraint(f.attribute(settings.Attributes["required_version"])); required.value != "" {
		if override {
			m.core = nil
		}
		m.core = append(m.core, required)
	}
	for _, inner := range settings.Blocks {
		if inner.Type != "required_providers" {
			m.hasBackend = true
			continue
		}
		attrs, diags := inner.Body.JustAttributes()
		f.note(diags)
		for name, attr := range attrs {
			fields, isObject := object(attr.Expr)
			if !isObject { // The form before Terraform 0.13.
				fields = map[string]pin{"version": literal(attr.Expr)}
			}
			m.providers[name] = cmp.Or(f.constraint(fields["version"]), pin{Place: placeOf(attr.Range)})
			m.sources[name] = fields["source"].value
		}
	}
}

// address returns a provider's as lock files have it, less a public registry's host.
func (m *module) address(name string) string { return providerAddress(cmp.Or(m.sources[name], name)) }

func providerAddress(source string) string {
	source = withoutRegistry(strings.ToLower(source))
	if !strings.Contains(source, "/") {
		return "hashicorp/" + source
	}
	return source
}

func withoutRegistry(source string) string {
	return strings.TrimPrefix(strings.TrimPrefix(source, "registry.terraform.io/"), "registry.opentofu.org/")
}

// Place is a line of a file.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

func placeOf(r hcl.Range) Place { return Place{r.Filename, r.Start.Line} }
