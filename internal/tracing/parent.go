package tracing

import (
	"context"
	"encoding/hex"
	"strings"
)

// The names of a Parent's two texts, as HTTP headers and as keys of MCP's _meta.
const (
	ParentKey = "traceparent"
	StateKey  = "tracestate"
)

// maxStateBytes is the length up to which W3C Trace Context asks that a tracestate be passed on.
const maxStateBytes = 512

// TraceID identifies a trace. The zero value is none.
type TraceID [16]byte

// SpanID identifies a span within its trace. The zero value is none.
type SpanID [8]byte

// Parent is the span of one process under which another does its work. The zero value is none.
type Parent struct {
	Trace TraceID
	Span  SpanID
	// Sampled says that the trace is being recorded.
	Sampled bool
	// State is the tracestate, which wf only passes on.
	State string
}

// ParseParent reads a traceparent and its tracestate. As the standard asks, a traceparent
// that is not valid gives no Parent, and a tracestate that can't be passed on is dropped.
func ParseParent(traceparent, tracestate string) Parent {
	fields := strings.SplitN(strings.TrimSpace(traceparent), "-", 5)
	if len(fields) < 4 {
		return Parent{}
	}
	var p Parent
	var version, flags [1]byte
	isHex := decodeHex(version[:], fields[0]) && decodeHex(p.Trace[:], fields[1]) &&
		decodeHex(p.Span[:], fields[2]) && decodeHex(flags[:], fields[3])
	// Only a later version may have further fields.
	hasKnownForm := version[0] != 0xff && (version[0] > 0 || len(fields) == 4)
	if !isHex || !hasKnownForm || p.Trace == (TraceID{}) || p.Span == (SpanID{}) {
		return Parent{}
	}
	p.Sampled = flags[0]&1 == 1
	if len(tracestate) <= maxStateBytes && !strings.ContainsFunc(tracestate, isNotPrintableASCII) {
		p.State = tracestate
	}
	return p
}

// decodeHex reports whether text is lowercase hexadecimal that exactly fills into.
func decodeHex(into []byte, text string) bool {
	if len(text) != 2*len(into) || text != strings.ToLower(text) {
		return false
	}
	_, err := hex.Decode(into, []byte(text))
	return err == nil
}

func isNotPrintableASCII(r rune) bool { return r < ' ' || r > '~' }

// Exists reports whether p is a span, and not the zero value.
func (p Parent) Exists() bool { return p.Span != SpanID{} }

// String returns the traceparent, or "" for the zero value.
func (p Parent) String() string {
	if !p.Exists() {
		return ""
	}
	text := []byte("00-00000000000000000000000000000000-0000000000000000-00")
	hex.Encode(text[3:], p.Trace[:])
	hex.Encode(text[36:], p.Span[:])
	if p.Sampled {
		text[len(text)-1] = '1'
	}
	return string(text)
}

// Inject calls set, which may be the Set of an http.Header, for each of the two texts that is not empty.
func Inject(traceparent, tracestate string, set func(key, value string)) {
	if traceparent != "" {
		set(ParentKey, traceparent)
	}
	if tracestate != "" {
		set(StateKey, tracestate)
	}
}

// FromHeader reads the Parent of a request. Values is the method of its http.Header.
func FromHeader(values func(key string) []string) Parent {
	// Several lines of tracestate are one list. Several of traceparent are not valid, also when they are joined.
	return ParseParent(strings.Join(values(ParentKey), ","), strings.Join(values(StateKey), ","))
}

type parentKey struct{}

// WithParent returns a context whose runs begin under p. The zero Parent hides an earlier one.
func WithParent(ctx context.Context, p Parent) context.Context {
	return context.WithValue(ctx, parentKey{}, p)
}

// ParentOf returns the context's Parent, or the zero value.
func ParentOf(ctx context.Context) Parent {
	p, _ := ctx.Value(parentKey{}).(Parent)
	return p
}
