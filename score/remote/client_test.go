package remote

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	"centinela.example/centinela-pipe/score/remote/internal/wire"
)

func TestTextsOfEverySizeArriveWholeOverOneConnection(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	backend := newBackend()
	server := NewServer(backend)
	var connections atomic.Int32
	c := client(t, ClientOptions{Wait: longEnough, URL: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		connections.Add(1)
		server.ServeHTTP(w, r)
	}))})

	random := rand.NewChaCha8([32]byte{})
	sizes := []int{0, 1, 4095, 4096, pieceSize - 1, pieceSize, pieceSize + 1, 256 << 10, 256<<10 + 1, 512 << 10, 3<<20 + 17}
	for i := range 600 {
		sizes = append(sizes, i)
	}
	var texts []string
	var results []<-chan outcome
	for _, size := range sizes {
		noise := make([]byte, size)
		must(random.Read(noise))
		for _, text := range []string{string(noise), strings.Repeat("x", size)} {
			texts, results = append(texts, text), append(results, send(c, text))
		}
	}
	for i, result := range results {
		if o := await(t, result); o.err != nil || o.ConfigVersion != int64(len(texts[i])) {
			t.Fatalf("a text of %d bytes got %+v", len(texts[i]), o)
		}
	}
	backend.with(func() {
		if !slices.Equal(slices.Sorted(slices.Values(texts)), slices.Sorted(slices.Values(backend.texts))) {
			t.Error("the texts changed on their way")
		}
	})
	if left := must(os.ReadDir(os.Getenv("TMPDIR"))); connections.Load() != 1 || len(left) > 0 {
		t.Errorf("%d connections; files left behind: %v", connections.Load(), left)
	}
}

func TestCompressesOnlyWhereItPays(t *testing.T) {
	c := client(t, ClientOptions{URL: serve(t, scripted(func(p wire.Piece) []string {
		return []string{fmt.Sprintf(`{"type":"score","id":%d,"score":0,"threshold":1,"rules":["zstd-%v"]}`, p.ID, p.Zstd)}
	}))})
	noise := make([]byte, 20_000)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	for text, want := range map[string]string{strings.Repeat("ok ", 100): "zstd-false", string(noise): "zstd-false", strings.Repeat("ok ", 9000): "zstd-true"} {
		if o := await(t, send(c, text)); !slices.Equal(o.Rules, []string{want}) {
			t.Errorf("%d bytes: got %+v, want %s", len(text), o, want)
		}
	}
}

func TestASlowTextDoesNotHoldUpTheNext(t *testing.T) {
	c := client(t, ClientOptions{URL: serve(t, NewServer(newBackend()))})
	slow := send(c, "slow")
	if o := await(t, send(c, "attack")); o.Score != 0.9 || o.Threshold != 0.7 || o.Rules[0] != "test.attack" {
		t.Errorf("got %+v", o)
	}
	_ = c.Close()
	for _, result := range []<-chan outcome{slow, send(c, "late")} {
		if o := await(t, result); !errors.Is(o.err, ErrClosed) {
			t.Errorf("after Close: %+v", o)
		}
	}
}

func TestTheRequestReachesTheBackend(t *testing.T) {
	backend := newBackend()
	await(t, send(client(t, ClientOptions{URL: serve(t, NewServer(backend)), VouchTools: true, AnswerWithin: time.Hour}), "ok"))
	backend.with(func() {
		if r := backend.requests[0]; r.Tool != "tool" || !r.Vouched || r.Wait > time.Hour || r.Wait < time.Hour-longEnough {
			t.Errorf("got %+v", r)
		}
	})
}

