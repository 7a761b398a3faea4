// Package terraform relates states and plans to the ledger's drift. It runs
// nothing, and keeps nothing of what it reads.
package terraform

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	tfjson "github.com/hashicorp/terraform-json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/record/tfvalue"
)

type format int

const (
	planJSON format = iota
	stateJSON
	stateFile
)

// sniff tells what a file is. PowerShell's redirection writes UTF-16, so it also returns the file as UTF-8.
func sniff(data []byte, want string) ([]byte, format, error) {
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) {
		return nil, 0, errors.New("this is a binary plan; " + want)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !json.Valid(data) {
		return nil, 0, errors.New("this is not one JSON document; " + want)
	}
	switch v := laxjson.Parse(string(data)); {
	case v.Has("encrypted_data"):
		return nil, 0, errors.New("this is encrypted; " + want)
	case v.Has("planned_values") || v.Has("resource_changes"):
		return data, planJSON, nil
	case v.Has("format_version") && (v.Has("values") || !v.Has("provider_schemas")):
		return data, stateJSON, nil
	case v.Has("backend") && !v.Has("resources"):
		return nil, 0, errors.New("this holds only a backend's settings; " + want)
	case v.Key("version").String() == "4":
		return data, stateFile, nil
	case v.Has("serial"):
		return nil, 0, fmt.Errorf("this is a version %s state, and only version 4 (Terraform 0.12 and later) is read; %s", v.Key("version").String(), want)
	}
	return nil, 0, errors.New("this is neither a state nor a plan; " + want)
}

// State is the resources of one state.
type State struct {
	Scope
	objects []*object
	index   index[*object]
	// unmapped has, by key, the addresses of the resources whose types are not mapped.
	unmapped map[string]string
}

// ReadState reads a version 4 state, or what `terraform show -json` prints of one.
func ReadState(data []byte) (*State, error) {
	const want = "pass the output of 'terraform state pull' or of 'terraform show -json'"
	data, kind, err := sniff(data, want)
	if err != nil {
		return nil, err
	}
	s := &State{unmapped: map[string]string{}}
	switch kind {
	case planJSON:
		return nil, errors.New("this is a plan, which 'offtrail plan' takes; " + want)
	case stateFile:
		s.addFile(laxjson.Parse(string(data)))
	case stateJSON:
		var shown tfjson.State
		if err := json.Unmarshal(data, &shown); err != nil {
			return nil, fmt.Errorf("%w; %s", err, want)
		}
		if shown.Values != nil {
			s.addModule(shown.Values.RootModule)
		}
	}
	return s, nil
}

func (s *State) add(o *object, managed bool) {
	s.learn(o, managed)
	if managed {
		s.objects = append(s.objects, o)
	}
	if managed && o != nil && o.mapping() == nil && o.arn().Service != "" {
		s.unmapped[resource.Key(o.arn().String())] = o.address
	}
}

func (s *State) addModule(m *tfjson.StateModule) {
	if m == nil {
		return
	}
	for _, r := range m.Resources {
		if r != nil && r.DeposedKey == "" {
			s.add(newObject(r.Address, r.Type, r.AttributeValues, nil, nil), r.Mode == tfjson.ManagedResourceMode)
		}
	}
	for _, child := range m.ChildModules {
		s.addModule(child)
	}
}

// addFile reads the state file's own format, which terraform-json does not.
func (s *State) addFile(file laxjson.Value) {
	for _, r := range file.Key("resources").Items() {
		kind := r.Key("type").String()
		block := strings.TrimPrefix(r.Key("module").String()+"."+kind+"."+r.Key("name").String(), ".")
		for _, instance := range r.Key("instances").Items() {
			o := &object{address: block, kind: kind, attrs: instance.Key("attributes")}
			if index := instance.Key("index_key"); index.Exists() {
				o.address += "[" + string(tfvalue.Canonical(index)) + "]"
			}
			if !instance.Has("deposed") {
				s.add(o, r.Key("mode").String() == "managed")
			}
		}
	}
}

// Plan is what an apply would do.
type Plan struct {
	Scope
	// Tool is terraform or opentofu, and Version its version.
	Tool, Version string
	// Time is when it was made, if it says.
	Time time.Time
	// changes are what it would do, and refreshed what it found changed outside Terraform.
	changes, refreshed []*transition
	// configured is set if the plan includes its configuration.
	configured bool
	referred   values
}

// transition is one resource before and after. A side is nil where the resource does not exist.
type transition struct {
	address       string
	actions       tfjson.Actions
	before, after *object
	// code has the expressions of its block, and is nil if there is no such block.
	code map[string]*tfjson.Expression
	// referred has what those may refer to.
	referred values
}

// ReadPlan reads what `terraform show -json` prints of a plan.
func ReadPlan(data []byte) (*Plan, error) {
	const want = "run 'terraform plan -out=tfplan', then pass the output of 'terraform show -json tfplan'"
	data, kind, err := sniff(data, want)
	if err != nil {
		return nil, err
	}
	if kind != planJSON {
		return nil, errors.New("this is a state, which 'offtrail drift --state' takes; " + want)
	}
	var raw tfjson.Plan
	if err := json.Unmarshal(data, &raw); err != nil {
		return nil, fmt.Errorf("%w; %s", err, want)
	}
	if laxjson.Parse(string(data)).Key("errored").True() {
		return nil, errors.New("this plan failed, so it is incomplete; fix what Terraform reported, and plan again")
	}
	prior := State{unmapped: map[string]string{}}
	if raw.PriorState != nil && raw.PriorState.Values != nil {
		prior.addModule(raw.PriorState.Values.RootModule)
	}
	p := &Plan{Scope: prior.Scope, Tool: "terraform", Version: raw.TerraformVersion}
	p.Time = laxjson.Parse(strconv.Quote(raw.Timestamp)).Time()
	blocks := map[string]map[string]*tfjson.Expression{}
	p.referred = valuesOf(&raw)
	if raw.Config != nil {
		addBlocks(blocks, "", raw.Config.RootModule)
		p.configured = true
	}
	p.changes, p.refreshed = p.transitions(raw.ResourceChanges, blocks), p.transitions(raw.ResourceDrift, blocks)
	return p, nil
}

func (p *Plan) transitions(changes []*tfjson.ResourceChange, blocks map[string]map[string]*tfjson.Expression) (all []*transition) {
	for _, r := range changes {
		if r == nil || r.Change == nil || r.Mode != tfjson.ManagedResourceMode || r.DeposedKey != "" || r.Change.Actions.Forget() {
			continue
		}
		if strings.HasPrefix(r.ProviderName, "registry.opentofu.org/") {
			p.Tool = "opentofu"
		}
		c := r.Change
		t := &transition{
			address: r.Address, actions: c.Actions, referred: p.referred, code: blocks[indexes.ReplaceAllString(r.Address, "")],
			before: newObject(r.Address, r.Type, c.Before, nil, c.BeforeSensitive),
			after:  newObject(r.Address, r.Type, c.After, c.AfterUnknown, c.AfterSensitive),
		}
		// A value that has just been marked sensitive, or just ceased to be, is the same secret on the other side.
		t.before.hide(c.AfterSensitive)
		t.after.hide(c.BeforeSensitive)
		p.learn(t.before, true)
		p.learn(t.after, true)
		all = append(all, t)
	}
	return all
}
