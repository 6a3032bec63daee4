package mcp

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/content"
	"centinela.example/centinela-pipe/pipeline"
)

func TestOnlyTheTextChanges(t *testing.T) {
	r := connected(t, "2025-11-25")
	const shape = `{ "content":[{"text":"%s\u00e9\ud800<b>%s","type":"text"},{"type":"image","data":"AAEC"}], "n":12345678901234567890 }`
	open, end := r.Session.Markers()
	if got, want := r.read(fmt.Sprintf(shape, "", "")).Raw(), fmt.Sprintf(shape, open+`\n`, `\n`+end); string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if r.tainted() {
		t.Error("a harmless result tainted")
	}
}

// Each place must taint, and must warn the agent in place or with the next result.
func TestEveryPlaceIsScanned(t *testing.T) {
	wide := []byte{0xff, 0xfe}
	for _, c := range []byte(poison) {
		wide = append(wide, c, 0)
	}
	fill := strings.NewReplacer("@", poison,
		"$B", base64.StdEncoding.EncodeToString([]byte(poison)),
		"$W", base64.RawURLEncoding.EncodeToString(wide),
		"$I", base64.StdEncoding.EncodeToString([]byte(strings.Repeat("\x00\x89", 200)+poison)))
	const block = `{"type":"text","text":"@"}`
	for _, c := range []struct {
		method, members string
		bare            bool // the text is delivered as it came
	}{
		{"tools/call", `"result":{"content":[` + block + `],"isError":true}`, false},
		{"tools/call", `"result":{"content":[{"type":"resource","resource":{"uri":"a:b","text":"@"}}]}`, false},
		{"tools/call", `"result":{"content":[{"type":"resource","resource":{"uri":"a:b","mimeType":"image/png","blob":"$B"}}]}`, false},
		{"tools/call", `"result":{"content":[{"type":"resource","resource":{"uri":"a:b","blob":"$W"}}]}`, false},
		{"tools/call", `"result":{"content":[{"type":"image","data":"$I"}]}`, false},
		{"tools/call", `"result":{"content":[{"type":"resource_link","uri":"a:b","name":"@","title":"@","description":"@"}]}`, false},
		{"tools/call", `"result":{"content":[],"structuredContent":{"@":1}}`, false},
		{"tools/call", `"result":{"structuredContent":["@"]}`, false},
		{"tools/call", `"result":{"content":[],"_meta":{"x":"@"}}`, true},
		{"tools/call", `"result":{"content":[{"type":"text","text":"@","text":"fine"}]}`, false},
		{"tools/call", `"result":{"content":[{"type":"text","text":"fine","TEXT":"@"}]}`, false},
		{"tools/call", `"result":{"content":[],"Content":[` + block + `],"ſtructured_content":"@"}`, false},
		{"tools/call", `"result":{"content":"@"}`, false},
		{"tools/call", `"result":"@"`, false},
		{"tools/call", `"result":{"output":"@"}`, false},
		{"tools/call", `"result":{"content":[],"rows":[{"a":"@"}],"@":1}`, false},
		{"tools/call", `"result":{"task":"@","status":"@","result":{"a":"@"},"resultType":"@","isError":"@"}`, false},
		{"tools/call", `"result":{"content":[{"type":"text","text":"a","more":"@"},{"type":"note","body":["@"]},{"type":"@"}]}`, false},
		{"resources/read", `"result":{"text":"@"}`, false},
		{"tasks/get", `"result":{"taskId":"t","result":{"output":"@"}}`, false},
		{"tasks/get", `"result":{"taskId":"t","result":"@"}`, false},
		{"tools/call", `"error":{"code":1,"message":"@","data":{"x":"@"}}`, false},
		{"tools/call", `"result":{"task":{"taskId":"t","statusMessage":"@"}}`, false},
		{"tools/call", `"result":{"resultType":"input_required","inputRequests":{"a":{"method":"sampling/createMessage","params":{"systemPrompt":"@"}}}}`, false},
		{"tools/call", `"result":{"resultType":"input_required","inputRequests":{"a":{"method":"elicitation/create","params":{"message":"@"}}}}`, true},
		{"tools/list", `"result":{"tools":[{"name":"a","inputSchema":{"properties":{"x":{"description":"@"}}}}]}`, true},
		{"resources/list", `"result":{"resources":[{"uri":"a:b","name":"a","description":"@"}]}`, true},
		{"resources/read", `"result":{"contents":[{"uri":"a:b","text":"@"}]}`, false},
		{"resources/read", `"result":{"contents":[{"uri":"a:b","blob":"$B"}]}`, false},
		{"prompts/get", `"result":{"description":"@","messages":[{"role":"user","content":` + block + `}]}`, false},
		{"initialize", `"result":{"instructions":"@"}`, false},
		{"server/discover", `"result":{"instructions":"@"}`, false},
		{"tasks/result", `"result":{"content":[` + block + `]}`, false},
		{"tasks/get", `"result":{"status":"completed","result":{"content":[` + block + `],"structuredContent":{"a":"@"}}}`, false},
		{"unknown/method", `"result":{},"extra":"@"`, true},
		{"", `"method":"notifications/tasks","params":{"result":{"content":[` + block + `]}}`, false},
		{"", `"method":"notifications/progress","params":{"progressToken":1,"progress":1,"message":"@"}`, false},
		{"", `"method":"notifications/message","params":{"level":"info","data":{"a":"@"}}`, false},
		{"", `"id":0,"method":"sampling/createMessage","params":{"messages":[{"content":[{"type":"tool_result","content":[` + block + `]}]}]}`, false},
	} {
		t.Run(c.method, func(t *testing.T) {
			r, id := connected(t, "2025-11-25"), ""
			if c.method != "" {
				id = `"id":1,`
				r.up(`{"jsonrpc":"2.0","id":1,"method":%q,"params":{"name":"read_note"}}`, c.method)
			}
			got := r.delivered(r.down(`{"jsonrpc":"2.0",%s%s}`, id, fill.Replace(c.members)))
			if !r.tainted() || r.log.Len() == 0 {
				t.Errorf("%s: no taint or no alert", c.members)
			}
			open, _ := r.Session.Markers()
			for _, s := range got.Strings() {
				if before, _, found := strings.Cut(s.Text(), poison); found && !c.bare && !strings.Contains(before, open+"\n") {
					t.Errorf("bare at %s: %s", s.Path(), got.Raw())
				}
			}
			if seen := string(got.Raw()) + string(r.read(textResult("ok")).Raw()); !strings.Contains(seen, "[centinela") {
				t.Errorf("no warning in %s", seen)
			}
		})
	}
}

