package schema

import (
	"maps"
	"slices"

	"github.com/wf/wf/core/internal/value"
)

// Kind is the outer shape of a Type.
type Kind uint8

// The kinds. Those after Union exist only inside expressions.
const (
	Dyn   Kind = iota // Any value; nothing is known of it.
	Never             // No value at all.
	Null
	Bool
	Int
	Number
	String
	List
	Object
	Union
	Bytes
	Time
	Duration
	Optional
)

// Type is what is known of a value. Types may be cyclic, and are not modified
// once built.
type Type struct {
	Kind Kind
	// Enum lists the possible values; nil allows all.
	Enum []any
	// Literal says that the workflow's author wrote the value, or its outer object.
	Literal bool
	// Narrowed says that a guard has taken values out of Enum.
	Narrowed bool
	// Alts are the members of a Union.
	Alts []*Type
	// Items is the type of a List's items, or of an Optional's value.
	Items *Type
	// Elems are the items of a Literal list.
	Elems []*Type
	// Props are the declared fields of an Object.
	Props map[string]*Type
	// Required says which of Props are always present. An entry may be false.
	Required map[string]bool
	// Extra is the type of an Object's other fields; nil if it declares none.
	Extra *Type
	// Closed says that other fields are refused at run time.
	Closed bool
	// IsFile says that the Object is a stored file ({"$ref": "wf:file"}).
	IsFile bool
	// IsAddress says that the string is the path or the URL of an HTTP request (x-wf-address).
	IsAddress bool
	// SameAs names the input field whose type this output has (x-wf-same-as).
	SameAs string
	// CellTypes names the input field that gives the columns of this list of rows their types (x-wf-cell-types).
	CellTypes string
	// NamesSource says that the string is a logical source (x-wf-source).
	NamesSource bool
	// IsLinks says that the object has the links of an HTTP reply (x-wf-links).
	IsLinks bool
	// KeysOf names the input field whose keys this output has (x-wf-keys-of).
	KeysOf string
	// TypedBy names the input field whose JSON Schema this output fits (x-wf-typed-by).
	TypedBy string
	// OneOf lists the fields of which this input takes exactly one (x-wf-one-of).
	OneOf []string
	// IsUsage says that the object counts what a call of a model has consumed (x-wf-usage).
	IsUsage bool
	// IsHeaders says that the object has the headers of an HTTP reply, whose names are in lower case.
	IsHeaders bool
	// Accept lists the media types that give this member of a reply's body, if a request asks for one (x-wf-accept).
	Accept []string

	// guessed says that the schema has no "type", so other kinds pass validation.
	guessed bool
	// hasDefault tells a default of null from none.
	hasDefault   bool
	defaultValue any
	// bounds and stringRules are rules that only a known value can be checked against.
	bounds      []bound
	stringRules []stringRule
}

// The types without parts.
var (
	DynType      = &Type{Kind: Dyn}
	NeverType    = &Type{Kind: Never}
	NullType     = &Type{Kind: Null}
	BoolType     = &Type{Kind: Bool}
	IntType      = &Type{Kind: Int}
	NumberType   = &Type{Kind: Number}
	StringType   = &Type{Kind: String}
	BytesType    = &Type{Kind: Bytes}
	TimeType     = &Type{Kind: Time}
	DurationType = &Type{Kind: Duration}
)

// ListOf returns the type of a list of items.
func ListOf(items *Type) *Type { return &Type{Kind: List, Items: items} }

// MapOf returns the type of an object with any keys.
func MapOf(values *Type) *Type { return &Type{Kind: Object, Extra: values} }

// OptionalOf returns the type of an expression's optional value.
func OptionalOf(t *Type) *Type { return &Type{Kind: Optional, Items: t} }

// ObjectOf returns the type of an object with these fields, all present but the optional ones.
func ObjectOf(props map[string]*Type, optional ...string) *Type {
	t := &Type{Kind: Object, Props: props, Required: make(map[string]bool, len(props))}
	for name := range props {
		if !slices.Contains(optional, name) {
			t.Required[name] = true
		}
	}
	return t
}

// LiteralList returns the type of a list that the author wrote out.
func LiteralList(elems []*Type) *Type {
	return &Type{Kind: List, Literal: true, Elems: elems, Items: Join(elems...)}
}

// Constant returns the type whose only value is the scalar v.
func Constant(v any) *Type {
	if v == nil {
		return NullType
	}
	return &Type{Kind: KindOf(v), Literal: true, Enum: []any{v}}
}

// KindOf returns the kind of a value.
func KindOf(v any) Kind {
	switch v.(type) {
	case bool:
		return Bool
	case int64, uint64:
		return Int
	case float64:
		return Number
	case string:
		return String
	case []any:
		return List
	case map[string]any:
		return Object
	}
	return Null
}

// Numeric reports whether the kind is Int or Number.
func (k Kind) Numeric() bool { return k == Int || k == Number }

// includes reports whether every value of the other kind is of this kind too.
func (k Kind) includes(other Kind) bool { return k == other || (k == Number && other == Int) }

// Variants returns the members of a union, none for Never, and else t alone.
func (t *Type) Variants() []*Type {
	switch t.Kind {
	case Never:
		return nil
	case Union:
		var all []*Type
		for _, alt := range t.Alts {
			all = append(all, alt.Variants()...)
		}
		return all
	}
	return []*Type{t}
}

// Can reports whether a value of type t may be of the kind.
func (t *Type) Can(kind Kind) bool {
	return slices.ContainsFunc(t.Variants(), func(v *Type) bool { return v.Kind == kind })
}

// NonNull returns t without null.
func (t *Type) NonNull() *Type {
	if !t.Can(Null) {
		return t
	}
	return Join(slices.DeleteFunc(t.Variants(), func(v *Type) bool { return v.Kind == Null })...)
}

// Names returns an object's fields: the required ones first, each group sorted.
func (t *Type) Names() []string {
	var required, optional []string
	for _, name := range value.Keys(t.Props) {
		if t.Required[name] {
			required = append(required, name)
		} else {
			optional = append(optional, name)
		}
	}
	return append(required, optional...)
}

// fieldType returns the type of an object's field, declared or not. It is nil if t says nothing of the field.
func (t *Type) fieldType(name string) *Type {
	if prop := t.Props[name]; prop != nil {
		return prop
	}
	return t.Extra
}

// With returns a copy of an object type in which the field is present, with the type.
func (t *Type) With(name string, field *Type) *Type {
	out := *t
	out.Props = maps.Clone(t.Props)
	out.Props[name] = field
	out.Required = maps.Clone(t.Required)
	out.Required[name] = true
	return &out
}

// Omit returns a copy of an object type without the fields.
func (t *Type) Omit(names ...string) *Type {
	out := *t
	out.Props = maps.Clone(t.Props)
	out.Required = maps.Clone(t.Required)
	for _, name := range names {
		delete(out.Props, name)
		delete(out.Required, name)
	}
	return &out
}
