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

// guardedYAML gives the answers of the stock yaml.parse, which writes out every
// alias before it finds that the result is too large.
func guardedYAML(stock functions.FunctionOp) functions.FunctionOp {
	return func(args ...ref.Val) ref.Val {
		var text types.String
		if len(args) > 0 {
			text, _ = args[0].(types.String)
		}
		if len(text) > maxYAMLBytes || !strings.Contains(string(text), "*") {
			return stock(args...)
		}
		var v any
		decoder, m := yaml.NewDecoder(strings.NewReader(string(text))), yamlMeasure{}
		if decoder.Decode(&v) != nil || !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
			return stock(args...)
		}
		switch m.add(v); {
		case m.bytes <= maxYAMLBytes:
			return stock(args...)
		case m.notJSON:
			return types.OptionalNone
		}
		return types.NewErr("json parse error: string size exceeds maximum allowed limit of %d bytes", maxYAMLBytes)
	}
}

// yamlMeasure adds up the strings of a decoded document, which its aliases share.
type yamlMeasure struct {
	bytes   int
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
