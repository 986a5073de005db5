package expr

import (
	"regexp"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/decimal"
	"github.com/wf/wf/internal/lazy"
)

// checkConstants finds a constant pattern, time, duration, decimal mark or format that
// would otherwise fail only at run time, and a time zone that misleads.
func (y *typer) checkConstants(function string, args []ast.Expr) {
	switch {
	case function == "format" && len(args) == 2:
		y.checkFormat(args[0], args[1])
	case slices.Contains(zoneAccessors, function) && len(args) == 2:
		y.checkZone(args[1])
	case function == "matches" || strings.HasPrefix(function, "regex."):
		y.checkConstant(function, args, 1, validatePattern)
	case function == "duration":
		y.checkConstant(function, args, 0, validateWith(readDuration))
	case function == "timestamp":
		y.checkConstant(function, args, 0, validateWith(readTimestamp))
	case function == "number":
		y.checkConstant(function, args, 1, validateDecimalMark)
	}
}

// checkConstant validates the argument at a position, if there is one and it is a constant string.
func (y *typer) checkConstant(function string, args []ast.Expr, position int, validate func(string) error) {
	if position >= len(args) {
		return
	}
	text, ok := args[position].AsLiteral().(types.String)
	if !ok {
		return
	}
	if err := validate(string(text)); err != nil {
		y.fail(diag.InvalidValue, "in %s(): %v", function, err)
	}
}

func validatePattern(text string) error {
	_, err := regexp.Compile(text)
	return err
}

func validateWith(read func(string) (ref.Val, error)) func(string) error {
	return func(text string) error {
		_, err := read(text)
		return err
	}
}

func validateDecimalMark(mark string) error {
	_, err := decimal.Parse("0", mark)
	return err
}

// formatClause matches a clause such as %.2f. Its group is the verb, which is empty at the end of the text.
var formatClause = lazy.Regexp(`%(?:\.\d+)?(.?)`)

// checkFormat checks the verbs of text.format(values), and that there is a value for each.
func (y *typer) checkFormat(format, values ast.Expr) {
	text, _ := format.AsLiteral().(types.String)
	needed := 0
	for _, match := range formatClause().FindAllStringSubmatch(string(text), -1) {
		verb := match[1]
		if verb == "" || !strings.Contains("%sdfebxXo", verb) {
			y.fail(diag.InvalidValue,
				"in format(): %q is not one of %%s, %%d, %%f, %%.2f, %%e, %%b, %%x, %%X, %%o and %%%%", match[0])
			return
		}
		if verb != "%" {
			needed++
		}
	}
	if given := values.AsList().Size(); values.Kind() == ast.ListKind && needed > given {
		y.fail(diag.InvalidValue, "in format(): the text takes %d values, and the list has %d", needed, given)
	}
}
