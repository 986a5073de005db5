package machine

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wf/wf/core/internal/workflow"
)

func TestEveryKindOfStepHasABehavior(t *testing.T) {
	for _, kind := range workflow.Kinds() {
		if behaviors[kind] == nil {
			t.Errorf("the kind %q has no behavior; add a file step_%s.go that registers one", kind, kind)
		}
	}
}

// The linter keeps out the clock and the imports that do I/O. It has no rule for statements.
func TestTheMachineStartsNoGoroutine(t *testing.T) {
	names, _ := filepath.Glob("*.go")
	if len(names) == 0 {
		t.Fatal("there are no files")
	}
	files := token.NewFileSet()
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(files, name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			switch node.(type) {
			case *ast.GoStmt, *ast.ChanType:
				t.Errorf("%s: the machine must be a pure function of its events", files.Position(node.Pos()))
			}
		}
	}
}
