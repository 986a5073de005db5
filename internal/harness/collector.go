package harness

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

// Collector is the OpenTelemetry Collector's own OTLP receiver, which .ci/otlp builds.
type Collector struct {
	// HTTP and GRPC are its endpoints, as URLs without a path.
	HTTP string
	GRPC string

	process *Process
}

// StartCollector starts one on loopback ports, and returns once it is ready. It is killed when the test ends.
func StartCollector(t testing.TB) *Collector {
	t.Helper()
	forHTTP := fmt.Sprintf("127.0.0.1:%d", FreePort(t))
	forGRPC := fmt.Sprintf("127.0.0.1:%d", FreePort(t))
	process := Start(t, exec.Command(ServerProgram(t, "otlp"), forHTTP, forGRPC))
	process.AwaitLog("ready")
	return &Collector{HTTP: "http://" + forHTTP, GRPC: "http://" + forGRPC, process: process}
}

// Received returns each request so far as a line of OTLP's JSON.
func (c *Collector) Received() string {
	text := c.process.stdout.String()
	return text[:strings.LastIndex(text, "\n")+1]
}

// Spans returns the spans of a trace so far. Each has OTLP's fields, and beside them its attributes and those of its resource.
func (c *Collector) Spans(trace string) []Value {
	var spans []Value
	for line := range strings.Lines(c.Received()) {
		from := Parse(c.process.t, line).At("resourceSpans/0")
		for _, span := range from.At("scopeSpans/0/spans").List() {
			if span.At("traceId").String() != trace {
				continue
			}
			addAttributes(span, from.At("resource"))
			addAttributes(span, span)
			spans = append(spans, span)
		}
	}
	return spans
}

func addAttributes(span, from Value) {
	for _, attribute := range from.At("attributes").List() {
		for _, value := range attribute.At("value").Data.(map[string]any) {
			span.Data.(map[string]any)[attribute.At("key").String()] = value
		}
	}
}
