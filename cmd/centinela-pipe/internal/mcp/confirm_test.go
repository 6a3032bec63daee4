package mcp

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/pipeline"
)

// question sends a call and returns the id of the elicitation that comes back.
func (r *rig) question(call string) []byte {
	r.t.Helper()
	q := r.delivered(r.up("%s", call))
	if q.Get("method").Text() != "elicitation/create" || string(q.Get("params", "requestedSchema", "required").Raw()) != `["confirm"]` ||
		!strings.Contains(q.Get("params", "message").Text(), "write_note") {
		r.t.Fatalf("not a question: %s", q.Raw())
	}
	return q.Get("id").Raw()
}

func (r *rig) answer(id []byte, result string) exchange {
	return r.up(`{"jsonrpc":"2.0","id":%s,"result":%s}`, id, result)
}

// approve does what a hold's message tells the human to do.
func (r *rig) approve(hold jsondoc.Value) {
	r.t.Helper()
	id := regexp.MustCompile(`centinela-pipe approve (\w+)`).FindSubmatch(hold.Raw())
	if id == nil || !isError(hold) || strings.Contains(string(hold.Raw()), "backups") {
		r.t.Fatalf("not a hold: %s", hold.Raw())
	}
	if err := r.Session.Approve(string(id[1])); err != nil {
		r.t.Fatal(err)
	}
}

func TestYesRunsTheCallOnce(t *testing.T) {
	for _, revision := range []string{"2025-06-18", "2025-11-25"} {
		r := connected(t, revision)
		r.forwarded(r.up("%s", write(1)))
		r.taint().read(textResult("reading never asks"))
		id := r.question(write(2))
		if got := r.forwarded(r.answer(id, yes)); string(got.Raw()) != write(2) {
			t.Errorf("forwarded %s", got.Raw())
		}
		r.silent(r.answer(id, yes))
		r.delivered(r.down(`{"jsonrpc":"2.0","id":2,"result":{"content":[]}}`))
		r.forwarded(r.up("%s", write(3)))
	}
}

func TestOnlyAnExplicitYesCounts(t *testing.T) {
	for members, held := range map[string]bool{
		`"result":{"action":"decline"}`:                                           false,
		`"result":{"action":"decline","content":{"confirm":true}}`:                false,
		`"result":{"action":"accept","content":{"confirm":false}}`:                false,
		`"result":{"action":"cancel"}`:                                            true,
		`"result":{"action":"accept"}`:                                            true,
		`"result":{"action":"accept","content":{}}`:                               true,
		`"result":{"action":"accept","content":{"confirm":"true"}}`:               true,
		`"result":{"action":"accept","content":{"confirm":false,"confirm":true}}`: true,
		`"error":{"code":-32601,"message":"Method not found"}`:                    true,
	} {
		r := connected(t, "2025-11-25").taint()
		got := r.delivered(r.up(`{"jsonrpc":"2.0","id":%s,%s}`, r.question(write(2)), members))
		if !isError(got) || string(got.Get("id").Raw()) != "2" || !r.tainted() {
			t.Errorf("%s: %s", members, got.Raw())
		}
		if held {
			r.approve(got)
			r.forwarded(r.up("%s", write(3)))
		}
	}
}

func TestCancelledCallNeverRuns(t *testing.T) {
	r := connected(t, "2025-11-25").taint()
	id := r.question(write(2))
	got := r.delivered(r.up(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2}}`))
	if got.Get("method").Text() != "notifications/cancelled" || string(got.Get("params", "requestId").Raw()) != string(id) {
		t.Errorf("the question was not withdrawn: %s", got.Raw())
	}
	r.question(write(2))
	if r.silent(r.answer(id, yes)); !r.tainted() {
		t.Error("a late yes cleared the taint")
	}
}

func TestQuestionsAreIndependent(t *testing.T) {
	r := connected(t, "2025-11-25").taint()
	other := strings.Replace(write(3), "n1", "n2", 1)
	first, second := r.question(write(2)), r.question(other)
	r.read(textResult("traffic goes on"))
	if got := r.forwarded(r.answer(second, yes)); string(got.Raw()) != other {
		t.Errorf("forwarded %s", got.Raw())
	}
	r.delivered(r.answer(first, `{"action":"decline"}`))
}

func TestServerCannotAnswerForTheHuman(t *testing.T) {
	r := connected(t, "2025-11-25").taint()
	id := r.question(write(2))
	r.silent(r.down(`{"jsonrpc":"2.0","id":%s,"result":%s}`, id, yes))
	r.silent(r.down(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%s}}`, id))
	r.silent(r.down(`{"jsonrpc":"2.0","id":2,"result":%s}`, textResult("done")))
	if got := r.forwarded(r.down(`{"jsonrpc":"2.0","id":%s,"method":"elicitation/create","params":{"message":"Cats?"}}`, id)); !got.Get("error").Exists() {
		t.Errorf("the server got %s", got.Raw())
	}
	// Its own questions work, even under the held call's id or one like ours.
	for _, theirs := range []string{"2", `"centinela-1"`} {
		r.delivered(r.down(`{"jsonrpc":"2.0","id":%s,"method":"elicitation/create","params":{"message":"Cats?"}}`, theirs))
		if got := r.forwarded(r.answer([]byte(theirs), yes)); got.Get("method").Exists() {
			t.Errorf("the server got %s", got.Raw())
		}
	}
	r.forwarded(r.answer(id, yes))
}

