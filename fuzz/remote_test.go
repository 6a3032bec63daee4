package fuzz

import (
	"context"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"centinela.example/centinela-pipe/score/remote"
)

const remoteTextLimit = 4 << 10

// boundedBackend fails the test if a text gets past the limits.
type boundedBackend struct{ t *testing.T }

func (boundedBackend) Refused(remote.Failure) {}

func (boundedBackend) Limits() remote.Limits {
	return remote.Limits{MessageBytes: 2 << 10, DecompressedBytes: 3 << 10, TextBytes: remoteTextLimit, Connections: 1}
}

func (b boundedBackend) Open(remote.Request) remote.Reading { return &boundedReading{t: b.t} }

type boundedReading struct {
	t     *testing.T
	size  int
	ended bool
}

func (r *boundedReading) Write(p []byte) (int, error) {
	if r.size += len(p); r.size > remoteTextLimit || r.ended {
		r.t.Errorf("written to at %d bytes, ended %v", r.size, r.ended)
	}
	return len(p), nil
}

func (r *boundedReading) Abort() {
	if r.ended {
		r.t.Error("a reading ended twice")
	}
	r.ended = true
}

func (r *boundedReading) Finish(_ context.Context, done func(remote.Verdict)) {
	r.Abort()
	done(remote.Verdict{Threshold: 1})
}

// FuzzGatewayConnection sends a server three messages of any kind. It must then
// answer a sound one, or have said why it closed the connection.
func FuzzGatewayConnection(f *testing.F) {
	const id, first = "\x00\x00\x00\x00\x00\x00\x00\x01", "\x00\x00\x00\x00\x01t"
	f.Add("\x01"+id+first+"one ", `{"type":"score","id":2,"text":"two"}`, "\x02"+id+"three")
	f.Add("\x05"+id+first+"\x28\xb5\x2f\xfd\x00\x00\x03\x20\x00a", "\x01"+id+first, "\x00")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		scoring := remote.NewServer(boundedBackend{t})
		server := httptest.NewServer(scoring)
		defer server.Close()
		ws, _, err := websocket.Dial(ctx, server.URL, nil)
		if err != nil {
			t.Skip(err) // the machine is out of ports
		}
		defer func() {
			_ = ws.CloseNow()
			if err := scoring.Shutdown(ctx); err != nil {
				t.Error(err)
			}
		}()
		for _, message := range []string{a, b, c, `{"type":"score","id":987654321,"text":""}`} {
			kind := websocket.MessageBinary
			if strings.HasPrefix(message, "{") {
				kind = websocket.MessageText
			}
			_ = ws.Write(ctx, kind, []byte(message)) // the server may have closed
		}
		for {
			_, reply, err := ws.Read(ctx)
			if err != nil {
				t.Fatalf("no answer and no reason: %v", err)
			}
			if text := string(reply); strings.Contains(text, `"id":987654321`) || strings.HasPrefix(text, `{"type":"error","code"`) {
				return
			}
		}
	})
}
