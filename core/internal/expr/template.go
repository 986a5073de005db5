// Package expr parses, types and evaluates templates and their CEL expressions.
//
// It uses cel-go's parser and evaluator but not its checker, which refuses much
// that is natural on JSON. Types are inferred over the syntax tree instead.
package expr

import (
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// Template is a JSON value whose strings may hold expressions. At most one of
// Parts, Fields and Items is set; with none, it is the scalar Source.
type Template struct {
	// Path is where it stands in the document.
	Path   string
	Source any
	Parts  []Part
	Fields map[string]*Template
	Items  []*Template

	keys []string
}

// Part is a piece of a string: plain text, or an expression with its "${" and "}".
type Part struct {
	Text string
	Expr *Expr
}

// Parse reads the template v, which stands at path. An expression that doesn't
// parse gives a diagnostic, and is then of any type.
func Parse(v any, path string) (*Template, []diag.Diagnostic) {
	t := &Template{Path: path, Source: v}
	var problems []diag.Diagnostic
	child := func(v any, path string) *Template {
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
			t.Items[i] = child(item, value.Index(path, i))
		}
	case map[string]any:
		t.Fields, t.keys = make(map[string]*Template, len(v)), value.Keys(v)
		for _, key := range t.keys {
			t.Fields[key] = child(v[key], value.Key(path, key))
		}
	}
	return t, problems
}

// Whole returns the expression of a string that is exactly one, else nil.
func (t *Template) Whole() *Expr {
	if t == nil || len(t.Parts) != 1 {
		return nil
	}
	return t.Parts[0].Expr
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
		step := value.Key("", token)
		next := t.Fields[token]
		for i, item := range t.Items {
			if value.Index("", i) == step {
				next = item
			}
		}
		if next == nil {
			break
		}
		t, pointer = next, pointer[len(step):]
	}
	return t, pointer
}
