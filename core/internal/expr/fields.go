package expr

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
)

// access types a.b, a.?b, a[k] and a[?k]. Inside has(), every part of the chain may be absent.
func (y *typer) access(e ast.Expr, a access, insideHas bool) *schema.Type {
	if y.completer != nil && a.name == cursorName {
		y.completer.suggest(y, a.operand, insideHas)
		return failed
	}
	variable := a.operand.AsIdent()
	if isKeyedByStep(variable) && a.named && y.local(variable) == nil {
		return optionalIf(a.optional, y.step(variable, a.name, insideHas || a.optional))
	}

	var holder *schema.Type
	if inner, ok := readOf(a.operand); ok && insideHas {
		holder = y.access(a.operand, inner, true)
	} else {
		holder = y.narrow(a.operand, y.inferUnnarrowed(a.operand), false)
	}
	optional := a.optional
	if holder.Kind == schema.Optional { // After a.?b, the rest of the chain is optional too.
		holder = holder.Items
		optional = true
	}
	guarded := insideHas || optional
	if guarded {
		holder = holder.NonNull()
	} else {
		holder = y.withoutNull(a.operand, holder)
	}

	if !a.named {
		return optionalIf(optional, y.item(a, holder))
	}
	return optionalIf(optional, y.field(e, a, holder, guarded))
}

func optionalIf(optional bool, t *schema.Type) *schema.Type {
	if optional && t != failed && t.Kind != schema.Optional {
		return schema.OptionalOf(t.NonNull())
	}
	return t
}

// field types a field whose name is written out. Guarded says that the read itself allows for it to be absent.
func (y *typer) field(e ast.Expr, a access, holder *schema.Type, guarded bool) *schema.Type {
	if holder.Kind == schema.Dyn || holder.Kind == schema.Never {
		return holder
	}
	var found []*schema.Type
	var otherNames []string
	mayLack := false
	for _, variant := range holder.Variants() {
		field := fieldOf(variant, a.name)
		if field == nil {
			otherNames = append(otherNames, variant.Names()...)
			mayLack = true
			continue
		}
		found = append(found, field)
		// Of a field of any type, the schema says too little to warn.
		isRequired := variant.Props[a.name] != nil && variant.Required[a.name]
		if !isRequired && field.Kind != schema.Dyn {
			mayLack = true
		}
	}

	if found == nil {
		if y.isNarrowedAway(e, a) {
			return schema.NeverType
		}
		slices.Sort(otherNames)
		y.reportUnknownField(a, holder, slices.Compact(otherNames))
		return failed
	}
	y.noteHyphenated(holder, a.name)
	isNeverThere := y.warnOfHeaderCase(holder, a.name)
	if mayLack && !guarded && !isNeverThere && !y.isKnownPresent(e) {
		y.warnOfMissing(a)
	}
	return schema.Join(found...)
}

func (y *typer) warnOfMissing(a access) {
	read := ".?" + a.name
	guard := "has(…)"
	if !schema.IsName(a.name) {
		key := "'" + a.name + "'"
		if !isSafeInEdit(a.name) {
			key = strconv.Quote(a.name)
		}
		read = "[?" + key + "]"
		guard = key + " in …"
	}
	y.warn(diag.MaybeMissing, "%s may lack %q; read it with %s.orValue(…), which also allows for null, or guard it with %s",
		describe(a.operand), a.name, read, guard)
}

// warnOfHeaderCase warns of a header of an HTTP reply whose name is not in lower case. It reports whether it did.
func (y *typer) warnOfHeaderCase(holder *schema.Type, name string) bool {
	meant := keyIn(holder, name)
	if meant == name {
		return false
	}
	y.warn(diag.UnknownField, "a reply never has the header %q, because the names are in lower case; write %q", name, meant)
	if isSafeInEdit(meant) {
		y.suggestEdit(`(\.\??|["'])`+regexp.QuoteMeta(name)+`([^\w-])`, "${1}"+meant+"${2}")
	}
	return true
}

// keyIn returns a name as the holder would spell it.
func keyIn(holder *schema.Type, name string) string {
	if slices.ContainsFunc(holder.Variants(), func(t *schema.Type) bool { return t.IsHeaders }) {
		return strings.ToLower(name)
	}
	return name
}

// fieldOf returns the type of a field in a type that is no union, or nil if it has no such field.
func fieldOf(t *schema.Type, name string) *schema.Type {
	switch {
	case t.Props[name] != nil:
		return t.Props[name]
	case t.Extra != nil:
		return t.Extra
	case t.Kind == schema.Dyn:
		return t
	}
	return nil
}

// isKnownPresent reports whether e reads a path that a guard has found to exist.
func (y *typer) isKnownPresent(e ast.Expr) bool {
	path, _ := pathOf(e)
	return path != nil && y.known(factAt(path, present))
}

// isNarrowedAway reports whether the field is one of a union's member that a guard has excluded.
// Testing for it again is then needless, but no mistake.
func (y *typer) isNarrowedAway(e ast.Expr, a access) bool {
	if !a.optional && !isPresenceTest(e) {
		return false
	}
	whole := y.scratch().inferUnnarrowed(a.operand)
	return fieldsNamed(a.name, whole.Variants()) != nil
}

var (
	// outputWrappers are what other products put between a step and its output.
	outputWrappers = []string{"output", "outputs", "result", "json", "data"}
	// statusFields are where other products say how a step went.
	statusFields = []string{"outcome", "conclusion", "error", "success"}
)

