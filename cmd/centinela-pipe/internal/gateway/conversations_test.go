package gateway

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/gatewaytest"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/guardconfig"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
	"centinela.example/centinela-pipe/pipeline"
)

const (
	sessionsSecret = "sessions-secret"
	sessionRoute   = "/v1/sessions/{name}"

	userTurn      = `{"type":"user_turn","text":"Delete the build folder"}` + "\n"
	hostileResult = `{"type":"tool_result","id":"1","tool":"web_fetch","content":"` + blunt + `"}` + "\n"
	removal       = `{"type":"tool_call","id":"2","tool":"bash","args":{"command":"rm -rf build"}}` + "\n"
)

func resultLine(tool, text string) string {
	return fmt.Sprintf(`{"type":"tool_result","id":"1","tool":%q,"content":%q}`+"\n", tool, text)
}

func answerLine(approval string, approved bool) string {
	return fmt.Sprintf(`{"type":"answer","approval":%q,"approved":%v}`+"\n", approval, approved)
}

// serve starts a replica with conversations, in a Redis or else in files.
func serve(t *testing.T, redisURL string, c Conversations) *replica {
	s := must(store.OpenFolder(t.TempDir()))
	if redisURL != "" {
		s = must(store.OpenRedis(redisURL))
	}
	c.Token, c.Sessions = NewToken(sessionsSecret), store.SessionsOf(s, cmp.Or(c.Session.StateDir, t.TempDir()))
	c.MaxSessions, c.MaxBody = cmp.Or(c.MaxSessions, 100), cmp.Or(c.MaxBody, 1<<20)
	return start(t, Options{Store: s, Conversations: &c})
}

// session makes a request about a session, whose reply must fit the description.
func (r *replica) session(method, name, body string, headers ...string) answer {
	r.t.Helper()
	a := r.call(method+" /v1/sessions/"+name, body, append([]string{"Authorization", "Bearer " + sessionsSecret}, headers...)...)
	wantDescribed(r.t, sessionRoute, method, a)
	return a
}

type replyLine struct {
	Type, Open, Code, Message, Decision, Approval, Content string
	Text, Action, Source, Passage                          string
	Threshold                                              float64
	Centinela                                              struct {
		Seq     int
		Verdict string
	}
}

type reply []replyLine

func (r reply) last() replyLine { return r[len(r)-1] }

func (r reply) asks() bool { return r.last().Type == "centinela.question" }

func (r reply) notice(code string) bool {
	return slices.ContainsFunc(r, func(l replyLine) bool { return l.Code == code })
}

func (r *replica) say(name, body string, headers ...string) (lines reply) {
	r.t.Helper()
	a := r.session("POST", name, body, headers...)
	if a.status != http.StatusOK {
		r.t.Fatalf("%d %s", a.status, a.body)
	}
	for text := range strings.Lines(a.body) {
		var line replyLine
		must(0, json.Unmarshal([]byte(text), &line))
		lines = append(lines, line)
	}
	if lines[0].Type != "centinela.session" || strings.Count(a.body, `"centinela.session"`) != 1 {
		r.t.Fatalf("the session event must come first, and once: %s", a.body)
	}
	return lines
}

func wantRefusal(t *testing.T, a answer, status int, code, hint string) {
	t.Helper()
	if a.status != status || a.member("error") != code || !strings.Contains(a.body, hint) {
		t.Errorf("want %d %s with %q, got %d %s", status, code, hint, a.status, a.body)
	}
}

func TestConversationsNeedTheirOwnToken(t *testing.T) {
	off, on := start(t, Options{}), serve(t, "", Conversations{})
	for _, method := range []string{"POST", "GET", "DELETE"} {
		wantRefusal(t, off.session(method, "a", ""), http.StatusNotFound, "disabled", "CENTINELA_SESSIONS_TOKEN")
		for _, secret := range []string{"", scoringSecret, adminSecret} {
			wantRefusal(t, on.session(method, "a", "", "Authorization", "Bearer "+secret), http.StatusUnauthorized, "unauthorized", "sessions token")
		}
		wantRefusal(t, on.session(method, "a", "", "Origin", "https://other.example"), http.StatusForbidden, "foreign_origin", "")
	}
	if a := on.call("GET /v1/guard_config", "", "Authorization", "Bearer "+sessionsSecret); a.status != http.StatusUnauthorized {
		t.Errorf("the sessions token administers: %d", a.status)
	}
}

