package tracing_test

import (
	"strings"
	"testing"

	"golang.org/x/net/http/httpguts"

	"github.com/wf/wf/internal/tracing"
)

// What wf passes on has the caller's ids, is fit for a header, and reads back the same.
func FuzzTraceParent(f *testing.F) {
	f.Add("00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01", "a=b,c=d")
	f.Add(" 01-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-fe-more", "a=\r\nb")
	f.Fuzz(func(t *testing.T, traceparent, tracestate string) {
		parent := tracing.ParseParent(traceparent, tracestate)
		if again := tracing.ParseParent(parent.String(), parent.State); again != parent {
			t.Errorf("%+v reads back as %+v", parent, again)
		}
		if !httpguts.ValidHeaderFieldValue(parent.State) {
			t.Errorf("%q can't be sent", parent.State)
		}
		if parent.Exists() && !strings.Contains(traceparent, parent.String()[len("00"):len(parent.String())-len("01")]) {
			t.Errorf("%s has other ids", parent)
		}
	})
}