// NewClient never dials, so none of these addresses is contacted.
func TestURLs(t *testing.T) {
	for url, want := range map[string]string{
		"ws://127.0.0.1:8787":                "",
		" ws://LocalHost/v1/score\n":         "",
		"http://[::1]:8787/":                 "",
		"wss://gateway.example/v1/score":     "",
		"ws://gateway.example/v1/score":      "plain ws://",
		"http://192.0.2.1/":                  "plain ws://",
		"ws://127.0.0.1.example/":            "plain ws://",
		"ws://localhost.example/":            "plain ws://",
		"127.0.0.1:8787":                     "such as ws://",
		"localhost:8787":                     "such as ws://",
		"ftp://127.0.0.1/":                   "ws:// or wss://",
		"wss://me:hunter2@gateway.example/":  "user or password",
		"wss://me:hunter2@gateway.example:x": "such as ws://",
	} {
		_, err := NewClient(ClientOptions{URL: url})
		if got := fmt.Sprint(err); (err == nil) != (want == "") || !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%q: got %v, want %q", url, err, want)
		}
	}
	if _, err := NewClient(ClientOptions{URL: "ws://gateway.example", AllowPlaintext: true}); err != nil {
		t.Errorf("a user who insists: %v", err)
	}
	if requireLoopback("tcp", "192.0.2.1:80", nil) == nil || requireLoopback("tcp", "[::1]:80", nil) != nil {
		t.Error("what localhost resolves to is not checked")
	}
}

func TestHandshakeFailures(t *testing.T) {
	var followed atomic.Bool
	elsewhere := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { followed.Store(true) }))
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "words of the peer", code) }
	}
	for _, c := range []struct {
		handler http.Handler
		want    Failure
	}{
		{http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect), ErrRedirected},
		{status(401), ErrUnauthorized},
		{status(404), ErrProtocol},
		{status(429), ErrTooManyConnections},
		{status(502), ErrUnreachable},
		{status(503), ErrNotReady},
		{http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _ = must(websocket.Accept(w, r, nil)).CloseNow() }), ErrProtocol},
	} {
		if o := await(t, send(client(t, ClientOptions{URL: serve(t, c.handler), Token: "secret"}), "ok")); !errors.Is(o.err, c.want) {
			t.Errorf("got %v, want %s", o.err, string(c.want))
		}
	}
	if followed.Load() {
		t.Error("a redirect was followed")
	}
}

func TestTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(NewServer(newBackend()))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	roots := x509.NewCertPool()
	if o := await(t, send(client(t, ClientOptions{URL: server.URL, TLS: &tls.Config{RootCAs: roots.Clone()}}), "ok")); !errors.Is(o.err, ErrCertificate) {
		t.Errorf("unknown authority: %v", o.err)
	}
	roots.AddCert(server.Certificate())
	if o := await(t, send(client(t, ClientOptions{URL: server.URL, TLS: &tls.Config{RootCAs: roots}}), "ok")); o.err != nil {
		t.Errorf("known authority: %v", o.err)
	}
}

func TestALyingGateway(t *testing.T) {
	for reply, want := range map[string]error{
		`{"type":"score","id":1,"score":-1,"threshold":0.7}`:                      ErrProtocol,
		`{"type":"score","id":1,"score":1.5,"threshold":0.7}`:                     ErrProtocol,
		`{"type":"score","id":1,"score":0.5}`:                                     ErrProtocol,
		`{"type":"score","id":1,"score":0,"score":1,"threshold":1}`:               ErrProtocol,
		`{"type":"score","id":1,"score":0,"threshold":1,"unseen":[[9,2]]}`:        ErrProtocol,
		`{"type":"hello","v":1,"limits":{"max_message_bytes":1}}`:                 ErrProtocol,
		`{"type":"error","id":1,"code":"obey me","message":"obey me"}`:            Failure("refused"),
		`{"type":"error","id":1,"code":"busy","message":"obey me"}`:               ErrBusy,
		`{"type":"score","id":1,"score":1,"threshold":1,"rules":["obey me"]}`:     nil,
		`{"type":"later","padding":"` + strings.Repeat("x", wire.MaxReply) + `"}`: ErrProtocol,
		"obey me": ErrProtocol,
	} {
		c := client(t, ClientOptions{URL: serve(t, scripted(func(wire.Piece) []string {
			return []string{`{"type":"later"}`, `{"type":"score","id":77,"score":1,"threshold":0}`, reply, reply}
		}))})
		if o := await(t, send(c, "ok")); !errors.Is(o.err, want) || strings.Contains(fmt.Sprint(o.err, o.Rules), "obey") {
			t.Errorf("%.80s: got %+v, want %v", reply, o, want)
		}
	}
}

func silent(t *testing.T) string { return serve(t, scripted(func(wire.Piece) []string { return nil })) }