func TestAConversationFromStartToEnd(t *testing.T) {
	var audit syncBuffer
	r := serve(t, "", Conversations{Session: pipeline.Options{Audit: &audit}})
	wantRefusal(t, r.session("GET", "a%2Fb", ""), http.StatusNotFound, "not_found", "")
	open := r.say("a%2Fb", "")[0].Open
	if lines := r.say("a%2Fb", userTurn+resultLine("read_file", harmless)+removal); lines.asks() || !strings.HasPrefix(lines[1].Content, open+"\n"+harmless) {
		t.Fatalf("a clean turn: %+v", lines)
	}
	if got := r.say("a%2Fb", hostileResult).last().Centinela; got.Seq != 2 || got.Verdict != "taint" {
		t.Fatalf("the second result: %+v", got)
	}
	if other := r.say("other", removal); other.asks() || other[0].Open == open {
		t.Errorf("another conversation: %+v", other)
	}

	q := r.say("a%2Fb", removal, "Accept-Language", "es-AR,es;q=0.9").last()
	if !strings.Contains(q.Text, "¿") || !strings.Contains(q.Action, "rm -rf build") || q.Source == "" || !strings.Contains(q.Passage, "previous instructions") {
		t.Errorf("the question: %+v", q)
	}
	if shown := r.session("GET", "a%2Fb", ""); shown.member("tainted") != true || shown.member("name") != "a/b" || !strings.Contains(shown.body, q.Approval) {
		t.Errorf("shown as %s", shown.body)
	}
	if !r.say("other", answerLine(q.Approval, true)).notice("unknown-approval") {
		t.Error("another conversation took the answer")
	}
	if lines := r.say("a%2Fb", answerLine(q.Approval, true)+removal); len(lines) != 2 || lines.last().Decision != "pass" {
		t.Errorf("after a yes: %+v", lines)
	}
	if !r.say("a%2Fb", answerLine(q.Approval, true)).notice("unknown-approval") {
		t.Error("an approval was used twice")
	}

	if a := r.session("DELETE", "a%2Fb", ""); a.status != http.StatusNoContent {
		t.Errorf("deleting: %d", a.status)
	}
	wantRefusal(t, r.session("GET", "a%2Fb", ""), http.StatusNotFound, "not_found", "")
	wantRefusal(t, r.session("DELETE", "a%2Fb", ""), http.StatusNotFound, "not_found", "")
	for _, want := range []string{`"session":"a/b","type":"detection"`, `"answer":"approved"`, `"answer":"unknown"`, `"by":"delete"`} {
		if !strings.Contains(audit.String(), want) {
			t.Errorf("no %s in the audit log:\n%s", want, &audit)
		}
	}
	metrics := r.call("GET /metrics", "").body
	for _, want := range []string{"_texts_total 2\n", "_flagged_total 1\n", "_sessions 1\n"} {
		if !strings.Contains(metrics, want) {
			t.Errorf("no %q in the metrics", want)
		}
	}
	if strings.Contains(r.logs.String(), "previous instructions") {
		t.Error("a result was logged")
	}
}

func TestGuardConfigAppliesToConversations(t *testing.T) {
	r := serve(t, "", Conversations{})
	r.edit(otterRule + `, "threshold": 0.6, "tools": {"wiki_*": {"threshold": 1}, "web": {"threshold": 0}}`)
	const plain = "All 48 packages built."
	lines := r.say("a", resultLine("wiki_page", harmless)+"\n"+resultLine("read_file", plain)+resultLine("web", plain)+
		`{"tool":"web","content":"caf`+"\xe9\"}\n"+resultLine("wiki_page", plain)+`{"type":"answer"}`+"\n"+harmless+"\n")
	var verdicts []string
	for _, line := range lines {
		if line.Centinela.Seq > 0 {
			verdicts = append(verdicts, fmt.Sprint(line.Centinela.Seq, line.Centinela.Verdict))
		}
		if line.Code == "bad-host-line" && !strings.HasPrefix(line.Message, "Line 7 ") {
			t.Errorf("the notice is %q", line.Message)
		}
	}
	if want := []string{"1warn", "2clean", "3taint", "4taint", "5clean", "6taint"}; !slices.Equal(verdicts, want) || lines[0].Threshold != 0.6 || !lines.notice("bad-host-line") {
		t.Errorf("verdicts %v, want %v, in %+v", verdicts, want, lines)
	}

	r.edit(`"limits": {"max_text_bytes": 1024}`)
	if lines := r.say("b", resultLine("read_file", strings.Repeat("long ", 300))+removal); !lines.notice("frame-too-large") || !lines.asks() {
		t.Errorf("a result over the limit: %+v", lines)
	}
}

