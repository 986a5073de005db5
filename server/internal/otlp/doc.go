// Package otlp sends the spans of runs to an OpenTelemetry collector, as OTLP over HTTP or gRPC.
//
// [ReadSettings] reads the standard variables. An [Exporter] encodes each span as it comes (encode.go), and adds it to a
// bounded queue (exporter.go). One goroutine sends that in batches (send.go). So a run never waits
// for the collector: when the queue is full, spans are dropped and counted.
//
// It writes the few protobuf messages itself. OpenTelemetry's SDK would bring gRPC
// into every wf command, traced or not: see "Cost" in docs/tracing.md.
package otlp
