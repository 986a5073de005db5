package expr

import (
	"fmt"
	"slices"
	"strconv"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/wf/wf/core/internal/schema"
)

// A loop such as state.node = state.node.next makes paths without end, and these limits stop it.
// What lies beyond them counts as not read.
const (
	maxPathLength   = 24
	maxPathsPerNode = 1000
)

// ReadEnv is the place of a template, as a ReadFinder sees it.
type ReadEnv interface {
	// Known reports whether a fact holds on every path to this place.
	Known(fact Fact) bool
	// Read is told that the part of a variable at a path is read.
	Read(variable string, path schema.Path)
}

// ReadFinder works backwards from a value to the variables that it is made of. If the name of each item
// of "${steps.a.list.filter(x, x.ok)}" is read, then so are steps.a.list[*].name and steps.a.list[*].ok.
// One finder serves all the templates of a workflow. The zero value is ready to use.
type ReadFinder struct {
	// followed holds the paths that each node has been followed with, so that loops end.
	followed map[ast.Expr]map[string]bool
}

// Follow tells env what is read if t is evaluated, and the part of its value at path is read.
func (f *ReadFinder) Follow(t *Template, path schema.Path, env ReadEnv) {
	for _, part := range t.Parts {
		if part.Expr == nil || part.Expr.tree == nil {
			continue
		}
		readScope{finder: f, env: env}.follow(part.Expr.tree, pathIf(t.Whole() != nil, path))
	}
	for _, key := range t.keys {
		f.Follow(t.Fields[key], PathUnder(path, key), env)
	}
	for i, item := range t.Items {
		f.Follow(item, pathUnderItem(path, i), env)
	}
}

// isNew reports whether a node has yet to be followed with a path, and notes that it now is.
func (f *ReadFinder) isNew(e ast.Expr, path schema.Path) bool {
	key := fmt.Sprint(path)
	paths := f.followed[e]
	if paths[key] || len(paths) >= maxPathsPerNode {
		return false
	}
	if f.followed == nil {
		f.followed = map[ast.Expr]map[string]bool{}
	}
	if paths == nil {
		f.followed[e] = map[string]bool{}
	}
	f.followed[e][key] = true
	return true
}

// readScope is what surrounds one node of an expression.
type readScope struct {
	finder *ReadFinder
	env    ReadEnv
	// locals holds the variables of the macros around the node, the innermost last.
	locals []readLocal
	// facts holds what the conditions around the node have established.
	facts []Fact
}

// readLocal is a macro's variable. Read follows a path in it to where its value comes from.
type readLocal struct {
	name string
	read func(schema.Path)
}

// follow is Follow for a node. It also follows, with an empty path, the parts that don't become its value.
func (s readScope) follow(e ast.Expr, path schema.Path) {
	path = path[:min(len(path), maxPathLength)]
	if !s.finder.isNew(e, path) {
		return
	}
	if a, isAccess := accessOf(e); isAccess {
		s.followAccess(a, pathIf(!isPresenceTest(e), path), isPresenceTest(e))
		return
	}
	switch e.Kind() {
	case ast.IdentKind:
		s.followVariable(e.AsIdent(), path)
	case ast.CallKind:
		s.followCall(e, path)
	case ast.ComprehensionKind:
		s.followLoop(e.AsComprehension(), path)
	case ast.ListKind:
		for i, element := range e.AsList().Elements() {
			s.follow(element, pathUnderItem(path, i))
		}
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			s.followEntry(entry.AsMapEntry().Key(), entry.AsMapEntry().Value(), path)
		}
	}
}