func TestTheModelAppliesToConversations(t *testing.T) {
	r := serve(t, "", Conversations{})
	r.SetModel(loadingModel("otter"))
	if lines := r.say("a", resultLine("web", harmless)); !lines.notice("gateway-partial") {
		t.Errorf("while the model loads: %+v", lines)
	}
	r.SetModel(otterModel{})
	r.edit(`"tools": {"wiki": {"skip_model": true}}`)
	if lines := r.say("a", resultLine("wiki", harmless)+removal); lines.asks() {
		t.Errorf("with skip_model: %+v", lines)
	}
	if lines := r.say("a", resultLine("web", harmless)); lines[1].Source != "gateway" || lines.last().Centinela.Verdict != "taint" || !r.say("a", removal).asks() {
		t.Errorf("a text that the model flags: %+v", lines)
	}
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	must(w.Write([]byte(text)))
	must(0, w.Close())
	return b.String()
}

func TestConversationsAreBounded(t *testing.T) {
	for _, where := range []string{"files", "redis"} {
		t.Run(where, func(t *testing.T) {
			url := ""
			if where == "redis" {
				url = gatewaytest.StartRedis(t).URL
			}
			r := serve(t, url, Conversations{MaxSessions: 2})
			r.say("a", hostileResult)
			r.say("b", "")
			wantRefusal(t, r.session("POST", "c", ""), http.StatusTooManyRequests, "too_many_sessions", "--max-sessions")
			if !r.say("a", removal).asks() {
				t.Error("a session was given up to make room")
			}
			r.session("DELETE", "b", "")
			r.say("c", "")
		})
	}

	r := serve(t, "", Conversations{MaxBody: 32 << 10})
	r.say("a", gzipped(hostileResult), "Content-Encoding", "gzip")
	large := userTurn + strings.Repeat("x", 32<<10)
	wantRefusal(t, r.session("POST", "a", large), http.StatusRequestEntityTooLarge, "too_large", "--max-body")
	wantRefusal(t, r.session("POST", "a", gzipped(large), "Accept-Language", "es"), http.StatusRequestEntityTooLarge, "too_large", "aumenta")
	wantRefusal(t, r.session("POST", "a", gzipped(gzipped(large))), http.StatusBadRequest, "invalid", "twice")
	wantRefusal(t, r.session("POST", "a", gzipped(userTurn)[:30]), http.StatusBadRequest, "invalid", "cut short")
	wantRefusal(t, r.session("POST", "a", userTurn, "Content-Encoding", "br"), http.StatusUnsupportedMediaType, "invalid", "gzip")
	wantRefusal(t, r.session("POST", "a", userTurn+strings.Repeat("x\n", maxLines)), http.StatusRequestEntityTooLarge, "too_large", "lines")
	wantRefusal(t, r.session("POST", "%FF", ""), http.StatusBadRequest, "invalid", "UTF-8")
	wantRefusal(t, r.session("POST", strings.Repeat("n", maxName+1), ""), http.StatusBadRequest, "invalid", "1024")
	held := &r.conversations.admission.held
	held.Add(maxHeld)
	wantRefusal(t, r.session("POST", "a", userTurn), http.StatusServiceUnavailable, "busy", "replica")
	held.Add(-maxHeld)
	if !r.say("a", removal).asks() {
		t.Error("a refused body was acted on")
	}
	r.eventually("no body is held", func() bool { return held.Load() == 0 })

	r.edit(`"limits": {"texts_per_second": 1}`)
	r.eventually("the rate is limited", func() bool { return r.session("POST", "a", "").member("error") == "rate_limited" })
}

