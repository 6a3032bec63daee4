package store

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/gatewaytest"
)

func entries(from, to int) (all []Entry) {
	for n := from; n < to; n++ {
		all = append(all, Entry{Key: fmt.Sprint(n), Data: fmt.Appendf(nil, `{"n":%d}`, n)})
	}
	return all
}

// whole reads the log in both directions, and wants the two to agree.
func whole(t *testing.T, log Team) (all []Entry) {
	for at := int64(0); ; at = all[len(all)-1].Position {
		page := must(log.After(t.Context(), at, 7))
		if all = append(all, page...); len(page) == 0 {
			break
		}
	}
	for at, left := int64(math.MaxInt64), len(all); left > 0; {
		page := must(log.Before(t.Context(), at, 7))
		if len(page) == 0 {
			t.Fatalf("%d are missing backwards", left)
		}
		for _, e := range page {
			if left--; e.Key != all[left].Key || e.Position >= at || string(e.Data) != `{"n":`+e.Key+`}` {
				t.Fatalf("%+v backwards, %+v forwards", e, all[left])
			}
			at = e.Position
		}
	}
	return all
}

func TestTheLogHasEachEntryOnceAndIsBounded(t *testing.T) {
	eachStore(t, func(t *testing.T, open func() Store) {
		keep := Retention{Days: 1, Max: 100}
		var writers sync.WaitGroup
		for n := range 3 {
			log := TeamOf(open())
			writers.Go(func() { must(log.Record(t.Context(), append(entries(10*n, 10*n+25), entries(0, 5)...), keep)) })
		}
		writers.Wait()
		log := TeamOf(open())
		if all := whole(t, log); len(all) != 45 {
			t.Errorf("%d entries", len(all))
		}
		added := must(log.Record(t.Context(), entries(40, 233), keep))
		if all := whole(t, log); added != 188 || len(all) > 100 || len(all) < 90 || all[len(all)-1].Key != "232" {
			t.Errorf("added %d, kept %d", added, len(all))
		}
		gatewaytest.Eventually(t, "all are too old", func() bool {
			must(log.Record(t.Context(), nil, Retention{Days: 0, Max: 100}))
			return len(whole(t, log)) == 0
		})
	})
}

func TestALineThatACrashCutSpoilsNoOther(t *testing.T) {
	dir, keep := t.TempDir(), Retention{Days: 1, Max: 100}
	log := TeamOf(must(OpenFolder(dir)))
	must(log.Record(t.Context(), entries(0, 2), keep))
	path := must(filepath.Glob(filepath.Join(dir, incidentsDir, "*")))[0]
	must(0, os.Truncate(path, must(os.Stat(path)).Size()-5))
	if added := must(log.Record(t.Context(), entries(0, 3), keep)); added != 2 || len(whole(t, log)) != 3 {
		t.Errorf("added %d: %v", added, whole(t, log))
	}
}

func TestADocumentIsReplacedOnlyByWhoHasReadIt(t *testing.T) {
	eachStore(t, func(t *testing.T, open func() Store) {
		a, b := TeamOf(open()), TeamOf(open())
		must(0, a.Replace(t.Context(), "d", "", []byte("one")))
		if err := b.Replace(t.Context(), "d", "", []byte("two")); !errors.Is(err, ErrConflict) {
			t.Errorf("got %v", err)
		}
		digest, data, err := b.Document(t.Context(), "d", "")
		if err != nil || string(data) != "one" || digest != DocumentDigest(data) {
			t.Errorf("%s, %q, %v", digest, data, err)
		}
		must(0, a.Replace(t.Context(), "d", digest, []byte("two")))
		if _, data, err = b.Document(t.Context(), "d", digest); string(data) != "two" {
			t.Errorf("%q, %v", data, err)
		}
	})
}