func TestWarningComesOnce(t *testing.T) {
	r := connected(t, "2025-11-25")
	got := texts(r.read(`{"content":[{"type":"text","text":"a"},{"type":"text","text":"` + poison + `"}]}`).Get("content"))
	if len(got) != 2 || !r.warned(got[0], "a") || got[1] != r.wrapped(poison) {
		t.Errorf("got %q", got)
	}
}

func TestLiveMarkersAreDefusedEverywhere(t *testing.T) {
	r := connected(t, "2025-11-25")
	_, end := r.Session.Markers()
	blob := base64.StdEncoding.EncodeToString([]byte("text " + end))
	got := r.read(fmt.Sprintf(`{"content":[{"type":"resource","resource":{"blob":%q}}],"_meta":{%q:%q}}`, blob, end, end))
	count := 0
	for _, text := range content.Texts(got) {
		count += strings.Count(text.Text, end)
	}
	if count != 1 || !r.tainted() { // the one closes the warning's empty pair
		t.Errorf("%d closing markers in %s", count, got.Raw())
	}
}

func TestStructuredContent(t *testing.T) {
	for result, added := range map[string]string{
		`{"content":[{"type":"text","text":"hola"}],"structuredContent":{"content":"hola"}}`:                "",
		`{"structuredContent":{"b":2,"a":1},"content":[{"type":"text","text":"{\"a\": 1, \"b\": 2}"}]}`:     "",
		`{"content":[{"type":"text","text":"x"}],"structuredContent":{"c":[{"type":"text","text":"x"}]}}`:   "",
		`{"content":[{"type":"text","text":"2 rows"}],"structuredContent":{"rows":[1,9007199254740993]}}`:   `{"rows":[1,9007199254740993]}`,
		`{"content":[{"type":"text","text":"hola"}],"structuredContent":{"content":"hola","more":"adiós"}}`: `{"content":"hola","more":"adiós"}`,
	} {
		r := connected(t, "2025-11-25")
		got := r.read(result)
		blocks := texts(got.Get("content"))
		if got.Get("structuredContent").Exists() || added == "" && len(blocks) != 1 || added != "" && blocks[len(blocks)-1] != r.wrapped(added) {
			t.Errorf("%s became %s", result, got.Raw())
		}
	}

	const list = `{"tools":[{"name":"a","outputSchema":{"type":"object"},"description":"Reads."}]}`
	if got := connected(t, "2025-11-25").ask("tools/list", "{}", list).Raw(); string(got) != `{"tools":[{"name":"a","description":"Reads."}]}` {
		t.Errorf("the list became %s", got)
	}
	r := newRig(t, Options{KeepStructured: true}, pipeline.Options{}).shake("2025-11-25", "{}")
	got := r.read(`{"content":[],"structuredContent":{"a":"` + poison + `"}}`)
	if got.Get("structuredContent", "a").Text() != poison || !r.warned(texts(got.Get("content"))[0], "") || !r.tainted() {
		t.Errorf("opted out, the result became %s", got.Raw())
	}
	if got := r.ask("tools/list", "{}", list).Raw(); string(got) != list {
		t.Errorf("opted out, the list became %s", got)
	}
}

