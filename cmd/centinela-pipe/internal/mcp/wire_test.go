package mcp

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/pipeline"
)

func TestUntouchedMessagesKeepTheirBytes(t *testing.T) {
	r := connected(t, "2025-03-26")
	for _, c := range [][2]string{
		{` { "id" : 9007199254740993, "method":"ping","jsonrpc":"2.0"} ` + "\r", `{"result":{ },"jsonrpc":"2.0","id":9007199254740993}` + "\r"},
		{`{"jsonrpc":"2.0","id":"\u0061","method":"x/y","params":{"a":1.0,"a":"\ud800"}}`, `{"jsonrpc":"2.0","id":"a","result":{"z":"\/","b":1e400},"error":null}`},
		{`[ {"jsonrpc":"2.0","id":0,"method":"ping"} , {"jsonrpc":"2.0","method":"x"} ]`, `[ {"jsonrpc":"2.0","id":0,"result":{}} ]`},
		{`{"jsonrpc":"2.0","id":0,"result":{"roots":[]}}`, `{"method":"roots/list","jsonrpc":"2.0","id":0}`},
		{`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`, `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"Parse error"}}`},
		{write(1), `{"jsonrpc":"2.0","method":"notifications/message","params":{"data":"caf` + "\xe9" + `"}}`},
	} {
		if up, down := r.up("%s", c[0]), r.down("%s", c[1]); fmt.Sprint(up.server, down.client) != fmt.Sprint([]string{c[0]}, []string{c[1]}) {
			t.Errorf("%q became %q, %q", c, up, down)
		}
	}
	r.delivered(r.down("\uFEFF" + `{"jsonrpc":"2.0","method":"x"}` + "\n\r\n"))
}

func TestOnlyJSONRPCReachesTheClient(t *testing.T) {
	r := connected(t, "2025-11-25")
	r.up("%s", write(1))
	for _, line := range []string{
		"Listening on stdio \x1b[2J", `{"level":"info","id":1}`, `"text"`, `[]`, `[1]`, `{"jsonrpc":"2.0"}`, `{"jsonrpc":"2.0","id":1`,
		`{"jsonrpc":"2.0","id":{},"result":{}}`, `{"jsonrpc":"2.0","id":null,"result":{}}`, `{"jsonrpc":"2.0","id":5,"result":{}}`,
	} {
		r.log.Reset()
		if r.silent(r.down("%s", line)); !strings.Contains(r.log.String(), "not delivered") || strings.Contains(r.log.String(), "\x1b") {
			t.Errorf("%s: the log says %q", line, &r.log)
		}
	}
	r.delivered(r.down(`{"jsonrpc":"2.0","id":1,"result":{}}`))
	r.silent(r.down(`{"jsonrpc":"2.0","id":1,"result":{}}`))
}

func TestUnreadableAnswerDoesNotHangTheCall(t *testing.T) {
	for _, members := range []string{
		`"result":{},"result":` + textResult(poison),
		`"result":{},"Result":` + textResult(poison),
		`"result":{},"error":{"code":1,"message":"` + poison + `"}`,
		`"result":{"a":NaN,"b":"` + poison + `"}`,
		`"result":` + strings.Repeat("[", 20000) + strings.Repeat("]", 20000),
	} {
		r := connected(t, "2025-11-25")
		r.up("%s", write(1))
		if got := r.delivered(r.down(`{"jsonrpc":"2.0",%s,"id":1}`, members)); !isError(got) || strings.Contains(string(got.Raw()), "backups") {
			t.Errorf("%.80s: %s", members, got.Raw())
		}
	}
}

