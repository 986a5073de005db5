package reply

import "github.com/wf/wf/core/diag"

const maxNextActions = 3

// Params holds the parameters of a next action. A value in angle brackets, such
// as "<JSON Patch>", is one that the caller must fill in.
type Params = map[string]any

// Advice is the part of a reply that says what to do next.
type Advice struct {
	NextActions []diag.NextAction `json:"next_actions,omitzero"`
}

// Suggest adds a next action. Only the first three are kept, so suggest the most useful first.
func (a *Advice) Suggest(operation string, params Params, why string) {
	if len(a.NextActions) < maxNextActions {
		a.NextActions = append(a.NextActions, diag.NextAction{Operation: operation, Params: params, Why: why})
	}
}

// Advise returns a copy of an error with one more next action. It copies,
// because the same error may be given to several callers.
func Advise(err error, operation string, params Params, why string) *diag.Error {
	advised := *AsError(err)
	advised.NextActions = append(advised.NextActions, diag.NextAction{Operation: operation, Params: params, Why: why})
	return &advised
}
