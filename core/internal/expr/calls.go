package expr

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/decls"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

var declared = sync.OnceValue(func() map[string]*decls.FunctionDecl { return environment().Functions() })

// function types a call: by a rule of its own, else by cel-go's declarations.
func (y *typer) function(name string, member bool, args []ast.Expr, typs []*schema.Type) *schema.Type {
	if t := y.special(name, member, args, typs); t != nil {
		return t
	}
	if declared()[name] == nil || name == "in" {
		return y.unknownFunction(name)
	}
	if slices.Contains(typs, failed) {
		return failed
	}
	for i := range typs {
		typs[i] = y.operand(args[i], typs[i])
	}
	y.checkConstants(name, args)
	if name == "join" && len(typs) > 0 && typs[0].Kind == schema.List && !y.expect(args[0], typs[0], schema.ListOf(schema.StringType), "the list to join") {
		return failed
	}
	var results []*schema.Type
	sure := true
	for _, each := range combinations(typs) {
		result, fit := bestOverload(declared()[name], member, each)
		if sure = sure && fit < doubtful; result != nil {
			results = append(results, mathResult(name, each, result))
		}
	}
	if results == nil {
		return y.noOverload(name, member, typs)
	}
	if !sure {
		y.warn(diag.TypeMismatch, "%s works for only some values of these types; int(x) drops a fraction, and type(x) == string tests a type", written(name, member, typs))
	}
	return schema.Join(results...)
}

func (y *typer) special(name string, member bool, args []ast.Expr, typs []*schema.Type) *schema.Type {
	switch unary := len(args) == 1; {
	case name == "dyn" && unary, name == "type" && unary:
		return schema.DynType
	case name == "string" && unary && !member:
		return schema.StringType
	case (name == "json.parse" || name == "yaml.parse") && !unary:
		return y.fail(diag.TypeMismatch, "%s takes one string", name)
	case name == "optional.none" && len(args) == 0:
		return schema.OptionalOf(schema.NeverType)
	case name == "orValue" && member && len(args) == 2:
		return schema.Join(y.unwrap(args[0], typs[0], ".orValue"), typs[1])
	case name == "hasValue" && member && unary:
		y.unwrap(args[0], typs[0], ".hasValue")
		return schema.BoolType
	case name == "sum" && unary:
		return y.sum(args[0], typs[0])
	case name == "sort" && member && unary, name == sortByKeys:
		keys := typs[len(typs)-1].NonNull()
		if keys.Kind == schema.List && (keys.Items.Kind == schema.Object || keys.Items.Kind == schema.List || keys.Items.Kind == schema.Optional) {
			return y.fail(diag.TypeMismatch, "can't sort by %s; write list.sortBy(x, x.field)%s", keys.Items, optionalHint(keys.Items))
		}
		if keys.Kind == schema.List && keys.Items.Kind == schema.Union && len(schema.Join(keys.Items, schema.NeverType).Variants()) > 1 {
			y.warn(diag.TypeMismatch, "sorting by %s fails where two of these types meet", keys.Items)
		}
		if !y.expect(args[0], typs[0], schema.ListOf(schema.DynType), "the list to sort") {
			return failed
		}
		return schema.ListOf(itemsOf(typs[0]))
	case name == pairFunction:
		return typs[1]
	case name == groupFunction:
		return schema.MapOf(typs[0])
	case name == mapInsert && len(args) == 3:
		return schema.MapOf(typs[2])
	case name == mapInsert && typs[1].Kind == schema.Object:
		return schema.MapOf(fieldTypes(typs[1]))
	case name == mapInsert:
		y.expect(args[1], typs[1], schema.MapOf(schema.DynType), "an entry")
		return schema.MapOf(schema.DynType)
	}
	return nil
}

func itemsOf(list *schema.Type) *schema.Type {
	if list = list.NonNull(); list.Kind == schema.List {
		return list.Items
	}
	return schema.DynType
}

func (y *typer) sum(e ast.Expr, list *schema.Type) *schema.Type {
	if !y.expect(e, list, schema.ListOf(schema.NumberType), "the list to sum") {
		return failed
	}
	switch items := itemsOf(list).NonNull(); items.Kind {
	case schema.Dyn:
		return items
	case schema.Int, schema.Never:
		return schema.IntType
	}
	return schema.NumberType
}

// mathResult knows that rounding gives an integer, and that the greatest of mixed numbers is a number.
func mathResult(name string, typs []*schema.Type, result *schema.Type) *schema.Type {
	switch name {
	case "math.ceil", "math.floor", "math.round", "math.trunc":
		return schema.IntType
	case "math.@max", "math.@min":
		if len(typs) == 2 && typs[0].Kind.Numeric() && typs[1].Kind.Numeric() {
			return &schema.Type{Kind: max(typs[0].Kind, typs[1].Kind)}
		}
	}
	return result
}

// checkConstants finds a pattern, a time or a duration that would only fail at run time.
func (y *typer) checkConstants(name string, args []ast.Expr) {
	if name == "format" && len(args) == 2 {
		y.checkFormat(args[0], args[1])
	}
	if slices.Contains(zoneAccessors, name) && len(args) == 2 {
		y.checkZone(args[1])
	}
	position := 0
	if name == "matches" || strings.HasPrefix(name, "regex.") {
		position = 1
	}
	if position >= len(args) {
		return
	}
	text, ok := args[position].AsLiteral().(types.String)
	var err error
	switch {
	case !ok:
	case position == 1:
		_, err = regexp.Compile(string(text))
	case name == "duration":
		_, err = time.ParseDuration(string(text))
	case name == "timestamp":
		if _, err = time.Parse(time.RFC3339, string(text)); err != nil {
			err = fmt.Errorf(`%q is not a time such as "2027-01-31T09:00:00Z"`, string(text))
		}
	}
	if err != nil {
		y.fail(diag.InvalidValue, "in %s(): %v", name, err)
	}
}

