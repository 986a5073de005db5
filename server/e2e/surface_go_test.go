package e2e_test

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

const modulePrefix = "github.com/wf/wf/"

// goSurface has a line for each exported name of the packages that another module can import.
func goSurface(t *testing.T) (lines []string) {
	list := exec.Command("go", "list", "-export", "-deps", "-f", "{{if ne .Name `main`}}{{.ImportPath}}={{.Export}}{{end}}", "./...")
	list.Dir = harness.Root(t)
	output, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for line := range strings.Lines(string(output)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), "=")
		files[path] = file
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(files[path]) })
	for path, file := range files {
		short, ours := strings.CutPrefix(path, modulePrefix)
		if !ours || file == "" || strings.Contains(path, "/internal") {
			continue
		}
		pkg, err := compiled.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				lines = append(lines, objectLines(short+"."+name, pkg.Scope().Lookup(name))...)
			}
		}
	}
	return lines
}

func objectLines(name string, object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("%s %s = %s", name, typeText(object.Type()), object.Val().ExactString())}
	case *types.TypeName:
		return typeLines(name, object.Type())
	}
	return []string{name + " " + typeText(object.Type())}
}

// typeLines gives an interface one line, since one more method breaks whoever implements it.
func typeLines(name string, t types.Type) (lines []string) {
	switch under := t.Underlying().(type) {
	case *types.Interface:
		var methods []string
		for method := range under.Methods() {
			methods = append(methods, method.Name()+" "+typeText(method.Type()))
		}
		return []string{fmt.Sprintf("%s interface { %s }", name, strings.Join(methods, "; "))}
	case *types.Struct:
		lines = []string{name + " struct"}
		for field := range under.Fields() {
			if field.Exported() {
				lines = append(lines, name+"."+field.Name()+" "+typeText(field.Type()))
			}
		}
	default:
		lines = []string{name + " " + typeText(under)}
	}
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if method.Obj().Exported() {
			lines = append(lines, name+"."+method.Obj().Name()+" "+typeText(method.Type()))
		}
	}
	return lines
}

// typeText leaves out the names of a function's parameters, which may change.
func typeText(t types.Type) string {
	if signature, ok := t.(*types.Signature); ok {
		t = types.NewSignatureType(nil, nil, nil, nameless(signature.Params()), nameless(signature.Results()), signature.Variadic())
	}
	return types.TypeString(t, (*types.Package).Name)
}

func nameless(tuple *types.Tuple) *types.Tuple {
	var vars []*types.Var
	for v := range tuple.Variables() {
		vars = append(vars, types.NewParam(token.NoPos, nil, "", v.Type()))
	}
	return types.NewTuple(vars...)
}
