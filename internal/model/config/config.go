// Package config reads offtrail.yaml, the one file that serves the CLI, the
// functions and the CDK app.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"offtrail/internal/model/bounded"
	"offtrail/internal/model/change"
)

// DefaultPath is where the config is looked for when none is named.
const DefaultPath = "offtrail.yaml"

// Config is the content of offtrail.yaml.
type Config struct {
	Pipelines     Principals      `yaml:"pipelines"`
	Controllers   Principals      `yaml:"controllers"`
	Alerts        Alerts          `yaml:"alerts"`
	Kubernetes    Kubernetes      `yaml:"kubernetes"`
	TrustMaterial []TrustMaterial `yaml:"trust_material"`
	Drift         Drift           `yaml:"drift"`
	Accounts      []AccountGroup  `yaml:"accounts"`
	Teams         Teams           `yaml:"teams"`
	Overrides     []Override      `yaml:"overrides"`
	Mutes         []Mute          `yaml:"mutes"`
	Watch         Watches         `yaml:"watch"`
	Unwatched     []Family        `yaml:"unwatched"`
	Ties          []Tie           `yaml:"ties"`
	Deploy        Deploy          `yaml:"deploy"`

	shareable string
	// root is the file's, for the lines of problems that are found later.
	root *yaml.Node
}

// Default returns the config of an empty file.
func Default() *Config {
	return &Config{Alerts: Alerts{MinSeverity: Severity{change.Low}}, Drift: defaultDrift, Deploy: Deploy{ScanEvery: Interval{6 * time.Hour}}}
}

// Digest identifies the parts of the config that bear on what is concluded about a change.
func (c *Config) Digest() string {
	return change.Fingerprint(fmt.Sprintf("%+v %+v %v %v %+v %+v %+v %+v %+v %+v %v %v",
		c.Pipelines, c.Controllers, c.Alerts.MinSeverity, c.Alerts.PipelineMinSeverity, c.TrustMaterial, c.Accounts, c.Overrides, c.Mutes, c.Watch, c.Ties,
		c.Insiders(), c.Deploy.Account))
}

// maxSize is room for thousands of accounts and pipelines.
const maxSize bounded.MiB = 1

// Load reads the file at path. An empty path means DefaultPath, which need not exist.
func Load(path string) (*Config, error) {
	optional := path == ""
	if optional {
		path = DefaultPath
	}
	content, err := maxSize.ReadFile(path)
	if optional && errors.Is(err, fs.ErrNotExist) {
		return Default(), nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the config: %w", err)
	}
	cfg, err := Parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return cfg, nil
}

// Parse reads a config. Its errors name the line.
func Parse(content []byte) (*Config, error) {
	if err := maxSize.Check("the config", int64(len(content))); err != nil {
		return nil, err
	}
	cfg := Default()
	dec := yaml.NewDecoder(bytes.NewReader(content))
	var doc, extra yaml.Node
	if err := dec.Decode(&doc); errors.Is(err, io.EOF) {
		return cfg, nil
	} else if err != nil {
		return nil, plain(err)
	}
	if err := dec.Decode(&extra); err == nil && extra.Content[0].Tag != "!!null" {
		return nil, badValue(&extra, "a second YAML document would be ignored; merge it into the first")
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, plain(err)
	}
	if err := bounded.CheckYAML(&doc, len(content)); err != nil {
		return nil, err
	}
	if err := checkWidth(&doc); err != nil {
		return nil, err
	}
	if err := checkShape(doc.Content[0], reflect.TypeFor[Config]()); err != nil {
		return nil, err
	}
	if err := doc.Decode(cfg); err != nil {
		return nil, plain(err)
	}
	if i := slices.IndexFunc(cfg.Pipelines, func(p Principal) bool { return p.CustomResource }); i >= 0 {
		return nil, badValue(valueOf(doc.Content[0], "pipelines"), "%s has custom_resource, which is for controllers; move it there", cfg.Pipelines[i].Name)
	}
	if i := slices.IndexFunc(cfg.Controllers, func(p Principal) bool { return p.Link != "" }); i >= 0 {
		return nil, badValue(valueOf(doc.Content[0], "controllers"), "%s has a link, which is for a pipeline's runs; remove it", cfg.Controllers[i].Name)
	}
	cfg.root = doc.Content[0]
	var err error
	cfg.shareable, err = shareable(doc.Content[0])
	return cfg, err
}
