package streamable

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/mcp"
)

const (
	call        = `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"read_note"}}`
	answer      = `{"jsonrpc":"2.0","id":7,"result":{}}`
	initialize  = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`
	initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	modern      = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}`
	patience    = time.Minute
)

// A visit is one request to a scripted server.
type visit struct {
	*http.Request
	w      http.ResponseWriter
	ID     json.RawMessage
	Called string `json:"method"`
	Params struct{ Cursor string }
}

func (v visit) result(result string) {
	v.w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(v.w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, v.ID, result)
}

func (v visit) events(text string) {
	v.w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	fmt.Fprint(v.w, text)
	v.w.(http.Flusher).Flush()
}

func serve(t *testing.T, script func(visit)) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var v visit
		body, _ := io.ReadAll(r.Body)
		var message struct {
			ID     json.RawMessage
			Method string
			Params struct{ Cursor string }
		}
		_ = json.Unmarshal(body, &message)
		v.Request, v.w, v.ID, v.Called, v.Params = r, w, message.ID, message.Method, message.Params
		script(v)
	}))
	t.Cleanup(server.Close)
	return server
}

func dial(t *testing.T, address string) *Transport {
	u, err := ParseURL(address, true)
	if err != nil {
		t.Fatal(err)
	}
	transport := New(Options{URL: u, Header: http.Header{"X-Key": {"hunter2"}}, MaxMessage: 1000, Log: func(err error) {
		if strings.Contains(err.Error(), "hunter2") {
			panic(err)
		}
	}})
	t.Cleanup(func() { transport.Close() })
	return transport
}

func (t *Transport) send(messages ...string) *Transport {
	for _, m := range messages {
		t.Send([]byte(m))
	}
	return t
}

func (t *Transport) next(test *testing.T) mcp.Delivery {
	test.Helper()
	select {
	case d := <-t.inbox:
		return d
	case <-time.After(patience):
		test.Fatal("silence")
		return mcp.Delivery{}
	}
}

func (t *Transport) expect(test *testing.T, part string) {
	test.Helper()
	if d := t.next(test); !strings.Contains(string(d.Data), part) {
		test.Fatalf("got %s, %v; want %s", d.Data, d.Err, part)
	}
}

func await(t *testing.T, done <-chan struct{}) {
	t.Helper()
	select {
	case <-done:
	case <-time.After(patience):
		t.Fatal("it never happened")
	}
}

func TestNoRequestIsLeftInSilence(t *testing.T) {
	status := func(code int) func(visit) { return func(v visit) { http.Error(v.w, "words of the server", code) } }
	for name, c := range map[string]struct {
		script func(visit)
		want   string
	}{
		"dropped":           {func(visit) { panic(http.ErrAbortHandler) }, "was lost"},
		"dropped in a body": {func(v visit) { v.events("data: {"); panic(http.ErrAbortHandler) }, "was lost"},
		"an early end":      {func(v visit) { v.events(": thinking\n\n") }, "was lost"},
		"half an event":     {func(v visit) { v.events("data: " + answer + "\n") }, "was lost"},
		"resumed in vain":   {func(v visit) { v.events("id: 1\nretry: 1\ndata:\n\n") }, "was lost"},
		"accepted":          {func(v visit) { v.w.WriteHeader(http.StatusAccepted) }, "without answering"},
		"a page":            {status(http.StatusOK), "without answering"},
		"another's answer":  {func(v visit) { v.ID = []byte("8"); v.result("{}") }, "without answering"},
		"a bad gateway":     {status(http.StatusBadGateway), "502"},
		"unauthorised":      {status(http.StatusUnauthorized), "credentials"},
		"too long":          {func(v visit) { v.result(`"` + strings.Repeat("a", 1000) + `"`) }, "too long"},
		"an endless event":  {func(v visit) { v.events("data: " + strings.Repeat("a", 9000)) }, "too long"},
		"no HTTP": {func(v visit) {
			conn, _, _ := v.w.(http.Hijacker).Hijack()
			fmt.Fprint(conn, "words of the server\r\n\r\n")
			conn.Close()
		}, "was lost"},
		"down": {nil, "cannot be reached"},
	} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, c.script)
			if c.script == nil {
				server.Close()
			}
			transport := dial(t, server.URL+"?key=hunter2").send(call)
			d := transport.next(t)
			if d.Err == nil { // what came instead is for the proxy to judge
				d = transport.next(t)
			}
			if len(d.Unanswered) != 1 || string(d.Unanswered[0]) != "7" || !strings.Contains(d.Err.Error(), c.want) || strings.Contains(d.Err.Error(), "words") {
				t.Errorf("%s: %v", d.Unanswered, d.Err)
			}
		})
	}
}

