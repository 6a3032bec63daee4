package remote

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/klauspost/compress/zstd"

	"centinela.example/centinela-pipe/score/remote/internal/wire"
)

// A rawPeer is a client that sends exactly what a test says.
type rawPeer struct {
	*websocket.Conn
	ctx context.Context
}

func dialRaw(t *testing.T, url string) rawPeer {
	ctx, cancel := context.WithTimeout(t.Context(), longEnough)
	t.Cleanup(cancel)
	ws, _, err := websocket.Dial(ctx, url, nil)
	p := rawPeer{must(ws, err), ctx}
	t.Cleanup(func() { _ = ws.CloseNow() })
	if r := p.next(); r.Type != wire.TypeHello {
		t.Fatalf("the first message is %+v", r)
	}
	return p
}

func (p rawPeer) put(piece wire.Piece) {
	must(0, p.Write(p.ctx, websocket.MessageBinary, piece.Append(nil)))
}

func (p rawPeer) next() wire.Reply {
	_, message, err := p.Read(p.ctx)
	return must(wire.ParseReply(must(message, err)))
}

func whole(id uint64, text string) wire.Piece {
	return wire.Piece{ID: id, First: true, Last: true, Data: []byte(text)}
}

func TestJSONRequests(t *testing.T) {
	p := dialRaw(t, serve(t, NewServer(newBackend())))
	must(0, p.Write(p.ctx, websocket.MessageText, []byte(`{"type":"score","id":7,"text":"\ud800 att\u0061ck","later":true}`)))
	if r := p.next(); r.ID != 7 || *r.Score != 0.9 {
		t.Errorf("got %+v", r)
	}
}

func TestCompressionBombsAreRefused(t *testing.T) {
	zeros := make([]byte, 32<<20)
	var streamed bytes.Buffer
	w := must(zstd.NewWriter(&streamed, zstd.WithEncoderLevel(zstd.SpeedFastest)))
	must(w.Write(zeros))
	must(0, w.Close())
	small := w.EncodeAll(zeros[:1000], nil)

	backend := newBackend()
	p := dialRaw(t, serve(t, NewServer(backend)))
	for name, data := range map[string][]byte{
		"size declared":   w.EncodeAll(zeros, nil),
		"size undeclared": streamed.Bytes(),
		"many frames":     bytes.Repeat(small, 5000),
		"huge window":     {0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x98, 0x09, 0x00, 0x00, 'a'},
	} {
		p.put(wire.Piece{ID: 1, First: true, Last: true, Zstd: true, Data: data})
		if r := p.next(); r.Code != string(ErrDecompressedTooLarge) || !strings.Contains(r.Message, "max_decompressed_bytes") {
			t.Errorf("%s: got %+v", name, r)
		}
	}

	// Pieces that are each within the limit cannot add up to more than a text.
	backend.with(func() { backend.limits.TextBytes = 3 << 20 })
	megabyte := w.EncodeAll(zeros[:1<<20], nil)
	for i := range 50 {
		p.put(wire.Piece{ID: 2, First: i == 0, Last: i == 49, Zstd: true, Data: megabyte})
	}
	if hello, r := p.next(), p.next(); hello.Limits.Text != 3<<20 || r.ID != 2 || r.Code != string(ErrTextTooLarge) {
		t.Errorf("got %+v, then %+v", hello, r)
	}

	p.put(wire.Piece{ID: 3, First: true, Last: true, Zstd: true, Data: small})
	if r := p.next(); r.ID != 3 || r.ConfigVersion != 1000 || backend.finished() != 1 || backend.openReadings() != 0 {
		t.Errorf("after the refusals: %+v", r)
	}
}

func TestBadMessagesCloseTheConnectionWithTheReason(t *testing.T) {
	url := serve(t, NewServer(newBackend()))
	for _, c := range []struct {
		message []byte
		code    Failure
		status  websocket.StatusCode
	}{
		{make([]byte, 1<<20+1), ErrMessageTooLarge, websocket.StatusMessageTooBig},
		{[]byte{3, 0}, ErrProtocol, websocket.StatusProtocolError},
	} {
		p := dialRaw(t, url)
		must(0, p.Write(p.ctx, websocket.MessageBinary, c.message))
		r := p.next()
		if _, _, err := p.Read(p.ctx); r.Code != string(c.code) || websocket.CloseStatus(err) != c.status {
			t.Errorf("got %+v, then %v", r, err)
		}
	}
}

