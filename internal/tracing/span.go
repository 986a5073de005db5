package tracing

// Tracer takes the spans of runs. Its methods are called concurrently, and never wait.
type Tracer interface {
	// Samples decides whether a new run's spans are exported. Caller is the zero value if the run begins a trace.
	Samples(trace TraceID, caller Parent) bool
	// ExportSteps is told of the attempts that one commit has stored. It must not keep the slice.
	ExportSteps(run Run, steps []StepSpan)
	// ExportRun is told of a run whose end has been stored.
	ExportRun(run Run, span RunSpan)
}

// Run is what all the spans of a run have in common.
type Run struct {
	ID    string
	Trace TraceID
	// State is the tracestate of the run's caller.
	State string
}

// Span is a piece of work that has ended.
type Span struct {
	ID SpanID
	// Parent is zero for the first span of a trace.
	Parent SpanID
	// Start and End are microseconds since 1970.
	Start int64
	End   int64
	// ErrorCode is empty unless the work has failed.
	ErrorCode string
}

// RunSpan is a whole run.
type RunSpan struct {
	Span
	Deployment string
	Workflow   string
	Version    int
	Status     string
	// ParentRun has the start step that created this run, and RerunOf is the run that it repeats.
	ParentRun string
	RerunOf   string
}

// StepSpan is one attempt of a step.
type StepSpan struct {
	Span
	// Address is such as each[3].fetch#2, and Name is that without its numbers.
	Address string
	Name    string
	Kind    string
	Attempt int
	Outcome string
	// Copied says that a rerun took the result from the earlier run.
	Copied bool
	// Source is the concrete source of a call. IsSent says that the call could leave the process.
	Source     string
	Capability string
	IsSent     bool
	// IsAgent is set for an agent step as a whole, and Tool is the name by which an agent has called this step.
	IsAgent bool
	Tool    string
	// IsModelCall says that the capability reports its usage. Usage is zero if this attempt has reported none.
	IsModelCall bool
	Usage       Usage
}

// Usage is what a call of a model has consumed.
type Usage struct {
	InputTokens  int64
	OutputTokens int64
	Cost         float64
}
