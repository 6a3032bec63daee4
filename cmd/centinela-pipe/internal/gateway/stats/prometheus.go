package stats

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
)

// ContentType is the media type of an [Exposition].
const ContentType = "text/plain; version=0.0.4; charset=utf-8"

const namePrefix = "centinela_gateway_"

// An Exposition is metrics in Prometheus's text format.
//
// The format is written here because the client libraries' package
// initialisers cost 0.4 to 1 ms, which every hook call would pay.
type Exposition struct{ bytes.Buffer }

func (e *Exposition) family(name, kind, help string) {
	fmt.Fprintf(e, "# HELP %[1]s%[2]s %[4]s\n# TYPE %[1]s%[2]s %[3]s\n", namePrefix, name, kind, help)
}

// Gauge adds a value that goes up and down.
func (e *Exposition) Gauge(name, help string, value float64) {
	e.family(name, "gauge", help)
	fmt.Fprintf(e, "%s%s %g\n", namePrefix, name, value)
}

// Counter adds a value that only goes up.
func (e *Exposition) Counter(name, help string, value int64) {
	e.family(name, "counter", help)
	fmt.Fprintf(e, "%s%s %d\n", namePrefix, name, value)
}

// counters relies on its labels being plain names, as rule ids and codes are.
func (e *Exposition) counters(name, help, label string, values store.Counts) {
	e.family(name, "counter", help)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(e, "%s%s{%s=%q} %d\n", namePrefix, name, label, key, values[key])
	}
}

// histogram takes one more count than bounds, for what is above them all.
func (e *Exposition) histogram(name, help string, bounds []float64, counts []int64, sum float64) {
	e.family(name, "histogram", help)
	var total int64
	for i, bound := range bounds {
		total += counts[i]
		fmt.Fprintf(e, "%s%s_bucket{le=\"%g\"} %d\n", namePrefix, name, bound, total)
	}
	total += counts[len(bounds)]
	fmt.Fprintf(e, "%[1]s%[2]s_bucket{le=\"+Inf\"} %[3]d\n%[1]s%[2]s_sum %[4]g\n%[1]s%[2]s_count %[3]d\n", namePrefix, name, total, sum)
}

// Expose adds this replica's counts since its start to e.
func (r *Recorder) Expose(e *Exposition) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.total
	e.Counter("texts_total", "Texts scored.", t.texts)
	e.Counter("flagged_total", "Texts that reached their threshold.", t.flagged)
	e.Counter("text_bytes_total", "Bytes of text scored.", t.bytes)
	e.Counter("model_unseen_bytes_total", "Bytes that the language model had no time or room for.", t.unseen)
	e.counters("rule_hits_total", "Texts in which a rule or signal held.", "rule", t.rules)
	e.counters("refusals_total", "Refused texts, connections and requests.", "reason", t.refusals)
	e.histogram("latency_seconds", "Time from a text's first piece to its verdict.", latencyBounds[:], t.latency[:], t.seconds)

	var bounds [10]float64
	var tenths [len(bounds) + 1]int64
	for i, n := range t.score.all {
		tenths[min(i/10, 9)] += n
		bounds[min(i/10, 9)] = float64(min(i/10, 9)+1) / 10
	}
	e.histogram("score", "Scores of texts.", bounds[:], tenths[:], t.scoreSum)
}