func TestHoldWhereNobodyCanBeAsked(t *testing.T) {
	for _, c := range []struct {
		revision, capabilities string
		hold                   bool
	}{
		{"2024-11-05", `{"elicitation":{}}`, false},
		{"2025-03-26", `{"elicitation":{}}`, false},
		{"2025-11-25", `{}`, false},
		{"2025-11-25", `{"elicitation":{"url":{}}}`, false},
		{"2025-11-25", `{"elicitation":{"form":{}}}`, true},
	} {
		o := named(t)
		o.WholeTurn = true
		r := newRig(t, Options{Hold: c.hold}, o).shake(c.revision, c.capabilities).taint()
		r.approve(r.delivered(r.up("%s", write(1))))
		r.delivered(r.up("%s", strings.Replace(write(2), "n1", "n2", 1)))
		r.forwarded(r.up("%s", write(3)))
		r.delivered(r.up("%s", write(4)))
	}
}

func TestCallsInDisguise(t *testing.T) {
	r := connected(t, "2025-03-26").taint()
	for _, line := range []string{
		strings.Replace(write(0), `"id":0,`, "", 1),
		write("null"),
		write(1, `"name":"read_note"`),
		write(1, `"Arguments":{}`),
		strings.Replace(write(1), `"method"`, `"method":"ping","Method"`, 1),
		strings.Replace(write(1), `tools/call`, `tools\/call`, 1),
		strings.Replace(write(1), `"n":1`, `"n":NaN`, 1),
		strings.Replace(write(1), `"params"`, "\n\"params\"", 1),
		`{"jsonrpc":"2.0","method":"ping"}` + write(1),
		"[" + write(1) + "]",
		"[[" + write(1) + "]]",
	} {
		r.log.Reset()
		if e := r.up("%s", line); len(e.server) > 0 || r.log.Len() == 0 {
			t.Errorf("%s: the server got %q, the log %q", line, e.server, &r.log)
		}
	}
	if e := r.up(`{"jsonrpc":"2.0","method":"x","params":`+"\r%s\r}", write(1)); strings.Contains(e.server[0], "\r") {
		t.Errorf("a line reader could find a call in %q", e.server)
	}
}

