package patch

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wf/wf/core/diag"
)

// The sketch must judge each operation as the library does.
func TestAPatchIsItsOperationsOneByOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	path := func() string {
		return pick("/a", "/b", "/c") + pick("", "", "/0", "/1", "/-", "/a", "/0/a", "/a/0", "/a~1b")
	}
	const start = `{"b":[{"a":1},[2]],"a":{"z":0,"a":[3]}}`
	applied := 0
	for range 500 {
		var ops []diag.PatchOp
		want := []byte(start)
		for range 12 {
			op := diag.PatchOp{Op: pick("add", "remove", "replace", "move", "copy"), Path: path(), From: path(), Value: []byte(pick(`7`, `[8]`, `{"y":1,"a":2}`))}
			next, refused := Exact(want, []diag.PatchOp{op})
			got, err := Apply([]byte(start), append(ops, op), 1<<20, 200)
			if (err == nil) != (refused == nil) || string(got) != string(next) || err != nil && !strings.Contains(err.Error(), "of the patch (") {
				t.Fatalf("%s %s from %s on %s: got %s, %v; want %s, %v", op.Op, op.Path, op.From, want, got, err, next, refused)
			}
			if err == nil {
				ops, want, applied = append(ops, op), next, applied+1
			}
		}
	}
	if applied < 1000 {
		t.Errorf("only %d operations could be applied", applied)
	}
}

func TestAnIDFindsAStepInAnyBlock(t *testing.T) {
	const doc = `{"steps":[{"id":"s","switch":[{},{"steps":[{"id":"p","parallel":{"a/b":{"steps":[` +
		`{"id":"f","foreach":[],"steps":[{"id":"x","value":1}]}]}}}]}]}]}`
	replace := func(path string) ([]byte, error) {
		return Apply([]byte(doc), []diag.PatchOp{{Op: "replace", Path: path, Value: []byte("2")}}, 1<<20, 200)
	}
	if got, err := replace("/steps/@x/value"); err != nil || string(got) != strings.Replace(doc, "1", "2", 1) {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := replace("/steps/@nothing/value"); err == nil || !strings.Contains(err.Error(), "known: f, p, s, x") {
		t.Errorf("got %v", err)
	}
}
