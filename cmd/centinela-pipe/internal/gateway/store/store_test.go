package store

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/gatewaytest"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/guardconfig"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func revision(version int64, threshold float64) *Revision {
	c := guardconfig.Default()
	c.Threshold = threshold
	return NewRevision(c, version, SourceAPI)
}

// eachStore runs test on each kind of store. Every call of open stands for
// another process.
func eachStore(t *testing.T, test func(t *testing.T, open func() Store)) {
	t.Run("folder", func(t *testing.T) {
		dir := t.TempDir()
		test(t, func() Store { return must(OpenFolder(dir)) })
	})
	t.Run("redis", func(t *testing.T) {
		url := gatewaytest.StartRedis(t).URL
		test(t, func() Store {
			s := must(OpenRedis(url))
			t.Cleanup(func() { _ = s.Close() })
			return s
		})
	})
}

func TestHistoryIsSharedAndBounded(t *testing.T) {
	eachStore(t, func(t *testing.T, open func() Store) {
		writer, reader := open(), open()
		if r := must(reader.Latest(t.Context())); r != nil {
			t.Fatalf("a new store has %+v", r)
		}
		const last = maxHistory + 3
		for v := range int64(last) {
			must(0, writer.Append(t.Context(), revision(v+1, float64(v)/1000), v))
		}
		latest, history := must(reader.Latest(t.Context())), must(reader.History(t.Context()))
		if latest.Version() != last || latest.Config.Threshold != float64(last-1)/1000 || latest != must(reader.Latest(t.Context())) {
			t.Errorf("the latest is %+v", latest)
		}
		if len(history) != maxHistory || !reflect.DeepEqual(history[0], latest) || history[maxHistory-1].Version() != 4 {
			t.Errorf("%d revisions, from %+v", len(history), history[0])
		}
	})
}

func TestOneOfManyConcurrentEditsWins(t *testing.T) {
	eachStore(t, func(t *testing.T, open func() Store) {
		must(0, open().Append(t.Context(), revision(1, 0.7), 0))
		var won atomic.Int32
		var group sync.WaitGroup
		for i := range 8 {
			s := open()
			group.Go(func() {
				if err := s.Append(t.Context(), revision(2, float64(i)/10), 1); err == nil {
					won.Add(1)
				} else if !errors.Is(err, ErrConflict) {
					t.Error(err)
				}
			})
		}
		if group.Wait(); won.Load() != 1 || len(must(open().History(t.Context()))) != 2 {
			t.Errorf("%d edits won", won.Load())
		}
	})
}

func TestCountsAddUpAndExpire(t *testing.T) {
	eachStore(t, func(t *testing.T, open func() Store) {
		s, now, old := open(), Bucket{time.Now().Unix(), 5}, Bucket{time.Now().Unix() - 3600, 5}
		for range 2 {
			must(0, s.Add(t.Context(), map[Bucket]Counts{now: {"texts": 3}, old: {"texts": 1}}))
		}
		if got := must(s.Counts(t.Context(), []Bucket{now, old})); got[0]["texts"] != 6 || len(got[1]) != 0 {
			t.Errorf("got %v", got)
		}
	})
}

func TestTheFirstDigestStaysUntilReplaced(t *testing.T) {
	eachStore(t, func(t *testing.T, open func() Store) {
		digest := func(candidate string, replace bool) string {
			return must(open().Digest(t.Context(), "admin", candidate, replace))
		}
		if got := digest("a", false) + digest("b", false) + digest("c", true) + digest("d", false); got != "aacc" {
			t.Errorf("got %s", got)
		}
	})
}

func TestSignOutsAreSharedUntilTheyExpire(t *testing.T) {
	eachStore(t, func(t *testing.T, open func() Store) {
		later := time.Now().Add(time.Hour).Unix()
		must(open().SignOuts(t.Context(), SignOuts{"a": later, "expired": time.Now().Unix() - 1}))
		must(open().SignOuts(t.Context(), SignOuts{"b": later}))
		if got := must(open().SignOuts(t.Context(), nil)); !reflect.DeepEqual(got, SignOuts{"a": later, "b": later}) {
			t.Errorf("got %v", got)
		}
	})
}

