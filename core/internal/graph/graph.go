// Package graph draws a workflow as nodes and edges, for people to look at.
package graph

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// The kinds of node that are no kind of step.
const (
	start  = "start"
	end    = "end"
	branch = "branch"
	set    = "set"
	broken = "broken"
)

const maxTextBytes = 200

// Graph lists a node after its parent, and the steps of a block in their order.
type Graph struct {
	Nodes []Node
	Edges []Edge
}

// Node is a step, the start or an end, or a branch of a parallel or a switch.
type Node struct {
	// ID is, for a step, its address in a trace without item and pass numbers.
	ID     string `json:"id"`
	Kind   string `json:"kind"`
	Label  string `json:"label"`
	Parent string `json:"parent,omitzero"`
	// Detail is what the step works on: its capability, list, message or time.
	Detail string `json:"detail,omitzero"`
	If     string `json:"if,omitzero"`
	// Path is a JSON Pointer into the workflow.
	Path string `json:"path,omitzero"`
}

// Edge joins two nodes of one parent. Outcome, Jump or Skip says what takes it.
type Edge struct {
	From    string `json:"from"`
	To      string `json:"to"`
	Label   string `json:"label,omitzero"`
	Outcome string `json:"outcome,omitzero"`
	// Jump is the "next" of a switch's case, and Skip the way round a step whose "if" is false.
	Jump string `json:"jump,omitzero"`
	Skip bool   `json:"skip,omitzero"`
}

type builder struct {
	Graph
	program *check.Program
}

// Of draws as much of a program as could be read. A route that leads nowhere is left out.
func Of(program *check.Program) Graph {
	g := builder{program: program}
	g.Nodes = []Node{{ID: "$start", Kind: start, Label: "start"}}
	first := workflow.End
	if steps := program.Body.Steps; len(steps) > 0 {
		first = g.name(steps[0])
	}
	g.Edges = []Edge{{From: "$start", To: first}}
	g.block(program.Body, "", "")
	return g.Graph
}

// name is the step's id, unless that could be taken for another node's.
func (g *builder) name(s *workflow.Step) string {
	if g.program.ByID[s.ID] != s || s.ID == "" || strings.ContainsAny(s.ID, "$.") {
		return "$step" + strconv.Itoa(s.Order+1)
	}
	return s.ID
}

func (g *builder) block(b *workflow.Block, parent, prefix string) {
	var edges []Edge
	endID := strings.TrimPrefix(parent+"."+workflow.End, ".")
	for _, s := range b.Steps {
		g.step(s, parent, prefix+g.name(s))
		edges = append(edges, g.edgesOf(s, prefix, endID)...)
	}
	// An inner block that only runs off its last step needs no mark of its end.
	ends := func(e Edge) bool { return e.To == endID }
	if i := slices.IndexFunc(edges, ends); parent != "" && i >= 0 && i == len(edges)-1 && g.onlyEnds(b, prefix, edges) {
		edges = edges[:i]
	}
	if g.Edges = append(g.Edges, edges...); slices.ContainsFunc(edges, ends) || parent == "" && len(b.Steps) == 0 {
		g.Nodes = append(g.Nodes, Node{ID: endID, Kind: end, Label: "end", Parent: parent})
	}
}

// onlyEnds reports whether the last of a block's edges is the one way on from its last step.
func (g *builder) onlyEnds(b *workflow.Block, prefix string, edges []Edge) bool {
	last := prefix + g.name(b.Steps[len(b.Steps)-1])
	return slices.IndexFunc(edges, func(e Edge) bool { return e.From == last }) == len(edges)-1 && edges[len(edges)-1].Label == ""
}

