package bounded

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	maxDepth = 200
	// maxRepeated is how many bytes aliases may add to a text, as a multiple of its length.
	maxRepeated = 64
)

// CheckYAML refuses a document, parsed from length bytes, that nests too deeply or that aliases make too large.
func CheckYAML(document *yaml.Node, length int) error {
	return (&budget{maxRepeated * length}).spend(document, 0)
}

type budget struct{ left int }

func (b *budget) spend(node *yaml.Node, depth int) error {
	const perNode = 16 // A node costs far more than a byte of a value.
	b.left -= perNode + len(node.Value)
	switch {
	case depth > maxDepth:
		return fmt.Errorf("line %d: this is nested deeper than %d, or holds an alias of itself; flatten it", node.Line, maxDepth)
	case b.left < 0:
		return fmt.Errorf("line %d: aliases repeat this too often; use fewer", node.Line)
	case node.Alias != nil:
		return b.spend(node.Alias, depth+1)
	}
	for _, child := range node.Content {
		if err := b.spend(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// YAMLToJSON returns each document in a text as JSON, in time that grows only as the text does.
// The library's own decoder compares every key of a map with every other.
func YAMLToJSON(text string) (documents []string, _ error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	room := budget{maxRepeated * len(text)}
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if err := room.spend(&document, 0); err != nil {
			return nil, err
		}
		value, err := valueOf(document.Content[0])
		if err != nil {
			return nil, err
		}
		encoded, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		documents = append(documents, string(encoded))
	}
}

func valueOf(node *yaml.Node) (value any, err error) {
	switch node.Kind {
	case yaml.AliasNode:
		return valueOf(node.Alias)
	case yaml.MappingNode:
		return membersOf(node)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			if items[i], err = valueOf(item); err != nil {
				return nil, err
			}
		}
		return items, nil
	default:
		err = node.Decode(&value)
		return value, err
	}
}

func membersOf(mapping *yaml.Node) (map[string]any, error) {
	members := map[string]any{}
	var merged []any
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := pair[0]
		value, err := valueOf(pair[1])
		_, repeated := members[key.Value]
		list, isList := value.([]any)
		switch {
		case err != nil:
			return nil, err
		case repeated || key.Kind != yaml.ScalarNode:
			return nil, fmt.Errorf("line %d: this key comes twice, or is no plain text", key.Line)
		case key.Tag != "!!merge":
			members[key.Value] = value
		case isList:
			merged = append(merged, list...)
		default:
			merged = append(merged, value)
		}
	}
	for _, defaults := range merged {
		defaults, isMap := defaults.(map[string]any)
		if !isMap {
			return nil, fmt.Errorf("line %d: only maps can be merged", mapping.Line)
		}
		for key, value := range defaults {
			if _, set := members[key]; !set {
				members[key] = value
			}
		}
	}
	return members, nil
}