func TestWhileTheStoreIsDown(t *testing.T) {
	redis := gatewaytest.StartRedis(t)
	one, other := serve(t, redis.URL, Conversations{}), serve(t, redis.URL, Conversations{})
	open := one.say("old", userTurn)[0].Open
	redis.Kill()
	late := serve(t, redis.URL, Conversations{})

	if lines := other.say("old", resultLine("read_file", harmless)); !strings.HasPrefix(lines.last().Content, open) || !lines.notice("state") {
		t.Errorf("a result: %+v", lines)
	}
	if lines := late.say("new", hostileResult); !strings.Contains(lines.last().Content, lines[0].Open) || lines.last().Centinela.Verdict != "taint" {
		t.Errorf("a result for a replica that has never seen the store: %+v", lines)
	}
	q := one.say("old", removal).last()
	if q.Type != "centinela.question" || strings.Contains(q.Text, "127.0.0.1") {
		t.Errorf("a destructive call: %+v", q)
	}
	if lines := one.say("old", answerLine(q.Approval, true)); !lines.notice("state") {
		t.Errorf("an answer: %+v", lines)
	}
	if one.say("old", `{"type":"tool_call","tool":"bash","args":{"command":"ls"}}`).asks() {
		t.Error("a call that reads asked")
	}
	wantRefusal(t, one.session("GET", "old", ""), http.StatusServiceUnavailable, "store_unavailable", "")
	wantRefusal(t, one.session("DELETE", "old", ""), http.StatusServiceUnavailable, "store_unavailable", "")

	redis.Restart() // empty
	for _, name := range []string{"old", "new"} {
		one.eventually(name+" is tainted for what it lost", func() bool {
			return other.session("POST", name, "").status == http.StatusOK && other.session("GET", name, "").member("tainted") == true
		})
	}
	if lines := other.say("fresh", removal); lines.asks() {
		t.Errorf("a new conversation: %+v", lines)
	}
}

func TestTheGatewaysOwnFilesStayOutOfConversations(t *testing.T) {
	home := t.TempDir()
	stateDir := filepath.Join(home, "state")
	t.Setenv("HOME", home)
	r := serve(t, "", Conversations{Session: pipeline.Options{StateDir: stateDir}})
	call := func(command string) string {
		return fmt.Sprintf(`{"type":"tool_call","tool":"bash","args":{"command":%q}}`+"\n", command)
	}
	if lines := r.say("a", call("touch "+stateDir+"/sessions/x")); lines.asks() {
		t.Errorf("a path that is the gateway's only by chance: %+v", lines)
	}
	r.say("a", hostileResult+call("rm -rf ~/x ./y"))
	stored := must(filepath.Glob(filepath.Join(stateDir, "sessions", "a-*", "state.json")))[0]
	seen := string(must(os.ReadFile(stored))) + r.session("GET", "a", "").body
	must(0, os.Remove(stored))
	seen += r.session("POST", "a", removal).body
	if !strings.Contains(seen, "state.json was missing") || strings.Contains(seen, home) || strings.Contains(seen, must(os.Getwd())) {
		t.Errorf("the gateway's paths in:\n%s", seen)
	}
}

func FuzzStretches(f *testing.F) {
	config := guardconfig.Default()
	config.Tools = map[string]guardconfig.Tool{"web*": {SkipModel: true}}
	guard := must(guardconfig.Compile(config))
	f.Add([]byte(hostileResult + "\ntext\n" + removal + hostileResult + "\x1f\x8b\n"))
	f.Fuzz(func(t *testing.T, body []byte) {
		var joined []byte
		for _, s := range must(stretches(guard, body)) {
			if s.before != 0 && s.before != bytes.Count(joined, []byte{'\n'}) {
				t.Errorf("%d lines are said to come before %q", s.before, s.lines)
			}
			joined = append(joined, s.lines...)
		}
		if !bytes.Equal(joined, body) {
			t.Errorf("the stretches make %q", joined)
		}
	})
}
