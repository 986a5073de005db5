package std

import (
	"encoding/json"

	"github.com/google/uuid"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources/internal/builtin"
)

// Description is what source.inspect says about wf.std.
const Description = "Constants, time, ids, JSON, CSV, HTML, XML and feeds. State reducers: replace, append, merge, add, min, max, union."

// New returns the source wf.std, which has no settings.
func New() capability.Source {
	return builtin.New("wf.std",
		constant(), now(), newUUID(), parseJSON(), parseCSV(), formatCSV(), formatTime(),
		parseTime(), parseHTML(), parseXML(), parseFeed(),
	)
}

// valueField is an input or an output of the form {"value": …}.
type valueField struct {
	Value json.RawMessage `json:"value"`
}

// textField is an input or an output of the form {"text": "…"}.
type textField struct {
	Text string `json:"text"`
}

// textOutput is the schema of a textField.
const textOutput = `{"type":"object","required":["text"],"properties":{"text":{"type":"string"}}}`

// constant's output schema has x-wf-same-as, which gives the output the type of the input's "value".
func constant() builtin.Function {
	return builtin.Function{
		Name:        "constant",
		Description: "Output the given value unchanged.",
		Input: `{"type":"object","required":["value"],"additionalProperties":false,"properties":{
			"value":{"description":"Any JSON value."}}}`,
		Output: `{"type":"object","required":["value"],"properties":{"value":{"x-wf-same-as":"value"}}}`,
		Run:    builtin.Typed(func(in valueField) (any, error) { return in, nil }),
	}
}

func newUUID() builtin.Function {
	return builtin.Function{
		Name:        "uuid",
		Description: "Make a random UUID (version 4).",
		Input:       `{"type":"object","additionalProperties":false,"properties":{}}`,
		Output:      `{"type":"object","required":["uuid"],"properties":{"uuid":{"type":"string","format":"uuid"}}}`,
		Run: builtin.Typed(func(struct{}) (any, error) {
			return map[string]string{"uuid": uuid.NewString()}, nil
		}),
	}
}
