package expr

import (
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
)

// Expr is one parsed expression. It is safe for concurrent use.
type Expr struct {
	code string
	// tree is nil if the code doesn't parse.
	tree ast.Expr
	// path is set if the expression only reads a path, such as steps.read.text.
	// Most do, and they are evaluated without CEL.
	path []string

	mu sync.Mutex
	// plans holds the latest plan for each version, since runs of all versions share an Expr.
	plans [Latest]*plan
}

// Parses reports whether the expression is free of syntax errors.
func (e *Expr) Parses() bool { return e.tree != nil }

// IsSum reports whether the expression's outermost operator is "+", which also joins texts.
func (e *Expr) IsSum() bool {
	return e.tree != nil && e.tree.Kind() == ast.CallKind && e.tree.AsCall().FunctionName() == operators.Add
}

type syntaxError struct {
	// offset counts characters from the start of the code.
	offset  int
	message string
}

// parse reads the code between "${" and "}". It returns an Expr even for code that
// doesn't parse, so that the check can go on with the rest of the template.
func parse(code string) (*Expr, *syntaxError) {
	e := &Expr{code: strings.TrimSpace(code)}
	if e.code == "" {
		return e, &syntaxError{message: "the expression is empty"}
	}
	source := common.NewTextSource(code)
	parsed, errs := celParser().Parse(source)
	if list := errs.GetErrors(); len(list) > 0 {
		offset, _ := source.LocationOffset(list[0].Location)
		// cel-go's parser offers its finding only as text, with this prefix.
		finding := strings.TrimPrefix(list[0].Message, "Syntax error: ")
		return e, &syntaxError{offset: max(int(offset), 0), message: finding + syntaxHint("${"+code+"}")}
	}
	e.tree = parsed.Expr()
	if path, optional := pathOf(e.tree); !optional && !slices.ContainsFunc(path, isComputed) {
		e.path = path
	}
	return e, nil
}
