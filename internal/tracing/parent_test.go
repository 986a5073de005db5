package tracing_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/wf/wf/internal/tracing"
)

const ids = "4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7"

func TestATraceparentIsReadAsTheStandardSays(t *testing.T) {
	for text, want := range map[string]string{
		"00-" + ids + "-01":                  "00-" + ids + "-01",
		" 00-" + ids + "-02\n":               "00-" + ids + "-00",
		"cc-" + ids + "-09-more-to-come":     "00-" + ids + "-01",
		"00-" + ids + "-01-more":             "",
		"ff-" + ids + "-01":                  "",
		"00-" + strings.ToUpper(ids) + "-01": "",
		"00-" + ids + "0-01":                 "",
		"00-" + ids + "-0g":                  "",
		"00-" + ids:                          "",
		"":                                   "",
		"00-00000000000000000000000000000000-00f067aa0ba902b7-01": "",
		"00-4bf92f3577b34da6a3ce929d0e0e4736-0000000000000000-01": "",
	} {
		if got := tracing.ParseParent(text, "").String(); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestOnlyATracestateThatFitsAHeaderIsKept(t *testing.T) {
	for state, want := range map[string]string{"a=1, b=2": "a=1, b=2", "a=1\r\nHost: x": "", "a=é": "", strings.Repeat("a", 513): ""} {
		if got := tracing.ParseParent("00-"+ids+"-01", state); got.State != want || !got.Exists() {
			t.Errorf("%q gives %+v", state, got)
		}
	}
}

func TestHeadersWithSeveralLines(t *testing.T) {
	header := http.Header{"Traceparent": {"00-" + ids + "-01"}, "Tracestate": {"a=1", "b=2"}}
	if got := tracing.FromHeader(header.Values); got.State != "a=1,b=2" {
		t.Errorf("two lines of tracestate give %+v", got)
	}
	header.Add("traceparent", "00-"+ids+"-01")
	if got := tracing.FromHeader(header.Values); got != (tracing.Parent{}) {
		t.Errorf("two lines of traceparent give %+v", got)
	}
}
