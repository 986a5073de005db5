package workflow

import (
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// MaxNesting bounds blocks and subworkflows inside one another.
const MaxNesting = 32

// block reads the "steps" and "output" of o, which must have "steps". Owner is nil for the workflow's body.
func (p *parser) block(o *object, owner *Step) *Block {
	if o.has("steps") {
		return p.optionalBlock(o, owner)
	}
	if !o.hasUnknownKey {
		p.problem(o.path, `"steps" is missing`)
	}
	b := p.optionalBlock(o, owner)
	p.markUnread(b)
	return b
}

// optionalBlock is like block, but an object without "steps" is an empty block.
func (p *parser) optionalBlock(o *object, owner *Step) *Block {
	b := &Block{Path: o.path, Owner: owner}
	list, ok := typed[[]any](o, "steps", "a list of steps")
	if !ok && o.has("steps") {
		p.markUnread(b)
	}
	path := o.at("steps")
	for i, v := range list {
		p.countEntry(b, path)
		if p.tooLarge != nil {
			break
		}
		p.step(v, value.Index(path, i), b)
	}
	b.Output = o.template("output")
	return b
}

func (p *parser) markUnread(b *Block) {
	b.Unread = true
	p.workflow.Incomplete = true
}

// countEntry counts one item of b's list of steps, and sets p.tooLarge if that exceeds a limit.
func (p *parser) countEntry(b *Block, path string) {
	p.entries++
	switch {
	case p.entries > p.maxSteps:
		p.tooLarge = new(diag.Problem(diag.TooLarge, path,
			"the workflow has more steps than max_workflow_steps (%d)", p.maxSteps))
	case b.Depth() > MaxNesting:
		p.tooLarge = new(diag.Problem(diag.TooLarge, path, "blocks are nested more than %d deep (max_depth)", MaxNesting))
	}
}

// mayHoldSteps reports whether a step has a key under which some kind holds steps.
func mayHoldSteps(step *object) bool {
	for _, path := range kinds.blocks {
		if step.has(path[0]) {
			return true
		}
	}
	return false
}

// StepList is a list of steps in a decoded document.
type StepList struct {
	// Path is the JSON Pointer of the list, from the step that holds it.
	Path  string
	Steps []any
}

// StepLists returns the lists of steps that a decoded step holds, but not those inside them.
// It serves callers that work on a document without parsing it, so the step need not be valid.
func StepLists(step any) []StepList {
	var lists []StepList
	for _, tokens := range kinds.blocks {
		lists = appendStepLists(lists, step, "", tokens)
	}
	if members, _ := step.(map[string]any); members[UndoName] != nil {
		for _, list := range StepLists(members[UndoName]) {
			lists = append(lists, StepList{Path: "/" + UndoName + list.Path, Steps: list.Steps})
		}
	}
	return lists
}

// appendStepLists follows the remaining tokens of one of Description.Blocks from v, which stands at path.
func appendStepLists(lists []StepList, v any, path string, tokens []string) []StepList {
	items, isList := v.([]any)
	if len(tokens) == 0 {
		if isList {
			lists = append(lists, StepList{Path: path, Steps: items})
		}
		return lists
	}
	members, _ := v.(map[string]any)
	if name := tokens[0]; name != "*" {
		if members[name] == nil {
			return lists
		}
		return appendStepLists(lists, members[name], value.Key(path, name), tokens[1:])
	}
	for i, item := range items {
		lists = appendStepLists(lists, item, value.Index(path, i), tokens[1:])
	}
	for _, name := range value.Keys(members) {
		lists = appendStepLists(lists, members[name], value.Key(path, name), tokens[1:])
	}
	return lists
}
