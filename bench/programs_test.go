package bench

import (
	"bytes"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A program is a command line, to be run on one core unless cores says more.
type program struct {
	args  []string
	cores string
	env   []string
}

func build(b *testing.B, pkg string, flags ...string) string {
	b.Helper()
	binary := filepath.Join(b.TempDir(), "program.exe")
	cmd := exec.Command("go", append(append([]string{"build", "-o", binary}, flags...), pkg)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("building %s: %v\n%s", pkg, err, out)
	}
	return binary
}

func guard(b *testing.B, buildFlags ...string) program {
	b.Helper()
	return program{args: []string{build(b, "../cmd/centinela-pipe", buildFlags...)}}
}

func straightforward(b *testing.B) program {
	b.Helper()
	return program{args: []string{build(b, "./internal/straightforward"), file(b, []byte(strings.Join(phrases(phraseCount), "\n")))}}
}

// installed returns a program of the system's, or skips the benchmark.
func installed(b *testing.B, args ...string) program {
	b.Helper()
	if _, err := exec.LookPath(args[0]); err != nil {
		b.Skip(err)
	}
	return program{args: args}
}

func file(b *testing.B, data []byte) string {
	b.Helper()
	name := filepath.Join(b.TempDir(), "input")
	must(0, os.WriteFile(name, data, 0o600))
	return name
}

func (p program) with(args ...string) program {
	return program{args: append(p.args[:len(p.args):len(p.args)], args...), cores: p.cores, env: p.env}
}

// command leaves out the user's own settings.
func (p program) command(b *testing.B) *exec.Cmd {
	cmd := exec.Command(p.args[0], p.args[1:]...)
	cmd.Dir = b.TempDir()
	if p.cores == "" {
		p.cores = "1"
	}
	cmd.Env = []string{"GOMAXPROCS=" + p.cores, "XDG_CONFIG_HOME=" + cmd.Dir, "XDG_STATE_HOME=" + cmd.Dir, "TMPDIR=" + cmd.Dir, "TMP=" + cmd.Dir}
	cmd.Env = append(cmd.Env, p.env...)
	return cmd
}

type byteCounter int

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

// cpuTime returns a measure of the user and system time that p takes for input,
// with a pipe at each end.
func (p program) cpuTime(b *testing.B, input []byte) func() time.Duration {
	return func() time.Duration {
		var written byteCounter
		cmd := p.command(b)
		cmd.Stdin, cmd.Stdout = bytes.NewReader(input), &written
		if err := cmd.Run(); err != nil || int(written) < len(input)/2 {
			b.Fatalf("%v wrote %d bytes for %d: %v", p.args, written, len(input), err)
		}
		return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
}

// wallTime returns a measure of how long p takes from a file to the null device.
func (p program) wallTime(b *testing.B, name string) func() time.Duration {
	return func() time.Duration {
		input := must(os.Open(name))
		defer input.Close()
		cmd := p.command(b)
		cmd.Stdin = input
		start := time.Now()
		must(0, cmd.Run())
		return time.Since(start)
	}
}

// start runs p with a pipe at each end, until the benchmark is over.
func (p program) start(b *testing.B) (io.Writer, io.Reader) {
	cmd := p.command(b)
	in, out := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	must(0, cmd.Start())
	b.Cleanup(func() {
		must(0, in.Close())
		must(0, cmd.Wait())
	})
	return in, out
}

// race takes both measures in turn, and returns the best of each in seconds:
// whatever else the machine does can only add to a time.
func race(b *testing.B, subject, baseline func() time.Duration) (float64, float64) {
	s, base := math.Inf(1), math.Inf(1)
	for b.Loop() {
		s, base = min(s, subject().Seconds()), min(base, baseline().Seconds())
	}
	b.ReportMetric(0, "ns/op")
	return s, base
}
