package remote

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	"centinela.example/centinela-pipe/score/remote/internal/wire"
)

// longEnough is for what must happen: no test waits for it to pass.
const longEnough = 30 * time.Second

// TestMain fails if a test leaves one of this package's goroutines behind.
func TestMain(m *testing.M) {
	status := m.Run()
	stacks := make([]byte, 1<<20)
	for deadline := time.Now().Add(10 * time.Second); status == 0; time.Sleep(10 * time.Millisecond) {
		all := stacks[:runtime.Stack(stacks, true)]
		if !bytes.Contains(all, []byte("score/remote.(*")) {
			break
		}
		if time.Now().After(deadline) {
			fmt.Fprintf(os.Stderr, "leaked goroutines:\n%s", all)
			status = 1
		}
	}
	os.Exit(status)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(longEnough); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// A fakeBackend flags texts that hold "attack", and keeps all that it is sent.
// Texts that start with "slow" are answered only when their context ends.
type fakeBackend struct {
	mu       sync.Mutex
	limits   Limits
	texts    []string
	requests []Request
	refusals []Failure
	open     int
}

func newBackend() *fakeBackend {
	return &fakeBackend{limits: Limits{MessageBytes: 1 << 20, DecompressedBytes: 1 << 20, TextBytes: 64 << 20, Connections: 100}}
}

func (b *fakeBackend) with(do func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	do()
}

func (b *fakeBackend) Limits() (l Limits)    { b.with(func() { l = b.limits }); return l }
func (b *fakeBackend) Refused(why Failure)   { b.with(func() { b.refusals = append(b.refusals, why) }) }
func (b *fakeBackend) finished() (n int)     { b.with(func() { n = len(b.texts) }); return n }
func (b *fakeBackend) openReadings() (n int) { b.with(func() { n = b.open }); return n }

func (b *fakeBackend) Open(r Request) Reading {
	b.with(func() { b.requests, b.open = append(b.requests, r), b.open+1 })
	return &fakeReading{backend: b}
}

type fakeReading struct {
	strings.Builder
	backend *fakeBackend
}

func (r *fakeReading) Abort() { r.backend.with(func() { r.backend.open-- }) }

func (r *fakeReading) Finish(ctx context.Context, done func(Verdict)) {
	text := r.String()
	r.backend.with(func() { r.backend.texts, r.backend.open = append(r.backend.texts, text), r.backend.open-1 })
	// The length tells a test which text a verdict is for.
	v := Verdict{Score: 0.1, Threshold: 0.7, ConfigVersion: int64(len(text))}
	if strings.Contains(text, "attack") {
		v.Score, v.Rules = 0.9, []string{"test.attack"}
	}
	if strings.HasPrefix(text, "slow") {
		context.AfterFunc(ctx, func() { done(v) })
	} else {
		done(v)
	}
}

func serve(t *testing.T, h http.Handler) string {
	s := httptest.NewServer(h)
	t.Cleanup(s.Close)
	return "ws" + strings.TrimPrefix(s.URL, "http")
}

const hello = `{"type":"hello","v":1,"limits":{"max_message_bytes":65536,"max_decompressed_bytes":65536,"max_text_bytes":1000000000,"max_in_flight":4}}`

// scripted is a server that greets properly, and answers each piece with
// whatever answer returns.
func scripted(answer func(wire.Piece) []string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{wire.Subprotocol}})
		if err != nil {
			return
		}
		defer ws.CloseNow()
		ws.SetReadLimit(-1)
		for replies := []string{hello}; ; {
			for _, reply := range replies {
				_ = ws.Write(r.Context(), websocket.MessageText, []byte(reply))
			}
			_, message, err := ws.Read(r.Context())
			if err != nil {
				return
			}
			replies = answer(must(wire.ParseBinary(message)))
		}
	}
}

func client(t *testing.T, o ClientOptions, adjust ...func(*tuning)) *Client {
	tune := defaultTuning()
	tune.dial, tune.minBackoff, tune.maxBackoff = longEnough, 4*time.Millisecond, 40*time.Millisecond
	for _, change := range adjust {
		change(&tune)
	}
	c := must(newClient(o, tune))
	t.Cleanup(func() { _ = c.Close() })
	return c
}

type outcome struct {
	Verdict
	err error
}

func send(c *Client, text string) <-chan outcome {
	result := make(chan outcome, 1)
	t := c.Open()
	must(io.WriteString(t, text))
	t.Send("tool", func(v Verdict, err error) {
		result <- outcome{v, err}
		close(result) // a second call panics
	})
	return result
}

func await(t *testing.T, result <-chan outcome) outcome {
	t.Helper()
	select {
	case o := <-result:
		return o
	case <-time.After(longEnough):
		t.Fatal("a text got no outcome")
		return outcome{}
	}
}
