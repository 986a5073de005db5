package expr

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// RenameSteps returns the text of a string in which each step that its expressions name has its new id.
// Sure is false if some reference may be left: in an expression that doesn't parse, or as in steps[name].
func (t *Template) RenameSteps(ids map[string]string) (text string, sure bool) {
	text, _ = t.Source.(string)
	sure = true
	for _, part := range slices.Backward(t.Parts) {
		if part.Expr == nil {
			continue
		}
		if !part.Expr.Parses() {
			sure = false
			continue
		}
		code, _, _ := scanCode(part.Text[len("${"):])
		r := renamer{ids: ids, code: code}
		renamed := r.rewrite()
		sure = sure && !r.isUnsure
		if renamed != code {
			text = text[:part.start] + "${" + renamed + "}" + text[part.start+len(part.Text):]
		}
	}
	return text, sure
}

// renamer rewrites one expression. The syntax tree says which names are steps, and where they stand.
type renamer struct {
	ids  map[string]string
	code string

	positions *ast.SourceInfo
	splices   []splice
	isUnsure  bool
}

// splice replaces the bytes of the code from start up to end.
type splice struct {
	start, end int
	text       string
}

func (r *renamer) rewrite() string {
	parsed, _ := celParser().Parse(common.NewTextSource(r.code)) // It has parsed before.
	r.positions = parsed.SourceInfo()
	r.visit(parsed.Expr(), nil)

	slices.SortFunc(r.splices, func(a, b splice) int { return cmp.Compare(b.start, a.start) })
	code := r.code
	for _, s := range slices.Compact(r.splices) { // A macro may hold one part twice.
		code = code[:s.start] + s.text + code[s.end:]
	}
	return code
}

// visit takes the names of the variables of the macros around e.
func (r *renamer) visit(e ast.Expr, locals []string) {
	isSteps := func(e ast.Expr) bool { return isKeyedByStep(e.AsIdent()) && !slices.Contains(locals, e.AsIdent()) }
	a, isAccess := accessOf(e)
	name, args, _ := callOf(e)
	switch {
	case isAccess && a.named && isSteps(a.operand):
		r.renameAccess(e, a)
	case name == operators.In && isSteps(args[1]) && args[0].Kind() == ast.LiteralKind:
		r.renameLiteral(args[0])
	case isSteps(e):
		r.isUnsure = true
	case e.Kind() == ast.ComprehensionKind:
		c := e.AsComprehension()
		r.visit(c.IterRange(), locals)
		r.visit(c.AccuInit(), locals)
		r.visit(c.LoopStep(), slices.Concat(locals, []string{c.AccuVar(), c.IterVar(), c.IterVar2()}))
		r.visit(c.Result(), slices.Concat(locals, []string{c.AccuVar()}))
	default:
		for _, part := range children(e) {
			r.visit(part, locals)
		}
	}
}

var (
	// dottedField matches a variable and, as its group, the field after it.
	dottedField = regexp.MustCompile("^\\w+[\\s)]*(\\.\\s*\\??\\s*(?:\\w+|`[^`]+`))")
	hasStart    = regexp.MustCompile(`\bhas\s*\(\s*$`)
	hasEnd      = regexp.MustCompile(`^\s*\)`)
)

func (r *renamer) renameAccess(e ast.Expr, a access) {
	id, isRenamed := r.ids[a.name]
	if !isRenamed {
		return
	}
	if a.key != nil && e.AsCall().FunctionName() != operators.OptSelect {
		r.renameLiteral(a.key)
		return
	}
	start := r.offsetOf(a.operand)
	match := dottedField.FindStringSubmatchIndex(r.code[start:])
	if match == nil {
		r.isUnsure = true
		return
	}
	end := start + match[3]
	if !isPresenceTest(e) || followsDot(id) {
		r.splices = append(r.splices, splice{start: start + match[2], end: end, text: accessText(id, a.optional)})
		return
	}
	// has() takes no brackets, so the whole test is written in another way.
	before := hasStart.FindString(r.code[:start])
	after := hasEnd.FindString(r.code[end:])
	if before == "" || after == "" {
		r.isUnsure = true
		return
	}
	test := "(" + quoted(id) + " in " + a.operand.AsIdent() + ")"
	r.splices = append(r.splices, splice{start: start - len(before), end: end + len(after), text: test})
}

func (r *renamer) renameLiteral(e ast.Expr) {
	name, _ := e.AsLiteral().(types.String)
	id, isRenamed := r.ids[string(name)]
	if !isRenamed {
		return
	}
	start := r.offsetOf(e)
	quote := start + strings.IndexAny(r.code[start:], `'"`)
	isRaw := quote > start
	end := quote + len(leadingLiteral(r.code[quote:], isRaw))
	mark := r.code[quote : quote+1]
	r.splices = append(r.splices, splice{start: start, end: end, text: mark + id + mark})
}

// offsetOf returns where a part starts in the code, in bytes. The parser counts characters.
func (r *renamer) offsetOf(e ast.Expr) int {
	position, _ := r.positions.GetOffsetRange(e.ID())
	return len(string([]rune(r.code)[:position.Start]))
}
