package workflow

import (
	"os"
	"slices"
	"testing"

	"github.com/wf/wf/core/internal/value"
)

func TestTheEditorsSchemaHasTheParsersKeys(t *testing.T) {
	data, err := os.ReadFile("../../../configs/workflow.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	doc, _ := value.Decode(data)
	for path, keys := range map[string][]string{
		"": documentKeys, "/$defs/step": stepKeys, "/$defs/ref": refKeys, "/$defs/retry": retryKeys,
		"/$defs/case": caseKeys, "/$defs/branch": branchKeys, "/$defs/interrupt": interruptKeys,
		"/properties/state_schema/properties/properties/additionalProperties": varKeys,
	} {
		props, _ := value.At(doc, path+"/properties")
		declared, _ := props.(map[string]any)
		if got := value.Keys(declared); !slices.Equal(got, slices.Sorted(slices.Values(keys))) {
			t.Errorf("%s has %v, and the parser %v", path, got, keys)
		}
	}
}
