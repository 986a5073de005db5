package expr

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
)

// access types a.b, a.?b, a[k] and a[?k]. Inside has(), which is soft, every
// part of the chain may be absent.
func (y *typer) access(e ast.Expr, a access, soft bool) *schema.Type {
	if name := a.operand.AsIdent(); (name == "steps" || name == "errors") && a.named && y.local(name) == nil {
		return wrapIf(a.optional, y.step(name, a.name, soft || a.optional))
	}
	var holder *schema.Type
	if inner, ok := accessOf(a.operand); ok && soft && !isPresenceTest(a.operand) {
		holder = y.access(a.operand, inner, true)
	} else {
		holder = y.narrow(a.operand, y.declared(a.operand), false)
	}
	optional := a.optional
	if holder.Kind == schema.Optional {
		holder, optional = holder.Items, true
	}
	if soft = soft || optional; soft {
		holder = holder.NonNull()
	} else {
		holder = y.operand(a.operand, holder)
	}
	if !a.named {
		return wrapIf(optional, y.item(a, holder))
	}
	return wrapIf(optional, y.field(e, a, holder, soft))
}

func wrapIf(optional bool, t *schema.Type) *schema.Type {
	if optional && t != failed && t.Kind != schema.Optional {
		return schema.OptionalOf(t.NonNull())
	}
	return t
}

func (y *typer) step(variable, id string, guarded bool) *schema.Type {
	t, why := y.env.Step(variable, id)
	switch {
	case why != "":
		return y.fail(diag.StepNotReached, "%s.%s can't be read here: %s", variable, id, why)
	case t == nil && y.hyphenated(diag.UnknownStep, id, y.env.StepIDs()):
		return failed
	case t == nil:
		y.fail(diag.UnknownStep, "there is no step %q%s", id, diag.Hint(id, y.env.StepIDs()))
		y.rename(id, y.env.StepIDs())
		return failed
	case guarded || y.known(Present(variable, id)):
		return t
	case y.known(Ended(id)) && (y.known(Present("steps", id).negated()) || y.known(Present("errors", id).negated())) && !y.known(Present(variable, id).negated()):
		return t
	case variable == "errors":
		return y.fail(diag.StepNotReached, "errors.%s is read on a path where %q may not have failed; route its error outcome here, or guard it with has(errors.%[1]s)", id, id)
	}
	return y.fail(diag.StepNotReached, "steps.%s is read on a path where %q may not have succeeded; guard it with has(steps.%[1]s), or write steps.?%[1]s", id, id)
}

// rename repairs a misspelt field.
func (y *typer) rename(name string, names []string) {
	near := diag.Nearest(name, names)
	if len(near) == 1 && schema.IsName(near[0]) {
		y.repair(`(\.\??|\[\??["'])`+regexp.QuoteMeta(name)+`\b`, "${1}"+near[0])
	} else if len(near) == 1 && schema.IsName(name) && !quoteOrEscape.MatchString(near[0]) {
		y.repair(`\.(\??)`+name+`\b`, "[${1}'"+near[0]+"']")
	}
}

func (y *typer) hyphenated(code, start string, names []string) bool {
	for _, name := range names {
		if strings.HasPrefix(name, start+"-") && strings.Contains(y.code, name) && !quoteOrEscape.MatchString(name) {
			y.fail(code, `a name with "-" in it is read as ['%s']`, name)
			y.repair(`\.(\??)`+regexp.QuoteMeta(name), "[${1}'"+name+"']")
			y.hyphen = y.last
			return true
		}
	}
	return false
}

var quoteOrEscape = regexp.MustCompile(`['\\$]`)

func (y *typer) field(e ast.Expr, a access, holder *schema.Type, guarded bool) *schema.Type {
	if holder.Kind == schema.Dyn || holder.Kind == schema.Never {
		return holder
	}
	var found []*schema.Type
	var names []string
	always := true
	for _, t := range holder.Variants() {
		prop := t.Props[a.name]
		switch {
		case prop != nil:
			found, always = append(found, prop), always && (t.Required[a.name] || prop.Kind == schema.Dyn)
		case t.Extra != nil:
			found, always = append(found, t.Extra), always && t.Extra.Kind == schema.Dyn
		case t.Kind == schema.Dyn:
			found = append(found, t)
		default:
			names, always = append(names, t.Names()...), false
		}
	}
	if found == nil && y.narrowedAway(e, a) {
		return schema.NeverType
	}
	if found == nil {
		slices.Sort(names)
		return y.noSuchField(a, holder, slices.Compact(names))
	}
	if path, _ := pathOf(e); !always && !guarded && (path == nil || !y.known(factAt(path, present))) {
		y.warn(diag.MaybeMissing, "%s may lack %q; guard it with has(…), or read it with .?%[2]s.orValue(…)", describe(a.operand), a.name)
	}
	return schema.Join(found...)
}

