package stats

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
)

const (
	shortBuckets = 60 // five minutes
	longBuckets  = 24 // a day
)

// A Summary is what the panel shows, over all replicas.
type Summary struct {
	// These cover the last day.
	Texts    int64     `json:"texts"`
	Flagged  int64     `json:"flagged"`
	Bytes    int64     `json:"bytes"`
	Unseen   int64     `json:"unseen_bytes"`
	Scores   Histogram `json:"scores"`
	Embedded Histogram `json:"embedded_scores"`
	Model    Histogram `json:"model_scores"`
	Rules    []Count   `json:"rules"`
	Refusals []Count   `json:"refusals"`

	// These cover the last five minutes. The last point is still filling.
	Traffic []Point `json:"traffic"`
	Latency Latency `json:"latency"`
}

// A Histogram counts scores. Bins[i] starts at i/100. Top divides Bins[99], and
// Top[i] starts at 0.99 + i/10000; replicas of the first release do not add to it.
type Histogram struct {
	Bins []int64 `json:"bins"`
	Top  []int64 `json:"top"`
}

// A Count is how often a rule held or a refusal was given.
type Count struct {
	Name  string `json:"name"`
	Count int64  `json:"count"`
}

// A Point is the traffic of Seconds seconds from the Unix time Start.
type Point struct {
	Start   int64   `json:"start"`
	Seconds int64   `json:"seconds"`
	Texts   int64   `json:"texts"`
	Flagged int64   `json:"flagged"`
	Latency Latency `json:"latency"`
}

// Latency holds quantiles in seconds, estimated from a histogram. They are 0
// where there was no traffic.
type Latency struct {
	P50 float64 `json:"p50"`
	P99 float64 `json:"p99"`
}

// Summary reads the counts of all replicas from the store.
func (r *Recorder) Summary(ctx context.Context, now time.Time) (*Summary, error) {
	var buckets []store.Bucket
	for i := range shortBuckets {
		buckets = append(buckets, bucketAt(now.Add(time.Duration(i+1-shortBuckets)*shortBucket*time.Second), shortBucket))
	}
	for i := range longBuckets {
		buckets = append(buckets, bucketAt(now.Add(time.Duration(-i)*longBucket*time.Second), longBucket))
	}
	counts, err := r.store.Counts(ctx, buckets)
	if err != nil {
		return nil, err
	}
	day, recent := store.Counts{}, store.Counts{}
	for _, c := range counts[shortBuckets:] {
		day.Add(c)
	}
	s := &Summary{
		Texts: day["texts"], Flagged: day["flagged"], Bytes: day["bytes"], Unseen: day["unseen"],
		Scores: histogramOf(day, "score:"), Embedded: histogramOf(day, "embedded:"), Model: histogramOf(day, "model:"),
		Rules: top(day, "rule:"), Refusals: top(day, "refusal:"),
	}
	for i, c := range counts[:shortBuckets] {
		recent.Add(c)
		s.Traffic = append(s.Traffic, Point{buckets[i].Start, shortBucket, c["texts"], c["flagged"], latencyOf(c)})
	}
	s.Latency = latencyOf(recent)
	return s, nil
}

func histogramOf(c store.Counts, prefix string) Histogram {
	return Histogram{gather(c, prefix, bins), gather(c, prefix+"top:", topBins)}
}

func gather(c store.Counts, prefix string, n int) []int64 {
	values := make([]int64, n)
	for i := range values {
		values[i] = c[prefix+strconv.Itoa(i)]
	}
	return values
}

// top returns the ten highest counts whose names start with prefix.
func top(c store.Counts, prefix string) []Count {
	var found []Count
	for name, n := range c {
		if name, ok := strings.CutPrefix(name, prefix); ok {
			found = append(found, Count{name, n})
		}
	}
	slices.SortFunc(found, func(a, b Count) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Name, b.Name)) })
	return found[:min(len(found), 10)]
}

func latencyOf(c store.Counts) Latency {
	counts := gather(c, "latency:", len(latencyBounds)+1)
	quantile := func(q float64) float64 {
		rank, low := q*float64(c["texts"]), 0.0
		for i, high := range latencyBounds {
			n := float64(counts[i])
			if n > 0 && rank <= n {
				return low + (high-low)*rank/n
			}
			rank, low = rank-n, high
		}
		return low
	}
	if c["texts"] == 0 {
		return Latency{}
	}
	return Latency{quantile(0.5), quantile(0.99)}
}
