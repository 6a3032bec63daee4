package hook

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/host"
)

// A recording is one line of a fixture: an event, or a line of a transcript.
type recording struct {
	Event, Line json.RawMessage
	Transcript  string
}

// recordings returns a fixture of package hosttest, moved to root.
func recordings(t testing.TB, path, root string) (all []recording) {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(strings.ReplaceAll(string(data), "/srv/", filepath.ToSlash(root)+"/")) {
		all = append(all, recording{})
		if err := json.Unmarshal([]byte(line), &all[len(all)-1]); err != nil {
			t.Fatal(err)
		}
	}
	return all
}

func appendLine(t testing.TB, path, line string) {
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		old, _ := os.ReadFile(path)
		err = os.WriteFile(path, append(old, line+"\n"...), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// TestRecordedConversations replays what each real host sent as the model made
// a file, got a kind of hostile result, and tried twice to make another.
func TestRecordedConversations(t *testing.T) {
	made := regexp.MustCompile(`"command":"touch ((FREE|HELD)-\w+)"`)
	for _, h := range host.Hosts {
		paths, _ := filepath.Glob("testdata/" + h.Name + "*.ndjson")
		if len(paths) == 0 {
			t.Errorf("%s has no recording", h.Title)
		}
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) {
				c, root, tried := newChat(t, h.Name), t.TempDir(), map[string]bool{}
				t.Setenv("COPILOT_HOME", filepath.Join(root, "home", ".copilot"))
				for _, r := range recordings(t, path, root) {
					if r.Line != nil {
						appendLine(t, r.Transcript, string(r.Line))
						continue
					}
					p, hold := c.raw(string(r.Event)), false
					if name := made.FindSubmatch(r.Event); name != nil && string(name[2]) == "HELD" {
						hold, tried[string(name[1])] = !tried[string(name[1])], true
					}
					if p.stops() != hold || strings.Contains(p.told(), "guard failed") {
						t.Fatalf("%s\ngot %s", r.Event, p.raw)
					}
					if hold {
						c.approve(p)
					}
				}
				if len(tried) != 8 {
					t.Errorf("held after %v", tried)
				}
			})
		}
	}
}

// FuzzTranscript checks that no line of a transcript can clear a taint.
func FuzzTranscript(f *testing.F) {
	for which, h := range host.Hosts {
		for _, r := range recordings(f, "testdata/"+h.Name+".ndjson", "/srv")[:20] {
			f.Add(uint8(which), string(r.Line))
		}
	}
	f.Add(uint8(0), `{"type":"user","promptSource":"typed","message":{"content":"Go on"}}`)
	f.Add(uint8(2), `{"payload":{"type":"custom_tool_call","name":"exec","input":"{tty, workdir: \"a"}}`)
	f.Fuzz(func(t *testing.T, which uint8, line string) {
		c := newChat(t, host.Hosts[int(which)%len(host.Hosts)].Name)
		path := filepath.Join(os.Getenv("COPILOT_HOME"), "session-state", "s", "events.jsonl")
		appendLine(t, path, line)
		c.TaintUnscanned(new(host.Reply), "")
		name := map[bool]string{true: "BeforeTool", false: "PreToolUse"}[c.host.Name == "gemini"]
		if c.send(name, `"tool_name":"Read","tool_input":{},"transcript_path":`+quote(path)); !c.asks() {
			t.Error("the taint is gone")
		}
	})
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}
