package expr

import (
	"errors"
	"io"
	"math"
	"strings"

	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"go.yaml.in/yaml/v3"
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
		document, ok := decodeOneDocument(string(text))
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

// decodeOneDocument reports false unless the text is exactly one valid YAML document.
func decodeOneDocument(text string) (any, bool) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document any
	if err := decoder.Decode(&document); err != nil {
		return nil, false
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
