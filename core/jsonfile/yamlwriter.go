package jsonfile

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// yamlWriter writes YAML nodes as JSON, with aliases and merges expanded.
type yamlWriter struct {
	out []byte
	// budget is spent on each node visited, which bounds what aliases can cost.
	budget int
}

func (w *yamlWriter) visit(node *yaml.Node, depth int) (*yaml.Node, error) {
	target := resolved(node)
	if depth >= maxDepth && target.Kind != yaml.ScalarNode {
		return nil, tooDeep(node.Line)
	}
	if w.budget -= 4 + len(target.Value); w.budget < 0 {
		return nil, errorAt(node.Line, "aliases expand to more than ten times the size of the file")
	}
	return target, nil
}

func (w *yamlWriter) value(node *yaml.Node, depth int) error {
	node, err := w.visit(node, depth)
	if err != nil {
		return err
	}
	switch tag := node.ShortTag(); {
	case !strings.HasPrefix(tag, "!!"):
		return errorAt(node.Line, "the tag %s has no meaning in JSON; put text that starts with ! in quotes", tag)
	case node.Kind == yaml.MappingNode:
		return w.object(node, depth)
	case node.Kind == yaml.SequenceNode:
		return w.array(node, depth)
	}
	return w.scalar(node)
}

func (w *yamlWriter) array(node *yaml.Node, depth int) error {
	w.out = append(w.out, '[')
	for i, element := range node.Content {
		if i > 0 {
			w.out = append(w.out, ',')
		}
		if err := w.value(element, depth+1); err != nil {
			return err
		}
	}
	w.out = append(w.out, ']')
	return nil
}

func (w *yamlWriter) object(node *yaml.Node, depth int) error {
	members, err := w.members(node, depth)
	if err != nil {
		return err
	}
	w.out = append(w.out, '{')
	for i, m := range members {
		if i > 0 {
			w.out = append(w.out, ',')
		}
		w.quote(m.key)
		w.out = append(w.out, ':')
		if err := w.value(m.value, depth+1); err != nil {
			return err
		}
	}
	w.out = append(w.out, '}')
	return nil
}

type yamlMember struct {
	key   string
	value *yaml.Node
}

// members returns a mapping's own members, then those that "<<" adds.
func (w *yamlWriter) members(node *yaml.Node, depth int) ([]yamlMember, error) {
	var members, inherited []yamlMember
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, err := w.visit(pair[0], depth)
		switch {
		case err != nil:
			return nil, err
		case key.Kind != yaml.ScalarNode:
			return nil, errorAt(key.Line, "a key must be text; put text that starts with { or [ in quotes")
		case seen[key.Value]:
			return nil, errorAt(pair[0].Line, "duplicate key %q", key.Value)
		case key.ShortTag() == "!!merge":
			if inherited, err = w.merged(pair[1], depth+1); err != nil {
				return nil, err
			}
		default:
			members = append(members, yamlMember{key.Value, pair[1]})
		}
		seen[key.Value] = true
	}
	for _, m := range inherited {
		if w.budget--; !seen[m.key] {
			seen[m.key] = true
			members = append(members, m)
		}
	}
	return members, nil
}

func (w *yamlWriter) merged(node *yaml.Node, depth int) ([]yamlMember, error) {
	node, err := w.visit(node, depth)
	switch {
	case err != nil:
		return nil, err
	case node.Kind == yaml.MappingNode:
		return w.members(node, depth)
	case node.Kind == yaml.ScalarNode:
		return nil, errorAt(node.Line, "<< takes a mapping or a list of mappings")
	}
	var all []yamlMember
	for _, element := range node.Content {
		members, err := w.merged(element, depth+1)
		if err != nil {
			return nil, err
		}
		all = append(all, members...)
	}
	return all, nil
}

// scalar keeps as text what JSON has no type for, such as a date, and a number
// with leading zeros, which would lose digits or be read as octal.
func (w *yamlWriter) scalar(node *yaml.Node) error {
	tag := node.ShortTag()
	number := tag == "!!int" || tag == "!!float"
	switch text := jsontext.Value(node.Value); {
	case number && text.Kind() == jsontext.KindNumber && text.IsValid():
		w.out = append(w.out, text...)
	case number && !hasLeadingZero(node.Value), tag == "!!bool", tag == "!!null":
		var value any
		err := node.Decode(&value)
		encoded, notJSON := json.Marshal(value)
		if err != nil || notJSON != nil {
			return errorAt(node.Line, "%.40s is no JSON value; put it in quotes if it is text", node.Value)
		}
		w.out = append(w.out, encoded...)
	default:
		w.quote(node.Value)
	}
	return nil
}

func hasLeadingZero(number string) bool {
	digits := strings.TrimLeft(number, "+-")
	return len(digits) > 1 && digits[0] == '0' && strings.ContainsRune("0123456789_", rune(digits[1]))
}

func (w *yamlWriter) quote(text string) {
	w.out, _ = jsontext.AppendQuote(w.out, text) // The parser has refused invalid UTF-8.
}
