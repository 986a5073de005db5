package expr

import (
	"fmt"
	"slices"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/cost"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
)

// plan is an expression made ready for cel-go's evaluator.
type plan struct {
	program   cel.Program
	costLimit int
	// tracker holds an evaluation to costLimit. Each evaluation has a clone.
	tracker *cost.Tracker
	// usedKeys lists the keys that are read of each variable, so that steps and state needn't be built whole.
	usedKeys map[string][]string
	// usedWhole marks the variables that are used in any other way.
	usedWhole map[string]bool
}

// plan returns the plan for the limits' version and cost, and makes it at first use.
func (e *Expr) plan(limits Limits) (*plan, error) {
	version := limits.version()
	if version > Latest {
		return nil, fmt.Errorf("this wf doesn't have version %d of the expression language", version)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if cached := e.plans[version-1]; cached != nil && cached.costLimit == limits.Cost {
		return cached, nil
	}
	made, err := newPlan(e.tree, version, limits.Cost)
	if err != nil {
		return nil, err
	}
	e.plans[version-1] = made
	return made, nil
}

func newPlan(tree ast.Expr, version Version, costLimit int) (*plan, error) {
	p := &plan{costLimit: costLimit, usedKeys: map[string][]string{}, usedWhole: map[string]bool{}}
	r := &rewriter{ExprFactory: ast.NewExprFactory(), version: version, plan: p}
	rewritten := ast.NewAST(r.rewrite(tree), ast.NewSourceInfo(nil))
	program, err := environment().PlanProgram(rewritten, cel.EvalOptions(cel.OptTrackCost))
	if err != nil {
		return nil, err
	}
	p.program = program
	p.tracker, err = cost.NewTracker(nil, cost.TrackerLimit(uint64(costLimit)))
	return p, err
}

// run evaluates the plan. The meter prices its calls.
func (p *plan) run(scope Scope, meter *Meter) (ref.Val, *cel.EvalDetails, error) {
	tracker, err := p.tracker.Clone()
	if err != nil {
		return nil, nil, err
	}
	evaluation := &activation{scope: scope, plan: p, meter: meter}
	tracker.Estimator = evaluation
	frame, err := interpreter.NewExecutionFrame(evaluation)
	if err != nil {
		return nil, nil, err
	}
	defer frame.Close()
	frame.SetCostTracker(tracker)
	result, details, err := p.program.Eval(frame)
	if evaluation.mismatch != nil && result == evaluation.mismatch {
		err = fmt.Errorf("%w; it was given %s", err, evaluation.mismatchedTypes)
	}
	if evaluation.cutFailure != nil && result == evaluation.cutFailure {
		err = hintedError{error: err, hint: truncateHint}
	}
	return result, details, err
}

// rewriter copies a syntax tree, with wf's own functions in place of those
// whose stock behaviour doesn't suit JSON. Every call has a cost, so adding or
// removing one here changes what a released Version may evaluate.
type rewriter struct {
	ast.ExprFactory
	version Version
	// plan collects the variables and keys that the tree uses.
	plan   *plan
	lastID int64
}

// nextID returns the id for a new node. cel-go wants each to be unique.
func (r *rewriter) nextID() int64 {
	r.lastID++
	return r.lastID
}

// callOwn makes a call of one of the ownFunctions.
func (r *rewriter) callOwn(name string, args ...ast.Expr) ast.Expr {
	return r.NewCall(r.nextID(), ownPrefix+name, args...)
}

func (r *rewriter) rewriteAll(list []ast.Expr) []ast.Expr {
	out := make([]ast.Expr, len(list))
	for i, e := range list {
		out[i] = r.rewrite(e)
	}
	return out
}

func (r *rewriter) rewrite(e ast.Expr) ast.Expr {
	if a, ok := accessOf(e); ok {
		switch {
		case isPresenceTest(e):
			return r.access(hasFunction, a, true)
		case a.optional:
			return r.access(tryFunction, a, false)
		}
		return r.access(getFunction, a, false)
	}
	switch e.Kind() {
	case ast.IdentKind:
		r.plan.usedWhole[e.AsIdent()] = true
		return r.NewIdent(r.nextID(), e.AsIdent())
	case ast.LiteralKind:
		if f, ok := e.AsLiteral().(types.Double); ok {
			return r.NewLiteral(r.nextID(), fromFloat(float64(f)))
		}
		return r.NewLiteral(r.nextID(), e.AsLiteral())
	case ast.CallKind:
		return r.call(e)
	case ast.ListKind:
		return r.list(e.AsList())
	case ast.MapKind:
		return r.object(e.AsMap())
	case ast.ComprehensionKind:
		return r.comprehension(e.AsComprehension())
	}
	return r.NewUnspecifiedExpr(r.nextID())
}

func (r *rewriter) list(l ast.ListExpr) ast.Expr {
	literal := r.NewList(r.nextID(), r.rewriteAll(l.Elements()), l.OptionalIndices())
	return r.charged(literal, l.Size())
}

func (r *rewriter) object(m ast.MapExpr) ast.Expr {
	var entries []ast.EntryExpr
	for _, each := range m.Entries() {
		entry := each.AsMapEntry()
		entries = append(entries, r.entry(r.rewrite(entry.Key()), r.rewrite(entry.Value()), entry.IsOptional()))
	}
	return r.charged(r.NewMap(r.nextID(), entries), len(entries))
}

// entry makes an entry of an object from rewritten parts. Its key becomes text, as in JSON.
func (r *rewriter) entry(key, item ast.Expr, optional bool) ast.EntryExpr {
	return r.NewMapEntry(r.nextID(), r.callOwn(keyFunction, key), item, optional)
}

// charged makes a literal of that many elements cost its whole size. No value is
// then larger than what was paid for it, however often it holds the same part.
func (r *rewriter) charged(literal ast.Expr, elements int) ast.Expr {
	if elements == 0 {
		return literal
	}
	return r.callOwn(chargeFunction, literal)
}

// access reads a field or an item with one of wf's functions. Inside has(), the
// operand may be absent too.
func (r *rewriter) access(function string, a access, insideHas bool) ast.Expr {
	key := r.NewLiteral(r.nextID(), types.String(a.name))
	if !a.named {
		key = r.rewrite(a.key)
	}
	if variable := a.operand.AsIdent(); variable != "" && a.named {
		if !slices.Contains(r.plan.usedKeys[variable], a.name) {
			r.plan.usedKeys[variable] = append(r.plan.usedKeys[variable], a.name)
		}
		return r.callOwn(function, r.NewIdent(r.nextID(), variable), key)
	}
	if inner, ok := readOf(a.operand); ok && insideHas {
		return r.callOwn(function, r.access(tryFunction, inner, true), key)
	}
	return r.callOwn(function, r.rewrite(a.operand), key)
}

// comprehension rewrites the loop to which a macro such as map expands. A loop that
// builds an object collects a list of entries and merges them at the end, because
// cel-go goes through all the keys so far for each one that it inserts.
func (r *rewriter) comprehension(c ast.ComprehensionExpr) ast.Expr {
	start := r.rewrite(c.AccuInit())
	buildsObject := c.AccuVar() == r.AccuIdentName() && c.AccuInit().Kind() == ast.MapKind
	if buildsObject {
		start = r.NewList(r.nextID(), nil, nil)
	}
	loop := r.NewComprehensionTwoVar(
		r.nextID(),
		r.callOwn(orderedFunction, r.rewrite(c.IterRange())),
		c.IterVar(),
		c.IterVar2(),
		c.AccuVar(),
		start,
		r.rewrite(c.LoopCondition()),
		r.rewrite(c.LoopStep()),
		r.rewrite(c.Result()),
	)
	if buildsObject {
		return r.callOwn(mergeFunction, loop)
	}
	return loop
}

// accumulate adds an item to a macro's result. cel-go does that in place only if
// the step has exactly this form; any other takes quadratic time.
func (r *rewriter) accumulate(item ast.Expr) ast.Expr {
	added := r.NewList(r.nextID(), []ast.Expr{r.callOwn(chargeFunction, item)}, nil)
	return r.NewCall(r.nextID(), operators.Add, r.NewAccuIdent(r.nextID()), added)
}

func (r *rewriter) call(e ast.Expr) ast.Expr {
	name, original, member := callOf(e)
	addsToAccumulator := name == operators.Add && original[0].AsIdent() == r.AccuIdentName()
	if addsToAccumulator && original[1].AsList().Size() == 1 {
		return r.accumulate(r.rewrite(original[1].AsList().Elements()[0]))
	}
	args := r.rewriteAll(original)
	switch {
	case name == mapInsertFunction && len(args) == 3: // The accumulator, a key and a value.
		entry := r.entry(args[1], args[2], false)
		return r.accumulate(r.NewMap(r.nextID(), []ast.EntryExpr{entry}))
	case name == mapInsertFunction: // The accumulator and an object.
		return r.accumulate(args[1])
	case name == operators.In:
		return r.callOwn(name, args[0], args[1], r.NewIdent(r.nextID(), indexesVariable))
	case r.version >= Version2 && environment().HasFunction(ownPrefix+version2Prefix+name):
		return r.callOwn(version2Prefix+name, args...)
	case environment().HasFunction(ownPrefix + name):
		return r.callOwn(name, args...)
	case member:
		return r.NewMemberCall(r.nextID(), name, args[0], args[1:]...)
	}
	return r.NewCall(r.nextID(), name, args...)
}
