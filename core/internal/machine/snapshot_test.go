package machine

import (
	"strings"
	"testing"
)

func TestASnapshotCoversEveryFieldOfTheMachine(t *testing.T) {
	layout, err := snapshotFormat.Layout()
	if err != nil {
		t.Fatalf("%v; give the field another type, or see snapshot.go", err)
	}
	// Any other struct is most likely a part of the program, whose copy would not compare equal to it.
	isCopied := map[string]bool{"machine": true, "journal": true, "diag": true, "time": true}
	_, structs, _ := strings.Cut(layout, "\n")
	for line := range strings.Lines(structs) {
		if pkg, _, _ := strings.Cut(line, "."); !isCopied[pkg] {
			t.Errorf("a snapshot would copy what it should refer to, as snapshot.go explains: %s", line)
		}
	}
	for _, name := range []string{"Machine", "frame", "task", "children", "pager", "Call", "Interrupt", "timer", "state", "cell", "results"} {
		if !strings.Contains(structs, "machine."+name+":") {
			t.Errorf("a snapshot lacks the type %s", name)
		}
	}
}
