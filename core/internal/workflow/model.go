package workflow

import (
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
)

// Workflow is a parsed document. It is not modified after Parse.
type Workflow struct {
	Name, Description string
	// Title names a run, and sees only its input and vars. It may be nil.
	Title *expr.Template
	// Concurrency is nil where the runs take no turns.
	Concurrency *Concurrency
	// Input accepts anything where the document has no input_schema.
	Input *schema.Schema
	// Vars is nil where the document has no vars_schema.
	Vars *schema.Schema
	// Output is nil where the document has no output_schema.
	Output *schema.Schema
	State  State
	Body   *Block
	// Steps lists every step, nested ones too, in the order of the document.
	Steps []*Step
	// ByID has the first step of each id.
	ByID map[string]*Step
	// Incomplete says that some steps could not be read, so an unknown id may be one of theirs.
	Incomplete bool
	// Needs lists, sorted, the features that the document's own kinds and keys need.
	Needs []string
}

// Block is a sequence of steps.
type Block struct {
	// Path is the JSON Pointer of the object that has the block's "steps".
	Path  string
	Steps []*Step
	// Output is nil where the block gives the output of the step that ends it.
	Output *expr.Template
	// Owner is the step that holds the block. It is nil for a workflow's body.
	Owner *Step
	// Unread says that its steps could not be read.
	Unread bool
	// Name is set only for a branch of a parallel.
	Name string
	// IsUndo says that this is the Block of an Undo.
	IsUndo bool
}

// The outcomes that the language itself gives, and the target that ends a block.
const (
	OK       = "ok"
	Error    = "error"
	TimedOut = "timeout"
	InDoubt  = "in_doubt"
	End      = "$end"
)

// IsFailure reports whether an outcome is one of those with which a step fails.
func IsFailure(outcome string) bool {
	return outcome == Error || outcome == TimedOut || outcome == InDoubt
}

// Step is one step of a workflow. Which of its fields are set depends on its Kind.
type Step struct {
	ID string
	// Path is the step's JSON Pointer in the document.
	Path string
	Kind Kind
	// Broken says that what the step does can't be told from the document.
	Broken bool
	// InputLost says that an unknown key may hold what was meant as the step's input.
	InputLost bool
	// Block holds the step, at Index. Order is its place in Workflow.Steps.
	Block        *Block
	Index, Order int
	// Inner lists the steps nested in this one, at any depth.
	Inner []*Step
	// Parts lists the steps that this one runs on its own: see parts.go. Owner is set only for those.
	Parts []*Step
	Owner *Step

	// If is nil for a step that always runs.
	If *expr.Template
	// Set is nil or an object: state keys, and what is written to them.
	Set    *expr.Template
	Routes []Route
	// Undo is nil for a step that has no "undo". Its steps are not among Inner.
	Undo *Undo
	// Templates lists all of the step's own, whatever its kind, and the "output" of each of its blocks.
	Templates []*expr.Template

	// Template is the value, the list of a foreach, the time of a sleep, or the
	// message of a fail or an interrupt.
	Template *expr.Template
	// Input is an empty object if the kind takes an input and the step gives none.
	Input *expr.Template
	// Timeout is nil if the step gives none. The check holds it to a string for any kind.
	Timeout *expr.Template
	// Blocks is the body of a group or a foreach, or the branches of a parallel in name order.
	Blocks []*Block
	// Cases belongs to a switch.
	Cases []Case

	// Settings holds what only one kind has, in a type that the kind's file declares.
	// A new kind uses it in place of new fields.
	Settings any

	// These belong to a use. Idempotent and OutputSchema are nil if the step leaves them to the source.
	Capability   Ref
	Retry        Retry
	Idempotent   *bool
	OutputSchema *schema.Schema
	// Pages is nil for a use that makes one call.
	Pages *Pages

	// These belong to a foreach. KeepGoing stands for "on_error": "continue".
	As          string
	Concurrency int
	KeepGoing   bool

	// These belong to an interrupt.
	Request      *expr.Template
	ResumeSchema *schema.Schema
	Outcomes     []string
	Role         string
	// Defaults may be nil. OutcomeSchemas is nil unless "outcomes" is an object: see PayloadSchema.
	Defaults       *expr.Template
	OutcomeSchemas map[string]*schema.Schema

	// These belong to a subworkflow. Version is 0 for the latest.
	Workflow string
	Version  int

	description *Description
	// namePath is set for a part whose capability is named elsewhere than in a "use": see KindPath.
	namePath string
}

// Route sends an outcome to a step.
type Route struct {
	// Outcome is empty for the step's first outcome.
	Outcome string
	// Target is a step's id, or End.
	Target string
	// Path is the JSON Pointer of the target in the document.
	Path string
}

// Description returns the description of the step's kind. It is never nil for a parsed step.
func (s *Step) Description() *Description { return s.description }

var onlyOK = []string{OK}

// Successes returns the outcomes with which the step succeeds, or nil if the document
// alone doesn't tell. The caller must not modify the list.
func (s *Step) Successes() []string {
	if s.Broken {
		return nil
	}
	if s.description.successes == nil {
		return onlyOK
	}
	return s.description.successes(s)
}

// Target returns where the step sends an outcome, or "" if that isn't routed.
// IsFirst says that it is the step's first outcome, which a route need not name.
func (s *Step) Target(outcome string, isFirst bool) string {
	for _, route := range s.Routes {
		if route.Outcome == outcome || (route.Outcome == "" && isFirst) {
			return route.Target
		}
	}
	return ""
}

// Concurrent reports whether the step's items or branches run side by side.
func (s *Step) Concurrent() bool { return s.description.Branches || s.Concurrency > 1 }

// Following returns the step after s in its block, or nil if s is the last.
func (s *Step) Following() *Step {
	if s.Index+1 == len(s.Block.Steps) {
		return nil
	}
	return s.Block.Steps[s.Index+1]
}

// Within reports whether b is outer, or is nested in it.
func (b *Block) Within(outer *Block) bool {
	for b != outer && b.Owner != nil {
		b = b.Owner.Block
	}
	return b == outer
}

// Depth counts the blocks around b.
func (b *Block) Depth() int {
	if b.Owner == nil {
		return 0
	}
	return 1 + b.Owner.Block.Depth()
}
