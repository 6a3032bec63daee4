// Command otlp-receiver runs the OpenTelemetry Collector's own OTLP receiver at
// the address that it is given, and prints each log record as it has understood
// it, on a line of JSON. It is a module apart, to keep gRPC out of the product's.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/receiver/receivertest"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: otlp-receiver HOST:PORT")
	}
	log.Fatal(serve(context.Background(), os.Args[1]))
}

func serve(ctx context.Context, address string) error {
	factory := otlpreceiver.NewFactory()
	config := factory.CreateDefaultConfig()
	if err := confmap.NewFromStringMap(map[string]any{"protocols::http::endpoint": address}).Unmarshal(config); err != nil {
		return err
	}
	printer, err := consumer.NewLogs(printLogs)
	if err != nil {
		return err
	}
	receiver, err := factory.CreateLogs(ctx, receivertest.NewNopSettings(factory.Type()), config, printer)
	if err != nil {
		return err
	}
	if err := receiver.Start(ctx, componenttest.NewNopHost()); err != nil {
		return err
	}
	select {}
}

func printLogs(_ context.Context, logs plog.Logs) error {
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, r := range scope.LogRecords().All() {
				if err := json.NewEncoder(os.Stdout).Encode(map[string]any{
					"resource": resource.Resource().Attributes().AsRaw(), "scope": scope.Scope().Name(),
					"time": r.Timestamp().AsTime(), "observed": r.ObservedTimestamp().AsTime(), "severity": r.SeverityNumber().String(),
					"event": r.EventName(), "body": r.Body().AsRaw(), "attributes": r.Attributes().AsRaw(),
				}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
