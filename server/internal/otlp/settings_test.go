package otlp

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/wf/wf/internal/tracing"
)

// settingsOf reads variables such as "A=1 B=2", in which * stands for OTEL_EXPORTER_OTLP_.
func settingsOf(variables string) (*Settings, error) {
	env := map[string]string{}
	for variable := range strings.FieldsSeq(strings.ReplaceAll(variables, "*", "OTEL_EXPORTER_OTLP_")) {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	return ReadSettings(func(name string) string { return env[name] })
}

func TestTheVariablesGiveTheURL(t *testing.T) {
	for variables, want := range map[string]string{
		"*ENDPOINT=http://c:4318":                               "http://c:4318/v1/traces",
		"*ENDPOINT=https://c/otlp/":                             "https://c/otlp/v1/traces",
		"*ENDPOINT=http://c *TRACES_ENDPOINT=http://d/in":       "http://d/in",
		"*ENDPOINT=http://c:4317 *PROTOCOL=GRPC":                "http://c:4317" + grpcMethod,
		"*ENDPOINT=c:4317 *PROTOCOL=grpc":                       "https://c:4317" + grpcMethod,
		"*ENDPOINT=c:4317 *TRACES_PROTOCOL=grpc *INSECURE=true": "http://c:4317" + grpcMethod,
		"":                           "off",
		"*METRICS_ENDPOINT=http://c": "off",
		"*ENDPOINT=http://c OTEL_SDK_DISABLED=TRUE":    "off",
		"*ENDPOINT=http://c OTEL_TRACES_EXPORTER=none": "off",
	} {
		settings, err := settingsOf(variables)
		got := "off"
		if settings != nil {
			got = settings.url.String()
		}
		if got != want || err != nil {
			t.Errorf("%q gives %s (%v), want %s", variables, got, err, want)
		}
	}
}

func TestAMistakeNamesItsVariableAndNoSecret(t *testing.T) {
	for variables, want := range map[string]string{
		"*ENDPOINT=me:s3cret@c:4318":                                  "OTLP_ENDPOINT must be a URL",
		"*PROTOCOL=http/json":                                         "must be http/protobuf or grpc",
		"*TRACES_COMPRESSION=zip":                                     "TRACES_COMPRESSION is \"zip\"",
		"*TIMEOUT=10s":                                                "whole number of milliseconds",
		"*HEADERS=Authorization:s3cret":                               "HEADERS must be a list",
		"*HEADERS=key=s3cret%0A":                                      "that an HTTP header can't have",
		"*CERTIFICATE=absent.pem":                                     "can't be read",
		"*CERTIFICATE=settings_test.go":                               "no PEM certificate",
		"*CLIENT_CERTIFICATE=absent.pem":                              "CLIENT_KEY must name",
		"OTEL_TRACES_SAMPLER=xray":                                    "must be always_on",
		"OTEL_TRACES_SAMPLER=traceidratio OTEL_TRACES_SAMPLER_ARG=10": "from 0 to 1",
	} {
		settings, err := settingsOf("*ENDPOINT=http://c " + variables)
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
		settings, err := settingsOf("*ENDPOINT=http://c OTEL_TRACES_SAMPLER_ARG=0.25 OTEL_TRACES_SAMPLER=" + name)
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
