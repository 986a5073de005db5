package expr

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
)

// failed is the type of a part whose error has been reported. It fits anywhere,
// so that one mistake gives one diagnostic. It is told from schema.DynType by its address.
var failed = &schema.Type{Kind: schema.Dyn}

// problem is a diagnostic that has no path and no fix yet.
type problem struct {
	code      string
	message   string
	isWarning bool
	// workaround is the diagnostic's Workaround.
	workaround string
	// edit corrects the expression's text. It is nil if no correction is clear.
	edit *edit
	// character is the diagnostic's Character.
	character int
	// times counts the places in the expression that have this problem.
	times int
}

// edit is a regular expression and its replacement, for Regexp.ReplaceAllString.
type edit struct {
	find    *regexp.Regexp
	replace string
}

func (p *problem) isError() bool { return !p.isWarning }

func (p *problem) diagnostic(path string) diag.Diagnostic {
	d := diag.Problem(p.code, path, "%s", p.message)
	d.Workaround = p.workaround
	d.Character = p.character
	if p.isWarning {
		d.Severity = diag.SeverityWarning
	}
	return d
}

// fail records an error, and returns the type that keeps it from causing others.
func (y *typer) fail(code, format string, args ...any) *schema.Type {
	y.report(&problem{code: code, message: fmt.Sprintf(format, args...)})
	return failed
}

func (y *typer) warn(code, format string, args ...any) {
	y.report(&problem{code: code, message: fmt.Sprintf(format, args...), isWarning: true})
}

// report records a problem, or counts it if it repeats an earlier one.
func (y *typer) report(p *problem) {
	isSame := func(earlier *problem) bool { return earlier.message == p.message }
	if i := slices.IndexFunc(y.problems, isSame); i >= 0 {
		p = y.problems[i]
	} else {
		y.problems = append(y.problems, p)
	}
	p.times++
	y.lastProblem = p
}

// suggestEdit gives the problem just reported its edit.
func (y *typer) suggestEdit(find, replace string) {
	y.lastProblem.edit = &edit{find: regexp.MustCompile(find), replace: replace}
}

// isSafeInEdit reports whether a name can stand between single quotes, and in an
// edit's replacement, without being escaped.
func isSafeInEdit(name string) bool { return !strings.ContainsAny(name, `'\$`) }

// describe names a part of an expression in a message.
func describe(e ast.Expr) string {
	if path, _ := pathOf(e); path != nil && schema.IsName(path[0]) {
		return strings.ReplaceAll(strings.Join(path, "."), ".[", "[")
	}
	return "the value"
}

// optionalHint is the end of a message about a value of the wrong type, if the cause may be that it is optional.
func optionalHint(t *schema.Type) string {
	if t.Can(schema.Optional) {
		return "; give it a default with .orValue(…)"
	}
	return ""
}

// TruthHint is the end of a message about a value that stands where true or false
// is wanted. It is empty if that is not the mistake.
func TruthHint(found, want *schema.Type) string {
	if want.Kind != schema.Bool || found.Can(schema.Bool) {
		return ""
	}
	return "; only true and false are conditions: write x != '', size(x) > 0 or has(a.b), " +
		"and for a default a.?b.orValue(d)"
}
