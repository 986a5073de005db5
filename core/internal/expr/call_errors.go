package expr

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"cel.dev/cel-go/common/operators"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// isOperator reports whether a function is an operator, which cel-go names like "_<_" or "!_".
func isOperator(name string) bool { return strings.HasSuffix(name, "_") }

// String shows the call with the types of its arguments, as in string.split(integer).
func (c typedCall) String() string {
	var given []string
	for _, t := range c.argTypes {
		given = append(given, t.String())
	}
	switch {
	case !isOperator(c.name):
		return signature(c.name, c.member, given)
	case len(given) == 1:
		return symbol(c.name) + given[0]
	}
	return strings.Join(given, " "+symbol(c.name)+" ")
}

// macroNames gives back the names that an author wrote, where a macro has expanded to another.
var macroNames = strings.NewReplacer("@max", "greatest", "@min", "least")

func signature(name string, member bool, params []string) string {
	name = macroNames.Replace(name)
	if member {
		name = params[0] + "." + name
		params = params[1:]
	}
	return name + "(" + strings.Join(params, ", ") + ")"
}

// maxListedSignatures bounds the overloads that a message offers.
const maxListedSignatures = 4

// noOverload reports a function that exists, but not for these arguments.
func (y *typer) noOverload(c typedCall) *schema.Type {
	hint := ""
	for _, t := range c.argTypes {
		hint = cmp.Or(hint, optionalHint(t))
	}
	if c.name == operators.LogicalNot {
		hint = cmp.Or(hint, TruthHint(c.argTypes[0], schema.BoolType))
	}
	if isOperator(c.name) {
		hint = cmp.Or(hint, "; int(x), double(x), string(x) and timestamp(x) convert")
		return y.fail(diag.TypeMismatch, "can't compute %s%s", c, hint)
	}
	if c.name == "contains" && c.member && c.argTypes[0].Can(schema.List) {
		return y.fail(diag.TypeMismatch, "contains is for strings; for a list write: item in list")
	}
	if c.name == "take" && c.member && c.argTypes[0].Kind == schema.String {
		y.fail(diag.TypeMismatch, "take is for lists%s", truncateHint)
		y.suggestEdit(`\.take\(`, ".truncate(")
		return failed
	}
	if c.name == "math.round" && len(c.args) == 2 {
		y.fail(diag.TypeMismatch, "math.round gives a whole number; for decimal places write round(x, places)")
		y.suggestEdit(`\bmath\.round\(`, "round(")
		return failed
	}
	existing := signaturesOf(c.name)
	isGivenFile := slices.ContainsFunc(c.argTypes, func(t *schema.Type) bool { return t.IsFile })
	takesString := slices.ContainsFunc(existing, func(s string) bool { return strings.Contains(s, "string") })
	if isGivenFile && takesString {
		hint = cmp.Or(hint, schema.ReadFileHint)
	}
	existing = existing[:min(len(existing), maxListedSignatures)]
	return y.fail(diag.TypeMismatch, "there is no %s; there is %s%s", c, strings.Join(existing, ", "), hint)
}

// signaturesOf lists a function's overloads in JSON's types, in which some of them look the same.
func signaturesOf(name string) []string {
	var signatures []string
	for _, overload := range declarations()[name].OverloadDecls() {
		var params []string
		for _, t := range overload.ArgTypes() {
			params = append(params, matcher{}.convert(t).String())
		}
		if text := signature(name, overload.IsMemberFunction(), params); !slices.Contains(signatures, text) {
			signatures = append(signatures, text)
		}
	}
	return signatures
}

