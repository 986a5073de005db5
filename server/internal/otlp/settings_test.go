package otlp

import (
	"encoding/binary"
	"os"
	"strings"
	"testing"

	"github.com/wf/wf/internal/tracing"
)

// settingsOf reads only variables such as "A=1 B=2", in which * stands for OTEL_EXPORTER_OTLP_.
func settingsOf(t *testing.T, variables string) (*Settings, error) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	for variable := range strings.FieldsSeq(strings.ReplaceAll(variables, "*", "OTEL_EXPORTER_OTLP_")) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	return ReadSettings()
}

func TestTheVariablesTurnTracingOn(t *testing.T) {
	for variables, want := range map[string]bool{
		"*ENDPOINT=http://c:4318":                      true,
		"*TRACES_ENDPOINT=http://d/in":                 true,
		"*ENDPOINT=http://c:4317 *PROTOCOL=GRPC":       true,
		"":                                             false,
		"*METRICS_ENDPOINT=http://c":                   false,
		"*ENDPOINT=http://c OTEL_SDK_DISABLED=TRUE":    false,
		"*ENDPOINT=http://c OTEL_TRACES_EXPORTER=none": false,
	} {
		settings, err := settingsOf(t, variables)
		if isOn := settings != nil; isOn != want || err != nil {
			t.Errorf("%q gives %v, %v", variables, settings, err)
		}
	}
}

func TestAMistakeNamesItsVariableAndNoSecret(t *testing.T) {
	for variables, want := range map[string]string{
		"*ENDPOINT=me:s3cret@c:4318":  "OTLP_ENDPOINT must be a URL",
		"*PROTOCOL=udp":               "must be http/protobuf, http/json or grpc",
		"OTEL_BSP_SCHEDULE_DELAY=10s": "whole number of milliseconds",
		"OTEL_TRACES_SAMPLER=xray":    "must be always_on",
		"OTEL_TRACES_SAMPLER=traceidratio OTEL_TRACES_SAMPLER_ARG=10": "from 0 to 1",
	} {
		settings, err := settingsOf(t, "*ENDPOINT=http://c "+variables)
		if settings != nil || err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q gives %v, want %q", variables, err, want)
		}
	}
}

func TestSamplers(t *testing.T) {
	sampled := tracing.Parent{Span: tracing.SpanID{1}, Sampled: true}
	unsampled := tracing.Parent{Span: tracing.SpanID{1}}
	// Each counts the runs that are kept of 256: with no caller, with a sampled one and with an unsampled one.
	for name, want := range map[string][3]int{
		"":                         {256, 256, 0},
		"always_on":                {256, 256, 256},
		"always_off":               {0, 0, 0},
		"parentbased_always_off":   {0, 256, 0},
		"traceidratio":             {64, 64, 64},
		"parentbased_traceidratio": {64, 256, 0},
	} {
		settings, err := settingsOf(t, "*ENDPOINT=http://c OTEL_TRACES_SAMPLER_ARG=0.25 OTEL_TRACES_SAMPLER="+name)
		if err != nil {
			t.Fatal(err)
		}
		var got [3]int
		for n := range uint64(256) {
			var trace tracing.TraceID
			binary.BigEndian.PutUint64(trace[8:], n<<56|(1<<56-1))
			for i, caller := range []tracing.Parent{{}, sampled, unsampled} {
				if settings.sampler.samples(trace, caller) {
					got[i]++
				}
			}
		}
		if got != want {
			t.Errorf("%q keeps %v, want %v", name, got, want)
		}
	}
}
