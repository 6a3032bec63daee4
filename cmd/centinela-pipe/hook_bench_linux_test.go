package main

import (
	"bytes"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// BenchmarkHookGrowth gives a hook a result of 6 MB and one of 60 MB, and reports
// the ratio of their times and the larger one's peak memory.
func BenchmarkHookGrowth(b *testing.B) {
	for name, shape := range map[string][3]string{
		"one text":     {`"`, `ok  \tshop.example/cart\t0.021s\tSee https://ci.example/run/7 for the report.\n`, `"`},
		"tiny strings": {`[`, `{"row":7,"cell":"x"},`, `0]`},
	} {
		megabyte := strings.Repeat(shape[1], 1e6/len(shape[1]))
		run := func(b *testing.B, megabytes int) (seconds, peakMiB float64) {
			// A child's peak is at least its parent's, so the event is never whole here.
			parts := []io.Reader{strings.NewReader(`{"hook_event_name":"PostToolUse","tool_name":"mcp__ci__log","tool_input":{},"tool_response":` + shape[0])}
			for range megabytes {
				parts = append(parts, strings.NewReader(megabyte))
			}
			cmd := exec.Command(programName, "hook", "claude", "--deadline", "10m", "--session", "growth", "--state-dir", b.TempDir())
			cmd.Env, cmd.Stdin = cleanEnvironment(b), io.MultiReader(append(parts, strings.NewReader(shape[2]+"}"))...)
			if out, err := cmd.Output(); err != nil || bytes.Contains(out, []byte("the guard failed")) {
				b.Fatalf("%v\n%s", err, out)
			}
			state := cmd.ProcessState
			return (state.UserTime() + state.SystemTime()).Seconds(), float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				small, _ := run(b, 6)
				large, peak := run(b, 60)
				b.ReportMetric(large/small, "x-time")
				b.ReportMetric(peak, "peak-MiB")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
