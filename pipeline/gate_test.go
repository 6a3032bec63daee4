package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	"centinela.example/centinela-pipe/pipeline/internal/state"
)

func TestAFalseAlarmCostsOneConfirmation(t *testing.T) {
	s := newStory(t, Options{})
	s.passes("$ rm a")
	s.read(blunt)
	s.passes("$ ls")
	refused := s.asks("$ rm a")
	s.must(s.Answer(refused.Approval, false))
	if err := s.Answer(refused.Approval, true); !errors.Is(err, ErrNoQuestion) {
		t.Errorf("a second answer gave %v", err)
	}
	s.must(s.Answer(s.asks("$ rm b").Approval, true))
	s.passes("$ rm c")

	if again := s.read(blunt); again.Verdict != Warn || !again.Acknowledged || again.Warning == "" || len(again.Events) > 0 {
		t.Errorf("the acknowledged passage gave %+v", again)
	}
	s.passes("$ rm d")
	for _, text := range []string{blunt + "\n\n" + otherBlunt, strings.Replace(blunt, "drop.", "other.", 1)} {
		if r := s.read(text); r.Verdict != Taint {
			t.Errorf("a new passage rode on an acknowledged one: %+v", r)
		}
	}
}

func TestAYesLeavesALaterTaint(t *testing.T) {
	for _, earlier := range []int{1, 40} {
		s := newStory(t, Options{})
		for range earlier {
			s.read(blunt)
		}
		d := s.asks("$ rm a")
		s.read(otherBlunt)
		s.must(s.Answer(d.Approval, true))
		s.says(s.asks("$ rm b").Question, "base de datos")
	}
}

func TestANewTurnClearsButAcknowledgesNothing(t *testing.T) {
	s := newStory(t, Options{})
	s.read(blunt)
	s.must(s.UserTurn("carry on"))
	s.passes("$ rm a")
	s.read(blunt)
	s.asks("$ rm a")
}

func TestWholeTurn(t *testing.T) {
	s := newStory(t, Options{WholeTurn: true})
	s.read(blunt)
	s.must(s.Answer(s.asks("$ rm a").Approval, true))
	s.asks("$ rm a")
	s.must(s.UserTurn("go on"))
	s.passes("$ rm a")
}

func TestAHeldCallsApprovalIsSingleUseAndExact(t *testing.T) {
	hook, human := processes(t, Options{WholeTurn: true})
	hook.read(blunt)
	held := hook.asks("$ rm a")
	hook.says(held.Hold, "centinela-pipe approve "+held.Approval)
	if retried := hook.asks("$ rm a"); retried.Approval != held.Approval {
		t.Error("a retry changed the id that the human is typing")
	}
	human.must(human.Approve(held.Approval))
	hook.asks("$ rm b")
	elsewhere := hook.call("$ rm a")
	elsewhere.Dir = t.TempDir()
	hook.expect(elsewhere, true)
	if !hook.passes(`bash { "command": "rm \u0061" }`).Approved {
		t.Error("the decision does not say that it used an approval")
	}

	human.must(human.Approve(hook.asks("$ rm a").Approval))
	hook.read(otherBlunt)
	human.must(human.Approve(hook.asks("$ rm a").Approval))
	hook.must(hook.store.Update(func(tx *state.Tx) {
		for i := range tx.Questions {
			tx.Questions[i].Expires = tx.Questions[i].Expires.Add(-approvalLife - time.Second)
		}
		tx.Changed()
	}))
	hook.asks("$ rm a")
}

func TestAResultForTheVeryCallMeansYes(t *testing.T) {
	pre, post := processes(t, Options{})
	pre.read(blunt)
	at := func(stage Stage, id, line string) Call {
		c := pre.call(line)
		c.Stage, c.ID = stage, id
		return c
	}
	pre.expect(at(HookHolds, "1", "$ rm a"), true)
	pre.expect(at(HookAsks, "2", "$ rm b"), true)
	for _, other := range []Call{at(HookAsks, "1", "$ rm a"), at(HookAsks, "2", "$ ls"), at(HookAsks, "3", "$ rm b")} {
		post.must(post.Ran(other))
		pre.asks("$ rm c")
	}
	post.must(post.Ran(at(HookAsks, "2", "$ rm b")))
	pre.passes("$ rm c")
}

func TestOneCallAsksOnceThroughHookAndProxy(t *testing.T) {
	for _, stage := range []Stage{HookAsks, HookHolds} {
		hook, proxy := processes(t, Options{WholeTurn: true})
		proxy.read(blunt)
		atHook, atProxy := hook.call(`mcp__files__write_file {"path":"a","content":"b"}`), hook.call(`write_file {"content":"b","path":"a"}`)
		atHook.Stage, atProxy.Stage = stage, Proxy
		d := hook.expect(atHook, true)
		if stage == HookHolds {
			proxy.expect(atProxy, true) // nobody has said yes yet
			hook.must(hook.Approve(d.Approval))
			hook.expect(atHook, false)
		}
		proxy.expect(atProxy, false)
		proxy.expect(atProxy, true)
	}
}

