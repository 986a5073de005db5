package expr

import (
	"strings"

	"cel.dev/cel-go/common/ast"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// Template is a JSON value whose strings may hold expressions. At most one of
// Parts, Fields and Items is set; with none, it is the scalar Source.
type Template struct {
	// Path is a JSON Pointer to the template in its document.
	Path string
	// Source is the value as it was written.
	Source any
	// Parts is set for a string that has "${" in it.
	Parts []Part
	// Fields is set for an object.
	Fields map[string]*Template
	// Items is set for a list.
	Items []*Template

	// keys holds the keys of Fields, sorted, so that the first error is always the same one.
	keys []string
	// isKey is set by MarkAsKey.
	isKey bool
}

// Part is a piece of a string: plain text, or an expression with its "${" and "}".
type Part struct {
	Text string
	// Expr is nil for plain text.
	Expr *Expr

	// start is the offset of an expression in its string.
	start int
}

// Parse reads the template v, which stands at path. An expression that doesn't
// parse gives a diagnostic, and is then of any type.
func Parse(v any, path string) (*Template, []diag.Diagnostic) {
	t := &Template{Path: path, Source: v}
	var problems []diag.Diagnostic
	parseChild := func(v any, path string) *Template {
		parsed, found := Parse(v, path)
		problems = append(problems, found...)
		return parsed
	}
	switch v := v.(type) {
	case string:
		if strings.Contains(v, "${") {
			t.Parts, problems = split(v, path)
		}
	case []any:
		t.Items = make([]*Template, len(v))
		for i, item := range v {
			t.Items[i] = parseChild(item, value.Index(path, i))
		}
	case map[string]any:
		t.Fields = make(map[string]*Template, len(v))
		t.keys = value.Keys(v)
		for _, key := range t.keys {
			t.Fields[key] = parseChild(v[key], value.Key(path, key))
		}
	}
	return t, problems
}

// Whole returns the expression of a string that is exactly one expression, and
// otherwise nil. Such a string gives a value of any type, and not only text.
// The template may be nil.
func (t *Template) Whole() *Expr {
	if t == nil || len(t.Parts) != 1 {
		return nil
	}
	return t.Parts[0].Expr
}

// wholeTree returns the syntax tree of Whole, or nil if there is none or it doesn't parse.
func (t *Template) wholeTree() ast.Expr {
	if e := t.Whole(); e != nil {
		return e.tree
	}
	return nil
}

// Walk calls visit for t and each template in it.
func (t *Template) Walk(visit func(*Template)) {
	visit(t)
	for _, key := range t.keys {
		t.Fields[key].Walk(visit)
	}
	for _, item := range t.Items {
		item.Walk(visit)
	}
}

// Reach follows a JSON Pointer as far as the template is written out, and
// returns what is left of the pointer.
func (t *Template) Reach(pointer string) (reached *Template, rest string) {
	for _, token := range value.Tokens(pointer) {
		segment := value.Key("", token)
		next := t.Fields[token]
		for i, item := range t.Items {
			if value.Index("", i) == segment {
				next = item
			}
		}
		if next == nil {
			break
		}
		t = next
		pointer = pointer[len(segment):]
	}
	return t, pointer
}

// Replace returns the patch that puts v in the template's place.
func (t *Template) Replace(v any) []diag.PatchOp {
	return []diag.PatchOp{{Op: "replace", Path: t.Path, Value: value.Encode(v)}}
}