func (g *builder) step(s *workflow.Step, parent, id string) {
	kind := cmp.Or(string(s.Kind), set)
	if s.Broken && s.Kind == workflow.Plain {
		kind = broken
	}
	g.Nodes = append(g.Nodes, Node{id, kind, cmp.Or(short(s.ID), "(no id)"), parent, short(detail(s)), text(s.If), s.Path})
	inner := func(b *workflow.Block, name, label, prefix string) {
		g.Nodes = append(g.Nodes, Node{ID: id + "." + name, Kind: branch, Label: label, Parent: id, Path: b.Path})
		g.block(b, id+"."+name, prefix)
	}
	for i, b := range s.Blocks {
		if s.Kind != workflow.Parallel {
			g.block(b, id, id+".")
		} else if name := b.Name; name != "" && !strings.ContainsAny(name, "$.") {
			inner(b, name, short(name), id+"."+name+".")
		} else {
			inner(b, "$"+strconv.Itoa(i), short(name), id+".$"+strconv.Itoa(i)+".")
		}
	}
	for i, c := range s.Cases {
		if len(c.Body.Steps) > 0 {
			inner(c.Body, "$"+strconv.Itoa(i), condition(c), id+".")
		}
	}
}

func (g *builder) edgesOf(s *workflow.Step, prefix, endID string) []Edge {
	var edges []Edge
	add := func(e Edge, target string) {
		if to := g.target(s, target); to != "" {
			if e.From, e.To = prefix+g.name(s), prefix+to; to == workflow.End {
				e.To = endID
			}
			edges = append(edges, e)
		}
	}
	goesOn := s.Kind != workflow.Fail
	for _, c := range s.Cases {
		if c.Jump.Target != "" {
			add(Edge{Jump: c.Jump.Target, Label: condition(c)}, c.Jump.Target)
		}
	}
	if n := len(s.Cases); n > 0 && s.Cases[n-1].When == nil {
		goesOn = slices.ContainsFunc(s.Cases, func(c workflow.Case) bool { return c.Jump.Target == "" })
	}
	outcomes := append(slices.Clone(g.program.Outcomes(s)), workflow.OK)
	first, label := outcomes[0], ""
	if len(outcomes) > 2 {
		label = first
	} else if len(edges) > 0 && !slices.ContainsFunc(s.Cases, func(c workflow.Case) bool { return c.When != nil && c.Jump.Target == "" }) {
		label = "otherwise"
	}
	if goesOn {
		add(Edge{Outcome: first, Label: short(label)}, s.Target(first, true))
	}
	for _, route := range s.Routes {
		if route.Outcome != "" && route.Outcome != first {
			add(Edge{Outcome: route.Outcome, Label: short(route.Outcome)}, route.Target)
		}
	}
	if s.If != nil && (!goesOn || g.target(s, s.Target(first, true)) != g.target(s, "")) {
		add(Edge{Skip: true, Label: "skipped"}, "")
	}
	return edges
}

// target names where a route leads, or gives "" if that isn't in the step's block.
func (g *builder) target(s *workflow.Step, target string) string {
	switch to := g.program.ByID[target]; {
	case target == workflow.End, target == "" && s.Index+1 == len(s.Block.Steps):
		return workflow.End
	case target == "":
		return g.name(s.Block.Steps[s.Index+1])
	case to != nil && to.Block == s.Block:
		return g.name(to)
	}
	return ""
}

func detail(s *workflow.Step) string {
	switch s.Kind {
	case workflow.Use:
		return s.Capability.String()
	case workflow.Subworkflow:
		return s.Workflow
	case workflow.Plain:
		if s.Set != nil {
			return strings.Join(value.Keys(s.Set.Fields), ", ")
		}
	case workflow.Foreach, workflow.Interrupt, workflow.Sleep, workflow.Fail:
		return text(s.Template)
	}
	return ""
}

func condition(c workflow.Case) string { return cmp.Or(text(c.When), "otherwise") }

// text gives a template that is one expression without its "${" and "}".
func text(t *expr.Template) string {
	if t == nil {
		return ""
	}
	written := value.Text(t.Source)
	if t.Whole() != nil {
		written = strings.TrimSuffix(strings.TrimPrefix(written, "${"), "}")
	}
	return short(strings.Join(strings.Fields(written), " "))
}

func short(s string) string { return value.Preview([]byte(s), maxTextBytes) }
