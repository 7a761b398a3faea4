package terraform

import (
	"regexp"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

// values has what an expression may refer to, by its module's address and the reference: "module.eks.var.size".
type values map[string]any

// valuesOf gathers a plan's variables, those that its modules are given, and the attributes of what it reads or manages.
func valuesOf(plan *tfjson.Plan) values {
	all := values{}
	for name, variable := range plan.Variables {
		if variable != nil {
			all["var."+name] = variable.Value
		}
	}
	if plan.PriorState != nil && plan.PriorState.Values != nil {
		all.addResources(plan.PriorState.Values.RootModule)
	}
	if plan.Config != nil {
		all.addInputs("", plan.Config.RootModule)
	}
	return all
}

func (all values) addResources(m *tfjson.StateModule) {
	if m == nil {
		return
	}
	for _, r := range m.Resources {
		if r != nil {
			all[r.Address] = r.AttributeValues
		}
	}
	for _, child := range m.ChildModules {
		all.addResources(child)
	}
}

func (all values) addInputs(module string, m *tfjson.ConfigModule) {
	if m == nil {
		return
	}
	for name, call := range m.ModuleCalls {
		if call == nil || call.Module == nil {
			continue
		}
		inner := module + "module." + name + "."
		for variable, declared := range call.Module.Variables {
			if given, isGiven := call.Expressions[variable]; isGiven {
				all[inner+"var."+variable] = all.of(module, given)
			} else if declared != nil {
				all[inner+"var."+variable] = declared.Default
			}
		}
		all.addInputs(inner, call.Module)
	}
}

// of returns the value of a constant, or of the one thing that an expression refers to. It is nil if the plan does not show it.
func (all values) of(module string, e *tfjson.Expression) any {
	switch {
	case e == nil || e.ExpressionData == nil:
		return nil
	case len(e.References) == 0 && e.ConstantValue != tfjson.UnknownConstantValue:
		return e.ConstantValue
	case len(e.References) == 0:
		return nil
	}
	// A reference is listed whole, and then as each shorter part of itself.
	whole := e.References[0]
	if slices.ContainsFunc(e.References, func(part string) bool { return !strings.HasPrefix(whole, part) }) {
		return nil
	}
	path := strings.Split(whole, ".")
	for n := range len(path) + 1 {
		value, known := all[module+strings.Join(path[:n], ".")]
		if !known {
			continue
		}
		for _, member := range path[n:] {
			members, _ := value.(map[string]any)
			value = members[member]
		}
		return value
	}
	return nil
}

var inModule = regexp.MustCompile(`^(module\.[^.]+\.)*`)

// valueOf returns what the code gives an attribute, or nil if the plan does not show that.
func (t *transition) valueOf(e *tfjson.Expression) any {
	return t.referred.of(inModule.FindString(indexes.ReplaceAllString(t.address, "")), e)
}
