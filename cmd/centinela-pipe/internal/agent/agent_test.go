package agent

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// TestMain lets the test binary play a hook, which prints its host, and an
// agent, which starts hooks in various ways.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "as-hook":
		fmt.Println(findHost().name())
	case "as-agent":
		for _, launcher := range [][]string{
			nil,
			{"sh", "-c", `"$@"; true`, "sh"},
			{"env", "A=1", "sh", "-c", `sh -c '"$@"; true' sh "$@" | cat`, "sh"},
			{"sh", os.Args[1]},
		} {
			argv := append(launcher, os.Args[0], "as-hook")
			cmd := exec.Command(argv[0], argv[1:]...)
			cmd.Stdin = strings.NewReader("")
			out, err := cmd.Output()
			fmt.Println(strings.TrimSpace(string(out)), err)
		}
	default:
		os.Exit(m.Run())
	}
}

func TestRealProcesses(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		t.Skip("needs sh and a list of processes")
	}
	wrapper := filepath.Join(t.TempDir(), "wrapper.sh")
	if err := os.WriteFile(wrapper, []byte("\"$@\"\ntrue\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		cmd := exec.Command(os.Args[0], wrapper, "as-agent")
		out, err := cmd.Output()
		first, _, _ := strings.Cut(string(out), "\n")
		if err != nil || !strings.HasPrefix(first, fmt.Sprintf("agent-%d-", cmd.Process.Pid)) || string(out) != strings.Repeat(first+"\n", 4) {
			t.Errorf("the hooks of agent %d found:\n%s%v", cmd.Process.Pid, out, err)
		}
	}
}

func TestLaunchers(t *testing.T) {
	self := process{streams: [2]string{"pipe:[1]", "pipe:[2]"}, streamsKnown: true}
	for line, want := range map[string]bool{
		"/bin/sh|-c|x": true, "bash|-lc|x": true, `C:\Windows\CMD.EXE|/d|/s|/C|x`: true, "pwsh|-NoProfile|-Command|x": true,
		"npm exec @scope/server": true, "node|/usr/bin/npx|x": true, `node.exe|C:\npm\bin\npx-cli.js`: true, "uvx|x": true,
		"bash|wrapper.sh": true, "/opt/my tools/centinela-pipe|run": true,
		"-zsh": false, "bash|--norc": false, "bash|-i": false, "claude|-c": false, "node|/usr/bin/gemini": false,
		"python3|-c|x": false, "bun|agent.ts": false,
	} {
		if got := launches(process{args: strings.Split(line, "|")}, self); got != want {
			t.Errorf("%s: launcher is %v", line, got)
		}
	}
	if !launches(process{args: []string{"unheard-of"}, streams: self.streams, streamsKnown: true}, self) {
		t.Error("a process that hands on both pipes is taken for the agent")
	}
	if launches(process{args: []string{"bash", "agent.sh"}, streamsKnown: true}, self) {
		t.Error("a script that reads our output is taken for a launcher")
	}
}

func TestSearchEnds(t *testing.T) {
	shell := []string{"sh", "-c", "x"}
	for name, table := range map[string]map[int]process{
		"hidden parent":      {},
		"hidden grandparent": {2: {pid: 2, parent: 3, args: shell}},
		"reused id":          {2: {pid: 2, parent: 3, args: shell}, 3: {pid: 3, started: 9}},
		"cycle":              {2: {pid: 2, parent: 2, args: shell}},
	} {
		host := hostOf(process{pid: 5, parent: 2, started: 5}, func(pid int) (process, error) {
			if p, ok := table[pid]; ok {
				return p, nil
			}
			return process{}, errors.New("no such process")
		})
		if host.pid != 2 {
			t.Errorf("%s: found %d", name, host.pid)
		}
	}
}

func TestWhoSharesASession(t *testing.T) {
	// A step is HOST:WHO:SESSION, and steps share a session just if they share
	// its letter. WHO is "proxy" for one that starts, >ARGS for a call that
	// reaches one, or a hook's CONVERSATION, with <PARENT or >ARGS.
	for name, story := range map[string]string{
		"hook first":         "h:one:A h:proxy:A h:one:A",
		"proxy first":        "h:proxy:A h:one:A",
		"two agents":         "h:proxy:A g:proxy:B h:one:A g:two:B",
		"two windows":        "h:proxy:A h:one:A h:two:B h:one:A h:two:B",
		"their calls cross":  "h:proxy:A h:one>x:A h:two>y:B h:>x:A h:one:A h:>y:B h:>z:A",
		"cleared":            "h:proxy:A h:one:A h:two:B h:>x:B",
		"resumed":            "h:one:A g:one:A g:proxy:A",
		"resumed with proxy": "h:one:A g:proxy:B g:one:A g:>x:A",
		"subagents":          "h:one:A h:two:B h:sub<one:A h:subsub<sub:A",
		"unknown launcher":   "h:one:A g:one:A f:one:A e:two:B",
		"no id":              "h:one:A h::A g::B",
		"id is a path":       "h:one:A h:../../x:B h:../../x:B",
	} {
		r := recordsIn(t.TempDir())
		sessions, letters := map[string]string{}, map[string]string{}
		for step := range strings.FieldsSeq(story) {
			var got string
			parts := strings.Split(step, ":")
			who, args, _ := strings.Cut(parts[1], ">")
			who, parent, _ := strings.Cut(who, "<")
			switch host := parts[0]; {
			case who == "proxy":
				got = r.proxy(host)
			case who == "" && args != "":
				got = r.call(host, args)
			default:
				got = r.hook(host, Visit{who, parent, args})
			}
			if sessions[parts[2]] == "" && letters[got] == "" {
				sessions[parts[2]], letters[got] = got, parts[2]
			}
			if sessions[parts[2]] != got {
				t.Errorf("%s: %s got session %s", name, step, letters[got])
			}
		}
	}
}

func TestWithoutRecords(t *testing.T) {
	for _, dir := range []string{"", os.DevNull} {
		if hook, proxy := HookSession(dir, Visit{Conversation: "one"}), ProxySession(dir); hook == "" || hook != proxy || hook != CommandSession(dir) {
			t.Errorf("in %q: %q and %q", dir, hook, proxy)
		}
	}
}

func TestSweep(t *testing.T) {
	r := recordsIn(t.TempDir())
	r.hook("old", Visit{Conversation: "one"})
	long := time.Now().Add(-2 * lifetime)
	paths, _ := filepath.Glob(filepath.Join(string(r), "*"))
	for _, path := range append(paths, filepath.Join(string(r), "old", currentFile)) {
		if err := os.Chtimes(path, long, long); err != nil {
			t.Fatal(err)
		}
	}
	r.hook("new", Visit{Conversation: "two"})
	if left, _ := os.ReadDir(string(r)); len(left) != len(paths) {
		t.Errorf("left: %v", left)
	}
}

func TestRecordsOfTheFirstRelease(t *testing.T) {
	r := recordsIn(t.TempDir())
	r.write("unused", record{Session: "made the folder"})
	old := `{"version":1,"session":"agent-7-abcdef01","host":"agent-7-abcdef01"}`
	if err := os.WriteFile(filepath.Join(string(r), "chat-"+digest("one")), []byte(old), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := r.hook("h", Visit{Conversation: "one"}); got != "agent-7-abcdef01" {
		t.Errorf("the conversation moved to %s", got)
	}
}
