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
	exact fit = iota
	// widened lets an integer stand for a number.
	widened
	// doubtful lets a number stand for an integer, and a union for one of its members.
	doubtful
)

const maxCombinations = 64

// combinations returns each way to pick one member of each union, as far as that stays few.
func combinations(args []*schema.Type) [][]*schema.Type {
	all := [][]*schema.Type{args}
	for i, arg := range args {
		alts := arg.Variants()
		if len(alts) < 2 || len(all)*len(alts) > maxCombinations {
			continue
		}
		var more [][]*schema.Type
		for _, each := range all {
			for _, alt := range alts {
				more = append(more, slices.Replace(slices.Clone(each), i, i+1, alt))
			}
		}
		all = more
	}
	return all
}

func bestOverload(function *decls.FunctionDecl, member bool, args []*schema.Type) (*schema.Type, fit) {
	for _, how := range []fit{exact, widened, doubtful} {
		if result := overloadResult(function, member, args, how); result != nil {
			return result, how
		}
	}
	return nil, doubtful
}

// overloadResult returns nil if no overload fits.
func overloadResult(function *decls.FunctionDecl, member bool, args []*schema.Type, how fit) *schema.Type {
	var result *schema.Type
	for _, o := range function.OverloadDecls() {
		m := matcher{how, map[string]*schema.Type{}}
		if o.IsMemberFunction() != member || !slices.EqualFunc(args, o.ArgTypes(), m.fits) {
			continue
		}
		t := m.convert(o.ResultType())
		if result != nil && result.Kind != t.Kind {
			return schema.DynType
		}
		result = t
	}
	return result
}

type matcher struct {
	how   fit
	bound map[string]*schema.Type
}

var scalarKinds = map[types.Kind]schema.Kind{
	types.BoolKind: schema.Bool, types.IntKind: schema.Int, types.UintKind: schema.Int, types.DoubleKind: schema.Number,
	types.StringKind: schema.String, types.BytesKind: schema.Bytes, types.TimestampKind: schema.Time, types.DurationKind: schema.Duration,
}

func (m matcher) fits(t *schema.Type, want *types.Type) bool {
	switch {
	case want.Kind() == types.TypeParamKind:
		if earlier := m.bound[want.TypeName()]; earlier != nil {
			t = schema.Join(earlier, t)
		}
		m.bound[want.TypeName()] = t
		return true
	case want.Kind() == types.DynKind || t.Kind == schema.Dyn || t.Kind == schema.Never:
		for _, part := range want.Parameters() {
			m.fits(t, part)
		}
		return true
	case t.Kind == schema.Union:
		fitting := slices.DeleteFunc(t.Variants(), func(alt *schema.Type) bool { return !m.fits(alt, want) })
		return len(fitting) == len(t.Variants()) || len(fitting) > 0 && m.how == doubtful
	case want.Kind() == types.ListKind:
		return t.Kind == schema.List && m.fits(t.Items, want.Parameters()[0])
	case want.Kind() == types.MapKind:
		return t.Kind == schema.Object
	case want.Kind() == types.OpaqueKind:
		return t.Kind == schema.Optional && m.fits(t.Items, want.Parameters()[0])
	}
	kind, ok := scalarKinds[want.Kind()]
	return ok && (kind == t.Kind || kind.Numeric() && t.Kind.Numeric() && (m.how == doubtful || m.how == widened && t.Kind == schema.Int))
}

func (m matcher) convert(t *types.Type) *schema.Type {
	switch t.Kind() {
	case types.TypeParamKind:
		if bound := m.bound[t.TypeName()]; bound != nil {
			return bound
		}
	case types.ListKind:
		return schema.ListOf(m.convert(t.Parameters()[0]))
	case types.OpaqueKind:
		return schema.OptionalOf(m.convert(t.Parameters()[0]))
	}
	return &schema.Type{Kind: scalarKinds[t.Kind()]}
}
