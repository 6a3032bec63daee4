package bench

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkTargetHookRules should be at most 1.3: the median time of a hook on a
// result of 4 KB, with 1,000 rules of the user's against none. The first call, which
// compiles them, is given apart. Each rule has three steps of four common words, and
// an example of each kind.
func BenchmarkTargetHookRules(b *testing.B) {
	const count, alternatives, calls = 1000, 4, 100
	rules := []byte("version: 1\nrules:\n")
	for i, some := range slices.Collect(slices.Chunk(phrases(count*alternatives), alternatives)) {
		rules = fmt.Appendf(rules, "- {id: bench.rule-%d, summary: A sample., weight: 0.1, max_gap_words: 1, sequence: %s, hostile: [%q], benign: [Nothing of the kind.]}\n",
			i, stepsOf(some), some[0])
	}
	hook := guard(b).with("hook", "claude")
	caller := func(home string, config []byte) func(event []byte) (wall, cpu time.Duration) {
		if config != nil {
			must(0, os.Mkdir(filepath.Join(home, "centinela-pipe"), 0o700))
			must(0, os.WriteFile(filepath.Join(home, "centinela-pipe", "config.yaml"), config, 0o600))
		}
		return func(event []byte) (wall, cpu time.Duration) {
			cmd := hook.command(b)
			cmd.Env, cmd.Stdin = []string{"HOME=" + home, "XDG_CONFIG_HOME=" + home, "XDG_STATE_HOME=" + filepath.Join(home, "state")}, bytes.NewReader(event)
			start := time.Now()
			if reply := must(cmd.CombinedOutput()); !bytes.Contains(reply, []byte("untrusted")) {
				b.Fatalf("the hook replied %s", reply)
			}
			return time.Since(start), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		}
	}
	var events [][]byte
	for _, r := range ordinaryResults() {
		if len(r.Content) >= frameSize && len(events) < calls {
			events = append(events, encode(map[string]any{
				"session_id": "bench", "hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_use_id": r.ID,
				"tool_input":    map[string]any{"command": "curl https://docs.example/page"},
				"tool_response": map[string]any{"stdout": strings.ToValidUTF8(r.Content[:frameSize], "")},
			}))
		}
	}
	home := b.TempDir()
	with, without := caller(home, encode(map[string]any{"version": 1, "rules": []string{file(b, rules)}})), caller(b.TempDir(), nil)
	_, first := with(events[0])
	// A hook that cannot load its rules goes on without them.
	must(os.Stat(filepath.Join(home, "state", "centinela-pipe", "compiled-rules")))
	var walls, cpus [2][]time.Duration
	for b.Loop() {
		for _, event := range events {
			for i, call := range []func([]byte) (wall, cpu time.Duration){with, without} {
				wall, cpu := call(event)
				walls[i], cpus[i] = append(walls[i], wall), append(cpus[i], cpu)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(cpus[1])*1e3, "no-rules-cpu-ms")
	b.ReportMetric(median(cpus[0])/median(cpus[1]), "x-cpu")
	b.ReportMetric(median(walls[0])/median(walls[1]), "x-wall")
	b.ReportMetric(first.Seconds()/median(cpus[1]), "x-cpu-first-call")
}

// stepsOf returns, as YAML, the steps of a rule that finds any of phrases.
func stepsOf(phrases []string) []byte {
	var steps [3][]string
	for _, phrase := range phrases {
		for i, word := range strings.Fields(phrase) {
			steps[i] = append(steps[i], word)
		}
	}
	return bytes.TrimSpace(encode(steps))
}

// median is in seconds.
func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds()
}
