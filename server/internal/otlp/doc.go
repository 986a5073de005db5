// Package otlp sends the spans of runs to an OpenTelemetry collector.
//
// OpenTelemetry's own clients make the requests, and read most of the standard variables. [ReadSettings] reads the rest.
// An [Exporter] only adds spans to a bounded queue (exporter.go), from which one goroutine encodes (encode.go)
// and sends them in batches. So a run never waits for the collector: when the queue is full, spans are dropped and counted.
//
// The SDK's tracer is not used, because a span's id and times come from the journal, and not from the process that ends it.
package otlp
