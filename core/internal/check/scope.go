package check

import (
	"slices"
	"strconv"
	"strings"

	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// Placeholder is a template that fits every type, and so can stand for one that is not written yet.
const Placeholder = "${dyn(null)}"

// Scope is what the check knows at the place of one template. It is not safe for concurrent use.
type Scope struct {
	expr.CompletionEnv
	// Wanted is the type that the value must have.
	Wanted *schema.Type
}

// ScopeAt checks a workflow that has the Placeholder at a JSON Pointer, and returns what is known there.
// It returns nil if no template stands there. Mistakes elsewhere only make some types dynamic.
func ScopeAt(w *workflow.Workflow, catalog Catalog, path string) *Scope {
	c := newChecker(w, nil, catalog)
	c.probe = &probe{path: path, wanted: schema.DynType}
	c.checkAll()
	if c.probe.env == nil {
		return nil
	}
	return &Scope{CompletionEnv: c.probe.env, Wanted: c.probe.wanted}
}

// probe notes what the check finds as it passes one path. Its methods do nothing on nil, as in a plain check.
type probe struct {
	path   string
	env    expr.CompletionEnv
	wanted *schema.Type
}

// pathIn returns the probe's path from the root of a template, if the template holds it.
func (p *probe) pathIn(t *expr.Template) (path string, isInside bool) {
	if p == nil || !strings.HasPrefix(p.path+"/", t.Path+"/") {
		return "", false
	}
	path = strings.TrimPrefix(p.path, t.Path)
	_, rest := t.Reach(path)
	return path, rest == ""
}

// notePlace is told where each template is typed.
func (p *probe) notePlace(t *expr.Template, env expr.CompletionEnv) {
	if _, isInside := p.pathIn(t); isInside {
		p.env = env
	}
}

// noteWanted is told the type to which a template is held.
func (p *probe) noteWanted(t *expr.Template, want *schema.Type) {
	path, isInside := p.pathIn(t)
	if !isInside {
		return
	}
	for _, token := range value.Tokens(path) {
		want = memberType(want, token)
	}
	p.wanted = want
}

// memberType returns the type of a field or an item. It is dynamic for one that t doesn't declare.
func memberType(t *schema.Type, token string) *schema.Type {
	_, err := strconv.Atoi(token)
	isIndex := err == nil
	var found []*schema.Type
	for _, variant := range t.Variants() {
		switch {
		case variant.Kind == schema.List && isIndex:
			found = append(found, variant.Items)
		case variant.Props[token] != nil:
			found = append(found, variant.Props[token])
		case variant.Extra != nil:
			found = append(found, variant.Extra)
		}
	}
	switch len(found) {
	case 0:
		return schema.DynType
	case 1:
		return found[0]
	}
	return schema.Join(found...)
}

// Earlier implements expr.CompletionEnv.
func (beforeRun) Earlier(string) []string { return nil }

// Earlier implements expr.CompletionEnv. The check itself lets steps.?id read any step, even one that comes later.
func (p place) Earlier(variable string) []string {
	g := p.c.flow
	before := g.leadingTo(p.at)
	failsToHere := func(s *workflow.Step) bool {
		return slices.ContainsFunc(g.failures[s], func(e edge) bool { return before[e.to] })
	}
	var ids []string
	for _, s := range p.c.Steps {
		if p.c.ByID[s.ID] != s || s.Block.IsUndo {
			continue
		}
		mayBeThere := failsToHere(s)
		if variable == "steps" {
			mayBeThere = before[&g.nodesOf(s).done] || slices.ContainsFunc(g.caseEnds[s], func(n *node) bool { return before[n] })
			// The route of a block's failure leaves from its start, though steps inside may have succeeded by then.
			for owner := s.Block.Owner; owner != nil; owner = owner.Block.Owner {
				mayBeThere = mayBeThere || failsToHere(owner)
			}
		}
		if mayBeThere {
			ids = append(ids, s.ID)
		}
	}
	return ids
}

// leadingTo returns a node and all from which some path leads to it.
func (g *flow) leadingTo(target *node) map[*node]bool {
	sources := map[*node][]*node{}
	visited := map[*node]bool{}
	var visit func(n *node)
	visit = func(n *node) {
		if visited[n] {
			return
		}
		visited[n] = true
		for _, e := range n.edges {
			sources[e.to] = append(sources[e.to], n)
			visit(e.to)
		}
	}
	for i := range g.steps {
		visit(&g.steps[i].enter)
	}

	leading := map[*node]bool{target: true}
	for queue := []*node{target}; len(queue) > 0; queue = queue[1:] {
		for _, n := range sources[queue[0]] {
			if !leading[n] {
				leading[n] = true
				queue = append(queue, n)
			}
		}
	}
	return leading
}
