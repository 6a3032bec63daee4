//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// A host goes ahead when a hook times out, so the hook must answer first,
// whatever it is stuck on.
func TestHookKeepsItsDeadline(t *testing.T) {
	const (
		call   = `{"session_id":"a","hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"touch a"}}`
		result = `{"session_id":"a","hook_event_name":"PostToolUse","tool_name":"Bash","tool_response":"ok"}`
	)
	for _, stuck := range []string{"input", "settings", "state"} {
		t.Run(stuck, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			hook := func(input io.Reader, flags ...string) string {
				cmd := exec.Command("centinela-pipe", append([]string{"hook", "codex"}, flags...)...)
				cmd.Stdin, cmd.Env = input, []string{"HOME=" + home}
				out, err := cmd.Output()
				if err != nil {
					t.Fatal(err)
				}
				return string(out)
			}
			hampered := func(event string) string {
				flags, input := []string{"--deadline", "500ms"}, io.Reader(strings.NewReader(event))
				switch stuck {
				case "input":
					r, w, _ := os.Pipe()
					defer w.Close()
					_, _ = w.WriteString(strings.TrimSuffix(event, "}"))
					input = r
				case "settings":
					_ = syscall.Mkfifo(filepath.Join(home, "audit"), 0o600)
					flags = append(flags, "--audit", filepath.Join(home, "audit"), "--rules", filepath.Join(home, "audit"), "--config", filepath.Join(home, "audit"))
				case "state":
					locks, _ := filepath.Glob(filepath.Join(home, ".local/state/centinela-pipe/sessions/*/lock"))
					file, err := os.Open(locks[0])
					if err != nil || syscall.Flock(int(file.Fd()), syscall.LOCK_EX) != nil {
						t.Fatal("cannot take the lock: ", err)
					}
					defer file.Close()
				}
				return hook(input, flags...)
			}

			if out := hook(strings.NewReader(call)); out != "" {
				t.Fatalf("a clean call: %s", out)
			}
			if out := hampered(call); !strings.Contains(out, "ran out of time") || !strings.Contains(out, `"deny"`) {
				t.Errorf("a call: %s", out)
			}
			if out := hampered(result); !strings.Contains(out, "not scanned") {
				t.Errorf("a result: %s", out)
			}
			if out := hook(strings.NewReader(call)); !strings.Contains(out, `"deny"`) {
				t.Errorf("the next call: %s", out)
			}
		})
	}
}