// followAccess follows a.b or a[k]. IsTested says that it is only asked whether there is a value, which guards the whole chain.
func (s readScope) followAccess(a access, path schema.Path, isTested bool) {
	segment := schema.Segment{Key: a.name, Optional: isTested || a.optional || mayBeAbsent(a.operand)}
	if !a.named {
		s.follow(a.key, nil)
		if index, isConstant := a.key.AsLiteral().(types.Int); isConstant {
			segment.Key = strconv.Itoa(int(index))
		} else {
			// It isn't known which part is taken, so a null in one of the others must be no break.
			segment = schema.Segment{Key: schema.EachValue, Optional: true}
		}
	}
	path = append(schema.Path{segment}, path...)
	if inner, isChain := readOf(a.operand); isChain && isTested {
		s.followAccess(inner, path, true)
		return
	}
	s.follow(a.operand, path)
}

func (s readScope) followEntry(key, value ast.Expr, path schema.Path) {
	s.follow(key, nil)
	if name, isConstant := key.AsLiteral().(types.String); isConstant {
		s.follow(value, PathUnder(path, string(name)))
		return
	}
	s.follow(value, PathUnderAny(path))
}

func (s readScope) followVariable(name string, path schema.Path) {
	for _, local := range slices.Backward(s.locals) {
		if local.name == name {
			local.read(guardedBy(s.hasFact, name, path))
			return
		}
	}
	isKnown := func(f Fact) bool { return s.hasFact(f) || s.env.Known(f) }
	s.env.Read(name, guardedBy(isKnown, name, path))
}

func (s readScope) hasFact(f Fact) bool { return slices.Contains(s.facts, f) }

// given returns the scope in which a condition has turned out as truth.
func (s readScope) given(condition ast.Expr, truth bool) readScope {
	s.facts = slices.Concat(s.facts, guards(condition, truth))
	return s
}

// with returns the scope that has one more variable, which hides any other of its name.
func (s readScope) with(name string, read func(schema.Path)) readScope {
	s.locals = append(slices.Clip(s.locals), readLocal{name: name, read: read})
	s.facts = slices.DeleteFunc(slices.Clone(s.facts), func(f Fact) bool { return f.variable() == name })
	return s
}

// followLoop follows the loop to which a macro such as map, filter or cel.bind expands.
func (s readScope) followLoop(c ast.ComprehensionExpr, path schema.Path) {
	var body readScope
	readAccumulator := func(path schema.Path) {
		s.follow(c.AccuInit(), path)
		body.follow(c.LoopStep(), path)
	}
	after := s.with(c.AccuVar(), readAccumulator)
	// With one variable, an object gives its keys. With two, the first is an index or a key.
	if c.HasIterVar2() {
		body = after.with(c.IterVar(), func(schema.Path) {})
		body = body.with(c.IterVar2(), func(path schema.Path) { s.follow(c.IterRange(), PathInEach(schema.EachValue, path)) })
	} else {
		body = after.with(c.IterVar(), func(path schema.Path) { s.follow(c.IterRange(), PathInEach(schema.EachItem, path)) })
	}
	s.follow(c.IterRange(), nil)
	readAccumulator(nil)
	after.follow(c.Result(), path)
}

func (s readScope) followCall(e ast.Expr, path schema.Path) {
	name, args, _ := callOf(e)
	switch name {
	case operators.Conditional:
		s.follow(args[0], nil)
		s.given(args[0], true).follow(args[1], path)
		s.given(args[0], false).follow(args[2], path)
	case operators.LogicalAnd, operators.LogicalOr:
		s.follow(args[0], nil)
		s.given(args[0], name == operators.LogicalAnd).follow(args[1], nil)
	case operators.Equals, operators.NotEquals:
		s.followCompared(args[0], args[1])
		s.followCompared(args[1], args[0])
	default:
		for i, arg := range args {
			for _, inArgument := range argumentPaths(name, i, len(args), path) {
				s.follow(arg, inArgument)
			}
		}
	}
}

// followCompared follows one side of == or !=. An author who compares a value with null expects that it may be null.
func (s readScope) followCompared(e, other ast.Expr) {
	if _, isNullTest := other.AsLiteral().(types.Null); !isNullTest {
		s.follow(e, nil)
		return
	}
	if a, isAccess := readOf(e); isAccess {
		s.followAccess(a, nil, true)
		return
	}
	s.follow(e, onlyIfNotNull)
}
