package outbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"centinela.example/centinela-pipe/score/remote"
)

// A fakeGateway takes the lines of each call that fault lets through.
type fakeGateway struct {
	calls int
	lines []string
	fault func(call int) (reply string, err error)
}

func (g *fakeGateway) Call(_ context.Context, _, _ string, body []byte) ([]byte, error) {
	if g.calls++; g.fault != nil {
		if reply, err := g.fault(g.calls); reply != "" || err != nil {
			return []byte(reply), err
		}
	}
	g.lines = append(g.lines, strings.Fields(string(body))...)
	return []byte(`{"stored":1}`), nil
}

func newOutbox(dir string, starts *int) *Outbox {
	return &Outbox{Dir: dir, Report: true, StartCourier: func() error { *starts++; return nil }}
}

func TestNoLineIsLostOrRepeatedWhileGuardsWriteAndTheGatewayFails(t *testing.T) {
	dir := t.TempDir()
	g := &fakeGateway{fault: func(call int) (string, error) {
		return []string{"", "<html>Sign in to the Wi-Fi", ""}[call%3], []error{nil, nil, remote.ErrUnreachable}[call%3]
	}}
	courier := newOutbox(dir, new(int))
	var guards sync.WaitGroup
	for guard := range 3 {
		box := newOutbox(dir, new(int))
		guards.Go(func() {
			for n := range 250 {
				if _, err := fmt.Fprintf(box, "%d-%d\n", guard, n); err != nil {
					t.Error(err)
				}
			}
		})
	}
	written := make(chan struct{})
	go func() { guards.Wait(); close(written) }()
	for done := false; !done || courier.waiting(); {
		select {
		case <-written:
			done = true
		case <-time.After(20 * time.Millisecond):
		}
		_, _ = courier.Send(t.Context(), g)
	}
	if slices.Sort(g.lines); len(g.lines) != 750 || len(slices.Compact(g.lines)) != 750 {
		t.Errorf("%d lines arrived", len(g.lines))
	}
}

func TestAFullOutboxSaysSoAndKeepsWhatItHas(t *testing.T) {
	box := newOutbox(t.TempDir(), new(int))
	line, written := []byte(strings.Repeat("x", maxLine-1)+"\n"), 0
	for _, err := box.Write(line); err == nil; _, err = box.Write(line) {
		written++
	}
	if sent, err := box.Send(t.Context(), new(fakeGateway)); written != maxQueue/maxLine || sent != written || err != nil {
		t.Errorf("wrote %d, sent %d: %v", written, sent, err)
	}
}

func TestACourierIsStartedOnlyForWork(t *testing.T) {
	dir, starts := t.TempDir(), 0
	if newOutbox(dir, &starts).Remind(); starts != 0 {
		t.Error("for an empty outbox")
	}
	fmt.Fprintln(newOutbox(dir, &starts), "a")
	past := time.Now().Add(-2 * Interval)
	if err := os.Chtimes(newOutbox(dir, nil).path(courierLock), past, past); err != nil {
		t.Fatal(err)
	}
	for range 3 {
		newOutbox(dir, &starts).Remind()
	}
	if starts != 2 {
		t.Errorf("%d starts, want one for the line and one a minute later", starts)
	}
	// One that is refused leaves, and the line stays. While it works, none joins it.
	g := &fakeGateway{fault: func(int) (string, error) {
		fmt.Fprintln(newOutbox(dir, &starts), "b")
		return "", remote.ErrUnauthorized
	}}
	box := newOutbox(dir, &starts)
	if err := box.Serve(t.Context(), g); !errors.Is(err, remote.ErrUnauthorized) || starts != 2 || g.calls != 1 || !box.waiting() {
		t.Errorf("%v after %d calls and %d starts", err, g.calls, starts)
	}
}

func TestTheAcceptedListSurvivesABadReplyButNotAWeek(t *testing.T) {
	box := newOutbox(t.TempDir(), nil)
	for _, reply := range []string{`{"v":1,"keys":["ab"]}`, `{}`, `{"v":2,"keys":["cd"]}`, `<html>`} {
		err := box.Refresh(t.Context(), &fakeGateway{fault: func(int) (string, error) { return reply, nil }})
		if (err == nil) != strings.Contains(reply, "ab") || !slices.Equal(box.Accepted(), []string{"ab"}) {
			t.Errorf("after %s: %v, %v", reply, box.Accepted(), err)
		}
	}
	past := time.Now().Add(-acceptedLife - time.Hour)
	if err := os.Chtimes(box.path(acceptedFile), past, past); err != nil || box.Accepted() != nil {
		t.Errorf("%v, %v", box.Accepted(), err)
	}
}
