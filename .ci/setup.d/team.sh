# shellcheck shell=bash
# The export of incidents is tested against the OpenTelemetry Collector's own receiver.
go -C cmd/centinela-pipe/internal/gateway/otlp/testdata/receiver build -o "$CI_CACHE/otlp/otlp-receiver" .
export PATH="$CI_CACHE/otlp:$PATH"
