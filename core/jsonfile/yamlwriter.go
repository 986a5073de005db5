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

// visit charges a node to the budget and checks its depth. It returns the node, or the one that it is an alias of.
func (w *yamlWriter) visit(node *yaml.Node, depth int) (*yaml.Node, error) {
	target := followAlias(node)
	if depth >= maxDepth && target.Kind != yaml.ScalarNode {
		return nil, tooDeep(node.Line)
	}
	w.budget -= 4 + len(target.Value)
	if w.budget < 0 {
		return nil, errorAt(node.Line, "aliases expand to more than ten times the size of the file")
	}
	return target, nil
}

func (w *yamlWriter) value(node *yaml.Node, depth int) error {
	node, err := w.visit(node, depth)
	if err != nil {
		return err
	}
	tag := node.ShortTag()
	switch {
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

// members returns a mapping's own members, then those that "<<" adds. Of two
// members with one key, the mapping's own wins, and else the first merged.
func (w *yamlWriter) members(node *yaml.Node, depth int) ([]yamlMember, error) {
	var members, inherited []yamlMember
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, err := w.visit(pair[0], depth)
		if err != nil {
			return nil, err
		}
		if key.Kind != yaml.ScalarNode {
			return nil, errorAt(key.Line, "a key must be text; put text that starts with { or [ in quotes")
		}
		if seen[key.Value] {
			return nil, duplicateKey(pair[0].Line, key.Value)
		}
		seen[key.Value] = true
		if key.ShortTag() != "!!merge" {
			members = append(members, yamlMember{key: key.Value, value: pair[1]})
			continue
		}
		inherited, err = w.merged(pair[1], depth+1)
		if err != nil {
			return nil, err
		}
	}
	for _, m := range inherited {
		w.budget--
		if !seen[m.key] {
			seen[m.key] = true
			members = append(members, m)
		}
	}
	return members, nil
}

// merged returns the members that the value of "<<" brings: a mapping's, or those of a list of mappings.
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
	isNumber := tag == "!!int" || tag == "!!float"
	if isNumber && isJSONNumber(node.Value) {
		w.out = append(w.out, node.Value...) // Copying it keeps every digit.
		return nil
	}
	if isNumber && !hasLeadingZero(node.Value) {
		return w.reencode(node)
	}
	if tag == "!!bool" || tag == "!!null" {
		return w.reencode(node)
	}
	w.quote(node.Value)
	return nil
}

// reencode writes a scalar that YAML may spell differently from JSON, such as 0x1F, True or ~.
func (w *yamlWriter) reencode(node *yaml.Node) error {
	var value any
	decodeErr := node.Decode(&value)
	encoded, encodeErr := json.Marshal(value)
	if decodeErr != nil || encodeErr != nil {
		return errorAt(node.Line, "%.40s is no JSON value; put it in quotes if it is text", node.Value)
	}
	w.out = append(w.out, encoded...)
	return nil
}

func isJSONNumber(text string) bool {
	value := jsontext.Value(text)
	return value.Kind() == jsontext.KindNumber && value.IsValid()
}

func hasLeadingZero(number string) bool {
	digits := strings.TrimLeft(number, "+-")
	return len(digits) > 1 && digits[0] == '0' && strings.ContainsRune("0123456789_", rune(digits[1]))
}

func (w *yamlWriter) quote(text string) {
	w.out, _ = jsontext.AppendQuote(w.out, text) // The parser has refused invalid UTF-8.
}
