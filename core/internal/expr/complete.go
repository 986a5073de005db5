package expr

import (
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/wf/wf/core/internal/schema"
)

// Completion has no rules of its own. The typer goes through the unfinished expression, and at
// the cursor it tries each name that it knows. So macros' variables and guards count as in the check.

// The kinds of a Suggestion.
const (
	variableKind = "variable"
	fieldKind    = "field"
	stepKind     = "step"
	errorKind    = "error"
	functionKind = "function"
)

// maxTypeBytes is about the length of a suggestion's type.
const maxTypeBytes = 200

// Completion says how an expression can go on.
type Completion struct {
	// Word is the start of a name that stands before the cursor. Items are not filtered by it.
	Word string `json:"word,omitzero"`
	// Replaces is the text before the cursor that an item's Insert replaces: Word, and the dot before it.
	Replaces string       `json:"replaces,omitzero"`
	Items    []Suggestion `json:"items"`
}

// Suggestion is something that can be read or called.
type Suggestion struct {
	// Label is the plain name, such as "steps.fetch", or "total" after a dot.
	Label string `json:"label"`
	// Insert is how it is written here, such as "steps.?fetch" or "['content-type']". That of a function ends with "(".
	Insert string `json:"insert"`
	// Kind is "variable", "field", "step", "error" or "function".
	Kind string `json:"kind"`
	// Type is the value's type, or a function's signatures.
	Type string `json:"type"`
	// Optional says that it may be absent, as is a step that has run on only some paths.
	Optional bool `json:"optional,omitzero"`
}

// CompletionEnv is an Env that can tell which steps may have ended before its place.
type CompletionEnv interface {
	Env
	// Earlier returns the ids that "steps" or "errors" may have here.
	Earlier(variable string) []string
}

// Readable lists the variables, each followed by its fields.
func Readable(env CompletionEnv) []Suggestion {
	return slices.DeleteFunc(Complete(env, "${").Items, func(s Suggestion) bool { return s.Kind == functionKind })
}

// Complete takes a template's text up to the cursor. It offers nothing outside an expression, or inside quotes.
func Complete(env CompletionEnv, text string) Completion {
	code, isOpen := openCode(text)
	if !isOpen {
		return Completion{}
	}
	typed := typedName.FindStringSubmatch(code)
	replaces, dot, word := typed[0], typed[1], typed[2]
	code = strings.TrimSuffix(code, replaces)
	if dot == "" {
		code += cursorName
	}
	e := finish(code + "." + cursorName)
	if e == nil {
		return Completion{}
	}
	c := &completer{env: env, keepsOptional: dot == ".?"}
	y := &typer{env: env, completer: c}
	y.expression(e)
	return Completion{Word: word, Replaces: replaces, Items: c.items}
}

// completer collects the suggestions of one Complete.
type completer struct {
	env CompletionEnv
	// keepsOptional says that the author has typed ".?".
	keepsOptional bool

	// at is the typer as it stands at the cursor, and insideHas says that has() is around that.
	at        *typer
	insideHas bool
	items     []Suggestion
}

// suggest is called by the typer when it reaches the cursor, which follows the operand.
func (c *completer) suggest(y *typer, operand ast.Expr, insideHas bool) {
	c.at = y
	c.insideHas = insideHas
	name := operand.AsIdent()
	if name == cursorName {
		c.items = c.variables()
	} else {
		c.items = c.fields(operand)
	}
	if !insideHas && !c.keepsOptional {
		c.items = append(c.items, c.functions(operand)...)
	}
}

// variables returns those of the macros around the cursor and then the Env's, each followed by its fields.
func (c *completer) variables() []Suggestion {
	var names []string
	for _, l := range slices.Backward(c.at.locals) {
		names = append(names, l.name)
	}
	names = append(names, c.env.Variables()...)

	var items []Suggestion
	for i, name := range names {
		if !schema.IsName(name) || slices.Contains(names[:i], name) {
			continue
		}
		variable := ast.NewExprFactory().NewIdent(0, name)
		fields := c.fields(variable)
		if isKeyedByStep(name) && fields == nil {
			continue
		}
		if t := c.at.scratch().infer(variable); !c.insideHas {
			items = append(items, Suggestion{Label: name, Insert: name, Kind: variableKind, Type: t.Describe(maxTypeBytes)})
		}
		for _, field := range fields {
			field.Label = name + "." + field.Label
			field.Insert = name + field.Insert
			items = append(items, field)
		}
	}
	return items
}

// fields returns those that the typer accepts after the operand, with ".?" where it objects to a plain dot.
func (c *completer) fields(operand ast.Expr) []Suggestion {
	names, kind := c.fieldNames(operand)
	var items []Suggestion
	for _, name := range names {
		if c.insideHas && !followsDot(name) {
			continue // has() takes no brackets.
		}
		t, isClean := c.try(operand, name, false)
		needsMark := !isClean || c.keepsOptional
		if needsMark {
			t, _ = c.try(operand, name, true)
		}
		isOptional := t.Kind == schema.Optional
		if isOptional {
			t = t.Items
		}
		if t == failed || t.Kind == schema.Never {
			continue
		}
		items = append(items, Suggestion{
			Label:    name,
			Insert:   accessText(name, needsMark && !c.insideHas),
			Kind:     kind,
			Type:     t.Describe(maxTypeBytes),
			Optional: isOptional,
		})
	}
	return items
}

// fieldNames returns the names that are worth trying after the operand, and the kind of their suggestions.
func (c *completer) fieldNames(operand ast.Expr) (names []string, kind string) {
	if variable := operand.AsIdent(); isKeyedByStep(variable) && c.at.local(variable) == nil {
		if variable == "errors" {
			return c.env.Earlier(variable), errorKind
		}
		return c.env.Earlier(variable), stepKind
	}
	y := c.at.scratch()
	var holder *schema.Type
	if inner, isRead := readOf(operand); isRead && c.insideHas {
		holder = y.access(operand, inner, true)
	} else {
		holder = y.infer(operand)
	}
	if holder.Kind == schema.Optional {
		holder = holder.Items
	}
	for _, variant := range holder.Variants() {
		for _, name := range variant.Names() {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names, fieldKind
}

// try types the read of a field. It gives failed for an error. IsClean says that the read adds no warning either.
func (c *completer) try(operand ast.Expr, name string, optional bool) (t *schema.Type, isClean bool) {
	factory := ast.NewExprFactory()
	read := factory.NewSelect(0, operand, name)
	if optional {
		read = factory.NewCall(0, operators.OptSelect, operand, factory.NewLiteral(0, types.String(name)))
	}
	y := c.at.scratch()
	if c.insideHas {
		a, _ := accessOf(read)
		t = y.access(read, a, true)
	} else {
		t = y.infer(read)
	}
	if slices.ContainsFunc(y.problems, (*problem).isError) {
		return failed, false
	}
	ofOperand := c.at.scratch()
	ofOperand.infer(operand)
	return t, len(y.problems) <= len(ofOperand.problems)
}

// followsDot reports whether a field's name can be written after a dot. A keyword such as "in" can't.
func followsDot(name string) bool {
	return schema.IsName(name) && !slices.Contains([]string{"in", "null", "true", "false"}, name)
}

var escapeInQuotes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`)

func quoted(text string) string { return "'" + escapeInQuotes.Replace(text) + "'" }

// accessText writes the read of a field: .name, .?name, ['a-b'] or [?'a-b'].
func accessText(name string, optional bool) string {
	mark := ""
	if optional {
		mark = "?"
	}
	if followsDot(name) {
		return "." + mark + name
	}
	return "[" + mark + quoted(name) + "]"
}
