package graph

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// The kinds of the nodes that are no step. A kind of step may have one of these
// names too: a step is a node that has a Path and is no branch.
const (
	startKind  = "start"
	endKind    = "end"
	branchKind = "branch"
)

// The kinds of the steps that have no key to name them by.
const (
	plainKind  = "set"
	brokenKind = "broken"
)

const startID = "$start"

// maxTextBytes bounds each text that comes from the workflow.
const maxTextBytes = 200

// Graph lists a node after its parent, and the steps of a block in their order.
type Graph struct {
	Nodes []Node
	Edges []Edge
	// Kinds describes each kind of step that is among the nodes, by Node.Kind.
	Kinds map[string]Kind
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
	// Path is a JSON Pointer into the workflow. The start and the ends have none.
	Path string `json:"path,omitzero"`

	// look gives the node's shape and caption in Mermaid.
	look *workflow.Look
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

// Kind is what the console needs to show the steps of one kind. The fields are
// as in workflow.Look and workflow.Description.
type Kind struct {
	Summary     string   `json:"summary"`
	BareSummary string   `json:"bare_summary,omitzero"`
	Purpose     string   `json:"purpose"`
	Icon        string   `json:"icon,omitzero"`
	Blocks      []string `json:"blocks,omitzero"`
	AsksPerson  bool     `json:"asks_person,omitzero"`
}

// KindName returns the Node.Kind of a step of that kind.
func KindName(kind workflow.Kind) string { return cmp.Or(string(kind), plainKind) }

// KindOf describes a kind that is drawn with a look, which is its own unless the step is broken.
func KindOf(d *workflow.Description, look *workflow.Look) Kind {
	return Kind{
		Summary:     look.Summary,
		BareSummary: look.BareSummary,
		Purpose:     look.Purpose,
		Icon:        look.Icon,
		Blocks:      d.Blocks,
		AsksPerson:  d.AsksPerson,
	}
}

type builder struct {
	Graph
	program *check.Program
}

// Of draws as much of a program as could be read. A route that leads nowhere is left out.
func Of(program *check.Program) Graph {
	g := builder{program: program}
	g.Kinds = map[string]Kind{}
	g.Nodes = []Node{{ID: startID, Kind: startKind, Label: "start", look: terminalLook}}
	if len(program.Body.Steps) == 0 {
		g.Edges = []Edge{{From: startID, To: workflow.End}}
		g.addEnd("")
		return g.Graph
	}
	g.Edges = []Edge{{From: startID, To: g.name(program.Body.Steps[0])}}
	g.addBlock(program.Body, "", "")
	return g.Graph
}

// name is the step's id, unless that could be taken for another node's.
func (g *builder) name(s *workflow.Step) string {
	if s.Block.IsUndo {
		return s.Name()
	}
	if g.program.ByID[s.ID] == s && isSafeName(s.ID) {
		return s.ID
	}
	return "$step" + strconv.Itoa(s.Order+1)
}

// isSafeName reports whether a name from a draft can be part of a node's id, in
// which "." separates the parts and "$" begins the names that we make up.
func isSafeName(name string) bool { return name != "" && !strings.ContainsAny(name, "$.") }

// caseLabel returns a case's condition, or "otherwise" for the default case.
func caseLabel(c workflow.Case) string {
	return cmp.Or(shorten(workflow.TemplateText(c.When)), "otherwise")
}

func shorten(text string) string { return value.Preview([]byte(text), maxTextBytes) }
