package otlp

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/wf/wf/internal/tracing"
)

// docs/tracing.md lists the attributes. Those that begin with gen_ai follow OpenTelemetry's conventions for GenAI.

// beginSpan adds what every span has. The caller adds attributes, and passes the result to end.
func (m *message) beginSpan(run *tracing.Run, span *tracing.Span, name string, kind uint64) (start int) {
	start = m.begin(scopeSpansSpans)
	m.attributes = spanAttributes
	m.bytes(spanTraceID, run.Trace[:])
	m.bytes(spanID, span.ID[:])
	if run.State != "" {
		m.text(spanTraceState, run.State)
	}
	if span.Parent != (tracing.SpanID{}) {
		m.bytes(spanParentID, span.Parent[:])
	}
	m.text(spanName, name)
	m.varint(spanKind, kind)
	const nanosPerMicro = 1000
	m.fixed64(spanStart, uint64(span.Start)*nanosPerMicro)
	m.fixed64(spanEnd, uint64(max(span.Start, span.End))*nanosPerMicro) // The clocks of two nodes may differ.
	if span.ErrorCode != "" {
		status := m.begin(spanStatus)
		m.text(statusMessage, span.ErrorCode)
		m.varint(statusCode, statusError)
		m.end(status)
	}
	m.setText("error.type", span.ErrorCode)
	m.setText("wf.run.id", run.ID)
	return start
}

func (m *message) runSpan(run *tracing.Run, span *tracing.RunSpan) {
	start := m.beginSpan(run, &span.Span, "run "+span.Deployment, kindInternal)
	m.setText("wf.run.status", span.Status)
	m.setText("wf.run.parent", span.ParentRun)
	m.setText("wf.run.rerun_of", span.RerunOf)
	m.setText("wf.deployment", span.Deployment)
	m.setText("wf.workflow", span.Workflow)
	m.setInt("wf.workflow.version", int64(span.Version))
	m.end(start)
}

func (m *message) stepSpan(run *tracing.Run, span *tracing.StepSpan, modelOf ModelLookup) {
	var kind uint64 = kindInternal
	if span.IsSent {
		kind = kindClient
	}
	start := m.beginSpan(run, &span.Span, span.Name, kind)
	m.setText("wf.step.address", span.Address)
	m.setText("wf.step.kind", span.Kind)
	m.setText("wf.step.outcome", span.Outcome)
	if span.Attempt > 1 {
		m.setInt("wf.step.attempt", int64(span.Attempt))
	}
	if span.Copied {
		m.setTrue("wf.step.copied")
	}
	m.setText("wf.source", span.Source)
	m.setText("wf.capability", span.Capability)
	m.setText("gen_ai.tool.name", span.Tool)
	switch {
	case span.IsModelCall:
		m.modelCall(span, modelOf)
	case span.Tool != "":
		m.setText("gen_ai.operation.name", "execute_tool")
	case span.IsAgent:
		m.setText("gen_ai.operation.name", "invoke_agent")
		m.setText("gen_ai.agent.name", span.Name)
	}
	m.end(start)
}

func (m *message) modelCall(span *tracing.StepSpan, modelOf ModelLookup) {
	operation := "chat"
	if span.Capability == "embed" {
		operation = "embeddings"
	}
	m.setText("gen_ai.operation.name", operation)
	provider, model := modelOf(span.Source)
	m.setText("gen_ai.provider.name", provider)
	m.setText("gen_ai.request.model", model)
	if span.Usage == (tracing.Usage{}) {
		return
	}
	m.setInt("gen_ai.usage.input_tokens", span.Usage.InputTokens)
	m.setInt("gen_ai.usage.output_tokens", span.Usage.OutputTokens)
	if span.Usage.Cost > 0 {
		m.setFloat("wf.usage.cost", span.Usage.Cost)
	}
}

// request adds an ExportTraceServiceRequest, whose spans are encoded already.
func (m *message) request(resource map[string]string, version string, spans []byte) {
	resourceSpans := m.begin(requestResourceSpans)
	described := m.begin(resourceSpansResource)
	m.attributes = resourceAttributes
	for _, key := range slices.Sorted(maps.Keys(resource)) {
		m.setText(key, resource[key])
	}
	m.end(described)

	scopeSpans := m.begin(resourceSpansScopeSpans)
	scope := m.begin(scopeSpansScope)
	m.text(scopeName, "wf")
	m.text(scopeVersion, version)
	m.end(scope)
	m.data = append(m.data, spans...)
	m.end(scopeSpans)
	m.end(resourceSpans)
}

// rejectedSpans reads an ExportTraceServiceResponse. One that says nothing, or can't be read, has rejected none.
func rejectedSpans(response []byte) uint64 {
	partialSuccess, _ := protowire.ConsumeBytes(fieldOf(response, responsePartialSuccess))
	count, _ := protowire.ConsumeVarint(fieldOf(partialSuccess, partialSuccessRejected))
	return count
}
