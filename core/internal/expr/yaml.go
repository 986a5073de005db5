package expr

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"go.yaml.in/yaml/v3"

	"github.com/wf/wf/internal/lazy"
)

// maxYAMLBytes is the stock yaml.parse's limit on a text, and on its value as JSON.
const maxYAMLBytes = 10 << 20

// withAliasLimit gives the same answers as the stock yaml.parse, but sooner for a
// document whose aliases expand beyond the limit. The stock function writes out
// every alias before it finds that the result is too large.
func withAliasLimit(stock functions.FunctionOp) functions.FunctionOp {
	return func(args ...ref.Val) ref.Val {
		var text types.String
		if len(args) > 0 {
			text, _ = args[0].(types.String)
		}
		mayHaveAliases := strings.Contains(string(text), "*")
		if len(text) > maxYAMLBytes || !mayHaveAliases {
			return stock(args...)
		}
		document, ok := decodeOneDocument[any](string(text))
		if !ok {
			return stock(args...)
		}
		var measure yamlMeasure
		measure.add(document)
		if measure.bytes <= maxYAMLBytes {
			return stock(args...)
		}
		if measure.notJSON {
			return types.OptionalNone
		}
		return types.NewErr("json parse error: string size exceeds maximum allowed limit of %d bytes", maxYAMLBytes)
	}
}

// readYAML is yaml.parse from Version2 on. It reads scalars as those of a workflow's file are read: see keepAsText.
func readYAML(text string) (ref.Val, error) {
	if len(text) > maxYAMLBytes {
		return nil, errYAMLTooLarge
	}
	root, ok := decodeOneDocument[yaml.Node](text)
	if !ok {
		return types.OptionalNone, nil
	}
	keepAsText(&root)
	var document any
	if root.Decode(&document) != nil {
		return types.OptionalNone, nil
	}
	var measure yamlMeasure
	measure.add(document)
	if measure.bytes > maxYAMLBytes {
		return nil, errYAMLTooLarge
	}
	encoded, _ := json.Marshal(document) // What JSON can't hold gives no text, and so no value.
	return parseJSON(types.String(encoded)), nil
}

var errYAMLTooLarge = fmt.Errorf("the text of yaml.parse, or its value, exceeds the limit of %d bytes", maxYAMLBytes)

var leadingZero = lazy.Regexp(`^[+-]?0[\d_]`)

// keepAsText makes text of every key, of a date, and of a number with leading zeros, which would lose digits or be read as octal.
func keepAsText(node *yaml.Node) {
	for i, child := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0 && child.Tag != "!!merge"
		isText := isKey || child.Tag == "!!timestamp" || leadingZero().MatchString(child.Value)
		if child.Kind == yaml.ScalarNode && isText && child.Tag != "!!binary" {
			child.Tag = "!!str"
		}
		keepAsText(child)
	}
}

// decodeOneDocument reports false unless the text is exactly one valid YAML document.
func decodeOneDocument[T any](text string) (T, bool) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document T
	if err := decoder.Decode(&document); err != nil {
		return document, false
	}
	var next yaml.Node
	return document, errors.Is(decoder.Decode(&next), io.EOF)
}

// yamlMeasure adds up the strings of a decoded document, which its aliases share.
type yamlMeasure struct {
	bytes int
	// notJSON says that the document has a number that is not finite.
	notJSON bool
}

func (m *yamlMeasure) add(v any) {
	switch v := v.(type) {
	case string:
		m.bytes += len(v)
	case float64:
		m.notJSON = m.notJSON || math.IsNaN(v) || math.IsInf(v, 0)
	case []any:
		for _, item := range v {
			m.add(item)
		}
	case map[string]any:
		for key, item := range v {
			m.bytes += len(key)
			m.add(item)
		}
	case map[any]any:
		for key, item := range v {
			name, _ := key.(string)
			m.bytes += len(name)
			m.add(item)
		}
	}
}