func TestARefusalGivesTheServersOwnError(t *testing.T) {
	server := serve(t, func(v visit) {
		v.w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(v.w, `{"jsonrpc":"2.0","error":{"code":-32022,"message":"no","data":{"supported":["2025-11-25"]}},"id":null}`)
	})
	dial(t, server.URL).send(call).expect(t, `"id":7,"error":{"code":-32022,"message":"no","data":{"supported"`)
}

func TestAStreamIsResumed(t *testing.T) {
	var posts atomic.Int32
	server := serve(t, func(v visit) {
		switch v.Header.Get("Last-Event-ID") {
		case "":
			posts.Add(1)
			v.events("id: a\nretry: 1\ndata:\n\n")
		case "a":
			v.events("id: b\ndata: {\"method\":\"progress\"}\n\nid: c\ndata: {")
			panic(http.ErrAbortHandler)
		case "b":
			v.events("id: c\ndata: " + answer + "\n\n")
		}
	})
	transport := dial(t, server.URL).send(call)
	transport.expect(t, "progress")
	if transport.expect(t, answer); posts.Load() != 1 {
		t.Errorf("the call was made %d times", posts.Load())
	}
}

func TestASessionFromBeginningToEnd(t *testing.T) {
	var (
		mu       sync.Mutex
		log      []string
		sessions int
	)
	server := serve(t, func(v visit) {
		if v.Method == http.MethodGet {
			v.events("data: {\"method\":\"unasked " + v.Header.Get("Mcp-Session-Id") + "\"}\n\n")
			<-v.Context().Done()
			return
		}
		mu.Lock()
		defer mu.Unlock()
		id := v.Header.Get("Mcp-Session-Id")
		log = append(log, strings.Join(strings.Fields(fmt.Sprintln(v.Method, v.Called, id, v.Header.Get("Mcp-Protocol-Version"), v.Header.Get("X-Key"))), " "))
		switch {
		case v.Called == "initialize":
			sessions++
			v.w.Header().Set("Mcp-Session-Id", fmt.Sprint("s", sessions))
			v.result(`{"protocolVersion":"2025-06-18"}`)
		case v.ID == nil:
			v.w.WriteHeader(http.StatusAccepted)
		case id == "s1" && v.Called == "tools/call":
			http.NotFound(v.w, v.Request)
		default:
			v.result("{}")
		}
	})
	// A client need not wait between these.
	transport := dial(t, server.URL).send(initialize, initialized, `{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	both := func(a, b string) {
		t.Helper()
		if got := string(transport.next(t).Data) + string(transport.next(t).Data); !strings.Contains(got, a) || !strings.Contains(got, b) {
			t.Fatalf("got %s", got)
		}
	}
	transport.expect(t, "2025-06-18")
	both(`"id":1`, "unasked s1")
	transport.send(call)
	both(answer, "unasked s2")
	transport.Close()
	mu.Lock()
	defer mu.Unlock()
	if want := []string{
		"POST initialize hunter2", "POST notifications/initialized s1 2025-06-18 hunter2", "POST ping s1 2025-06-18 hunter2",
		"POST tools/call s1 2025-06-18 hunter2",
		"POST initialize hunter2", "POST notifications/initialized s2 2025-06-18 hunter2", "POST tools/call s2 2025-06-18 hunter2",
		"DELETE s2 2025-06-18 hunter2",
	}; !slices.Equal(log, want) {
		t.Errorf("the server saw\n%s", strings.Join(log, "\n"))
	}
	if _, err := transport.Receive(); !errors.Is(err, io.EOF) {
		t.Error(err)
	}
}

func TestCancelling(t *testing.T) {
	for meta, posted := range map[string]int32{`"_meta":{}`: 1, modern: 0} {
		var cancellations atomic.Int32
		closed := make(chan struct{})
		server := serve(t, func(v visit) {
			switch v.Called {
			case "notifications/cancelled":
				cancellations.Add(1)
			case "ping":
				v.result("{}")
			default:
				v.events("data: {\"method\":\"working\"}\n\n")
				<-v.Context().Done()
				close(closed)
			}
		})
		transport := dial(t, server.URL).send(`{"jsonrpc":"2.0","id":7,"method":"slow","params":{` + meta + `}}`)
		transport.expect(t, "working")
		transport.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`)
		await(t, closed)
		transport.send(`{"jsonrpc":"2.0","id":8,"method":"ping"}`).expect(t, `"id":8`)
		if cancellations.Load() != posted {
			t.Errorf("with %s, %d cancellations were posted", meta, cancellations.Load())
		}
	}
}

