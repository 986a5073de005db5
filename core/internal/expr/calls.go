package expr

import (
	"slices"

	"cel.dev/cel-go/common/ast"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
)

// typedCall is a call of a function, with the types of its arguments. A receiver is the first argument.
type typedCall struct {
	name string
	// member says that the call has a receiver, as in text.size().
	member   bool
	args     []ast.Expr
	argTypes []*schema.Type
}

// function types a call: by a rule of its own, else by cel-go's declarations.
func (y *typer) function(c typedCall) *schema.Type {
	if t := y.specialFunction(c); t != nil {
		return t
	}
	// cel-go still declares an old name of the operator "in" as a function.
	if declarations()[c.name] == nil || c.name == "in" {
		return y.unknownFunction(c.name)
	}
	if slices.Contains(c.argTypes, failed) {
		return failed
	}
	for i, arg := range c.args {
		c.argTypes[i] = y.withoutNull(arg, c.argTypes[i])
	}
	y.checkConstants(c.name, c.args)
	joinsList := c.name == "join" && len(c.args) > 0 && c.argTypes[0].Kind == schema.List
	if joinsList && !y.expect(c.args[0], c.argTypes[0], schema.ListOf(schema.StringType), "the list to join") {
		return failed
	}
	return y.declaredFunction(c)
}

// declaredFunction finds an overload for each combination of the arguments' variants.
// It is an error if none has one, and a warning if only some surely do.
func (y *typer) declaredFunction(c typedCall) *schema.Type {
	var results []*schema.Type
	mayFail := false
	for _, argTypes := range combinations(c.argTypes) {
		result, how := bestOverload(declarations()[c.name], c.member, argTypes)
		if how == doubtful {
			mayFail = true
		}
		if result != nil {
			results = append(results, y.refineResult(c.name, argTypes, result))
		}
	}
	if results == nil {
		return y.noOverload(c)
	}
	if mayFail {
		y.warn(diag.TypeMismatch, "%s works for only some values of these types; "+
			"int(x) drops a fraction, and type(x) == string tests a type", c)
	}
	return schema.Join(results...)
}

// specialFunction types the calls that cel-go's declarations lack, or describe
// too loosely or too strictly. It returns nil for any other.
func (y *typer) specialFunction(c typedCall) *schema.Type {
	isUnary := len(c.args) == 1
	switch c.name {
	case "dyn", "type":
		if isUnary {
			return schema.DynType
		}
	case "string":
		if isUnary && !c.member {
			return schema.StringType
		}
	case "json.parse", "yaml.parse":
		if !isUnary {
			return y.fail(diag.TypeMismatch, "%s takes one string", c.name)
		}
	case "optional.none":
		if len(c.args) == 0 {
			return schema.OptionalOf(schema.NeverType)
		}
	case "orValue":
		if c.member && len(c.args) == 2 {
			return schema.Join(y.unwrap(c.args[0], c.argTypes[0], ".orValue"), c.argTypes[1])
		}
	case "hasValue":
		if c.member && isUnary {
			y.unwrap(c.args[0], c.argTypes[0], ".hasValue")
			return schema.BoolType
		}
	case "sum":
		if isUnary {
			return y.sum(c.args[0], c.argTypes[0])
		}
	case "sort":
		if c.member && isUnary {
			return y.sort(c.args[0], c.argTypes[0], c.argTypes[0])
		}
	case sortByFunction, sortByDescFunction:
		return y.sort(c.args[0], c.argTypes[0], c.argTypes[1])
	case pairFunction:
		// A pair is typed as its item, so a list of pairs has the type of one group.
		return c.argTypes[1]
	case groupFunction:
		return schema.MapOf(c.argTypes[0])
	case mapInsertFunction:
		return y.mapInsert(c)
	}
	return nil
}

// sort types the sorting of the list e by a list of keys.
func (y *typer) sort(e ast.Expr, list, keys *schema.Type) *schema.Type {
	key := itemType(keys)
	switch key.Kind {
	case schema.Object, schema.List, schema.Optional:
		return y.fail(diag.TypeMismatch, "can't sort by %s; write list.sortBy(x, x.field)%s", key, optionalHint(key))
	case schema.Union:
		// Joining merges the variants that are of one kind, and those can be sorted together.
		if len(schema.Join(key, schema.NeverType).Variants()) > 1 {
			y.warn(diag.TypeMismatch, "sorting by %s fails where two of these types meet", key)
		}
	}
	if !y.expect(e, list, schema.ListOf(schema.DynType), "the list to sort") {
		return failed
	}
	return schema.ListOf(itemType(list))
}

// mapInsert types the step of a macro that builds an object. After the
// accumulator, it takes either a key and a value, or an object of entries.
func (y *typer) mapInsert(c typedCall) *schema.Type {
	if len(c.args) == 3 {
		return schema.MapOf(c.argTypes[2])
	}
	entries := c.argTypes[1]
	if entries.Kind == schema.Object {
		return schema.MapOf(anyFieldType(entries))
	}
	y.expect(c.args[1], entries, schema.MapOf(schema.DynType), "an entry")
	return schema.MapOf(schema.DynType)
}

// itemType returns the type of a list's items, or any type if it is not known to be a list.
func itemType(t *schema.Type) *schema.Type {
	if list := t.NonNull(); list.Kind == schema.List {
		return list.Items
	}
	return schema.DynType
}

func (y *typer) sum(e ast.Expr, list *schema.Type) *schema.Type {
	if !y.expect(e, list, schema.ListOf(schema.NumberType), "the list to sum") {
		return failed
	}
	item := itemType(list).NonNull()
	switch item.Kind {
	case schema.Dyn:
		return item
	case schema.Int, schema.Never:
		return schema.IntType
	}
	return schema.NumberType
}

// refineResult knows more of some results than a declaration can say: the fields of an object,
// that rounding gives an integer, and that the greatest of mixed numbers is a number.
func (y *typer) refineResult(name string, argTypes []*schema.Type, declared *schema.Type) *schema.Type {
	switch name {
	case "url.parse":
		return urlType
	case "values":
		return schema.ListOf(anyFieldType(fieldTypesOf(argTypes[0])))
	case "merge":
		return mergedType(argTypes[0], argTypes[1])
	case "pick", "omit":
		return y.selectedType(argTypes[0], argTypes[1], name == "pick")
	case "number", "round":
		if declared.Kind == schema.Dyn { // The argument is of any type, and the overloads disagree.
			return schema.NumberType
		}
	case "math.ceil", "math.floor", "math.round", "math.trunc":
		return schema.IntType
	case "math.@max", "math.@min": // The macros math.greatest and math.least expand to these.
		if len(argTypes) == 2 && argTypes[0].Kind.Numeric() && argTypes[1].Kind.Numeric() {
			return &schema.Type{Kind: max(argTypes[0].Kind, argTypes[1].Kind)} // Number follows Int.
		}
	}
	return declared
}
