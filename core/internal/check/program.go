package check

import (
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// Catalog finds what a workflow names. A method that finds nothing returns nil and the
// reason, or two nils if the reason has been reported elsewhere.
type Catalog interface {
	Capability(ref workflow.Ref) (*Contract, *Miss)
	// Workflow takes version 0 for the latest.
	Workflow(name string, version int) (*Program, *Miss)
}

// Miss says why a name finds nothing. The check makes a diagnostic of it, and adds the path.
type Miss struct {
	Code, Message string
	// Meant is what should stand in the name's place, if that is clear.
	Meant any
	// Shared says that the cause is not this name's own, so it is reported once.
	Shared bool
}

// Observer is a Catalog that knows what earlier calls have given.
type Observer interface {
	// SeenOutput returns the type to use in place of the declared output of a step's call, or nil.
	SeenOutput(s *workflow.Step) *schema.Type
}

// ErrorDescriber is a Catalog that knows what the failures of a source's calls look like.
type ErrorDescriber interface {
	// ErrorData returns the type of their data, or nil if the source doesn't describe it.
	ErrorData(source string) *schema.Type
}

// Contract is what a capability takes and gives.
type Contract struct {
	workflow.Ref
	Description   string
	Input, Output *schema.Schema
	// Outcomes lists those with which a call succeeds. It is never empty.
	Outcomes []string
	// Idempotent says that sending a call twice does no harm.
	Idempotent bool
	// Local says that a call is quick and touches nothing outside this process.
	Local bool
	// Lenient says that an output may break its schema where the workflow doesn't read it.
	// It is a setting of the live source, which an artifact doesn't pin.
	Lenient bool
	// Unsupported says why every call fails, or is empty. Like Lenient, it is not pinned.
	Unsupported string
	// Form names the shape that Output describes, for a source that can give a result in several.
	Form string
	// Recipe, if it is not nil, runs in place of a call.
	Recipe *Program
}

// IsHTTP reports whether a call is an HTTP request, whose reply may link to a next page.
func (c *Contract) IsHTTP() bool {
	links := c.Output.Type.Props["links"]
	return links != nil && links.IsLinks
}

// WritesStore reports whether a call's effect is a write in wf's own store. One step may send it
// twice without harm, since the write has the step's key. The same step of a rerun would repeat the effect.
func (c *Contract) WritesStore() bool {
	return c.Source == StartSource || c.Source == EventSource
}

// UsageField is the field of an output, or of a failure's data, that counts what a call of a model has consumed.
const UsageField = "usage"

// ReportsUsage reports whether a call's UsageField counts toward its run's total.
func (c *Contract) ReportsUsage() bool {
	usage := c.Output.Type.Props[UsageField]
	return usage != nil && usage.IsUsage
}

// IsIdempotentIn reports whether a step's call may be sent twice. It takes the step's word before the source's.
func (c *Contract) IsIdempotentIn(s *workflow.Step) bool {
	if s.Idempotent != nil {
		return *s.Idempotent
	}
	return c.Idempotent
}

// Program is a workflow with its names resolved. It can run only if the check found no errors.
type Program struct {
	*workflow.Workflow
	// Version is the artifact's, if it is one.
	Version int
	// Contracts holds the contract of each step whose capability was found, and of each start step.
	Contracts map[*workflow.Step]*Contract
	// Children holds the subworkflows and recipes.
	Children map[*workflow.Step]*Program
	// Offers holds what an agent tells its model of each tool, by the tool's Call.
	Offers map[*workflow.Step]*Offer
	// OutputType is the declared or inferred type of the output.
	OutputType *schema.Type
	// Sources are the logical sources that it and its children name, sorted.
	Sources []string
	// TakesSources says that some input names a source, so that any binding may be needed.
	TakesSources bool
	// Persists says that it or a child keeps state between runs.
	Persists bool
	// Needs lists, sorted, the features that it and its children use: see the package feature.
	Needs []string

	// depth is the deepest nesting of blocks and children in it.
	depth int
	// acceptedBodies holds the type of the body that a step asks for, where its capability offers several.
	acceptedBodies map[*workflow.Step]*schema.Type
	// reads gives the paths that the workflow reads in the output of each step's calls. Only
	// an output that breaks its schema raises the question, so it is answered on first use.
	reads func() map[*workflow.Step][]schema.Path
	// unreadAnswers is asked by NeedsPayload, and is worked out on first use too.
	unreadAnswers func() map[answer]payloadReader
}

// Outcomes returns the outcomes with which a step succeeds, or nil if they aren't known.
// The caller must not modify the list.
func (p *Program) Outcomes(s *workflow.Step) []string {
	if contract := p.Contracts[s]; contract != nil {
		return contract.Outcomes
	}
	return s.Successes()
}