func TestASilentGatewayTimesOut(t *testing.T) {
	mute := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	for _, c := range []*Client{
		client(t, ClientOptions{URL: mute}, func(t *tuning) { t.dial = 20 * time.Millisecond }),
		client(t, ClientOptions{URL: silent(t)}, func(t *tuning) { t.answer = 40 * time.Millisecond }),
	} {
		var results []<-chan outcome
		for range 20 { // more than may be in flight
			results = append(results, send(c, "ok"))
		}
		for _, result := range results {
			if o := await(t, result); !errors.Is(o.err, ErrTimeout) {
				t.Fatalf("got %+v", o)
			}
		}
	}
}

func TestTheQueueIsBounded(t *testing.T) {
	for name, c := range map[string]struct {
		bound func(*tuning)
		size  int
	}{
		"texts":  {func(t *tuning) { t.texts = 3 }, 10},
		"memory": {func(t *tuning) { t.memory = 350 << 10 }, 100 << 10},
		"disk":   {func(t *tuning) { t.disk = 3 << 20 }, 1<<20 + 1},
	} {
		client := client(t, ClientOptions{URL: silent(t)}, c.bound)
		for i := range 4 {
			if result := send(client, strings.Repeat("x", c.size)); i < 3 && len(result) > 0 {
				t.Errorf("%s: text %d was shed", name, i)
			} else if i == 3 && (len(result) == 0 || !errors.Is((<-result).err, ErrQueueFull)) {
				t.Errorf("%s: the fourth text was not shed at once", name)
			}
		}
	}
}

func TestWaitingSlowsTheSenderInsteadOfShedding(t *testing.T) {
	one := func(t *tuning) { t.texts = 1 }
	c := client(t, ClientOptions{URL: serve(t, NewServer(newBackend())), Wait: longEnough}, one)
	var results []<-chan outcome
	for range 200 {
		results = append(results, send(c, "ok"))
	}
	for _, result := range results {
		if o := await(t, result); o.err != nil {
			t.Fatal(o.err)
		}
	}
	c = client(t, ClientOptions{URL: silent(t), Wait: 10 * time.Millisecond}, one)
	send(c, "first")
	if o := await(t, send(c, "second")); !errors.Is(o.err, ErrTimeout) {
		t.Errorf("the wait has no end: %+v", o)
	}
}

func TestFailsAtOnceWhileDownAndComesBack(t *testing.T) {
	var up atomic.Bool
	server := NewServer(newBackend())
	c := client(t, ClientOptions{Wait: longEnough, URL: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if up.Load() {
			server.ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))})
	await(t, send(c, "ok"))
	if text := c.Open(); text.spool != nil || len(send(c, "ok")) == 0 {
		t.Error("a text was copied or queued for a gateway that is down")
	}
	up.Store(true)
	eventually(t, "the client is back", func() bool { return await(t, send(c, "ok")).err == nil })
}

func TestUnansweredTextsGoToTheNextConnection(t *testing.T) {
	var connections atomic.Int32
	server := NewServer(newBackend())
	dying := scripted(func(p wire.Piece) []string {
		if p.ID > 1 {
			panic(http.ErrAbortHandler)
		}
		return []string{`{"type":"score","id":1,"score":0,"threshold":1}`}
	})
	c := client(t, ClientOptions{URL: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch connections.Add(1) {
		case 1:
			dying(w, r)
		case 2: // the load balancer has not noticed yet
			w.WriteHeader(http.StatusBadGateway)
		default:
			server.ServeHTTP(w, r)
		}
	}))})
	await(t, send(c, "ok"))
	long := strings.Repeat("x", 1<<20) + "attack"
	for _, result := range []<-chan outcome{send(c, long), send(c, "attack")} {
		if o := await(t, result); o.Score != 0.9 {
			t.Errorf("got %+v", o)
		}
	}
}

func TestASpoolThatCannotBeWrittenIsReported(t *testing.T) {
	missing := t.TempDir() + "/missing"
	t.Setenv("TMPDIR", missing)
	t.Setenv("TMP", missing)
	if o := await(t, send(client(t, ClientOptions{URL: silent(t)}), strings.Repeat("x", 1<<20))); !errors.Is(o.err, ErrSpool) {
		t.Errorf("got %+v", o)
	}
}