func TestAChangeThatIsHalfWrittenIsUnconfirmed(t *testing.T) {
	s, r := must(OpenFolder(t.TempDir())), revision(1, 0.4)
	r.Time = time.Date(10_000, 1, 1, 0, 0, 0, 0, time.UTC) // the settings can be written, and the history cannot
	if err := s.Append(t.Context(), r, 0); !errors.Is(err, ErrUnconfirmed) || must(s.Latest(t.Context())).Config.Threshold != 0.4 {
		t.Errorf("got %v", err)
	}
}

func TestEditingTheFile(t *testing.T) {
	s := must(OpenFolder(t.TempDir()))
	save := func(text string) { must(0, os.WriteFile(s.String(), []byte(text), 0o600)) }
	must(0, s.Append(t.Context(), revision(1, 0.7), 0))

	save(`{"version": 1, "threshold": 0.4}`)
	if r := must(s.Latest(t.Context())); r.Version() != 2 || r.Source != SourceFile || r.Config.Threshold != 0.4 {
		t.Errorf("an edit gives %+v", r)
	}
	save("{\r\n\t\"threshold\": 0.40\r\n}")
	if r := must(s.Latest(t.Context())); r.Version() != 2 {
		t.Errorf("the same settings give %+v", r)
	}
	for _, broken := range []string{"", "{\n\"threshold\": 4}"} {
		save(broken)
		if _, err := s.Latest(t.Context()); err == nil || !strings.Contains(err.Error(), configFile) {
			t.Errorf("%q gives %v", broken, err)
		}
	}
	must(0, s.Append(t.Context(), revision(3, 0.6), 2))
	if kept := must(os.ReadFile(s.String() + ".rejected")); !strings.Contains(string(kept), "4") || must(s.Latest(t.Context())).Version() != 3 {
		t.Errorf("the unfinished edit is now %q", kept)
	}

	// An edit that nobody has noticed yet is not overwritten either.
	save(`{"threshold": 0.2}`)
	if err := s.Append(t.Context(), revision(4, 0.9), 3); !errors.Is(err, ErrConflict) {
		t.Errorf("got %v", err)
	}
}

// This is format 1 as it was first released.
func TestStoredFormats(t *testing.T) {
	for text, want := range map[string]string{
		`{"format":1,"time":"2026-01-02T03:04:05Z","source":"rollback","restores":2,"config":{"format":1,"version":9,"threshold":0.25}}`: "",
		`{"format":2}`: "format 2",
		`{"format":1,`: "damaged",
	} {
		dir := t.TempDir()
		s := must(OpenFolder(dir))
		must(0, os.WriteFile(filepath.Join(dir, historyDir, "0000000000000009.json"), []byte(text), 0o600))
		r, err := s.Latest(t.Context())
		if want == "" && (err != nil || r.Version() != 9 || r.Restores != 2 || r.Config.Threshold != 0.25) || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %+v, %v", text, r, err)
		}
	}
}

func TestRedisKeepsItsPasswordAndItsPrefix(t *testing.T) {
	redis := gatewaytest.StartRedis(t)
	ours, theirs := must(OpenRedis(redis.URL)), must(OpenRedis(redis.URL+"?prefix=other"))
	must(0, ours.Append(t.Context(), revision(1, 0.7), 0))
	if r := must(theirs.Latest(t.Context())); r != nil {
		t.Errorf("another prefix sees %+v", r)
	}
	redis.Kill()
	_, down := ours.Latest(t.Context())
	_, mistyped := OpenRedis(redis.URL + "x")
	for _, err := range []error{down, mistyped} {
		if err == nil || strings.Contains(err.Error(), gatewaytest.RedisPassword) {
			t.Errorf("got %v", err)
		}
	}
}
