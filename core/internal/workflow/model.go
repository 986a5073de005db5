// Package workflow is the workflow document: its model, and the parser that
// finds what is wrong with its shape.
package workflow

import (
	"time"

	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
)

// Workflow is a parsed document. It is not modified after Parse.
type Workflow struct {
	Name, Description string
	Input             *schema.Schema
	// Output is nil where the document has no output_schema.
	Output *schema.Schema
	State  State
	Body   *Block
	// Steps lists every step, nested ones too, in the order of the document.
	Steps []*Step
	ByID  map[string]*Step
	// Incomplete says that some steps could not be read, so an unknown id may be one of theirs.
	Incomplete bool
}

// Block is a sequence of steps.
type Block struct {
	Path  string
	Steps []*Step
	// Output is nil where the block gives the output of the step that ends it.
	Output *expr.Template
	// Owner is nil for a workflow's body.
	Owner *Step
	// Unread says that its steps could not be read.
	Unread bool
	// Name is a parallel branch's.
	Name string
}

// Kind says what a step does. It is the step's key of that name.
type Kind string

// The kinds of step. A Plain one has only "set" or "next".
const (
	Plain       Kind = ""
	Use         Kind = "use"
	Value       Kind = "value"
	Switch      Kind = "switch"
	Group       Kind = "steps"
	Foreach     Kind = "foreach"
	Parallel    Kind = "parallel"
	Interrupt   Kind = "interrupt"
	Subworkflow Kind = "workflow"
	Sleep       Kind = "sleep"
	Fail        Kind = "fail"
)

// The outcomes that the language itself gives, and the target that ends a block.
const (
	OK       = "ok"
	Error    = "error"
	TimedOut = "timeout"
	InDoubt  = "in_doubt"
	End      = "$end"
)

// Step is one node. Which of its fields are set depends on its Kind.
type Step struct {
	ID, Path string
	Kind     Kind
	// Broken says that what the step does can't be told from the document.
	Broken bool
	// InputLost says that an unknown key may hold what was meant as the step's input.
	InputLost bool
	// Block holds the step, at Index. Order is its place in Workflow.Steps.
	Block        *Block
	Index, Order int
	// Inner lists the steps nested in this one, at any depth.
	Inner []*Step

	If *expr.Template
	// Set is an object: state keys, and what is written to them.
	Set    *expr.Template
	Routes []Route

	// Template is the value, the list of a foreach, the time of a sleep, or the
	// message of a fail or an interrupt.
	Template *expr.Template
	Input    *expr.Template
	Timeout  *expr.Template
	// Blocks is the body of a group or a foreach, or the branches of a parallel in name order.
	Blocks []*Block
	Cases  []Case

	Capability   Ref
	Retry        Retry
	Idempotent   *bool
	OutputSchema *schema.Schema

	As          string
	Concurrency int
	KeepGoing   bool

	Request      *expr.Template
	ResumeSchema *schema.Schema
	Outcomes     []string
	Role         string

	Workflow string
	Version  int
}

// Route sends an outcome to a step. An empty Outcome is the step's first.
type Route struct{ Outcome, Target, Path string }

// Case is one case of a switch. When is nil in the default case.
type Case struct {
	When *expr.Template
	Body *Block
	// Jump has an empty Target if the case doesn't jump.
	Jump Route
}

// Ref names a capability: by Source and Name, or by a qualified Name alone.
type Ref struct{ Source, Name string }

func (r Ref) String() string {
	if r.Source == "" {
		return r.Name
	}
	return r.Source + "." + r.Name
}

// Retry is how often a call is tried in all, and the wait after the first failure.
type Retry struct {
	Attempts int
	Backoff  time.Duration
}

// Target returns where the step sends an outcome, or "" if that isn't routed.
func (s *Step) Target(outcome string, isFirst bool) string {
	for _, route := range s.Routes {
		if route.Outcome == outcome || route.Outcome == "" && isFirst {
			return route.Target
		}
	}
	return ""
}

// Concurrent reports whether the step's items or branches run side by side.
func (s *Step) Concurrent() bool { return s.Kind == Parallel || s.Concurrency > 1 }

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