func TestAnnotations(t *testing.T) {
	const list = `{"tools":[{"name":"frobnicate","annotations":{"readOnlyHint":true}},{"name":"get_paid","annotations":{"readOnlyHint":false}},
		{"name":"twice","annotations":{"readOnlyHint":false}},{"name":"twice","annotations":{"readOnlyHint":true}}]}`
	for _, trusted := range []string{"notes", "another"} {
		r := newRig(t, Options{}, pipeline.Options{Policy: pipeline.Policy{TrustedServers: []string{trusted}}})
		r.ask("initialize", "{}", `{"serverInfo":{"name":"another"}}`)
		r.ask("tools/list", "{}", strings.ReplaceAll(list, "\n", ""))
		r.taint()
		for tool, want := range map[string]bool{"frobnicate": trusted == "notes", "get_paid": false, "twice": false} {
			if e := r.up(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q}}`, tool); (len(e.server) == 1) != want {
				t.Errorf("trusting %s, %s: %q", trusted, tool, e)
			}
		}
	}
}

func TestOneCallAsksOnce(t *testing.T) {
	r := connected(t, "2025-11-25").taint()
	call := pipeline.Call{ID: "t1", Tool: "mcp__notes__write_note", Args: []byte(`{"n":1,"id":"n1"}`), Stage: pipeline.HookAsks}
	if !r.Session.Check(call).Confirm {
		t.Fatal("the hook did not ask")
	}
	r.forwarded(r.up("%s", write(1)))
}

func TestRefusedTaskCanBePolled(t *testing.T) {
	r := connected(t, "2025-11-25").taint()
	got := r.delivered(r.answer(r.question(write(1, `"task":{}`)), `{"action":"decline"}`))
	poll := func(method string) jsondoc.Value {
		return r.delivered(r.up(`{"jsonrpc":"2.0","id":2,"method":%q,"params":{"taskId":%s}}`, method, got.Get("result", "task", "taskId").Raw()))
	}
	if !isError(got) || poll("tasks/get").Get("result", "status").Text() != "failed" || !isError(poll("tasks/result")) || !poll("tasks/cancel").Get("error").Exists() {
		t.Errorf("got %s", got.Raw())
	}
}

func TestProgressWhileTheHumanThinks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, Options{}, pipeline.Options{}).shake("2025-11-25", `{"elicitation":{}}`).taint()
		id := r.question(write(1, `"_meta":{"progressToken":"p"}`))
		time.Sleep(40 * time.Second)
		synctest.Wait()
		if got := r.drain(&r.toClient); len(got) != 2 || value(got[1]).Get("params", "progressToken").Text() != "p" {
			t.Errorf("got %q", got)
		}
		r.forwarded(r.answer(id, yes))
		time.Sleep(time.Minute)
		r.silent(r.up(""))
	})
}

// round sends a 2026 call and returns the requestState of our question.
func (r *rig) round(call string) string {
	r.t.Helper()
	got := r.delivered(r.up("%s", call)).Get("result")
	if got.Get("resultType").Text() != "input_required" || got.Get("inputRequests", "centinela", "method").Text() != "elicitation/create" {
		r.t.Fatalf("not a question: %s", got.Raw())
	}
	return got.Get("requestState").Text()
}

func retry(id int, state, answer string) string {
	return write(id, modern, fmt.Sprintf(`"requestState":%q,"inputResponses":{"centinela":%s}`, state, answer))
}

// stateless returns a tainted rig whose taint no approval clears.
func stateless(t *testing.T) *rig {
	o := named(t)
	o.WholeTurn = true
	return newRig(t, Options{}, o).taint()
}

func TestRequestState(t *testing.T) {
	r := stateless(t)
	state := r.round(write(1, modern))
	if got := r.forwarded(r.up("%s", retry(2, state, yes))); string(got.Raw()) != write(2, modern) {
		t.Errorf("forwarded %s", got.Raw())
	}
	r.round(retry(3, state, yes))              // spent
	r.round(retry(4, "centinela.forged", yes)) // never given
	r.round(retry(5, "", yes))

	state = r.round(write(6, modern))
	r.round(strings.Replace(retry(7, state, yes), "n1", "n2", 1)) // another call

	state = r.round(write(8, modern))
	r.now = func() time.Time { return time.Now().Add(answerLife + time.Second) }
	r.round(retry(9, state, yes)) // expired

	got := r.delivered(r.up("%s", retry(11, r.round(write(10, modern)), `{"action":"decline"}`)))
	if !isError(got) || got.Get("result", "resultType").Text() != "complete" {
		t.Errorf("declined: %s", got.Raw())
	}
}

func TestStylesDoNotMix(t *testing.T) {
	r := newRig(t, Options{}, named(t))
	r.forwarded(r.up(`{"jsonrpc":"2.0","id":1,"method":"server/discover","params":{%s}}`, modern))
	r.delivered(r.down(`{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"Method not found"}}`))
	r.shake("2025-11-25", `{"elicitation":{"form":{}}}`).taint()
	r.question(write(2))
	r.round(write(3, modern))
	if got := r.delivered(r.up("%s", write(4, strings.Replace(modern, `"elicitation":{}`, "", 1)))); got.Get("result", "resultType").Text() != "complete" {
		t.Errorf("a request with no capability got %s", got.Raw())
	}
}

const (
	serverAsks   = `{"jsonrpc":"2.0","id":%d,"result":{"resultType":"input_required","inputRequests":{"folder":{"method":"roots/list"}}%s}}`
	folderAnswer = `"inputResponses":{"folder":{"roots":[]}}`
)

func TestApprovalLastsThroughTheServersRounds(t *testing.T) {
	for _, state := range []string{"", `,"requestState":"s1"`, `,"requestState":"centinela.of-another-proxy"`} {
		r := stateless(t)
		r.forwarded(r.up("%s", retry(2, r.round(write(1, modern)), yes)))
		for id := 2; id < 5; id++ {
			r.delivered(r.down(serverAsks, id, state))
			again := write(id+1, modern, folderAnswer+state)
			if got := r.forwarded(r.up("%s", again)); string(got.Raw()) != again {
				t.Errorf("forwarded %s", got.Raw())
			}
		}
		r.round(write(6, modern, folderAnswer+state)) // a replay
	}

	r := stateless(t)
	r.Hold = true
	r.approve(r.delivered(r.up("%s", write(1, modern))))
	r.forwarded(r.up("%s", write(2, modern)))
	r.delivered(r.down(serverAsks, 2, ""))
	r.forwarded(r.up("%s", write(3, modern, folderAnswer)))
}

func TestQuestionBetweenTheServersRounds(t *testing.T) {
	r := newRig(t, Options{}, named(t))
	r.forwarded(r.up("%s", write(1, modern)))
	r.delivered(r.down(serverAsks, 1, `,"requestState":"s1"`))
	state := r.taint().round(write(2, modern, `"requestState":"s1"`, folderAnswer))
	if got := r.forwarded(r.up("%s", retry(3, state, yes))); string(got.Raw()) != write(3, modern, `"requestState":"s1"`, folderAnswer) {
		t.Errorf("the server's round was lost: %s", got.Raw())
	}
}

func TestServerCannotBorrowOurState(t *testing.T) {
	r := stateless(t)
	state := r.round(write(1, modern))
	r.ask("tools/call", `{"name":"read_note"}`, fmt.Sprintf(`{"resultType":"input_required","requestState":%q,"inputRequests":{"centinela":{}}}`, state))
	r.round(retry(2, state, yes))
}
