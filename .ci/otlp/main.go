// The otlp command is the OpenTelemetry Collector's own OTLP receiver, for the tests of tracing.
// It is a module apart, so that wf doesn't depend on the Collector.
//
//	otlp HTTP_ADDRESS GRPC_ADDRESS
//
// It logs "ready", and then prints one line of OTLP's JSON for each request that it accepts, until it is killed.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: otlp HTTP_ADDRESS GRPC_ADDRESS")
	}
	if err := start(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
	log.Print("ready")
	select {}
}

func start(ctx context.Context, httpAddress, grpcAddress string) error {
	factory := otlpreceiver.NewFactory()
	config := factory.CreateDefaultConfig()
	addresses := confmap.NewFromStringMap(map[string]any{
		"protocols::http::endpoint": httpAddress,
		"protocols::grpc::endpoint": grpcAddress,
	})
	if err := addresses.Unmarshal(config); err != nil {
		return err
	}
	printer, err := consumer.NewTraces(printTraces)
	if err != nil {
		return err
	}
	settings := receiver.Settings{ID: component.NewID(factory.Type()), TelemetrySettings: componenttest.NewNopTelemetrySettings()}
	traces, err := factory.CreateTraces(ctx, settings, config, printer)
	if err != nil {
		return err
	}
	return traces.Start(ctx, componenttest.NewNopHost())
}

func printTraces(_ context.Context, traces ptrace.Traces) error {
	line, err := new(ptrace.JSONMarshaler).MarshalTraces(traces)
	if err != nil {
		return err
	}
	_, err = fmt.Printf("%s\n", line)
	return err
}
