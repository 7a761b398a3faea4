package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

func badValue(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", node.Line, fmt.Sprintf(format, args...))
}

// plain strips the library's prefixes from an error that already names its line.
func plain(err error) error {
	if typed, ok := errors.AsType[*yaml.TypeError](err); ok {
		return errors.New(strings.Join(typed.Errors, "; "))
	}
	return errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
}

// checkWidth refuses a map that the library would take long over: it compares every key with every other.
func checkWidth(node *yaml.Node) error {
	const maxKeys = 1000
	if node.Kind == yaml.MappingNode && len(node.Content) > 2*maxKeys {
		return badValue(node, "this has over %d keys, which no setting needs; check that it is the right file", maxKeys)
	}
	for _, child := range node.Content {
		if err := checkWidth(child); err != nil {
			return err
		}
	}
	return nil
}

// checkShape rejects unknown keys and misplaced lists at every depth. The
// library's own check stops at each type that decodes itself, and speaks of Go types.
func checkShape(node *yaml.Node, t reflect.Type) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	keys, types := keysOf(t)
	switch {
	case node.Tag == "!!null":
		return nil
	case t == reflect.TypeFor[Versions]():
		return checkList(node, reflect.TypeFor[string]())
	case t.Kind() == reflect.Slice:
		return checkList(node, t.Elem())
	case len(keys) == 0:
		if node.Kind != yaml.ScalarNode && t.Kind() != reflect.Map {
			return badValue(node, "want a single value here")
		}
		return nil
	case node.Kind != yaml.MappingNode:
		return badValue(node, "want key: value pairs here; the keys are %s", strings.Join(keys, ", "))
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key, valueType := pair[0], t
		if i := slices.Index(keys, key.Value); i >= 0 {
			valueType = types[i]
		} else if key.Tag != "!!merge" {
			return badValue(key, "unknown key %q; the keys here are %s", key.Value, strings.Join(keys, ", "))
		}
		if err := checkShape(pair[1], valueType); err != nil {
			return err
		}
	}
	return nil
}

func checkList(node *yaml.Node, element reflect.Type) error {
	if node.Kind != yaml.SequenceNode {
		return badValue(node, "want a list here; write [a, b] or start each item with a dash")
	}
	for _, item := range node.Content {
		if item.Tag == "!!null" {
			return badValue(item, "this list item is empty; fill it in or remove it")
		}
		if err := checkShape(item, element); err != nil {
			return err
		}
	}
	return nil
}

func keysOf(t reflect.Type) (keys []string, types []reflect.Type) {
	if t.Kind() != reflect.Struct {
		return nil, nil
	}
	for field := range t.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" && key != "-" {
			keys, types = append(keys, key), append(types, field.Type)
		}
	}
	return keys, types
}
