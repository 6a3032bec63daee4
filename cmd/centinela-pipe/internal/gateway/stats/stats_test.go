package stats

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
	"centinela.example/centinela-pipe/score/remote"
)

// The panel's "would flag" is exact only if this holds.
func TestBinsAgreeWithThresholds(t *testing.T) {
	for millionths := range 1_000_001 {
		score := float64(millionths) / 1e6
		if got := bin(score, 100); got != millionths/10_000 || bin(score, 10_000) != millionths/100 {
			t.Fatalf("%v is in bin %d", score, got)
		}
	}
}

type flakyStore struct {
	store.Store
	down bool
}

func (s *flakyStore) Add(ctx context.Context, counts map[store.Bucket]store.Counts) error {
	if s.down {
		return errors.New("down")
	}
	return s.Store.Add(ctx, counts)
}

func TestCountsOfReplicasAddUpAndOutlastAnOutage(t *testing.T) {
	folder, err := store.OpenFolder(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	shared, now := &flakyStore{folder, true}, time.Now()
	a, b := NewRecorder(shared), NewRecorder(shared)
	for range 98 {
		a.Scored(&remote.Verdict{Score: 0.01, Threshold: 0.7}, 10, 80*time.Microsecond)
	}
	for range 2 {
		b.Scored(&remote.Verdict{Score: 0.7, Threshold: 0.7, Rules: []string{"a.b"}, Model: new(0.6), Unseen: [][2]int64{{2, 5}}}, 10, 2*time.Second)
		if b.Flush(t.Context(), now) == nil {
			t.Fatal("the store is down")
		}
	}
	shared.down = false
	if err := errors.Join(a.Flush(t.Context(), now), b.Flush(t.Context(), now), b.Flush(t.Context(), now)); err != nil {
		t.Fatal(err)
	}
	s, err := a.Summary(t.Context(), now)
	if err != nil || s.Texts != 100 || s.Flagged != 2 || s.Unseen != 6 || s.Scores.Bins[70] != 2 || s.Model.Bins[60] != 2 || s.Rules[0] != (Count{"a.b", 2}) {
		t.Fatalf("got %+v, %v", s, err)
	}
	if l := s.Latency; s.Traffic[shortBuckets-1].Texts != 100 || l.P50 < 50e-6 || l.P50 > 100e-6 || l.P99 < 1 || l.P99 > 2.5 {
		t.Errorf("latency %+v", l)
	}

	var e Exposition
	b.Expose(&e)
	for _, line := range []string{
		"# TYPE centinela_gateway_texts_total counter", "centinela_gateway_texts_total 2", `centinela_gateway_rule_hits_total{rule="a.b"} 2`,
		`centinela_gateway_latency_seconds_bucket{le="1"} 0`, `centinela_gateway_latency_seconds_bucket{le="2.5"} 2`,
		`centinela_gateway_latency_seconds_bucket{le="+Inf"} 2`, "centinela_gateway_latency_seconds_sum 4",
	} {
		if !strings.Contains(e.String(), line+"\n") {
			t.Errorf("no line %s in:\n%s", line, &e)
		}
	}
}