// narrowedAway reports whether the field is one of a union's member that a guard has excluded.
// Testing for it again is then needless, but no mistake.
func (y *typer) narrowedAway(e ast.Expr, a access) bool {
	if !a.optional && !isPresenceTest(e) {
		return false
	}
	whole := (&typer{env: y.env, locals: y.locals, facts: y.facts}).declared(a.operand)
	return fieldsNamed(a.name, whole.Variants()) != nil
}

// wrappers are what other products put between a step and its output.
var wrappers = []string{"output", "outputs", "result", "json", "data"}

// statuses are where other products say how a step went.
var statuses = []string{"outcome", "conclusion", "error", "success"}

func (y *typer) noSuchField(a access, holder *schema.Type, names []string) *schema.Type {
	subject := describe(a.operand)
	path, _ := pathOf(a.operand)
	switch {
	case y.hyphenated(diag.UnknownField, a.name, names):
	case len(path) == 2 && path[0] == "steps" && slices.Contains(wrappers, a.name) && len(diag.Nearest(a.name, names)) == 0:
		y.fail(diag.UnknownField, "%s has no field %q: it is itself the step's output, %s", subject, a.name, holder)
		y.repair(`(`+regexp.QuoteMeta(subject)+`)\.`+a.name+`\b`, "${1}")
	case a.name == "length" && (holder.Can(schema.List) || holder.Can(schema.String)):
		y.fail(diag.UnknownField, `%s has no field "length"; write size(…)`, subject)
		y.repair(`\.length\b`, ".size()")
	case len(path) == 2 && path[0] == "steps" && slices.Contains(statuses, a.name) && len(diag.Nearest(a.name, names)) == 0:
		y.fail(diag.UnknownField, `%s has no field %q: it is the step's output, %s; has(%[1]s) says whether the step succeeded, and errors.%[4]s why not`, subject, a.name, holder, path[1])
	case holder.Can(schema.List):
		y.fail(diag.TypeMismatch, "%s is a list (%s), which has no field %q; take an item with [0], or go through it with .map(x, x.%[3]s)", subject, holder, a.name)
	case y.keysOf[subject] != "" && holder == schema.StringType:
		y.fail(diag.TypeMismatch, "%s is a key, which has no field %q: the macro goes through an object, %s, not a list", subject, a.name, y.keysOf[subject])
	case !holder.Can(schema.Object):
		y.fail(diag.TypeMismatch, "%s is %s, which has no field %q", subject, holder, a.name)
	case len(diag.Nearest(a.name, names)) > 0:
		y.fail(diag.UnknownField, "%s has no field %q%s", subject, a.name, diag.Hint(a.name, names))
		y.rename(a.name, names)
	default:
		y.fail(diag.UnknownField, "%s has no field %q%s; if it is there all the same, write dyn(%[1]s).%[2]s", subject, a.name, diag.Hint(a.name, names))
	}
	return failed
}

func (y *typer) item(a access, holder *schema.Type) *schema.Type {
	key := y.operand(a.key, y.infer(a.key))
	var found []*schema.Type
	y.mayNotBe(a.operand, holder, schema.List, schema.Object)
	for _, t := range holder.Variants() {
		switch t.Kind {
		case schema.Dyn:
			return t
		case schema.Object:
			found = append(found, fieldTypes(t))
		case schema.List:
			if i, ok := a.key.AsLiteral().(types.Int); ok && i < 0 {
				return y.fail(diag.InvalidValue, "an index can't be negative; the last item is list.last().value(), or list[size(list) - 1]")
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

// expect reports whether e, of type t, may do where want is needed.
func (y *typer) expect(e ast.Expr, t, want *schema.Type, role string) bool {
	for _, issue := range schema.Assign(y.operand(e, t), want) {
		if !issue.Doubt {
			y.fail(issue.Code, "as %s: %s%s", role, strings.Replace(issue.String(), "[0]", "an item", 1), cmp.Or(optionalHint(t), TruthHint(t, want)))
			return false
		}
		y.warn(issue.Code, "as %s: %s", role, issue)
	}
	return true
}

// unwrap returns the type inside an optional.
func (y *typer) unwrap(e ast.Expr, t *schema.Type, use string) *schema.Type {
	switch a, isAccess := accessOf(e); {
	case t.Kind == schema.Optional:
		return t.Items
	case t == failed || t.Kind == schema.Dyn && !isAccess:
		return t
	case isAccess && a.key == nil:
		y.fail(diag.TypeMismatch, "%s needs an optional value; write .?%s", use, a.name)
		y.repair(`\.`+a.name+`(\.(?:orValue|hasValue|or)\()`, ".?"+a.name+"${1}")
		return failed
	}
	return y.fail(diag.TypeMismatch, "%s needs an optional value, such as a.?b, but found %s", use, t)
}

// TruthHint is the end of a message about a value that stands where true or false is wanted.
func TruthHint(found, want *schema.Type) string {
	if want.Kind != schema.Bool || found.Can(schema.Bool) {
		return ""
	}
	return "; only true and false are conditions: write x != '', size(x) > 0 or has(a.b), and for a default a.?b.orValue(d)"
}
