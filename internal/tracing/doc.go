// Package tracing is what wf's parts share about distributed traces. It knows no protocol but the text of a W3C traceparent.
//
// A front puts its caller's [Parent] into the context of an operation. A run that starts there stores its trace's id with its
// first entry, and nothing else. Each span's id is a hash of what the journal holds anyway, so whichever process
// commits the end of a step can name its span and that span's parent. It then hands the span to its [Tracer].
//
// No span has a field for an input, an output, a title or an error's message, so none of those can be exported.
package tracing
