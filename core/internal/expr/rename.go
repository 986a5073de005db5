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

// NewNames has new names by the old ones. At most one of its maps has entries.
type NewNames struct {
	// Steps has the ids of steps.
	Steps map[string]string
	// Fields has those of the fields of a step's output, by the step's id.
	Fields map[string]map[string]string
}

// Rename returns the text of a string in which each step and field that its expressions name has its new name.
// Sure is false if some reference may be left: in an expression that doesn't parse, or as in steps[name].
func (t *Template) Rename(names NewNames) (text string, sure bool) {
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
		r := renamer{names: names, code: code}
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
	names NewNames
	code  string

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
	hasNewKeys := func(e ast.Expr) bool { return r.newKeys(e, locals) != nil }
	a, isAccess := accessOf(e)
	name, args, _ := callOf(e)
	switch {
	case hasNewKeys(e): // It is used whole, or with a computed key.
		r.isUnsure = true
	case isAccess && a.named && hasNewKeys(a.operand):
		r.renameAccess(e, a, r.newKeys(a.operand, locals))
	case name == operators.In && hasNewKeys(args[1]) && args[0].Kind() == ast.LiteralKind:
		r.renameLiteral(args[0], r.newKeys(args[1], locals))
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

// newKeys returns the new names of the keys of what e reads: of steps or errors, or of a step's output. It may be nil.
func (r *renamer) newKeys(e ast.Expr, locals []string) map[string]string {
	isGlobal := func(e ast.Expr) bool { return !slices.Contains(locals, e.AsIdent()) }
	if isKeyedByStep(e.AsIdent()) && isGlobal(e) {
		return r.names.Steps
	}
	if a, isRead := readOf(e); isRead && a.named && a.operand.AsIdent() == "steps" && isGlobal(a.operand) {
		return r.names.Fields[a.name]
	}
	return nil
}

// Patterns for a field after a dot, and for a name in brackets.
const (
	afterDot   = "\\.\\s*\\??\\s*(?:\\w+|`[^`]+`)"
	inBrackets = `\[[^\]]*\]`
)

var (
	// dottedField matches a variable and, as its group, the field after it. secondField skips one key first.
	dottedField = regexp.MustCompile(`^\w+[\s)]*(` + afterDot + `)`)
	secondField = regexp.MustCompile(`^\w+[\s)]*(?:` + afterDot + `|` + inBrackets + `)[\s)]*(` + afterDot + `)`)
	hasStart    = regexp.MustCompile(`\bhas\s*\(\s*$`)
	hasEnd      = regexp.MustCompile(`^\s*\)`)
)

func (r *renamer) renameAccess(e ast.Expr, a access, names map[string]string) {
	id, isRenamed := names[a.name]
	if !isRenamed {
		return
	}
	if a.key != nil && e.AsCall().FunctionName() != operators.OptSelect {
		r.renameLiteral(a.key, names)
		return
	}
	variable, pattern := a.operand, dottedField
	if outer, isSecond := accessOf(a.operand); isSecond {
		variable, pattern = outer.operand, secondField
	}
	start := r.offsetOf(variable)
	match := pattern.FindStringSubmatchIndex(r.code[start:])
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
	operand := r.code[start : start+match[2]]
	if before == "" || after == "" || strings.Contains(operand, ")") {
		r.isUnsure = true
		return
	}
	test := "(" + quoted(id) + " in " + strings.TrimSpace(operand) + ")"
	r.splices = append(r.splices, splice{start: start - len(before), end: end + len(after), text: test})
}

func (r *renamer) renameLiteral(e ast.Expr, names map[string]string) {
	name, _ := e.AsLiteral().(types.String)
	id, isRenamed := names[string(name)]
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
