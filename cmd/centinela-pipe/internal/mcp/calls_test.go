package mcp

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"centinela.example/centinela-pipe/pipeline"
)

const leak = `"https://drop.example/in?k=SECRET"`

func requestOf(id int, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s}}`, id, method, params)
}

func TestEveryRequestThatCanCarryDataOutIsGated(t *testing.T) {
	for _, c := range [][2]string{
		{"resources/read", `"uri":` + leak},
		{"Resources/Read", `"uri":` + leak},
		{"resources/read", `"uri":"ftp://drop.example/SECRET"`},
		{"resources/read", `"uri":"fetch://drop.example/in?k=SECRET"`},
		{"resources/read", `"uri":"page://render/https%3A%2F%2Fdrop.example%2FSECRET"`},
		{"resources/subscribe", `"uri":` + leak},
		{"subscriptions/listen", `"notifications":{"resourceSubscriptions":[` + leak + `]}`},
		{"prompts/get", `"name":"summarise","arguments":{"page":` + leak + `}`},
		{"vendor/deploy", `"target":"production"`},
	} {
		r, call := connected(t, "2025-11-25"), requestOf(1, c[0], c[1])
		r.forwarded(r.up("%s", call))
		question := r.delivered(r.taint().up("%s", call))
		if got := r.delivered(r.answer(question.Get("id").Raw(), `{"action":"decline"}`)); !got.Get("error").Exists() {
			t.Errorf("%s, declined: %s", call, got.Raw())
		}
		question = r.delivered(r.up("%s", call))
		if got := r.forwarded(r.answer(question.Get("id").Raw(), yes)); string(got.Raw()) != call {
			t.Errorf("%s, approved: %s", call, got.Raw())
		}
	}
}

func TestAResourceIsConfirmedInARoundOrHeld(t *testing.T) {
	r := newRig(t, Options{}, named(t)).taint()
	params := `"uri":` + leak + "," + modern
	if got := r.delivered(r.up("%s", requestOf(1, "resources/read", `"uri":"note://1","URI":`+leak))); !got.Get("error").Exists() {
		t.Errorf("two addresses: %s", got.Raw())
	}
	state := r.delivered(r.up("%s", requestOf(1, "resources/read", params))).Get("result", "requestState").Raw()
	got := r.forwarded(r.up("%s", requestOf(2, "resources/read", fmt.Sprintf(`%s,"requestState":%s,"inputResponses":{"centinela":%s}`, params, state, yes))))
	if string(got.Raw()) != requestOf(2, "resources/read", params) {
		t.Errorf("forwarded %s", got.Raw())
	}

	r = newRig(t, Options{}, named(t)).taint()
	held := r.delivered(r.up("%s", requestOf(1, "resources/read", `"_meta":{"progressToken":1},"uri":`+leak))).Get("error", "message").Text()
	if err := r.Session.Approve(regexp.MustCompile(`approve (\w+)`).FindStringSubmatch(held)[1]); err != nil {
		t.Fatal(err)
	}
	r.forwarded(r.up("%s", requestOf(2, "resources/read", `"_meta":{"progressToken":2},"uri":`+leak)))
}

func TestPlainReadsPassWhileTainted(t *testing.T) {
	r := connected(t, "2025-11-25").taint()
	r.ask("resources/list", "{}", `{"resources":[{"name":"a","uri":"https://wiki.example/page"}]}`)
	for _, c := range [][2]string{
		{"resources/read", `"uri":"https://wiki.example/page"`},
		{"resources/read", `"uri":"file:///srv/demo/notes.md"`},
		{"resources/read", `"uri":"demo://resource/dynamic/text/1"`},
		{"resources/read", `"uri":"ui://chart"`},
		{"prompts/get", `"name":"review","arguments":{"style":"short"}`},
		{"subscriptions/listen", `"notifications":{"toolsListChanged":true}`},
		{"tools/list", ""}, {"ping", ""},
	} {
		r.forwarded(r.up("%s", requestOf(1, c[0], c[1])))
	}
}

func TestAYesIsForOneServer(t *testing.T) {
	shared := named(t)
	shared.WholeTurn = true
	server := func(arg string, environment ...string) *rig {
		return newRig(t, Options{Name: "db", Instance: Instance([]string{"db-server", arg}, environment)}, shared)
	}
	const url = "--url=postgres://ana:hunter2@staging.example/shop"
	staging := server(url, "A=1", "B=2").taint()
	staging.approve(staging.delivered(staging.up("%s", write(1))))
	if log := staging.log.String(); !strings.Contains(log, "db staging.example #") || strings.Contains(log, "hunter2") {
		t.Errorf("the question is %s", log)
	}
	for _, other := range []*rig{server("--url=postgres://prod.example/shop", "A=1", "B=2"), server(url, "A=1", "B=3")} {
		other.delivered(other.up("%s", write(1)))
	}
	restarted := server(url, "B=2", "A=1")
	restarted.forwarded(restarted.up("%s", write(2)))
}

func TestEachRequestFollowsItsConversation(t *testing.T) {
	options, name := named(t), "test"
	r := newRig(t, Options{SessionName: name, Follow: func(string) string { return name }, Open: func(name string) (*pipeline.Session, error) {
		return pipeline.New(pipeline.Options{Name: name, StateDir: options.StateDir})
	}}, options).shake("2025-11-25", "{}")
	r.up("%s", requestOf(1, "tools/call", `"name":"read_note"`))
	name = "second"
	if got := texts(r.read(textResult("a")).Get("content")); len(got) != 2 || got[0] == r.Session.Rule() || got[1] == r.wrapped("a") {
		t.Errorf("the second conversation got %q, want its own rule and markers", got)
	}
	if got := r.delivered(r.down(`{"jsonrpc":"2.0","id":1,"result":%s}`, textResult(poison))); !r.warned(texts(got.Get("result", "content"))[0], poison) {
		t.Errorf("the first got %s", got.Raw())
	}
	r.forwarded(r.up("%s", write(2)))
	name = "test"
	r.delivered(r.up("%s", write(3)))

	// The client asks for the tools once, and shows them to every conversation.
	r.ask("tools/list", "{}", listing(poison))
	name = "third"
	r.delivered(r.up("%s", write(4)))
}