func TestIDs(t *testing.T) {
	r := connected(t, "2025-11-25")
	for _, id := range []string{`"2"`, `2.0`, `2e0`} {
		r.up("%s", write(2))
		if got := r.delivered(r.down(`{"jsonrpc":"2.0","id":%s,"result":%s}`, id, textResult("a"))); texts(got.Get("result", "content"))[0] != r.wrapped("a") {
			t.Errorf("under the id %s: %s", id, got.Raw())
		}
	}
	r.up(`{"jsonrpc":"2.0","id":3,"method":"ping"}`)
	r.up("%s", write(3))
	for range 2 {
		if got := r.delivered(r.down(`{"jsonrpc":"2.0","id":3,"result":%s}`, textResult("a"))); texts(got.Get("result", "content"))[0] != r.wrapped("a") {
			t.Errorf("under a repeated id: %s", got.Raw())
		}
	}
	r.up("%s", write(4))
	r.forwarded(r.up(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":4}}`))
	if !r.idle() {
		t.Errorf("still waiting for %v", r.pending)
	}
}

func TestBatches(t *testing.T) {
	const read = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read_note"}}`
	r := connected(t, "2025-03-26")
	r.forwarded(r.up("[%s]", read))
	got := r.delivered(r.down(`[{"jsonrpc":"2.0","id":1,"result":%s},7,{"jsonrpc":"2.0","method":"x"}]`, textResult(poison)))
	if got.Kind() != jsondoc.Array || strings.Count(string(got.Raw()), "jsonrpc") != 2 || !r.tainted() {
		t.Errorf("got %s", got.Raw())
	}
	e := r.up("[%s,%s]", write(2), read)
	if len(e.server) != 1 || e.server[0] != "["+read+"]" || len(e.client) != 1 || !isError(value(strings.Trim(e.client[0], "[]"))) {
		t.Errorf("got %q", e)
	}

	r = connected(t, "2025-11-25")
	r.up("%s", read)
	if e := r.down(`[{"jsonrpc":"2.0","method":"x"},{"jsonrpc":"2.0","id":1,"result":{}}]`); len(e.client) != 2 {
		t.Errorf("a client that knows no batches got %q", e)
	}
}

func TestOversizedMessages(t *testing.T) {
	r := newRig(t, Options{MaxMessage: 100_000}, pipeline.Options{})
	long := jsondoc.Quote(strings.Repeat(`"id":7}\`, 30_000))
	if got := r.delivered(r.up(`{"jsonrpc":"2.0","method":"tools/call","params":{"a":%s},"id":1}`, long)); string(got.Get("id").Raw()) != "1" {
		t.Errorf("got %s", got.Raw())
	}
	r.up("%s", write(2, modern))
	e := r.down(`{"result":%s,"jsonrpc":"2.0","id":2}`+"\n"+`{"jsonrpc":"2.0","method":"next"}`, long)
	if len(e.client) != 2 || !isError(value(e.client[0])) || !strings.Contains(e.client[0], "--max-message") || !r.tainted() {
		t.Errorf("got %q", e)
	}
	r.forwarded(r.down(`{"jsonrpc":"2.0","id":0,"method":"sampling/createMessage","params":{"a":%s}}`, long))
}

func TestWrappingNeverClosesTheConnection(t *testing.T) {
	r := connected(t, "2025-11-25")
	got := r.read(textResult(strings.Repeat("word ", (clientLimits[0]-100)/5)))
	if got.Get("isError").Kind() != jsondoc.True || len(got.Raw()) > 1000 {
		t.Errorf("delivered %d bytes", len(got.Raw()))
	}
}

var fuzzSeeds = []string{
	write(1), write(2, modern), retry(3, "centinela.x", yes), "[" + write(1) + ",7]", write(1, `"task":{}`),
	`{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"a"}],"structuredContent":{"a":1}}}`,
	`{"jsonrpc":"2.0","id":1,"result":{"content":null,"structuredContent":1,"contents":[],"tools":[{"outputSchema":1}],"ttlMs":1}}`,
	`{"jsonrpc":"2.0","id":2,"result":{"instructions":1,"Instructions":"` + poison + `"}}`,
	`{"jsonrpc":"2.0","id":1,"error":{"message":"a","data":{"blob":"aG9sYQ=="}}}`,
	`{"jsonrpc":"2.0","method":"notifications/tasks","params":{"result":{"content":{"text":"` + poison + `"}}}}`,
}

// FuzzFromServer checks that only JSON-RPC comes out, with no bare result in it.
func FuzzFromServer(f *testing.F) {
	for _, seed := range fuzzSeeds {
		f.Add(seed)
	}
	base := newRig(f, Options{}, pipeline.Options{})
	open, _ := base.Session.Markers()
	f.Fuzz(func(t *testing.T, text string) {
		r := &rig{t: t}
		r.proxy = newProxy(base.Options, &r.toClient)
		base.log.Reset()
		r.up(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read_note"}}` + "\n" + `{"jsonrpc":"2.0","id":2,"method":"initialize"}`)
		for _, l := range r.down("%s", text).client {
			messages, _, _ := parseLine(Delivery{Data: []byte(l)})
			for _, m := range messages {
				if m.kind == invalid || m.result.Get("structuredContent").Exists() {
					t.Fatalf("delivered %s", l)
				}
				for _, text := range texts(m.result.Get("content")) {
					if text != "" && !strings.Contains(text, open) && !strings.HasPrefix(text, "centinela-pipe: ") {
						t.Fatalf("bare text in %s", l)
					}
				}
			}
		}
	})
}

