package expr

import (
	"fmt"
	"slices"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// plan is an expression made ready for cel-go's evaluator.
type plan struct {
	program   cel.Program
	costLimit int
	// members lists the keys that are read of each variable, so that steps and
	// state needn't be built whole. A variable that is used whole is in wholes.
	members map[string][]string
	wholes  map[string]bool
}

func (e *Expr) plan(limits Limits) (*plan, error) {
	version := limits.version()
	if version > Latest {
		return nil, fmt.Errorf("this wf doesn't have version %d of the expression language", version)
	}
	costLimit := limits.Cost
	e.mu.Lock()
	defer e.mu.Unlock()
	if cached := e.plans[version-1]; cached != nil && cached.costLimit == costLimit {
		return cached, nil
	}
	r := &rewriter{ExprFactory: ast.NewExprFactory(), version: version, plan: &plan{costLimit: costLimit, members: map[string][]string{}, wholes: map[string]bool{}}}
	tree := ast.NewAST(r.rewrite(e.tree), ast.NewSourceInfo(nil))
	program, err := environment().PlanProgram(tree, cel.CostTracking(costs{}), cel.CostLimit(uint64(costLimit)))
	if err != nil {
		return nil, err
	}
	r.plan.program = program
	e.plans[version-1] = r.plan
	return r.plan, nil
}

// rewriter copies a syntax tree, with wf's own functions in place of those
// whose stock behaviour doesn't suit JSON.
type rewriter struct {
	ast.ExprFactory
	version Version
	plan    *plan
	last    int64
}

func (r *rewriter) id() int64 {
	r.last++
	return r.last
}

func (r *rewriter) own(name string, args ...ast.Expr) ast.Expr {
	return r.NewCall(r.id(), ownPrefix+name, args...)
}

func (r *rewriter) all(list []ast.Expr) []ast.Expr {
	out := make([]ast.Expr, len(list))
	for i, e := range list {
		out[i] = r.rewrite(e)
	}
	return out
}

func (r *rewriter) rewrite(e ast.Expr) ast.Expr {
	if a, ok := accessOf(e); ok {
		if isPresenceTest(e) {
			return r.access("has", a, true)
		}
		if a.optional {
			return r.access("try", a, false)
		}
		return r.access("get", a, false)
	}
	switch e.Kind() {
	case ast.IdentKind:
		r.plan.wholes[e.AsIdent()] = true
		return r.NewIdent(r.id(), e.AsIdent())
	case ast.LiteralKind:
		if f, ok := e.AsLiteral().(types.Double); ok {
			return r.NewLiteral(r.id(), float(float64(f)))
		}
		return r.NewLiteral(r.id(), e.AsLiteral())
	case ast.CallKind:
		return r.call(e)
	case ast.ListKind:
		return r.held(r.NewList(r.id(), r.all(e.AsList().Elements()), e.AsList().OptionalIndices()), e.AsList().Size())
	case ast.MapKind:
		var entries []ast.EntryExpr
		for _, entry := range e.AsMap().Entries() {
			m := entry.AsMapEntry()
			entries = append(entries, r.NewMapEntry(r.id(), r.own("key", r.rewrite(m.Key())), r.rewrite(m.Value()), m.IsOptional()))
		}
		return r.held(r.NewMap(r.id(), entries), len(entries))
	case ast.ComprehensionKind:
		return r.comprehension(e.AsComprehension())
	}
	return r.NewUnspecifiedExpr(r.id())
}

// held makes a literal cost its whole size. No value is then larger than what
// was paid for it, however often it holds the same part.
func (r *rewriter) held(literal ast.Expr, size int) ast.Expr {
	if size == 0 {
		return literal
	}
	return r.own("held", literal)
}

// access reads a field or an item. With soft set, the operand may be absent too.
func (r *rewriter) access(function string, a access, soft bool) ast.Expr {
	key := r.NewLiteral(r.id(), types.String(a.name))
	if !a.named {
		key = r.rewrite(a.key)
	}
	if name := a.operand.AsIdent(); name != "" && a.named {
		if !slices.Contains(r.plan.members[name], a.name) {
			r.plan.members[name] = append(r.plan.members[name], a.name)
		}
		return r.own(function, r.NewIdent(r.id(), name), key)
	}
	if inner, ok := accessOf(a.operand); ok && soft && !isPresenceTest(a.operand) {
		return r.own(function, r.access("try", inner, true), key)
	}
	return r.own(function, r.rewrite(a.operand), key)
}

// comprehension gathers an object as a list of its entries, since cel-go goes
// through all the keys so far for each one that it inserts.
func (r *rewriter) comprehension(c ast.ComprehensionExpr) ast.Expr {
	start, buildsObject := r.rewrite(c.AccuInit()), c.AccuVar() == r.AccuIdentName() && c.AccuInit().Kind() == ast.MapKind
	if buildsObject {
		start = r.NewList(r.id(), nil, nil)
	}
	loop := r.NewComprehensionTwoVar(r.id(), r.own("ordered", r.rewrite(c.IterRange())), c.IterVar(), c.IterVar2(), c.AccuVar(),
		start, r.rewrite(c.LoopCondition()), r.rewrite(c.LoopStep()), r.rewrite(c.Result()))
	if buildsObject {
		return r.own("merged", loop)
	}
	return loop
}

// gather adds an item to a macro's result. cel-go does that in place only if the
// step has just this form; any other is quadratic.
func (r *rewriter) gather(item ast.Expr) ast.Expr {
	return r.NewCall(r.id(), operators.Add, r.NewAccuIdent(r.id()), r.NewList(r.id(), []ast.Expr{r.own("held", item)}, nil))
}

func (r *rewriter) call(e ast.Expr) ast.Expr {
	name, original, member := callOf(e)
	if name == operators.Add && original[0].AsIdent() == r.AccuIdentName() && original[1].AsList().Size() == 1 {
		return r.gather(r.rewrite(original[1].AsList().Elements()[0]))
	}
	args := r.all(original)
	switch {
	case name == mapInsert && len(args) == 3:
		return r.gather(r.NewMap(r.id(), []ast.EntryExpr{r.NewMapEntry(r.id(), r.own("key", args[1]), args[2], false)}))
	case name == mapInsert:
		return r.gather(args[1])
	case name == operators.In:
		return r.own(name, args[0], args[1], r.NewIdent(r.id(), indexesName))
	case r.version >= Version2 && readsHostZone(name):
		return r.own(portablePrefix+name, args...)
	case environment().HasFunction(ownPrefix + name):
		return r.own(name, args...)
	case member:
		return r.NewMemberCall(r.id(), name, args[0], args[1:]...)
	}
	return r.NewCall(r.id(), name, args...)
}
