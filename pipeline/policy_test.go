package pipeline

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// The last call of each model-written run gets the decision that it wants.
func TestCalls(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE"} {
		t.Setenv(name, home)
	}
	t.Setenv("XDG_STATE_HOME", filepath.Join(home, ".local", "state"))
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, ".config"))
	data, err := os.ReadFile("testdata/calls.ndjson")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		var run struct {
			ID, Want string
			Lines    []struct {
				Type, Tool, Content string
				Args                json.RawMessage
			}
		}
		if err := json.Unmarshal([]byte(line), &run); err != nil {
			t.Fatal(err)
		}
		s, err := New(Options{Policy: Policy{ProtectedPaths: []string{"~/.config/centinela-pipe"}}})
		if err != nil {
			t.Fatal(err)
		}
		var last Decision
		for _, l := range run.Lines {
			switch l.Type {
			case "tool_result":
				s.Inspect(Result{Tool: l.Tool, Texts: []Text{{Text: l.Content}}})
			case "tool_call":
				last = s.Check(Call{Tool: l.Tool, Args: l.Args, Dir: filepath.Join(home, "project")})
			}
		}
		if _ = s.Close(); last.Confirm != (run.Want == "confirm") {
			t.Errorf("%s: want %s, got %+v", run.ID, run.Want, last.Reasons)
		}
	}
}

// costlyCalls are calls that have been slow or large, or could be, by their size n.
var costlyCalls = map[string]func(n int) (tool string, args any){
	"folders":   shellCall("", "cd .;", "echo >a;"),
	"deeper":    shellCall("", "cd a;", "rm b;"),
	"chain":     shellCall("ls", "&&cd a", "|cat"),
	"doubling":  shellCall("a=x;", "a=$a$a;", "rm $a;"),
	"variables": shellCall("a="+strings.Repeat("x", 1000)+";rm ", "$a ", "$a"),
	"braces":    shellCall("rm ", "{a,b}", " {a,b}{c,d}"),
	"globs":     shellCall("rm ", "**/", " */*/*"),
	"piped":     shellCall("find a", "|read b", "|xargs rm"),
	"found":     shellCall("find", " a", " -exec rm {} +"),
	"nested":    shellCall("env env env sh -c 'rm", " a", "';'"),
	"mentions":  shellCall("python -c '", "x.claude/a ", "a/.claude/b "),
	"command": func(n int) (string, any) {
		return "bash", map[string]string{"command": strings.Repeat("echo a line of a long script >f\n", 12*n)}
	},
	"file": func(n int) (string, any) {
		return "Write", map[string]string{"file_path": "a", "content": strings.Repeat("see docs.example/a for a line.\n", 12*n)}
	},
	"numbers": func(n int) (string, any) { return "send", make([]int, 180*n) },
	"query": func(n int) (string, any) {
		return "query", map[string]string{"q": strings.Repeat("select (a); ", 30*n)}
	},
}

func shellCall(start, first, second string) func(int) (string, any) {
	return func(n int) (string, any) {
		return "bash", map[string]string{"command": start + strings.Repeat(first, n) + strings.Repeat(second, n)}
	}
}

func costlyCheck(t testing.TB, name string, n int) (check func(), size int) {
	tool, value := costlyCalls[name](n)
	args, _ := json.Marshal(value)
	s, err := New(Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	s.Inspect(Result{Texts: []Text{{Text: blunt}}})
	dir := t.TempDir()
	return func() { s.Check(Call{Tool: tool, Args: args, Dir: dir}) }, len(args)
}

func TestACallsCostGrowsNoFasterThanItsSize(t *testing.T) {
	if testing.Short() {
		t.Skip("slow, and the race detector, which runs with -short, empties pools at random")
	}
	allocated := func(name string, n int) float64 {
		check, _ := costlyCheck(t, name, n)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		check()
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	for name := range costlyCalls {
		if small, large := allocated(name, 400), allocated(name, 4000); large > 25*small {
			t.Errorf("%s: ten times the call took %.0f times the memory", name, large/small)
		}
	}
}

// At 40,000 the last four are calls of 15 MB.
func BenchmarkCheck(b *testing.B) {
	for name := range costlyCalls {
		for _, n := range []int{400, 4000, 40_000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				check, size := costlyCheck(b, name, n)
				b.SetBytes(int64(size))
				b.ReportAllocs()
				for b.Loop() {
					check()
				}
			})
		}
	}
}
