package gateway

import (
	"net/http"
	"runtime"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/stats"
)

func (g *Gateway) metrics(w http.ResponseWriter, _ *http.Request) {
	var e stats.Exposition
	g.stats.Expose(&e)
	e.Gauge("ready", "1 if /healthz answers 200.", oneIf(g.notReady() == ""))
	e.Gauge("connections", "Open scoring connections.", float64(g.scoring.Connections()))
	e.Gauge("store_up", "1 if guard_config could last be read from the store.", oneIf(g.keeper.problem.Load() == nil))
	if guard := g.keeper.guard.Load(); guard != nil {
		e.Gauge("config_version", "Version of the guard_config in force.", float64(guard.Config.Version))
		e.Gauge("threshold", "Threshold in force.", guard.Config.Threshold)
	}
	if g.conversations != nil {
		e.Gauge("sessions", "Stored sessions, of all replicas.", float64(g.conversations.Sessions.Count()))
	}
	e.Counter("incidents_total", "Incidents that clients reported.", g.incidents.Load())
	if g.options.Collector != nil {
		e.Counter("incidents_exported_total", "Incidents that the collector took.", g.exported.Load())
		e.Gauge("export_up", "0 if the last attempt to export failed.", oneIf(!g.exportFailing.Load()))
	}
	if m := g.loadedModel(); m != nil {
		s := m.Stats()
		e.Gauge("model_queued_windows", "Windows waiting for the language model.", float64(s.Queued))
		e.Counter("model_encoded_windows_total", "Windows that the language model read.", s.Encoded)
		e.Counter("model_cached_windows_total", "Windows answered from the cache.", s.Cached)
		e.Counter("model_unseen_windows_total", "Windows that went unread.", s.Unseen)
		e.Counter("model_restarts_total", "Restarts of the language model's runtime.", s.Restarts)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	e.Gauge("memory_bytes", "Memory that the Go runtime holds.", float64(memory.Sys-memory.HeapReleased))
	e.Gauge("goroutines", "Goroutines.", float64(runtime.NumGoroutine()))
	writeBody(w, http.StatusOK, stats.ContentType, e.Bytes())
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
