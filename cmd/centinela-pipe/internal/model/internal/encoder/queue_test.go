package encoder

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// slow takes a second a batch, and fails on any text that holds "poison".
type slow struct {
	down    atomic.Bool
	batches [][]string
}

func (s *slow) Embed(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	time.Sleep(time.Second)
	s.batches = append(s.batches, texts)
	for _, text := range texts {
		if strings.Contains(text, "poison") {
			return nil, errors.New("crashed")
		}
		vectors = append(vectors, []float32{float32(len(text))})
	}
	return vectors, nil
}
func (s *slow) Ready() bool     { return !s.down.Load() }
func (s *slow) Restarts() int64 { return 0 }
func (s *slow) Close()          {}

func withEncoder(t *testing.T, test func(*testing.T, *Encoder, *slow)) {
	synctest.Test(t, func(t *testing.T) {
		s := new(slow)
		e := New([]Runtime{s}, slog.New(slog.DiscardHandler))
		defer e.Close()
		test(t, e, s)
	})
}

func numbered(prefix string, n int) (requests []Request) {
	for i := range n {
		requests = append(requests, Request{Text: fmt.Sprint(prefix, i)})
	}
	return requests
}

func missing(vectors [][]float32) (n int) {
	for _, v := range vectors {
		if v == nil {
			n++
		}
	}
	return n
}

func TestCallersShareBatchesAndTexts(t *testing.T) {
	withEncoder(t, func(t *testing.T, e *Encoder, s *slow) {
		var wg sync.WaitGroup
		for i := range 10 {
			wg.Go(func() {
				own := strings.Repeat("x", i+1)
				if v := e.Encode(t.Context(), []Request{{Text: own}, {Text: "common"}}); v[0][0] != float32(i+1) || v[1][0] != 6 {
					t.Errorf("caller %d got %v", i, v)
				}
			})
		}
		wg.Wait()
		e.Encode(t.Context(), []Request{{Text: "common"}})
		if got := e.Stats(); len(s.batches) > 2 || got != (Stats{Encoded: 11, Cached: 1}) {
			t.Errorf("batches %q, stats %+v", s.batches, got)
		}
	})
}

func TestADocumentLongerThanTheQueueIsReadWhole(t *testing.T) {
	withEncoder(t, func(t *testing.T, e *Encoder, _ *slow) {
		if n := missing(e.Encode(t.Context(), numbered("", 3*generation))); n != 0 {
			t.Errorf("%d texts unseen", n)
		}
		if n := len(e.recent) + len(e.old); n > 2*generation {
			t.Errorf("the cache holds %d vectors", n)
		}
	})
}

func TestADeadlineLeavesOutTheLeastUrgent(t *testing.T) {
	withEncoder(t, func(t *testing.T, e *Encoder, _ *slow) {
		ctx, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
		defer cancel()
		v := e.Encode(ctx, append(numbered("", 1000), Request{"urgent", 1}))
		if got := e.Stats(); v[1000] == nil || missing(v) != 1001-batchSize || got.Queued != 0 || got.Unseen != 1001-batchSize {
			t.Errorf("urgent: %v, %d unseen, stats %+v", v[1000], missing(v), got)
		}
	})
}

func TestAFullQueueShedsTheLeastUrgent(t *testing.T) {
	withEncoder(t, func(t *testing.T, e *Encoder, _ *slow) {
		var wg sync.WaitGroup
		for i := range 2 * queueLimit / share {
			wg.Go(func() { e.Encode(t.Context(), numbered(fmt.Sprint(i, "-"), share)) })
		}
		synctest.Wait()
		if got := e.Stats().Queued; got > queueLimit || got < queueLimit-batchSize {
			t.Errorf("%d queued", got)
		}
		began := time.Now()
		if v := e.Encode(t.Context(), []Request{{"urgent", 1}}); v[0] == nil || time.Since(began) > 2*time.Second {
			t.Errorf("urgent text: %v after %v", v, time.Since(began))
		}
		wg.Wait()
		if s := e.Stats(); s.Unseen == 0 || s.Unseen+s.Encoded != 2*queueLimit+1 {
			t.Errorf("stats %+v", s)
		}
	})
}

func TestAFailingTextHidesNoOther(t *testing.T) {
	withEncoder(t, func(t *testing.T, e *Encoder, _ *slow) {
		v := e.Encode(t.Context(), slices.Insert(numbered("", 20), 3, Request{Text: "poison"}))
		if v[3] != nil || missing(v) != 1 {
			t.Errorf("got %v", v)
		}
	})
}

func TestNobodyWaitsForADeadRuntime(t *testing.T) {
	withEncoder(t, func(t *testing.T, e *Encoder, s *slow) {
		s.down.Store(true)
		if n := missing(e.Encode(t.Context(), numbered("", 5))); n != 5 || e.Ready() {
			t.Errorf("down: %d unseen, ready %v", n, e.Ready())
		}
		s.down.Store(false)
		if n := missing(e.Encode(t.Context(), numbered("", 5))); n != 0 {
			t.Errorf("up again: %d unseen", n)
		}
		time.AfterFunc(time.Second/2, e.Close)
		if n := missing(e.Encode(t.Context(), numbered("late", 500))); n != 500-batchSize {
			t.Errorf("closed: %d unseen", n)
		}
	})
}
