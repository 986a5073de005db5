package graph

import (
	"cmp"
	"strconv"

	"github.com/wf/wf/core/internal/workflow"
)

var (
	terminalLook = &workflow.Look{Shape: workflow.Rounded}
	branchLook   = &workflow.Look{}
)

// brokenLook is for a step whose kind can't be told.
var brokenLook = &workflow.Look{
	Summary: "can't be read",
	Purpose: "What this step does can't be told from the draft.",
}

// addBlock adds a block's steps as children of the node parent. Prefix begins their ids.
func (g *builder) addBlock(b *workflow.Block, parent, prefix string) {
	end := endID(parent)
	var edges, ofLastStep []Edge
	for _, s := range b.Steps {
		g.addStep(s, parent, prefix+g.name(s))
		ofLastStep = g.edgesOf(s, prefix, end)
		edges = append(edges, ofLastStep...)
	}
	edgesToEnd := 0
	for _, e := range edges {
		if e.To == end {
			edgesToEnd++
		}
	}
	// An inner block that only runs off its last step needs no mark of its end.
	lastOnlyEnds := len(ofLastStep) == 1 && ofLastStep[0].To == end && ofLastStep[0].Label == ""
	if parent != "" && lastOnlyEnds && edgesToEnd == 1 {
		g.Edges = append(g.Edges, edges[:len(edges)-1]...)
		return
	}
	g.Edges = append(g.Edges, edges...)
	if edgesToEnd > 0 {
		g.addEnd(parent)
	}
}

// endID returns the id of the end of the block in the node parent.
func endID(parent string) string {
	if parent == "" {
		return workflow.End
	}
	return parent + "." + workflow.End
}

func (g *builder) addEnd(parent string) {
	g.Nodes = append(g.Nodes, Node{ID: endID(parent), Kind: endKind, Label: "end", Parent: parent, look: terminalLook})
}

func (g *builder) addStep(s *workflow.Step, parent, id string) {
	d := s.Description()
	n := Node{
		ID:     id,
		Kind:   KindName(s.Kind),
		Label:  cmp.Or(shorten(s.ID), "(no id)"),
		Parent: parent,
		If:     shorten(workflow.TemplateText(s.If)),
		Path:   s.Path,
		look:   &d.Look,
	}
	if d.Look.Detail != nil {
		n.Detail = shorten(d.Look.Detail(s))
	}
	if s.Broken && s.Kind == workflow.Plain {
		n.Kind = brokenKind
		n.look = brokenLook
	}
	g.Nodes = append(g.Nodes, n)
	g.Kinds[n.Kind] = KindOf(d, n.look)
	g.addChildren(s, id)
	if s.Undo != nil {
		branchID := id + ".$" + workflow.UndoName
		g.addBranch(s.Undo.Block, id, branchID, "to undo it")
		g.addBlock(s.Undo.Block, branchID, id+".")
	}
}

// addChildren adds the blocks and cases of the step whose node has the id.
func (g *builder) addChildren(s *workflow.Step, id string) {
	for i, b := range s.Blocks {
		if !s.Description().Branches {
			g.addBlock(b, id, id+".")
			continue
		}
		branchID := id + "." + b.Name
		if !isSafeName(b.Name) {
			branchID = numberedID(id, i)
		}
		g.addBranch(b, id, branchID, shorten(b.Name))
		g.addBlock(b, branchID, branchID+".")
	}
	for i, part := range s.Parts {
		if notify := part.Notify(); notify != nil {
			branchID := numberedID(id, i)
			g.addBranch(notify, id, branchID, "notify")
			g.addBlock(notify, branchID, id+".turn.tool.approve.")
		}
	}
	for i, c := range s.Cases {
		if len(c.Body.Steps) == 0 {
			continue
		}
		branchID := numberedID(id, i)
		g.addBranch(c.Body, id, branchID, caseLabel(c))
		// Unlike a parallel's branch, a case is no part of a step's address.
		g.addBlock(c.Body, branchID, id+".")
	}
}

func numberedID(parent string, i int) string { return parent + ".$" + strconv.Itoa(i) }

// addBranch adds the frame around one of a step's blocks.
func (g *builder) addBranch(b *workflow.Block, parent, id, label string) {
	g.Nodes = append(g.Nodes, Node{
		ID:     id,
		Kind:   branchKind,
		Label:  label,
		Parent: parent,
		Path:   b.Path,
		look:   branchLook,
	})
}
