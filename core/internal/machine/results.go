package machine

import (
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// results holds what expressions read as steps.<id> and errors.<id>. A workflow, a
// foreach item, a parallel branch and a "notify" each have their own. Any other block shares its step's.
type results struct {
	// outer holds the results of the block around this one. It is nil for a workflow.
	outer  *results
	steps  map[string]any
	errors map[string]any

	// These are set for a foreach item. ItemName is the step's "as".
	itemName string
	item     any
	index    int

	// question is the variable "interrupt" of a "notify".
	question map[string]any
}

func (r *results) setOutput(id string, output any) {
	delete(r.errors, id)
	put(&r.steps, id, output)
}

func (r *results) setError(id string, failure *journal.Failure) {
	delete(r.steps, id)
	put(&r.errors, id, any(failureValue(failure)))
}

// forget drops the results of a step, and of all steps nested in it.
func (r *results) forget(step *workflow.Step) {
	delete(r.steps, step.ID)
	delete(r.errors, step.ID)
	for _, inner := range step.Inner {
		delete(r.steps, inner.ID)
		delete(r.errors, inner.ID)
	}
}

// include copies the results of an inner block.
func (r *results) include(inner *results) {
	for id, output := range inner.steps {
		put(&r.steps, id, output)
	}
	for id, failure := range inner.errors {
		put(&r.errors, id, failure)
	}
}

// table returns the map behind the variable "steps" or "errors".
func (r *results) table(variable string) map[string]any {
	if variable == "steps" {
		return r.steps
	}
	return r.errors
}

// failureValue returns a failure as a workflow reads it.
func failureValue(failure *journal.Failure) map[string]any {
	object := map[string]any{"code": failure.Code, "message": failure.Message}
	if data, err := value.Decode(failure.Data); err == nil && data != nil {
		object["data"] = data
	}
	return object
}

// put sets a key in a map that may still be nil. Most runs leave most of their maps empty, so those are made on first use.
func put[K comparable, V any](into *map[K]V, key K, v V) {
	if *into == nil {
		*into = map[K]V{}
	}
	(*into)[key] = v
}