func TestHandshakeRefusals(t *testing.T) {
	backend := newBackend()
	backend.limits.Connections = 1
	server := NewServer(backend)
	url := serve(t, server)
	refused := func(o *websocket.DialOptions, want int) {
		t.Helper()
		if _, response, err := websocket.Dial(t.Context(), url, o); err == nil || response.StatusCode != want {
			t.Errorf("got %v, want status %d", err, want)
		}
	}
	refused(&websocket.DialOptions{Subprotocols: []string{"centinela.score.v2"}}, http.StatusBadRequest)
	refused(&websocket.DialOptions{HTTPHeader: http.Header{"Origin": {"https://evil.example"}}}, http.StatusForbidden)
	eventually(t, "the refused connection has left", func() bool { return server.Connections() == 0 })
	first := dialRaw(t, url)
	refused(nil, http.StatusTooManyRequests)
	_ = first.CloseNow()
	eventually(t, "the connection has left", func() bool { return server.Connections() == 0 })
	dialRaw(t, url)
}

func TestTheRateSurvivesReconnecting(t *testing.T) {
	backend := newBackend()
	backend.limits.TextsPerSecond = 1
	url := serve(t, NewServer(backend))
	var codes []string
	for range 20 {
		p := dialRaw(t, url)
		p.put(whole(1, "ok"))
		codes = append(codes, p.next().Code)
	}
	if codes[0] != "" || !slices.Contains(codes, string(ErrRateLimited)) {
		t.Errorf("got %q", codes)
	}
}

func TestTextsInFlightAreBounded(t *testing.T) {
	p := dialRaw(t, serve(t, NewServer(newBackend())))
	for id := range uint64(maxInFlight + 1) {
		p.put(whole(id+1, "slow"))
	}
	if r := p.next(); r.ID != maxInFlight+1 || r.Code != string(ErrBusy) {
		t.Errorf("got %+v", r)
	}
}

func TestShortTextsPassBetweenPieces(t *testing.T) {
	backend := newBackend()
	p := dialRaw(t, serve(t, NewServer(backend)))
	p.put(wire.Piece{ID: 1, First: true, Data: []byte("abandoned")})
	p.put(wire.Piece{ID: 2, First: true, Data: []byte("att")})
	p.put(whole(3, "ok"))
	p.put(wire.Piece{ID: 2, Last: true, Data: []byte("ack")})
	if short, long := p.next(), p.next(); short.ID != 3 || long.ID != 2 || *long.Score != 0.9 || backend.openReadings() != 0 {
		t.Errorf("got %+v, then %+v", short, long)
	}
}

func TestAStalledTextFreesItsReading(t *testing.T) {
	backend := newBackend()
	server := NewServer(backend)
	server.patience = 300 * time.Millisecond
	p := dialRaw(t, serve(t, server))
	p.put(wire.Piece{ID: 1, First: true, Data: []byte("never ends")})
	if _, _, err := p.Read(p.ctx); err == nil || p.ctx.Err() != nil {
		t.Fatalf("the connection stayed open: %v", err)
	}
	eventually(t, "the reading is aborted", func() bool { return backend.openReadings() == 0 && len(server.longTexts) == 0 })
}

func TestAClientFollowsChangedLimits(t *testing.T) {
	backend := newBackend()
	c := client(t, ClientOptions{URL: serve(t, NewServer(backend))})
	await(t, send(c, "ok"))
	backend.with(func() { backend.limits.MessageBytes, backend.limits.TextBytes = 1024, 10_000 })
	if o := await(t, send(c, strings.Repeat("x", 3000))); o.ConfigVersion != 3000 {
		t.Errorf("smaller messages: %+v", o)
	}
	if o := await(t, send(c, strings.Repeat("x", 10_001))); !errors.Is(o.err, ErrTextTooLarge) {
		t.Errorf("smaller texts: %+v", o)
	}
}

func TestShutdownAnswersWhatHasArrived(t *testing.T) {
	backend := newBackend()
	server := NewServer(backend)
	c := client(t, ClientOptions{URL: serve(t, server)})
	result := send(c, "slow attack")
	eventually(t, "the text has arrived", func() bool { return backend.finished() == 1 })
	if err := server.Shutdown(t.Context()); err != nil || server.Connections() != 0 {
		t.Fatalf("%v, with %d connections", err, server.Connections())
	}
	if o := await(t, result); o.Score != 0.9 {
		t.Errorf("got %+v", o)
	}
	if o := await(t, send(c, "ok")); !errors.Is(o.err, ErrNotReady) {
		t.Errorf("afterwards: %+v", o)
	}
}
