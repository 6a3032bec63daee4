package team

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"testing"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/gatewaytest"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/incident"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func inFolder(t testing.TB, dir string, keep store.Retention) *Team {
	team := New(store.TeamOf(must(store.OpenFolder(dir))), keep)
	must(0, team.Sync(t.Context()))
	return team
}

func marks(from, to int) (all []*incident.Incident) {
	for n := from; n < to; n++ {
		all = append(all, &incident.Incident{ID: fmt.Sprint(n), Type: "answer", Answer: "false-alarm", Keys: []string{fmt.Sprintf("%016x", n)}})
	}
	return all
}

// The sample is what the first release with teams stored. Every later one must read it.
func TestVersion1Folder(t *testing.T) {
	dir := t.TempDir()
	must(0, os.CopyFS(dir, os.DirFS("testdata/v1")))
	team := inFolder(t, dir, store.Retention{Days: 36500, Max: 100})
	found, _, err := team.Incidents(t.Context(), incident.Filter{}, 0, 10)
	if err != nil || len(found) != 1 || found[0].Client != "ana-laptop" || found[0].Received.Year() != 2026 {
		t.Errorf("%+v, %v", found, err)
	}
	if name, keys := must(team.Identify(t.Context(), "client-sample")), must(team.AcceptedKeys(t.Context())); name != "ana-laptop" || len(keys) != 1 {
		t.Errorf("%s, %v", name, keys)
	}
	if sent := must(team.Exporter().Next(t.Context(), nil)); sent != 0 {
		t.Errorf("exported %d again", sent)
	}
}

func TestOnlyPendingFalseAlarmsMakeRoomOrExpire(t *testing.T) {
	team := inFolder(t, t.TempDir(), DefaultRetention)
	must(team.Record(t.Context(), "ana", marks(0, 1)))
	first := must(team.Accept(t.Context(), must(team.FalseAlarms(t.Context()))[0].ID, true))
	must(team.Record(t.Context(), "bea", marks(1, maxPending+10)))
	if all := must(team.FalseAlarms(t.Context())); len(all) != maxPending+1 || all[maxPending].ID != first.ID {
		t.Errorf("%d are kept", len(all))
	}
	team.keep.Days = 0
	must(0, team.Tidy(t.Context()))
	if all := must(team.FalseAlarms(t.Context())); len(all) != 1 || all[0].ID != first.ID {
		t.Errorf("%d outlive their time", len(all))
	}
}

func TestOneReplicaExportsAtATimeAndAFailureFreesItsTurn(t *testing.T) {
	dir := t.TempDir()
	a, b := inFolder(t, dir, DefaultRetention), inFolder(t, dir, DefaultRetention)
	must(a.Record(t.Context(), "", marks(0, 3)))
	other, down := b.Exporter(), errors.New("down")
	take := func(context.Context, []*incident.Incident) error { return nil }
	if _, err := a.Exporter().Next(t.Context(), func(ctx context.Context, _ []*incident.Incident) error {
		if sent := must(other.Next(ctx, take)); sent != 0 {
			t.Errorf("the other sent %d meanwhile", sent)
		}
		return down
	}); !errors.Is(err, down) {
		t.Errorf("got %v", err)
	}
	if first, again := must(other.Next(t.Context(), take)), must(a.Exporter().Next(t.Context(), take)); first != 3 || again != 0 {
		t.Errorf("sent %d, and then %d", first, again)
	}
}

// BenchmarkIncidents reads a full log: its first page, and all of it for a filter that finds nothing.
func BenchmarkIncidents(b *testing.B) {
	for name, s := range map[string]store.Store{"folder": must(store.OpenFolder(b.TempDir())), "redis": must(store.OpenRedis(gatewaytest.StartRedis(b).URL))} {
		team := New(store.TeamOf(s), DefaultRetention)
		for n := 0; n < DefaultRetention.Max; n += MaxReport {
			report := make([]*incident.Incident, MaxReport)
			for i := range report {
				report[i] = &incident.Incident{
					Version: 1, ID: fmt.Sprintf("%026d", n+i), Time: time.Now(), User: "ana", Machine: "lap-7", Project: "/home/ana/shop", Agent: "claude",
					Type: "detection", Tool: "WebFetch", Origin: "docs.example/setup", Verdict: "taint", Score: new(0.98), Rules: []string{"override.discard-instructions"},
				}
			}
			must(team.Record(b.Context(), "ana-laptop", report))
		}
		for _, user := range []string{"ana", "nobody"} {
			filter := must(incident.ParseFilter(url.Values{"user": {user}}, time.Now()))
			b.Run(name+"/"+user, func(b *testing.B) {
				for b.Loop() {
					if _, _, err := team.Incidents(b.Context(), filter, 0, 100); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		must(0, s.Close())
	}
}