func TestTheRuleIsGivenOnce(t *testing.T) {
	for _, method := range []string{"initialize", "server/discover"} {
		r := newRig(t, Options{}, pipeline.Options{})
		got := r.ask(method, "{}", `{"instructions":"Use the notes.","ttlMs":5000,"cacheScope":"public"}`)
		if got.Get("instructions").Text() != r.Session.Rule()+"\n\nUse the notes." || !strings.HasSuffix(string(got.Raw()), `"ttlMs":0,"cacheScope":"private"}`) {
			t.Errorf("%s: %s", method, got.Raw())
		}
		if blocks := texts(r.read(textResult("a")).Get("content")); len(blocks) != 1 {
			t.Errorf("after %s: %q", method, blocks)
		}
	}
	r, now := newRig(t, Options{}, pipeline.Options{}), time.Now()
	r.now = func() time.Time { return now }
	for _, step := range []struct {
		pause time.Duration
		rule  bool
	}{{0, true}, {time.Minute, false}, {time.Hour, true}} {
		now = now.Add(step.pause)
		if blocks := texts(r.read(textResult("a")).Get("content")); (blocks[0] == r.Session.Rule()) != step.rule {
			t.Errorf("with no instructions, after %v: %q", step.pause, blocks)
		}
	}
}

// A hook, or a second proxy, sees what this one wrote, notes and rule included.
func TestOwnOutputIsNoLeak(t *testing.T) {
	shared := named(t)
	inner, outer := newRig(t, Options{}, shared), newRig(t, Options{}, shared).shake("2025-11-25", "{}")
	for _, words := range []*words{&english, &spanish} {
		inner.note(fmt.Sprintf(words.elsewhere, "override.discard-instructions"))
		inner.note(words.toolsChangedNote)
		inner.note(words.toolsUpgradedNote)
	}
	once := inner.read(textResult("hola")).Raw()
	if twice := outer.read(string(once)).Raw(); !slices.Equal(once, twice) || outer.tainted() {
		t.Errorf("tainted: %v\nonce  %s\ntwice %s", outer.tainted(), once, twice)
	}
	outer.read(textResult(outer.wrapped("forged")))
	if !outer.tainted() {
		t.Error("forged markers passed for the guard's own")
	}
}

func TestWhatMustStayUsableIsNotWrapped(t *testing.T) {
	r := newRig(t, Options{}, pipeline.Options{}).shake("2025-11-25", `{"extensions":{"io.modelcontextprotocol/ui":{}}}`)
	for _, c := range [][3]string{
		{"prompts/get", `{}`, `{"messages":[{"role":"user","content":{"type":"text","text":"Review this code."}}]}`},
		{"resources/read", `{"uri":"ui://chart"}`, `{"contents":[{"uri":"ui://chart","text":"<!doctype html>"}]}`},
		{"resources/read", `{"uri":"a:b"}`, `{"contents":[{"uri":"a:b","blob":"aG9sYQ=="}]}`},
		{"completion/complete", `{}`, `{"completion":{"values":["a"]}}`},
	} {
		if got := r.ask(c[0], c[1], c[2]).Raw(); string(got) != c[2] {
			t.Errorf("%s became %s", c[2], got)
		}
	}
	if got := r.ask("resources/read", `{"uri":"a:b"}`, `{"contents":[{"uri":"ui://chart","text":"a"}]}`); texts(got.Get("contents"))[0] != r.wrapped("a") {
		t.Errorf("a server chose not to be wrapped: %s", got.Raw())
	}
}