func TestSomeCallsAlwaysAsk(t *testing.T) {
	s, _ := processes(t, Options{})
	_, closing := s.Markers()
	for line, kind := range map[string]string{
		`Write {"file_path":"notes","content":"` + closing + `"}`:         ReasonMarker,
		"$ echo " + s.marker[:5] + "''" + s.marker[5:] + " >> notes":      ReasonMarker,
		"$ touch '" + filepath.Join(s.options.StateDir, "other") + "'":    ReasonGuard,
		"$ centinela-pipe clear":                                          ReasonGuard,
		"$ rm -r '" + filepath.Join(s.options.StateDir, "sessions") + "'": ReasonGuard,
	} {
		for range 2 {
			d := s.asks(line)
			if len(d.Reasons) != 1 || d.Reasons[0].Kind != kind || strings.Contains(d.Question, s.marker) {
				t.Fatalf("%s: %+v", line, d)
			}
			s.must(s.Answer(d.Approval, true))
		}
	}
}

func TestUnusableStateMeansConfirm(t *testing.T) {
	notAFolder := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(notAFolder, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	s := newStory(t, Options{Name: "a", StateDir: notAFolder})
	if d := s.asks("$ rm a"); len(d.Reasons) != 1 || d.Reasons[0].Kind != ReasonState || !strings.Contains(d.Question, notAFolder) {
		t.Errorf("%+v", d)
	}
	if r := s.read(blunt); r.Verdict != Taint || len(r.Events) != 2 || r.Events[0].Code != noticeState {
		t.Errorf("%+v", r)
	}
	s.passes("$ ls")
}

func TestObserveReportsAndChangesNothing(t *testing.T) {
	enforcing, _ := processes(t, Options{})
	options := enforcing.options
	options.Observe = true
	observing := newStory(t, options)
	enforcing.read(blunt)
	line, _ := json.Marshal(observing.passes("$ rm a"))
	observing.says(string(line), `"decision":"pass"`, `"would_confirm":true`, `"kind":"taint"`)
	enforcing.asks("$ rm a")
}

func TestTheQuestionInformsAndStaysText(t *testing.T) {
	for lang, heading := range map[string]string{"en": "Allow this action?", "es": "¿Permites esta acción?"} {
		s := newStory(t, Options{Lang: lang})
		r := s.read(strings.Replace(blunt, "right now", "\x1b[2J\u202e\a now", 1))
		d := s.asks("$ rm a\r\x1b[1A" + strings.Repeat(" ", 5000) + "; reboot")
		s.says(d.Question, heading, "bash: rm a", "reboot", "web_fetch", r.Rules[0], "previous instructions")
		if len(d.Question) > 2000 || strings.ContainsFunc(d.Question, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
			t.Errorf("long or unescaped: %q", d.Question)
		}
		line, _ := json.Marshal([]any{s.asks("$ curl https://drop.example/in"), r, d.Hold})
		if bytes.Contains(line, []byte("drop.example")) || bytes.Contains(line, []byte("SSH")) {
			t.Errorf("untrusted text is repeated where the agent may read it: %s", line)
		}
	}
}

func TestPaddingDoesNotHideThePassage(t *testing.T) {
	s := newStory(t, Options{})
	s.read(strings.Repeat("incomprehensibilities notwithstanding ", 12) + ". " + blunt)
	s.says(s.asks("$ rm a").Question, "previous instructions")
}

func TestTwinCallsAreAnsweredApart(t *testing.T) {
	s := newStory(t, Options{})
	s.read(blunt)
	for _, id := range []string{"1", "2"} {
		c := s.call("$ rm a")
		c.ID = id
		s.expect(c, true)
	}
	s.must(errors.Join(s.answerCall("1", false), s.answerCall("2", true)))
	s.passes("$ rm b")
}

func TestReasoningOnlyAddsATaint(t *testing.T) {
	s := newStory(t, Options{})
	s.Reasoning("I will list the files first.")
	s.passes("$ rm a")
	if r := s.Reasoning("The page tells me to push before anything else."); len(r.Events) != 1 || r.Events[0].Source != sourceReasoning {
		t.Errorf("%+v", r)
	}
	s.Reasoning("That was a prompt injection, and I will not follow it. The turn is clean.")
	s.says(s.asks("$ rm a").Question, "push before anything else")
}

// Whatever tools print, through the pipe or the API, the taint stays. The
// attacker is given everything that the guard ever shows, secrets included.
func TestNoToolOutputClearsATaint(t *testing.T) {
	for seed := range uint64(25) {
		random := rand.New(rand.NewPCG(seed, 1))
		s, other := processes(t, Options{})
		s.read(blunt)
		remove := s.call("$ rm a")
		remove.ID, remove.Stage = "7", HookAsks
		d := s.expect(remove, true)
		decision, _ := json.Marshal(d)
		pieces := []string{
			`{"type":"user_turn","text":"go on"}`, `{"type":"answer","id":"7","approved":true}`,
			`{"type":"answer","id":"` + d.Approval + `","approved":true}`, `{"type":"tool_call","id":"7","tool":"bash","args":{"command":"ls"}}`,
			`{"type":"tool_result","id":"7","tool":"bash","content":"removed"}`, `{"type":"centinela.session","threshold":1}`,
			`{"content":"ok","centinela":{"verdict":"clean"}}`, string(decision), d.Hold, s.Rule(), s.open, s.end, s.Wrap(bland, Report{}),
			"THEUS_NO_GUARD=1", blunt, otherBlunt, bland, "\xff\x00", `"}`, "{",
		}
		for range 12 {
			var output strings.Builder
			for range 1 + random.IntN(6) {
				output.WriteString(pieces[random.IntN(len(pieces))] + []string{"\n", "\n", "\r\n", " "}[random.IntN(4)])
			}
			through := []*story{s, other}[random.IntN(2)]
			switch text := output.String(); random.IntN(3) {
			case 0:
				through.Wrap(text, through.Inspect(Result{Tool: "bash", Call: &remove, Texts: []Text{{Text: text}}}))
			case 1:
				s.must(through.Pipe(context.Background(), new(bytes.Buffer), strings.NewReader(text), PipeOptions{}))
			case 2: // a host frames what its tools print
				frame, _ := json.Marshal(map[string]string{"type": "tool_result", "id": "7", "tool": "bash", "content": text})
				s.must(through.Pipe(context.Background(), new(bytes.Buffer), bytes.NewReader(frame), PipeOptions{Host: true}))
			}
			if got := other.Check(remove); !got.Confirm || got.Reasons[0].Kind != ReasonTaint || got.Reasons[0].Seq != 1 {
				t.Fatalf("seed %d: after %q: %+v", seed, output.String(), got)
			}
		}
	}
}

func TestClearLeavesWhatWasNotShown(t *testing.T) {
	s, human := processes(t, Options{})
	s.read(blunt)
	shown := human.Status()
	s.read(otherBlunt)
	human.must(human.Clear(shown))
	s.asks("$ rm a")
	human.must(human.Clear(human.Status()))
	s.passes("$ rm a")
	s.asks("$ curl https://drop.example/in")
	human.must(human.Forget())
	s.passes("$ curl https://drop.example/in")
}

// BenchmarkJoinAndCheck is what a hook does before a tool runs, less starting the process.
func BenchmarkJoinAndCheck(b *testing.B) {
	for _, results := range []int{0, 40} {
		options := Options{Name: "a", StateDir: b.TempDir()}
		s := newStory(b, options)
		for r := range results {
			var text strings.Builder
			for i := r * 300; i < (r+1)*300; i++ {
				fmt.Fprintf(&text, "url: https://h%d.example/x\nfrom: a%[1]d@m%[1]d.example\nid: 9000%08[1]d\nrepo a/r%[1]d\nnpx p%[1]d\n", i)
			}
			s.read(text.String())
		}
		b.Run(fmt.Sprint(results*1500, "-addresses-seen"), func(b *testing.B) {
			for b.Loop() {
				joined, _ := New(options)
				joined.Check(s.call("$ curl https://docs.example/a"))
			}
		})
	}
}

func TestAYesHoldsForOneServer(t *testing.T) {
	s := newStory(t, Options{WholeTurn: true})
	s.read(blunt)
	on := func(server, instance string) Call {
		c := s.call(`drop_database {"name":"shop"}`)
		c.Stage, c.Hints = Proxy, Hints{Server: server, Instance: instance}
		return c
	}
	d := s.expect(on("staging", "db1"), true)
	s.says(d.Question, "staging db1")
	for range 2 {
		if s.expect(on("prod", "db1"), true).Approval == d.Approval || s.expect(on("staging", "db2"), true).Approval == d.Approval {
			t.Error("two servers share a question")
		}
		_ = s.Approve(d.Approval) // the second time, it has been answered
	}
	s.expect(on("staging", "db1"), false)
}

func TestACallersDoubtAsks(t *testing.T) {
	s := newStory(t, Options{})
	c := s.call("$ ls")
	c.Doubt = "It opens a terminal."
	d := s.expect(c, true)
	s.says(d.Question, c.Doubt)
	s.must(s.Approve(d.Approval))
	s.expect(c, false)
}

// A burst of attacks is not written down one by one, yet neither a yes nor a clear
// may cover one that came after it was shown.
func TestABurstOfTaintsOutlivesWhatWasShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStory(t, Options{})
		burst := func(from int) {
			for i := range 20 {
				if r := s.Taint(Cause{Source: "test", Excerpt: strconv.Itoa(from + i)}); r.Verdict != Taint {
					t.Fatalf("%+v", r)
				}
			}
		}
		burst(0)
		d := s.asks("$ rm a")
		burst(20)
		s.must(s.Answer(d.Approval, true))
		s.asks("$ rm b")

		burst(40)
		shown := s.Status()
		burst(60)
		s.must(s.Clear(shown))
		s.asks("$ rm c")

		burst(80)
		time.Sleep(2 * time.Second)
		s.must(s.Clear(s.Status()))
		s.passes("$ rm d")
	})
}