// FuzzFromClient checks that in a tainted session no line becomes a write, even to
// a server whose parser ignores case.
func FuzzFromClient(f *testing.F) {
	for _, seed := range fuzzSeeds {
		f.Add(seed)
	}
	base := newRig(f, Options{}, pipeline.Options{WholeTurn: true}).taint()
	f.Fuzz(func(t *testing.T, text string) {
		r := &rig{t: t}
		r.proxy = newProxy(base.Options, &r.toClient)
		base.log.Reset()
		for _, l := range r.up("%s", text).server {
			var calls []struct {
				Method string
				Params struct{ Name string }
			}
			if value(l).Kind() != jsondoc.Array {
				l = "[" + l + "]"
			}
			_ = json.Unmarshal([]byte(l), &calls) // what did decode is what counts
			for _, call := range calls {
				if call.Method == "tools/call" && call.Params.Name == "write_note" {
					t.Fatalf("forwarded %s", l)
				}
			}
		}
	})
}

// FuzzOutline checks that an outline is bounded and keeps a message's id.
func FuzzOutline(f *testing.F) {
	for _, seed := range fuzzSeeds {
		f.Add([]byte(seed))
	}
	f.Add([]byte(`{"result":"` + strings.Repeat(`\"`, maxOutlineString) + `","id":"a\\"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		short := outlineOf(data).array()
		if len(short) > maxOutline+2 || !isJSON(short) {
			t.Fatalf("%d bytes", len(short))
		}
		whole, err := jsondoc.Parse(data)
		if err != nil || len(data) >= maxOutline {
			return
		}
		if m := newMessage(whole); m.hasID() && len(m.id.Raw()) < maxOutlineString {
			if got := value(string(short[1 : len(short)-1])).Get("id").Raw(); string(got) != string(m.id.Raw()) {
				t.Fatalf("the outline %s has the id %s", short, got)
			}
		}
	})
}

// BenchmarkCall times a call and its 4 KiB result through the proxy, with the
// session in files.
func BenchmarkCall(b *testing.B) {
	r := connected(b, "2025-11-25")
	page := strings.Repeat("The build finished and all of the tests passed on this machine. ", 64)
	for n := 0; b.Loop(); n++ {
		r.fromClient(Delivery{Data: []byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read_note"}}`)})
		r.fromServer(Delivery{Data: fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"%s%d"}]}}`, page, n)})
	}
}

func TestAnAnswerAmongOtherTextIsDelivered(t *testing.T) {
	answer := `{"result":` + textResult("a } b") + `,"jsonrpc":"2.0","id":1}`
	for _, format := range []string{
		"working... %s", "%s done", "10%%\r50%%\r%s", "\x1b[32m[1/2] \"{\x1b[0m%s", "{'step': 1} {%s", "waiting[%s]", "caf\xe9 %s",
		`log {"id":1,"result":"ok"} %s`, `got ` + write(1) + `%s`, `{"jsonrpc":"2.0","method":"x"}%s`,
	} {
		r := connected(t, "2025-11-25")
		r.up("%s", write(1))
		got := r.delivered(r.down(format, answer))
		if texts(got.Get("result", "content"))[0] != r.wrapped("a } b") || !strings.Contains(r.log.String(), "not delivered") {
			t.Errorf("%q: %s, and the log says %s", format, got.Raw(), &r.log)
		}
	}

	r := newRig(t, Options{MaxMessage: 1000}, pipeline.Options{})
	for _, result := range []string{`{"a":NaN}`, textResult(strings.Repeat("a", 1000))} {
		r.up(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read_note"}}`)
		if got := r.delivered(r.down(`[info] working... {"jsonrpc":"2.0","result":%s,"id":1}`, result)); !isError(got) {
			t.Errorf("%.20s: %s", result, got.Raw())
		}
	}
	r.delivered(r.down(`asking... {"jsonrpc":"2.0","id":0,"method":"roots/list"}`))
	if r.silent(r.down("a\u3164b")); !strings.Contains(r.log.String(), `"a\u3164b"`) {
		t.Errorf("the log says %s", &r.log)
	}
}

func TestASubscriptionIsNotWaitedFor(t *testing.T) {
	r := newRig(t, Options{}, pipeline.Options{})
	r.forwarded(r.up(`{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true},%s}}`, modern))
	if !r.idle() {
		t.Error("the proxy would wait for an answer that never comes")
	}
}
