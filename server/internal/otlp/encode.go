package otlp

import (
	"context"
	"crypto/rand"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/wf/wf/internal/tracing"
)

// docs/tracing.md lists the attributes. Those that begin with gen_ai follow OpenTelemetry's conventions for GenAI.

// encoder turns the spans of one request into OTLP's messages.
type encoder struct {
	modelOf ModelLookup
	// attributes are those set for the next span.
	attributes []*commonpb.KeyValue
	// texts lets the spans share equal attributes, as most of theirs are.
	texts map[[2]string]*commonpb.KeyValue
}

func newEncoder(modelOf ModelLookup) *encoder {
	return &encoder{modelOf: modelOf, texts: map[[2]string]*commonpb.KeyValue{}}
}

func (e *encoder) set(key string, value *commonpb.AnyValue) {
	e.attributes = append(e.attributes, &commonpb.KeyValue{Key: key, Value: value})
}

func (e *encoder) setInt(key string, n int64) {
	e.set(key, &commonpb.AnyValue{Value: &commonpb.AnyValue_IntValue{IntValue: n}})
}

// setText leaves an empty text out.
func (e *encoder) setText(key, text string) {
	if text == "" {
		return
	}
	shared := e.texts[[2]string{key, text}]
	if shared == nil {
		shared = textAttribute(key, text)
		e.texts[[2]string{key, text}] = shared
	}
	e.attributes = append(e.attributes, shared)
}

func textAttribute(key, text string) *commonpb.KeyValue {
	return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_StringValue{StringValue: text}}}
}

// span returns a span with the attributes that have been set, and with those that every span has.
func (e *encoder) span(run *tracing.Run, span *tracing.Span, name string, kind tracepb.Span_SpanKind) *tracepb.Span {
	const nanosPerMicro = 1000
	e.setText("error.type", span.ErrorCode)
	e.setText("wf.run.id", run.ID)
	encoded := &tracepb.Span{
		TraceId:           run.Trace[:],
		SpanId:            span.ID[:],
		TraceState:        run.State,
		Name:              name,
		Kind:              kind,
		StartTimeUnixNano: uint64(span.Start) * nanosPerMicro,
		EndTimeUnixNano:   uint64(max(span.Start, span.End)) * nanosPerMicro, // The clocks of two nodes may differ.
		Attributes:        slices.Clone(e.attributes),
	}
	e.attributes = e.attributes[:0]
	if span.Parent != (tracing.SpanID{}) {
		encoded.ParentSpanId = span.Parent[:]
	}
	if span.ErrorCode != "" {
		encoded.Status = &tracepb.Status{Code: tracepb.Status_STATUS_CODE_ERROR, Message: span.ErrorCode}
	}
	return encoded
}

func (e *encoder) runSpan(run *tracing.Run, span *tracing.RunSpan) *tracepb.Span {
	e.setText("wf.run.status", span.Status)
	e.setText("wf.run.parent", span.ParentRun)
	e.setText("wf.run.rerun_of", span.RerunOf)
	e.setText("wf.deployment", span.Deployment)
	e.setText("wf.workflow", span.Workflow)
	e.setInt("wf.workflow.version", int64(span.Version))
	return e.span(run, &span.Span, "run "+span.Deployment, tracepb.Span_SPAN_KIND_INTERNAL)
}

func (e *encoder) stepSpan(run *tracing.Run, span *tracing.StepSpan) *tracepb.Span {
	kind := tracepb.Span_SPAN_KIND_INTERNAL
	if span.IsSent {
		kind = tracepb.Span_SPAN_KIND_CLIENT
	}
	e.setText("wf.step.address", span.Address)
	e.setText("wf.step.kind", span.Kind)
	e.setText("wf.step.outcome", span.Outcome)
	if span.Attempt > 1 {
		e.setInt("wf.step.attempt", int64(span.Attempt))
	}
	if span.Copied {
		e.set("wf.step.copied", &commonpb.AnyValue{Value: &commonpb.AnyValue_BoolValue{BoolValue: true}})
	}
	e.setText("wf.source", span.Source)
	e.setText("wf.capability", span.Capability)
	e.setText("gen_ai.tool.name", span.Tool)
	switch {
	case span.IsModelCall:
		e.setModelCall(span)
	case span.Tool != "":
		e.setText("gen_ai.operation.name", "execute_tool")
	case span.IsAgent:
		e.setText("gen_ai.operation.name", "invoke_agent")
		e.setText("gen_ai.agent.name", span.Name)
	}
	return e.span(run, &span.Span, span.Name, kind)
}

func (e *encoder) setModelCall(span *tracing.StepSpan) {
	operation := "chat"
	if span.Capability == "embed" {
		operation = "embeddings"
	}
	e.setText("gen_ai.operation.name", operation)
	provider, model := e.modelOf(span.Source)
	e.setText("gen_ai.provider.name", provider)
	e.setText("gen_ai.request.model", model)
	if span.Usage == (tracing.Usage{}) {
		return
	}
	e.setInt("gen_ai.usage.input_tokens", span.Usage.InputTokens)
	e.setInt("gen_ai.usage.output_tokens", span.Usage.OutputTokens)
	if span.Usage.Cost > 0 {
		e.set("wf.usage.cost", &commonpb.AnyValue{Value: &commonpb.AnyValue_DoubleValue{DoubleValue: span.Usage.Cost}})
	}
}

// describeProcess returns the resource of all spans. The variables come last, and so replace wf's own attributes.
func describeProcess(ctx context.Context, version string) (*resourcepb.Resource, error) {
	own := resource.WithAttributes(
		attribute.String("service.name", "wf"),
		attribute.String("service.version", version),
		attribute.String("service.instance.id", rand.Text()))
	described, err := resource.New(ctx, own, resource.WithHost(), resource.WithFromEnv())
	if err != nil {
		return nil, err
	}
	encoded := &resourcepb.Resource{}
	for _, each := range described.Attributes() {
		encoded.Attributes = append(encoded.Attributes, textAttribute(string(each.Key), each.Value.AsString()))
	}
	return encoded, nil
}
