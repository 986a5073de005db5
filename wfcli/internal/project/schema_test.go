package project

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/wf/wf/core"
)

func keysOf[T any](t *testing.T) []string {
	inferred, err := jsonschema.For[T](nil)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Sorted(maps.Keys(inferred.Properties))
}

func TestTheSchemaHasTheKeysOfTheFile(t *testing.T) {
	text, err := os.ReadFile("../../../configs/project.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(text, &schema); err != nil {
		t.Fatal(err)
	}
	for part, want := range map[*jsonschema.Schema][]string{
		&schema: keysOf[File](t),
		schema.Properties["environments"].AdditionalProperties: keysOf[Environment](t),
		schema.Defs["deployment"]:                              keysOf[Deployment](t),
		schema.Defs["trigger"]:                                 keysOf[Trigger](t),
	} {
		if diff := cmp.Diff(want, slices.Sorted(maps.Keys(part.Properties))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestATriggerHasEveryParameterThatHoldsNoSecret(t *testing.T) {
	operations := core.Operations()
	save := operations[slices.IndexFunc(operations, func(o core.Operation) bool { return o.Name == "trigger.save" })]
	want := []string{"paused"}
	for _, p := range save.Params {
		if p.Name != "secret" && p.Name != "rotate" {
			want = append(want, p.Name)
		}
	}
	slices.Sort(want)
	if diff := cmp.Diff(want, keysOf[Trigger](t)); diff != "" {
		t.Error(diff)
	}
}
