package main

import (
	"cmp"
	"crypto/tls"
	"os"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/otlp"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
)

// incidentFlags say what a gateway does with its clients' reports.
type incidentFlags struct {
	IncidentDays int    `group:"Storage" default:"30" placeholder:"N" help:"Keep incidents this many days (default 30)." es:"Días que se conservan los incidentes (por defecto, 30)."`
	MaxIncidents int    `group:"Storage" default:"50000" placeholder:"N" help:"Keep at most this many incidents (default 50000)." es:"Número máximo de incidentes que se conservan (por defecto, 50000)."`
	OTLPEndpoint string `group:"Output" name:"otlp-endpoint" placeholder:"URL" help:"Export incidents as OpenTelemetry logs to the collector at URL, such as http://127.0.0.1:4318 (OTEL_EXPORTER_OTLP_ENDPOINT)." es:"Exporta los incidentes como registros de OpenTelemetry al colector de URL, como http://127.0.0.1:4318 (OTEL_EXPORTER_OTLP_ENDPOINT)."`
}

const maxIncidentDays = 3650

func (f *incidentFlags) apply(o *gateway.Options) (err error) {
	if f.IncidentDays < 1 || f.IncidentDays > maxIncidentDays || f.MaxIncidents < 1 {
		return usage("want --incident-days from 1 to %d, and --max-incidents of 1 or more", "--incident-days debe estar entre 1 y %d, y --max-incidents debe ser 1 o más", maxIncidentDays)
	}
	o.Retention = store.Retention{Days: f.IncidentDays, Max: f.MaxIncidents}

	endpoint := logsURL(f.OTLPEndpoint)
	if endpoint == "" {
		// A platform may set these for every program that it runs.
		if endpoint = cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_LOGS_ENDPOINT"), logsURL(os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT"))); endpoint == "" ||
			strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || strings.EqualFold(os.Getenv("OTEL_LOGS_EXPORTER"), "none") {
			return nil
		}
		if strings.EqualFold(otlpVariable("PROTOCOL"), "grpc") {
			o.Log.Warn("incidents are not exported, since the OTEL_ variables ask for gRPC: give --otlp-endpoint the collector's HTTP port")
			return nil
		}
	}
	if o.Collector, err = newCollector(endpoint); err != nil && f.OTLPEndpoint == "" {
		o.Log.Warn("incidents are not exported, since the OTEL_ variables are faulty", "error", err)
	} else if err != nil {
		return usagef("--otlp-endpoint: %w", err)
	}
	return nil
}

// logsURL returns where a collector takes logs, or "" for "".
func logsURL(collector string) string {
	if collector = strings.TrimRight(strings.TrimSpace(collector), "/"); collector == "" {
		return ""
	}
	return strings.TrimSuffix(collector, "/v1/logs") + "/v1/logs"
}

func otlpVariable(name string) string {
	return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_LOGS_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
}

func newCollector(url string) (_ *otlp.Client, err error) {
	secure := &tls.Config{MinVersion: tls.VersionTLS12}
	if path := otlpVariable("CERTIFICATE"); path != "" {
		if secure, err = trustOnly(path); err != nil {
			return nil, err
		}
	}
	if path := otlpVariable("CLIENT_CERTIFICATE"); path != "" {
		certificate, err := tls.LoadX509KeyPair(path, otlpVariable("CLIENT_KEY"))
		if err != nil {
			return nil, err
		}
		secure.Certificates = []tls.Certificate{certificate}
	}
	return otlp.New(otlp.Options{
		URL: url, Headers: otlpVariable("HEADERS"), TLS: secure,
		Resource: os.Getenv("OTEL_RESOURCE_ATTRIBUTES"), Service: os.Getenv("OTEL_SERVICE_NAME"), Version: programVersion(),
	})
}