// reportUnknownField reports the likeliest cause of a field that the holder lacks. Names are the fields that it has.
func (y *typer) reportUnknownField(a access, holder *schema.Type, names []string) {
	if y.reportHyphenated(diag.UnknownField, a.name, names) {
		return
	}
	subject := describe(a.operand)
	path, _ := pathOf(a.operand)
	isStepOutput := len(path) == 2 && path[0] == "steps"
	isMisspelt := len(diag.Nearest(a.name, names)) > 0
	hasSize := holder.Can(schema.List) || holder.Can(schema.String)
	switch {
	case isStepOutput && !isMisspelt && slices.Contains(outputWrappers, a.name):
		y.fail(diag.UnknownField, "%s has no field %q: it is itself the step's output, %s", subject, a.name, holder)
		y.suggestEdit(`(`+regexp.QuoteMeta(subject)+`)\.`+a.name+`\b`, "${1}")
	case a.name == "length" && hasSize:
		y.fail(diag.UnknownField, `%s has no field "length"; write size(…)`, subject)
		y.suggestEdit(`\.length\b`, ".size()")
	case isStepOutput && !isMisspelt && slices.Contains(statusFields, a.name):
		y.fail(diag.UnknownField, "%s has no field %q: it is the step's output, %s; "+
			"has(%[1]s) says whether the step succeeded, and errors.%[4]s why not", subject, a.name, holder, path[1])
	case holder.Can(schema.List):
		y.fail(diag.TypeMismatch, "%s is a list (%s), which has no field %q; "+
			"take an item with [0], or go through it with .map(x, x.%[3]s)", subject, holder, a.name)
	case y.keysOf[subject] != "" && holder == schema.StringType:
		y.fail(diag.TypeMismatch, "%s is a key, which has no field %q: the macro goes through an object, %s, not a list",
			subject, a.name, y.keysOf[subject])
	case !holder.Can(schema.Object):
		y.fail(diag.TypeMismatch, "%s is %s, which has no field %q", subject, holder, a.name)
	case isMisspelt:
		y.fail(diag.UnknownField, "%s has no field %q%s", subject, a.name, diag.Hint(a.name, names))
		y.suggestRename(a.name, names)
	default:
		workaround := fmt.Sprintf("; if it is there all the same, write dyn(%s).%s", subject, a.name)
		y.fail(diag.UnknownField, "%s has no field %q%s%s", subject, a.name, diag.Hint(a.name, names), workaround)
		y.lastProblem.workaround = workaround
	}
}

// suggestRename gives the problem just reported the edit for a misspelt field, if exactly one name is near.
func (y *typer) suggestRename(name string, names []string) {
	near := diag.Nearest(name, names)
	if len(near) != 1 {
		return
	}
	meant := near[0]
	switch {
	case schema.IsName(meant):
		y.suggestEdit(`(\.\??|\[\??["'])`+regexp.QuoteMeta(name)+`\b`, "${1}"+meant)
	case schema.IsName(name) && isSafeInEdit(meant): // The name that is meant needs brackets.
		y.suggestEdit(`\.(\??)`+name+`\b`, "[${1}'"+meant+"']")
	}
}

// reportHyphenated looks for one of the names, such as content-type, of which CEL
// has read only the start and taken the rest as a subtraction. It reports whether it found one.
func (y *typer) reportHyphenated(code, start string, names []string) bool {
	for _, name := range names {
		isWritten := strings.HasPrefix(name, start+"-") && strings.Contains(y.code, name)
		if isWritten && isSafeInEdit(name) {
			y.hyphenProblem = y.hyphenated(code, name, name)
			y.fail(code, "%s", y.hyphenProblem.message)
			return true
		}
	}
	return false
}

// noteHyphenated is reportHyphenated for an object of texts, whose names no schema lists. A text
// can't be subtracted from, so the subtraction gives an error, which this explains.
func (y *typer) noteHyphenated(holder *schema.Type, start string) {
	isText := holder.Props[start] == nil && holder.Extra != nil && holder.Extra.Kind == schema.String
	if !isText || !schema.IsName(start) || !strings.Contains(y.code, start+"-") {
		return
	}
	if match := regexp.MustCompile(`\.\??(` + regexp.QuoteMeta(start) + `(?:-\w+)+)`).FindStringSubmatch(y.code); match != nil {
		y.hyphenProblem = y.hyphenated(diag.UnknownField, match[1], keyIn(holder, match[1]))
	}
}

// hyphenated returns the problem of a name that is written after a dot, and needs brackets.
func (y *typer) hyphenated(code, written, meant string) *problem {
	return &problem{
		code:    code,
		times:   strings.Count(y.code, written),
		message: fmt.Sprintf(`a name with "-" in it is read as ['%s']`, meant),
		edit:    &edit{find: regexp.MustCompile(`\.(\??)` + regexp.QuoteMeta(written)), replace: "[${1}'" + meant + "']"},
	}
}

// item types a[k], where k is an index or a computed key.
func (y *typer) item(a access, holder *schema.Type) *schema.Type {
	key := y.withoutNull(a.key, y.infer(a.key))
	y.warnUnlessCollection(a.operand, holder)
	var found []*schema.Type
	for _, t := range holder.Variants() {
		switch t.Kind {
		case schema.Dyn:
			return t
		case schema.Object:
			found = append(found, anyFieldType(t))
		case schema.List:
			if i, ok := a.key.AsLiteral().(types.Int); ok && i < 0 {
				return y.fail(diag.InvalidValue,
					"an index can't be negative; the last item is list.last().value(), or list[size(list) - 1]")
			}
			if !y.expect(a.key, key, schema.IntType, "an index") {
				return failed
			}
			found = append(found, t.Items)
		}
	}
	if found == nil && holder.Kind != schema.Never {
		return y.fail(diag.TypeMismatch, "%s is %s, which has no items", describe(a.operand), holder)
	}
	return schema.Join(found...)
}
