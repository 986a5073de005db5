package expr

import (
	"cmp"
	"maps"
	"slices"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
)

// The functions here see an object as JSON would have it: a field whose value is an absent optional is not there.

func objectFunctions() map[string][]cel.FunctionOpt {
	object := cel.MapType(cel.DynType, cel.DynType)
	names := cel.ListType(cel.StringType)
	return map[string][]cel.FunctionOpt{
		"keys":   {cel.MemberOverload("object_keys", params{object}, names, cel.UnaryBinding(objectKeys))},
		"values": {cel.MemberOverload("object_values", params{object}, cel.ListType(cel.DynType), cel.UnaryBinding(objectValues))},
		"merge":  {cel.MemberOverload("object_merge", params{object, object}, object, cel.BinaryBinding(mergeObjects))},
		"pick":   {cel.MemberOverload("object_pick", params{object, names}, object, cel.BinaryBinding(pick))},
		"omit":   {cel.MemberOverload("object_omit", params{object, names}, object, cel.BinaryBinding(omit))},
	}
}

// fields is an object that is being built. Its keys are strings.
type fields map[ref.Val]ref.Val

func fieldsOf(object ref.Val) fields {
	all := fields{}
	all.copy(object, items(object.(traits.Mapper)))
	return all
}

// copy takes over the fields that an object has of these keys.
func (f fields) copy(object ref.Val, keys []ref.Val) {
	for _, key := range keys {
		if v, found := lookUp(object, key); found && !isAbsent(v) {
			f[types.String(keyText(key))] = orNull(v)
		}
	}
}

func (f fields) object() traits.Mapper { return types.NewRefValMap(adapter, f) }

func objectKeys(object ref.Val) ref.Val {
	return types.NewRefValList(adapter, sortedKeys(fieldsOf(object).object()))
}

// objectValues gives the values in the order of their keys.
func objectValues(object ref.Val) ref.Val {
	all := fieldsOf(object)
	var values []ref.Val
	for _, key := range sortedKeys(all.object()) {
		values = append(values, all[key])
	}
	return types.NewRefValList(adapter, values)
}

// mergeObjects goes one level deep, as the reducer merge does. A field of the second object wins.
func mergeObjects(base, over ref.Val) ref.Val {
	merged := fieldsOf(base)
	maps.Copy(merged, fieldsOf(over))
	return merged.object()
}

// pick ignores a key that the object lacks.
func pick(object, keys ref.Val) ref.Val {
	picked := fields{}
	picked.copy(object, items(keys.(traits.Lister)))
	return picked.object()
}

func omit(object, keys ref.Val) ref.Val {
	kept := fieldsOf(object)
	for _, key := range items(keys.(traits.Lister)) {
		delete(kept, types.String(keyText(key)))
	}
	return kept.object()
}

// fieldTypesOf does for a type what fieldsOf does for a value. The caller may modify the result.
func fieldTypesOf(t *schema.Type) *schema.Type {
	if t.Kind != schema.Object {
		t = schema.MapOf(schema.DynType)
	}
	object := newLiteralObject()
	object.Literal = t.Literal
	for name, field := range t.Props {
		object.Props[name] = withoutOptional(field)
		object.Required[name] = t.Required[name] && !field.Can(schema.Optional)
	}
	if t.Extra != nil {
		object.Extra = withoutOptional(t.Extra)
	}
	return object
}

// withoutOptional is the type of the value that a field of type t has, if it is there.
func withoutOptional(t *schema.Type) *schema.Type {
	if !t.Can(schema.Optional) {
		return t
	}
	variants := t.Variants()
	for i, variant := range variants {
		if variant.Kind == schema.Optional {
			variants[i] = variant.Items.NonNull()
		}
	}
	return schema.Join(variants...)
}

func mergedType(baseType, overType *schema.Type) *schema.Type {
	base := fieldTypesOf(baseType)
	over := fieldTypesOf(overType)
	merged := newLiteralObject()
	merged.Literal = base.Literal && over.Literal
	for _, name := range slices.Concat(base.Names(), over.Names()) {
		merged.Required[name] = base.Required[name] || over.Required[name]
		merged.Props[name] = over.Props[name]
		if !over.Required[name] {
			merged.Props[name] = joinGiven(cmp.Or(base.Props[name], base.Extra), cmp.Or(over.Props[name], over.Extra))
		}
	}
	merged.Extra = joinGiven(base.Extra, over.Extra)
	return merged
}

// joinGiven joins two types, of which either or both may be nil.
func joinGiven(a, b *schema.Type) *schema.Type {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return schema.Join(a, b)
}

// selectedType types pick, for which isKept is true, and omit. Where the keys are not written out, any field may be missing.
func (y *typer) selectedType(objectType, keys *schema.Type, isKept bool) *schema.Type {
	object := fieldTypesOf(objectType)
	names, areConstant := constantNames(keys)
	if !areConstant {
		clear(object.Required)
		return object
	}
	for _, name := range names {
		switch {
		case object.Props[name] == nil && object.Extra == nil:
			y.warn(diag.UnknownField, "%s has no field %q%s", objectType, name, diag.Hint(name, objectType.Names()))
		case object.Props[name] == nil:
			object.Props[name] = object.Extra
		}
	}
	for _, name := range object.Names() {
		if slices.Contains(names, name) != isKept {
			delete(object.Props, name)
			delete(object.Required, name)
		}
	}
	if isKept {
		object.Extra = nil
	}
	return object
}

// constantNames returns the strings of a list that is written out, and whether it is such a list.
func constantNames(list *schema.Type) (names []string, ok bool) {
	for _, element := range list.Elems {
		if element.Kind != schema.String || len(element.Enum) != 1 {
			return nil, false
		}
		names = append(names, element.Enum[0].(string))
	}
	return names, list.Kind == schema.List && list.Literal
}