// foreignFunctions are names from other languages, with CEL's name for the same call.
var foreignFunctions = map[string]string{
	"len": "size", "length": "size", "count": "size",
	"str": "string", "String": "string",
	"float": "double", "parseFloat": "double", "Number": "number", "toNumber": "number",
	"parseInt":    "int",
	"toLowerCase": "lower", "toLower": "lower", "lowercase": "lower",
	"toUpperCase": "upper", "toUpper": "upper", "uppercase": "upper",
	"includes": "contains",
	"strip":    "trim",
	"ceil":     "math.ceil",
	"floor":    "math.floor",
	"abs":      "math.abs",
	"max":      "math.greatest",
	"min":      "math.least",
	"range":    "lists.range",
	"unique":   "distinct",
	"sorted":   "sort",
	"toJSON":   "json.encode",

	"encodeURIComponent": "url.encode", "urlencode": "url.encode", "url.quote": "url.encode",
	"decodeURIComponent": "url.decode", "unquote": "url.decode",
	"urlparse": "url.parse",
	"escape":   "html.escape",
	"sha256":   "hash.sha256",
	"md5":      "hash.md5",
	"atob":     "base64.decode",
	"limit":    "take", "head": "take",
	"batch": "chunk", "batched": "chunk",
	"update": "merge",
}

// callForms shows how to write a call for which a new name alone is not enough.
// These are macros that were given the wrong arguments, and calls from other languages.
var callForms = map[string]string{
	"map":        "list.map(x, x.name)",
	"filter":     "list.filter(x, x.n > 0)",
	"all":        "list.all(x, x.ok)",
	"exists":     "list.exists(x, x.ok)",
	"sortBy":     "list.sortBy(x, x.n)",
	"sortByDesc": "list.sortByDesc(x, x.n)",
	"groupBy":    "list.groupBy(x, x.kind)",
	"has":        "has(a.b)",
	"sum":        "sum(list)",

	"items":       "object.transformList(k, v, {'key': k, 'value': v})",
	"entries":     "object.transformList(k, v, {'key': k, 'value': v})",
	"assign":      "object.merge(other)",
	"hash.sha1":   otherDigests,
	"hash.sha512": otherDigests,
	"btoa":        "base64.encode(bytes(text))",
	"now":         "a step that uses wf.std.now",
	"find":        "list.filter(x, x.ok).first()",
	"reduce":      "sum(list.map(x, x.n))",
	"get":         "object.?key.orValue(default)",
	"toFixed":     "round(x, 2) for a number, or '%.2f'.format([x]) for text",
	"push":        "list + [x]",
	"append":      "list + [x]",
	"fromJSON":    "json.parse(text)",
	"success":     "has(steps.<id>)",
	"failure":     `"next": {"error": "<step>"} on the step that may fail`,
	"toString":    "string(x)",
	"some":        "list.exists(x, x.ok)",
	"any":         "list.exists(x, x.ok)",
	"every":       "list.all(x, x.ok)",
}

// otherDigests keeps a fix from putting one digest in the place of another.
const otherDigests = "hash.sha256(x) or hash.md5(x) if either will do, since there is no other digest"

func (y *typer) unknownFunction(name string) *schema.Type {
	if form, ok := callForms[name]; ok {
		return y.fail(diag.ExpressionSyntax, "%s() can't be called like this; write %s", name, form)
	}
	meant := meantFunction(name)
	if meant == "" {
		return y.fail(diag.ExpressionSyntax, "there is no function %q", name)
	}
	y.fail(diag.ExpressionSyntax, "there is no function %q; did you mean %q?", name, meant)
	before := `(\W)`
	if strings.Contains(meant, ".") {
		before = `([^\w.])` // x.round() must not become x.math.round().
	}
	y.suggestEdit(before+regexp.QuoteMeta(name)+`\(`, "${1}"+meant+"(")
	return failed
}

// meantFunction returns the function that an unknown name probably means, or "".
func meantFunction(name string) string {
	if meant, ok := foreignFunctions[name]; ok {
		return meant
	}
	isInternal := func(name string) bool { return strings.ContainsAny(name, "_@") }
	names := slices.DeleteFunc(value.Keys(declarations()), isInternal)
	// The macros, and wf's own functions, have no declaration under the name that an author writes.
	names = append(names, "map", "filter", "exists", "sortBy", "sortByDesc", "groupBy", "sum", "math.greatest", "math.least")
	if near := diag.Nearest(name, names); len(near) > 0 {
		return near[0]
	}
	return ""
}
