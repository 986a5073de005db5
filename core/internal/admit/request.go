package admit

import (
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/inputs"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/record"
)

// Request asks for a new run.
type Request struct {
	// Deployment is the id of the deployment to run. It is ignored if Judged is set.
	Deployment string
	// Judged is a deployment that the caller has judged already. It is run as it
	// is given, whatever the store now holds under its id.
	Judged *Readiness
	// Version, unless it is 0, is the only version of its artifact that the stored deployment may have.
	Version int

	Input Input
	// Key makes a repeated request return the first run. The zero Key never does.
	Key Key
	// StartedBy is recorded with the run: a principal's name, or such as "trigger:nightly".
	StartedBy string
	// Wait is how long to wait for the new run to end or be interrupted. With
	// zero, Start returns as soon as the run is on disk.
	Wait time.Duration
	// Optimistic says that a repeat is rare, and that building the input has no effect. Start then
	// reads nothing first, and lets the commit find a repeat or a changed deployment.
	Optimistic bool

	// At most one of the following says what the run is for.

	// Firing is recorded with the run. Start sets its time.
	Firing *record.Firing
	// Alert is the id of the stored alert that the run replaces.
	Alert string
	// Rerun has the results of an earlier run, to be reused.
	Rerun *Rerun
	// child is set by StartChild.
	child *childOrigin
}

// isUnattended reports whether the request comes from a trigger, an alert or a start step, and not from a caller.
func (r Request) isUnattended() bool {
	return r.Firing != nil || r.Alert != "" || r.child != nil
}

func (r Request) acceptsVersionOf(d record.Deployment) bool {
	return r.Version == 0 || r.Version == d.Artifact.Version
}

// Result is the run that a request has led to.
type Result struct {
	Run record.Run
	// Repeated says that an earlier request with the same key created the run.
	// Start has then changed nothing, and has not waited.
	Repeated bool
}

// Input is the input of a run, and how to check it. The zero Input is a caller's {}.
type Input struct {
	origin inputOrigin
	data   []byte
	value  any
	build  func(wanted *schema.Schema) (any, error)
}

type inputOrigin int

const (
	fromCaller inputOrigin = iota
	fromStore
	built
	checked
)

// CallerInput is JSON that a caller has just written. A field that looks misspelled is refused.
func CallerInput(data []byte) Input {
	return Input{origin: fromCaller, data: data}
}

// StoredInput is the JSON input of an earlier run.
func StoredInput(data []byte) Input {
	return Input{origin: fromStore, data: data}
}

// BuiltInput is a value that build makes once the workflow's schema is known.
// It is checked as a stored input is. An error of build refuses the input.
func BuiltInput(build func(wanted *schema.Schema) (any, error)) Input {
	return Input{origin: built, build: build}
}

// CheckedInput is a value that has passed the check against this workflow's
// schema, and has its defaults. It is not checked again.
func CheckedInput(value any) Input {
	return Input{origin: checked, value: value}
}

// resolve returns the value that the run starts with. The owner is the workflow's name, for messages.
func (in Input) resolve(decoder inputs.Decoder, wanted *schema.Schema, owner string) (any, error) {
	switch in.origin {
	case fromStore:
		return decoder.FromStore(in.data, wanted, owner)
	case built:
		value, err := in.build(wanted)
		if err != nil {
			return nil, err
		}
		return inputs.Check(value, wanted, owner)
	case checked:
		return in.value, nil
	default:
		return decoder.FromCaller(in.data, wanted, owner)
	}
}

// Reason says why a request was refused.
type Reason int

const (
	// NoDeployment means that there is no deployment of that id.
	NoDeployment Reason = iota + 1
	// NotRunnable means that the deployment doesn't fit its sources or its stored state.
	NotRunnable
	// BadInput means that the input can't be read, or doesn't fit the workflow's schema.
	BadInput
	// KeyReused means that a run has the key, and was started with other input.
	KeyReused
	// Skipped means that the run's "concurrency" key is at its limit, and the workflow wants no further run then.
	Skipped
	// OtherVersion means that the deployment doesn't have the request's Version.
	OtherVersion
)

// Refusal is the error for a request that can't become a run as things stand. Nothing has been written.
type Refusal struct {
	Reason Reason
	// Cause has the code and the message for a caller.
	Cause *diag.Error
	// Readiness is set for NotRunnable and BadInput.
	Readiness Readiness
	// FirstRun is set for KeyReused: the id of the run that has the key. For Skipped it is the run that is under way.
	FirstRun string
}

func (r *Refusal) Error() string { return r.Cause.Message }

// Unwrap returns the Cause.
func (r *Refusal) Unwrap() error { return r.Cause }
