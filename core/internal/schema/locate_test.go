package schema_test

import (
	"testing"

	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

func TestARefusalNamesThePlaceOfARuleThatNoTypeCaptures(t *testing.T) {
	const document = `{"required": ["id"], "dependentRequired": {"id": ["kind"]}, "$defs": {"set": {"uniqueItems": true}}, "properties": {
		"tags": {"anyOf": [{"type": "array", "uniqueItems": true}, {"type": "null"}]},
		"rows": {"minItems": 2, "items": {"required": ["n"], "properties": {"a/b": {"$ref": "#/$defs/set"}}}},
		"some": {"contains": {"const": 1}}}}`
	decoded, err := value.Decode([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	compiled, _ := schema.New(decoded)
	for members, want := range map[string]string{
		`"tags": [1, 2, 1]`: "/input/tags",
		`"rows": [{"n": 1, "a/b": [1]}, {"n": 2, "a/b": [2, 2]}]`: "/input/rows/1/a~1b",
		`"some": [2, 3]`: "/input/some",
	} {
		v, err := value.Decode([]byte(`{"id": 1, "kind": "k", ` + members + `}`))
		if err != nil {
			t.Fatal(err)
		}
		issues := compiled.Validate(v)
		found := schema.Refusal("no", "/input", issues).Diagnostics
		if len(found) != 1 || found[0].Path != want {
			t.Fatalf("%s gives %+v, want one at %s", members, found, want)
		}
		if issues[0].String() != issues[0].Message {
			t.Errorf("a replay would get the other message %q", issues[0])
		}
	}
}
