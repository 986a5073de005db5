package expr

import (
	"slices"

	"cel.dev/cel-go/common/decls"
	"cel.dev/cel-go/common/types"

	"github.com/wf/wf/core/internal/schema"
)

// fit is how far a matcher goes to make arguments fit an overload.
type fit int

const (
	// exact takes each argument only as what it is.
	exact fit = iota
	// widened lets an integer stand for a number.
	widened
	// doubtful lets a number stand for an integer, and a union for one of its members.
	// Such a call fails for some values.
	doubtful
)

const maxCombinations = 64

// combinations returns each way to pick one member of each union among the arguments.
// A union that would make these more than maxCombinations is left whole.
func combinations(args []*schema.Type) [][]*schema.Type {
	all := [][]*schema.Type{args}
	for i, arg := range args {
		variants := arg.Variants()
		if len(variants) < 2 || len(all)*len(variants) > maxCombinations {
			continue
		}
		var expanded [][]*schema.Type
		for _, combination := range all {
			for _, variant := range variants {
				picked := slices.Clone(combination)
				picked[i] = variant
				expanded = append(expanded, picked)
			}
		}
		all = expanded
	}
	return all
}

// bestOverload returns the result of the overloads that fit best, and how well they
// fit. If none does, it returns nil and doubtful.
func bestOverload(function *decls.FunctionDecl, member bool, args []*schema.Type) (*schema.Type, fit) {
	for _, how := range []fit{exact, widened, doubtful} {
		if result := overloadResult(function, member, args, how); result != nil {
			return result, how
		}
	}
	return nil, doubtful
}

// overloadResult returns nil if no overload fits, and any type if those that fit disagree.
func overloadResult(function *decls.FunctionDecl, member bool, args []*schema.Type, how fit) *schema.Type {
	var result *schema.Type
	for _, overload := range function.OverloadDecls() {
		m := matcher{how: how, bound: map[string]*schema.Type{}}
		if overload.IsMemberFunction() != member || !slices.EqualFunc(args, overload.ArgTypes(), m.fits) {
			continue
		}
		t := m.convert(overload.ResultType())
		if result != nil && result.Kind != t.Kind {
			return schema.DynType
		}
		result = t
	}
	return result
}

// matcher holds arguments against the parameters of one of cel-go's overloads.
type matcher struct {
	how fit
	// bound holds what each type parameter, such as the T of list(T), stands for so far.
	bound map[string]*schema.Type
}

// scalarKinds translates cel-go's kinds. Any other gives the zero Kind, which is schema.Dyn.
var scalarKinds = map[types.Kind]schema.Kind{
	types.BoolKind:      schema.Bool,
	types.IntKind:       schema.Int,
	types.UintKind:      schema.Int,
	types.DoubleKind:    schema.Number,
	types.StringKind:    schema.String,
	types.BytesKind:     schema.Bytes,
	types.TimestampKind: schema.Time,
	types.DurationKind:  schema.Duration,
}

// fits reports whether an argument of type t fits a parameter, and binds the parameter's type parameters.
func (m matcher) fits(t *schema.Type, want *types.Type) bool {
	switch {
	case want.Kind() == types.TypeParamKind:
		if earlier := m.bound[want.TypeName()]; earlier != nil {
			t = schema.Join(earlier, t)
		}
		m.bound[want.TypeName()] = t
		return true
	case want.Kind() == types.DynKind || t.Kind == schema.Dyn || t.Kind == schema.Never:
		for _, parameter := range want.Parameters() {
			m.fits(t, parameter) // This only binds it.
		}
		return true
	case t.Kind == schema.Union:
		return m.unionFits(t, want)
	case want.Kind() == types.ListKind:
		return t.Kind == schema.List && m.fits(t.Items, want.Parameters()[0])
	case want.Kind() == types.MapKind:
		return t.Kind == schema.Object
	case want.Kind() == types.OpaqueKind:
		return t.Kind == schema.Optional && m.fits(t.Items, want.Parameters()[0])
	}
	kind, ok := scalarKinds[want.Kind()]
	return ok && m.scalarFits(t.Kind, kind)
}

func (m matcher) unionFits(union *schema.Type, want *types.Type) bool {
	variants := union.Variants()
	fitting := 0
	for _, variant := range variants {
		if m.fits(variant, want) {
			fitting++
		}
	}
	return fitting == len(variants) || (fitting > 0 && m.how == doubtful)
}

func (m matcher) scalarFits(have, want schema.Kind) bool {
	switch {
	case have == want:
		return true
	case have == schema.Int && want == schema.Number:
		return m.how >= widened
	case have == schema.Number && want == schema.Int:
		return m.how == doubtful
	}
	return false
}

// convert translates one of cel-go's types, with its type parameters as they have been bound.
func (m matcher) convert(t *types.Type) *schema.Type {
	switch t.Kind() {
	case types.TypeParamKind:
		if bound := m.bound[t.TypeName()]; bound != nil {
			return bound
		}
	case types.ListKind:
		return schema.ListOf(m.convert(t.Parameters()[0]))
	case types.MapKind:
		return schema.MapOf(m.convert(t.Parameters()[1]))
	case types.OpaqueKind:
		return schema.OptionalOf(m.convert(t.Parameters()[0]))
	}
	return &schema.Type{Kind: scalarKinds[t.Kind()]}
}
