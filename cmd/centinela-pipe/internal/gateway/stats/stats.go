// Package stats counts what a gateway scores: for Prometheus, this replica since
// it started; for the panel, every replica over the last day.
package stats

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"sync"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
	"centinela.example/centinela-pipe/score/remote"
)

const (
	// bins is the number of bins of a histogram of scores. Bin i starts at i/100, so
	// that the texts at or above a threshold with two decimals fill whole bins.
	bins = 101
	// topBins divide the bin that starts at 0.99, where the scores of attacks
	// crowd, by two more decimals.
	topBins = 100
)

// A histogram counts scores.
type histogram struct {
	all [bins]int64
	top [topBins]int64
}

func (h *histogram) add(score float64) {
	i := bin(score, bins-1)
	if h.all[i]++; i == 99 {
		h.top[bin(score, 100*topBins)-99*topBins]++
	}
}

// latencyBounds are the upper bounds of the bins of latency, in seconds.
var latencyBounds = [...]float64{
	.00001, .000025, .00005, .0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60,
}

// The lengths of the buckets in the store, in seconds.
const (
	shortBucket = 5
	longBucket  = 3600
)

// A tally is the counts of some stretch of time.
type tally struct {
	texts, flagged, bytes, unseen int64
	scoreSum, seconds             float64
	score, embedded, model        histogram
	latency                       [len(latencyBounds) + 1]int64
	rules, refusals               store.Counts
}

func newTally() *tally { return &tally{rules: store.Counts{}, refusals: store.Counts{}} }

// bin returns the last of the steps from 0 to 1 that score reaches. It compares as
// a threshold would, since 0.29*100 is a little under 29.
func bin(score float64, steps int) int {
	i := min(max(int(math.Round(score*float64(steps))), 0), steps)
	if i > 0 && score < float64(i)/float64(steps) {
		i--
	}
	return i
}

func (t *tally) add(v *remote.Verdict, size int64, took time.Duration) {
	t.texts++
	t.bytes += size
	t.scoreSum += v.Score
	t.seconds += took.Seconds()
	t.score.add(v.Score)
	t.embedded.add(v.Embedded)
	if v.Model != nil {
		t.model.add(*v.Model)
	}
	if v.Score >= v.Threshold {
		t.flagged++
	}
	for _, span := range v.Unseen {
		t.unseen += span[1] - span[0]
	}
	for _, rule := range v.Rules {
		t.rules[rule]++
	}
	i, _ := slices.BinarySearch(latencyBounds[:], took.Seconds())
	t.latency[i]++
}

// counts returns the tally in the store's form: what a short bucket keeps, and
// what a long one does.
func (t *tally) counts() (short, long store.Counts) {
	spread := func(into store.Counts, prefix string, values []int64) {
		for i, n := range values {
			if n > 0 {
				into[prefix+strconv.Itoa(i)] = n
			}
		}
	}
	short = store.Counts{"texts": t.texts, "flagged": t.flagged}
	spread(short, "latency:", t.latency[:])
	long = store.Counts{"texts": t.texts, "flagged": t.flagged, "bytes": t.bytes, "unseen": t.unseen}
	for prefix, h := range map[string]*histogram{"score:": &t.score, "embedded:": &t.embedded, "model:": &t.model} {
		spread(long, prefix, h.all[:])
		spread(long, prefix+"top:", h.top[:])
	}
	for rule, n := range t.rules {
		long["rule:"+rule] = n
	}
	for code, n := range t.refusals {
		long["refusal:"+code] = n
	}
	return short, long
}

// A Recorder counts verdicts and refusals. It is safe for concurrent use.
type Recorder struct {
	store store.Store

	mu           sync.Mutex
	total, fresh *tally // since the start, and since the last flush

	flushing sync.Mutex
	unsaved  map[store.Bucket]store.Counts
}

// NewRecorder returns a recorder that shares its counts through s.
func NewRecorder(s store.Store) *Recorder {
	return &Recorder{store: s, total: newTally(), fresh: newTally(), unsaved: map[store.Bucket]store.Counts{}}
}

// Scored counts a verdict on a text of size bytes.
func (r *Recorder) Scored(v *remote.Verdict, size int64, took time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.total.add(v, size, took)
	r.fresh.add(v, size, took)
}

// Refused counts a refusal, whose code must come from a small fixed set.
func (r *Recorder) Refused(code string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.total.refusals[code]++
	r.fresh.refusals[code]++
}

func bucketAt(t time.Time, seconds int64) store.Bucket {
	return store.Bucket{Start: t.Unix() - t.Unix()%seconds, Seconds: seconds}
}

// Flush adds the latest counts to the store. If that fails, they go with the
// next flush.
func (r *Recorder) Flush(ctx context.Context, now time.Time) error {
	r.flushing.Lock()
	defer r.flushing.Unlock()
	r.mu.Lock()
	t := r.fresh
	r.fresh = newTally()
	r.mu.Unlock()

	if t.texts > 0 || len(t.refusals) > 0 {
		short, long := t.counts()
		short.Add(r.unsaved[bucketAt(now, shortBucket)])
		long.Add(r.unsaved[bucketAt(now, longBucket)])
		r.unsaved[bucketAt(now, shortBucket)], r.unsaved[bucketAt(now, longBucket)] = short, long
	}
	maps.DeleteFunc(r.unsaved, func(b store.Bucket, _ store.Counts) bool { return now.After(b.Expiry()) })
	if len(r.unsaved) == 0 {
		return nil
	}
	if err := r.store.Add(ctx, r.unsaved); err != nil {
		return err
	}
	clear(r.unsaved)
	return nil
}