var formatVerb = lazyPattern(`%(?:\.\d+)?(.?)`)

func (y *typer) checkFormat(format, values ast.Expr) {
	text, _ := format.AsLiteral().(types.String)
	count := 0
	for _, match := range formatVerb().FindAllStringSubmatch(string(text), -1) {
		if match[1] == "" || !strings.Contains("%sdfebxXo", match[1]) {
			y.fail(diag.InvalidValue, "in format(): %q is not one of %%s, %%d, %%f, %%.2f, %%e, %%b, %%x, %%X, %%o and %%%%", match[0])
			return
		}
		if match[1] != "%" {
			count++
		}
	}
	if values.Kind() == ast.ListKind && count > values.AsList().Size() {
		y.fail(diag.InvalidValue, "in format(): the text takes %d values, and the list has %d", count, values.AsList().Size())
	}
}

func isOperator(name string) bool { return strings.HasSuffix(name, "_") }

// written shows a call with the types of its arguments.
func written(name string, member bool, typs []*schema.Type) string {
	var given []string
	for _, t := range typs {
		given = append(given, t.String())
	}
	switch {
	case !isOperator(name):
		return signature(name, member, given)
	case len(given) == 1:
		return symbol(name) + given[0]
	}
	return strings.Join(given, " "+symbol(name)+" ")
}

func (y *typer) noOverload(name string, member bool, typs []*schema.Type) *schema.Type {
	var wanted []string
	hint := ""
	for _, t := range typs {
		hint = cmp.Or(hint, optionalHint(t))
	}
	if name == operators.LogicalNot {
		hint = cmp.Or(hint, TruthHint(typs[0], schema.BoolType))
	}
	if isOperator(name) {
		return y.fail(diag.TypeMismatch, "can't compute %s%s", written(name, member, typs), cmp.Or(hint, "; int(x), double(x), string(x) and timestamp(x) convert"))
	}
	if name == "contains" && member && typs[0].Can(schema.List) {
		return y.fail(diag.TypeMismatch, "contains is for strings; for a list write: item in list")
	}
	for _, o := range declared()[name].OverloadDecls() {
		var params []string
		for _, t := range o.ArgTypes() {
			params = append(params, matcher{}.convert(t).String())
		}
		if text := signature(name, o.IsMemberFunction(), params); !slices.Contains(wanted, text) {
			wanted = append(wanted, text)
		}
	}
	return y.fail(diag.TypeMismatch, "there is no %s; there is %s%s", written(name, member, typs), strings.Join(wanted[:min(len(wanted), 4)], ", "), hint)
}

func signature(name string, member bool, params []string) string {
	name = strings.NewReplacer("@max", "greatest", "@min", "least").Replace(name)
	if member {
		name, params = params[0]+"."+name, params[1:]
	}
	return name + "(" + strings.Join(params, ", ") + ")"
}

// foreignFunctions are names from other languages, with CEL's for the same call.
var foreignFunctions = map[string]string{
	"len": "size", "length": "size", "count": "size", "str": "string", "String": "string", "float": "double",
	"toLowerCase": "lowerAscii", "lower": "lowerAscii", "toUpperCase": "upperAscii", "upper": "upperAscii",
	"includes": "contains", "strip": "trim", "round": "math.round", "ceil": "math.ceil", "floor": "math.floor",
	"abs": "math.abs", "max": "math.greatest", "min": "math.least", "range": "lists.range", "unique": "distinct",
	"parseInt": "int", "parseFloat": "double", "Number": "double", "sorted": "sort", "toJSON": "json.encode",
}

var macroForms = map[string]string{
	"map": "list.map(x, x.name)", "filter": "list.filter(x, x.n > 0)", "all": "list.all(x, x.ok)", "exists": "list.exists(x, x.ok)",
	"sortBy": "list.sortBy(x, x.n)", "groupBy": "list.groupBy(x, x.kind)", "has": "has(a.b)", "sum": "sum(list)",
	"keys": "object.map(k, k)", "values": "object.map(k, object[k])", "now": "a step that uses wf.std.now",
	"find": "list.filter(x, x.ok).first()", "reduce": "sum(list.map(x, x.n))", "get": "object.?key.orValue(default)",
	"toFixed": "'%.2f'.format([x])", "push": "list + [x]", "append": "list + [x]", "fromJSON": "json.parse(text)",
	"success": "has(steps.<id>)", "failure": `"next": {"error": "<step>"} on the step that may fail`,
	"toString": "string(x)", "some": "list.exists(x, x.ok)", "any": "list.exists(x, x.ok)", "every": "list.all(x, x.ok)",
}

func (y *typer) unknownFunction(name string) *schema.Type {
	if form, ok := macroForms[name]; ok {
		return y.fail(diag.ExpressionSyntax, "%s() can't be called like this; write %s", name, form)
	}
	names := slices.DeleteFunc(value.Keys(declared()), func(n string) bool { return strings.ContainsAny(n, "_@") })
	near := diag.Nearest(name, append(names, "map", "filter", "exists", "sortBy", "groupBy", "sum", "math.greatest", "math.least"))
	if meant, ok := foreignFunctions[name]; ok {
		near = []string{meant}
	}
	if len(near) == 0 {
		return y.fail(diag.ExpressionSyntax, "there is no function %q", name)
	}
	y.fail(diag.ExpressionSyntax, "there is no function %q; did you mean %q?", name, near[0])
	before := `(\W)`
	if strings.Contains(near[0], ".") {
		before = `([^\w.])`
	}
	y.repair(before+regexp.QuoteMeta(name)+`\(`, "${1}"+near[0]+"(")
	return failed
}