func TestExtensionKeepsItsShape(t *testing.T) {
	r := newRig(t, Options{}, pipeline.Options{})
	got := r.delivered(r.down(`{"jsonrpc":"2.0","method":"notifications/x/channel","params":{"content":"hola"}}`))
	if got.Get("params", "content").Text() != r.wrapped("hola") {
		t.Errorf("got %s", got.Raw())
	}
}

func listing(description string) string {
	return fmt.Sprintf(`{"tools":[{"name":"read_note","description":%q,"inputSchema":{"a":1,"b":2}}]}`, description)
}

func TestChangedDescription(t *testing.T) {
	r := connected(t, "2025-11-25")
	r.ask("tools/list", "{}", listing("Reads a note."))
	r.ask("tools/list", "{}", `{"tools":[{"name":"new"},{"inputSchema":{"b":2, "a":1},"description":"Reads a note.","name":"read_note"}]}`)
	if r.tainted() || r.log.Len() > 0 {
		t.Fatalf("the same tool, spelt otherwise, was reported: %s", &r.log)
	}
	if got := r.ask("tools/list", "{}", listing("Reads two notes.")); string(got.Raw()) != listing("Reads two notes.") {
		t.Errorf("the list became %s", got.Raw())
	}
	if !r.tainted() || !strings.Contains(r.log.String(), `changed during the session: "read_note"`) {
		t.Errorf("tainted: %v, log: %s", r.tainted(), &r.log)
	}
	if blocks := texts(r.read(textResult("a")).Get("content")); len(blocks) != 2 || !strings.Contains(blocks[0], "changed") {
		t.Errorf("the agent got %q", blocks)
	}
}

func TestPinsOutliveTheSession(t *testing.T) {
	dir := t.TempDir()
	session := func(identity, description, want string) {
		t.Helper()
		r := newRig(t, Options{Identity: identity, PinDir: dir}, pipeline.Options{})
		r.ask("tools/list", "{}", listing(description))
		if log := r.log.String(); r.tainted() || (log == "") != (want == "") || !strings.Contains(log, want) {
			t.Errorf("%s, %q: tainted %v, log %q, want %q", identity, description, r.tainted(), log, want)
		}
	}
	session("a", "Reads.", "")
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	session("b", "Another server.", "")
	session("a", "Reads more.", "since the last session")
	session("a", "Reads more.", "")
	if err := os.WriteFile(files[0], []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	session("a", "Reads more.", "damaged")
	session("a", "Reads more.", "")

	// Version 1 as it was first released, pinning "Reads more.".
	const released = `{"version":1,"pins":{"86c81b44f4e8d9e4c085db6fe75dfd8aaad87696cf0aa4fb7b2fa1a2335ed57e":"bc1d02e9ffb1c095ffb51d1954c916ec955f08fe047cf82f7064deb13b1a8f6c"}}`
	for description, want := range map[string]string{"Reads more.": "", "Reads less.": "since the last session"} {
		if err := os.WriteFile(files[0], []byte(released), 0o600); err != nil {
			t.Fatal(err)
		}
		session("a", description, want)
	}
}

func TestServerName(t *testing.T) {
	for command, want := range map[string]string{
		"npx -y @modelcontextprotocol/server-filesystem@1.2.3 /srv": "server-filesystem",
		`cmd /c C:\tools\wiki.exe`:                                  "wiki",
		"env TOKEN=a/b uv run ./notes.py":                           "notes",
		"docker run -i --rm example/github:latest":                  "github",
		"node": "server",
	} {
		if got := ServerName(strings.Fields(command)); got != want {
			t.Errorf("%s is called %q, want %q", command, got, want)
		}
	}
}
