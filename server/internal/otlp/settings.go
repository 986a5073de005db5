package otlp

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
)

// defaultDelay is shorter than OpenTelemetry's five seconds, so that a crash loses less.
const defaultDelay = time.Second

// Settings is what the OTEL_* variables say.
type Settings struct {
	client otlptrace.Client
	// delay is how long a span waits for others to share a request.
	delay   time.Duration
	sampler sampler
}

// ReadSettings returns nil if the variables name no endpoint, or turn tracing off. Its error names each
// variable that is not valid.
func ReadSettings() (*Settings, error) {
	exporters := cmp.Or(keyword("OTEL_TRACES_EXPORTER"), "otlp")
	isOff := keyword("OTEL_SDK_DISABLED") == "true" || !strings.Contains(exporters, "otlp")
	if isOff || variable(decidingVariable("ENDPOINT")) == "" {
		return nil, nil
	}
	endpointErr := checkEndpoint()
	client, clientErr := readProtocol()
	delay, delayErr := readDelay()
	sampler, samplerErr := readSampler()
	if err := errors.Join(endpointErr, clientErr, delayErr, samplerErr); err != nil {
		return nil, err
	}
	return &Settings{client: client(), delay: delay, sampler: sampler}, nil
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// keyword reads a variable whose case doesn't matter.
func keyword(name string) string { return strings.ToLower(variable(name)) }

// decidingVariable returns the variable for traces if that is set, and else the general one.
func decidingVariable(option string) string {
	if name := "OTEL_EXPORTER_OTLP_TRACES_" + option; variable(name) != "" {
		return name
	}
	return "OTEL_EXPORTER_OTLP_" + option
}

// checkEndpoint is needed because the clients take a bad endpoint for none, and send to localhost.
// Its error doesn't quote the value, which may hold a password.
func checkEndpoint() error {
	name := decidingVariable("ENDPOINT")
	address, err := url.Parse(variable(name))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return fmt.Errorf("%s must be a URL such as http://localhost:4318", name)
	}
	return nil
}

// readProtocol returns the function that makes the protocol's client.
func readProtocol() (func() otlptrace.Client, error) {
	name := decidingVariable("PROTOCOL")
	switch keyword(name) {
	case "", "http/protobuf", "http/json":
		return func() otlptrace.Client { return otlptracehttp.NewClient() }, nil
	case "grpc":
		return func() otlptrace.Client { return otlptracegrpc.NewClient() }, nil
	}
	return nil, fmt.Errorf("%s is %q, and must be http/protobuf, http/json or grpc", name, variable(name))
}

func readDelay() (time.Duration, error) {
	const name = "OTEL_BSP_SCHEDULE_DELAY"
	if variable(name) == "" {
		return defaultDelay, nil
	}
	count, err := strconv.ParseUint(variable(name), 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%s is %q, and must be a whole number of milliseconds", name, variable(name))
	}
	return time.Duration(count) * time.Millisecond, nil
}
