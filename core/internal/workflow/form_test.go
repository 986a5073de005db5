package workflow

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wf/wf/core/internal/value"
)

func TestTheEditorHasAControlForEachKey(t *testing.T) {
	if _, err := value.Decode([]byte(FormSchema())); err != nil {
		t.Fatalf("the forms are not JSON: %v", err)
	}
	script, err := os.ReadFile(projectRoot + "server/internal/console/static/editor/fields/controls.js")
	if err != nil {
		t.Fatal(err)
	}
	keys := slices.Clone(kinds.step.keys)
	for _, object := range kinds.objectTypes() {
		if object != concurrencyObject {
			keys = append(keys, object.keys...)
		}
	}
	// The console's table of controls has no line for these.
	implied := []control{constantControl, graphControl, stepControl}
	for _, k := range keys {
		c := controlOf(k)
		if !slices.Contains(implied, c) && !strings.Contains(string(script), "\n  "+string(c)+": ") {
			t.Errorf("%q has the control %q, which the console lacks", k.name, c)
		}
		if c == constantControl && strings.Contains(k.doc, "template") && !strings.Contains(k.doc, "not a template") {
			t.Errorf("%q is a template, but its form takes no expression: give it a control", k.name)
		}
	}
}