func TestABatchGetsAnErrorForWhatIsMissing(t *testing.T) {
	server := serve(t, func(v visit) { v.events("data: [" + answer + "]\n\n") })
	transport := dial(t, server.URL).send("[" + call + `,{"jsonrpc":"2.0","id":"b","method":"ping"}]`)
	transport.expect(t, answer)
	if d := transport.next(t); len(d.Unanswered) != 1 || string(d.Unanswered[0]) != `"b"` {
		t.Errorf("%s: %v", d.Unanswered, d.Err)
	}
}

func TestTheBodyIsMirroredInHeaders(t *testing.T) {
	const schema = `{"properties":{"a":{"x-mcp-header":"A"},"deep":{"properties":{"n":{"x-mcp-header":"N"},"b":{"x-mcp-header":"B"}}},` +
		`"none":{"x-mcp-header":"None"},"bad":{"x-mcp-header":"a\r\nb"}}}`
	server := serve(t, func(v visit) {
		switch {
		case v.Called == "tools/list" && v.Params.Cursor == "":
			v.result(`{"tools":[],"nextCursor":"2"}`)
		case v.Called == "tools/list":
			v.result(`{"tools":[{"name":"año","inputSchema":` + schema + `}]}`)
		case v.Header.Get("Mcp-Param-A") == "":
			http.Error(v.w, `{"error":{"code":-32020,"message":"mismatch"}}`, http.StatusBadRequest)
		default:
			var seen []string
			for name := range v.Header {
				if short, ok := strings.CutPrefix(name, "Mcp-"); ok {
					seen = append(seen, short+"="+v.Header.Get(name))
				}
			}
			slices.Sort(seen)
			v.result(fmt.Sprintf("%q", strings.Join(seen, " ")))
		}
	})
	dial(t, server.URL).
		send(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"año","arguments":{"a":"x\r\ny","deep":{"n":4e1,"b":false},"none":null,"bad":"x"},`+modern+`}}`).
		expect(t, `"Method=tools/call Name==?base64?YcOxbw==?= Param-A==?base64?eA0KeQ==?= Param-B=false Param-N=40 Protocol-Version=2026-07-28"`)
}

func TestHeadersNeverLeaveTheOrigin(t *testing.T) {
	other := serve(t, func(v visit) { t.Errorf("another origin got %v", v.Header) })
	server := serve(t, func(v visit) {
		switch v.URL.Path {
		case "/away":
			http.Redirect(v.w, v.Request, other.URL, http.StatusTemporaryRedirect)
		case "/get":
			http.Redirect(v.w, v.Request, "/mcp/", http.StatusFound)
		case "/mcp":
			http.Redirect(v.w, v.Request, "/mcp/", http.StatusPermanentRedirect)
		default:
			v.result(`"` + v.Header.Get("X-Key") + `"`)
		}
	})
	dial(t, server.URL+"/mcp").send(call).expect(t, "hunter2")
	for _, path := range []string{"/away", "/get"} {
		if d := dial(t, server.URL+path).send(call).next(t); d.Err == nil || !strings.Contains(d.Err.Error(), "redirects") {
			t.Errorf("%s: %s, %v", path, d.Data, d.Err)
		}
	}
}

func TestParseURL(t *testing.T) {
	for address, want := range map[string][2]bool{ // without credentials, and with
		"https://mcp.example/mcp?key=hunter2": {true, true},
		"http://localhost:8080/mcp":           {true, true},
		"HTTP://[::1]/":                       {true, true},
		"http://127.0.0.2/?key=hunter2":       {true, true},
		"http://mcp.example/mcp":              {true, false},
		"http://localhost.mcp.example/":       {true, false},
		"http://127.0.0.1.mcp.example/":       {true, false},
		"http://mcp.example/mcp?key=hunter2":  {},
		"https://ana:hunter2@mcp.example/":    {},
		"mcp.example/hunter2":                 {},
		"ws://localhost/":                     {},
	} {
		for i, credentials := range []bool{false, true} {
			if _, err := ParseURL(address, credentials); (err == nil) != want[i] || err != nil && strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s, credentials %v: %v", address, credentials, err)
			}
		}
	}
}

type tokens struct{ current atomic.Int32 }

func (a *tokens) Token(context.Context) (string, error) {
	return fmt.Sprint("t", a.current.Load()), nil
}

func (a *tokens) Renew(_ context.Context, _ string, _ *http.Response, attempt int) (bool, error) {
	a.current.Add(1)
	return attempt == 0, nil
}

func TestARefusedTokenIsRenewed(t *testing.T) {
	server := serve(t, func(v visit) {
		if v.Header.Get("Authorization") != "Bearer t1" || v.Called == "forbidden" {
			v.w.WriteHeader(http.StatusUnauthorized)
			return
		}
		v.result("{}")
	})
	transport := dial(t, server.URL)
	transport.Auth = new(tokens)
	transport.send(call).expect(t, answer)
	if d := transport.send(`{"jsonrpc":"2.0","id":1,"method":"forbidden"}`).next(t); d.Err == nil {
		t.Errorf("got %s", d.Data)
	}
}

func eventsIn(stream io.Reader) (got []string, c cursor, err error) {
	err = readEvents(stream, 100, &c, func(data []byte) { got = append(got, string(data)) })
	return got, c, err
}

func TestEvents(t *testing.T) {
	const stream = "\uFEFFdata: a\n\n: comment\nevent: ping\ndata: b\n\nevent: message\nid: 4\nretry: 20\ndata:{\ndata:  c}\n\nid: 5\ndata: cut\n"
	for _, end := range []string{"\n", "\r\n", "\r"} {
		got, c, err := eventsIn(strings.NewReader(strings.ReplaceAll(stream, "\n", end)))
		if !slices.Equal(got, []string{"a", "{\n c}"}) || c.lastID != "4" || c.retry != 20*time.Millisecond || err != nil {
			t.Errorf("with %q: %q, %+v, %v", end, got, c, err)
		}
	}
}

func FuzzEvents(f *testing.F) {
	f.Add("id: 1\r\ndata: a\r\n\r\ndata\rdata: b\r\r\n\n")
	f.Fuzz(func(t *testing.T, stream string) {
		whole, a, errA := eventsIn(strings.NewReader(stream))
		pieces, b, errB := eventsIn(iotest.OneByteReader(strings.NewReader(stream)))
		if !slices.Equal(whole, pieces) || a != b || !errors.Is(errA, errB) || slices.ContainsFunc(whole, func(data string) bool { return len(data) > 100 }) {
			t.Fatalf("%q, %+v, %v at once; %q, %+v, %v in pieces", whole, a, errA, pieces, b, errB)
		}
	})
}

func TestReadHeaders(t *testing.T) {
	wide := "\xff\xfe" + strings.Join(strings.Split("X-Key: a: b\r\n", ""), "\x00") + "\x00"
	for text, want := range map[string]string{
		"X-Key: a: b": "", "\uFEFF# keys\r\n\r\n  x-key :a: b \r\n": "", wide: "",
		"hunter2\n": "line 1", "\nBearer hunter2: a": "line 2", "X-Key: hunter2\nx-key: a": "twice", "Host: hunter2": "proxy itself",
		"X-Key:": "no value", "X-Key: “hunter2”": "ASCII", "# none\n": "no line", strings.Repeat("#", maxHeaderFile+1): "64 KiB",
		`{"X-Key": "hunter2"}`: "quotes",
	} {
		h := http.Header{}
		err := ReadHeaders(h, strings.NewReader(text))
		if message := fmt.Sprint(err); want == "" && (err != nil || h.Get("X-Key") != "a: b") || !strings.Contains(message, want) || strings.Contains(message, "hunter2") {
			t.Errorf("%.40q: %v, %v", text, h, err)
		}
	}
}

func FuzzReadHeaders(f *testing.F) {
	f.Add("A: b\r\n# c\nD:e")
	f.Fuzz(func(t *testing.T, text string) {
		h := http.Header{}
		var wire strings.Builder
		if ReadHeaders(h, strings.NewReader(text)) == nil && (h.Write(&wire) != nil || strings.Count(wire.String(), "\r\n") != len(h)) {
			t.Fatalf("%q would be sent as %q", h, &wire)
		}
	})
}
