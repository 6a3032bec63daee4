package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"math"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"centinela.example/centinela-pipe/matcher"
)

// BenchmarkTargetOneCore is processor time through pipes, for the guard and its peers
// in turn. Each has its speed, and its ratio to the straightforward build. On unseen
// text the guard's should be 13, and a session should slow it 1.4 times at most.
func BenchmarkTargetOneCore(b *testing.B) {
	plain, baseline := guard(b), straightforward(b)
	type entrant struct {
		name string
		program
	}
	entrants := []entrant{
		{"straightforward", baseline},
		{"session", plain.with("--session", "bench")},
		{"plain", plain},
		{"no-avx512", program{args: plain.args, env: []string{"GODEBUG=cpu.avx512vbmi2=off"}}},
		{"purego", guard(b, "-tags", "purego")},
		{"rg", program{args: []string{"rg", "-F", "--passthru", "-f", baseline.args[1]}}},
		{"jq", program{args: []string{"jq", "-c", "."}}},
	}
	entrants = slices.DeleteFunc(entrants, func(e entrant) bool {
		_, err := exec.LookPath(e.args[0])
		return err != nil
	})
	run := func(b *testing.B, input []byte) {
		best := slices.Repeat([]float64{math.Inf(1)}, len(entrants))
		for b.Loop() {
			for i, e := range entrants {
				best[i] = min(best[i], e.cpuTime(b, input)().Seconds())
			}
		}
		b.ReportMetric(0, "ns/op")
		for i, e := range entrants {
			if b.ReportMetric(float64(len(input))/1e6/best[i], e.name+"-MB/s"); i > 0 {
				b.ReportMetric(best[0]/best[i], e.name+"-x")
			}
		}
	}
	b.Run("unseen", func(b *testing.B) { run(b, unseen(b)) })
	b.Run("ordinary", func(b *testing.B) { run(b, ordinary()) })
}

// BenchmarkTargetTwoCores should be 1.6 or more.
func BenchmarkTargetTwoCores(b *testing.B) {
	if runtime.NumCPU() < 2 {
		b.Skip("one core")
	}
	one, name := guard(b), file(b, bytes.Repeat(ordinary(), 4))
	two := program{args: one.args, cores: "2"}
	subject, base := race(b, two.wallTime(b, name), one.wallTime(b, name))
	b.ReportMetric(base/subject, "x-one-core")
}

// BenchmarkTargetWorstInput is the cost of a byte, which should be at most 8
// times that of ordinary input.
func BenchmarkTargetWorstInput(b *testing.B) {
	p := guard(b)
	for _, hostile := range hostileInputs() {
		b.Run(hostile.name, func(b *testing.B) {
			input := hostile.make(16 << 20)
			subject, base := race(b, p.cpuTime(b, input), p.cpuTime(b, ordinary()))
			perByte := subject / float64(len(input))
			b.ReportMetric(perByte*1e9, "ns/byte")
			b.ReportMetric(perByte/(base/float64(len(ordinary()))), "x-ordinary")
		})
	}
}

// BenchmarkTargetTenTimesInput should be at most 11.
func BenchmarkTargetTenTimesInput(b *testing.B) {
	p := guard(b)
	oneLine := between(`{"content":"`, `All 48 packages built.\n`, "\"}\n")
	for _, c := range []struct {
		name  string
		input func(times int) []byte
	}{
		{"frames", func(times int) []byte { return bytes.Repeat(ordinary(), times) }},
		{"one-line", func(times int) []byte { return oneLine(times * 16 << 20) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			small := p.cpuTime(b, c.input(1))
			// Ten short runs meet as much disturbance as the long one.
			large, base := race(b, p.cpuTime(b, c.input(10)), func() (sum time.Duration) {
				for range 10 {
					sum += small()
				}
				return sum / 10
			})
			b.ReportMetric(large/base, "x-time")
		})
	}
}

// BenchmarkTargetTenTimesRules should be at most 2. It includes compiling them.
// Like the built-in rules, each has three steps with several words in each. With
// any words, most have one such as "the" in every step, so the prefilter rules out
// little. With long ones, one step has only words of six letters or more.
func BenchmarkTargetTenTimesRules(b *testing.B) {
	const alternatives = 4
	extra, p := 9*len(matcher.Builtin().List()), guard(b)
	for _, c := range []struct {
		name     string
		shortest int
	}{{"long-words", 6}, {"any-words", 1}} {
		b.Run(c.name, func(b *testing.B) {
			pool := slices.DeleteFunc(phrases(10*extra*alternatives), func(phrase string) bool { return strings.IndexByte(phrase, ' ') < c.shortest })
			rules := []byte("version: 1\nrules:\n")
			for i := range extra {
				rules = fmt.Appendf(rules, "- {id: bench.rule-%d, summary: A sample., weight: 0.1, max_gap_words: 1, sequence: %s}\n", i, stepsOf(pool[i*alternatives:][:alternatives]))
			}
			subject, base := race(b, p.with("--rules", file(b, rules)).cpuTime(b, ordinary()), p.cpuTime(b, ordinary()))
			b.ReportMetric(subject/base, "x-time")
		})
	}
}

// BenchmarkTargetRoundTrip is the median wait for one frame of 4 KB, which
// should be at most 4 times that through cat.
func BenchmarkTargetRoundTrip(b *testing.B) {
	var lines [][]byte
	for _, r := range ordinaryResults() {
		if len(r.Content) >= frameSize {
			r.Content = strings.ToValidUTF8(r.Content[:frameSize], "")
			lines = append(lines, encode(r))
		}
	}
	trips := func(p program) func([]byte) time.Duration {
		in, out := p.start(b)
		replies := bufio.NewReaderSize(out, 1<<20)
		return func(line []byte) time.Duration {
			start := time.Now()
			must(in.Write(line))
			for len(must(replies.ReadSlice('\n'))) < frameSize { // an event
			}
			return time.Since(start)
		}
	}
	ours, cat := trips(program{args: guard(b).args, cores: fmt.Sprint(runtime.NumCPU())}), trips(installed(b, "cat"))
	var subject, base []time.Duration
	for b.Loop() {
		for i := range 1000 {
			line := lines[i%len(lines)]
			subject, base = append(subject, ours(line)), append(base, cat(line))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(subject)*1e6, "µs")
	b.ReportMetric(median(base)*1e6, "cat-µs")
	b.ReportMetric(median(subject)/median(base), "x-cat")
}

// BenchmarkTargetPeakMemory should be at most 32 MiB, with every worker busy,
// and 4 MiB more for each job beyond two.
func BenchmarkTargetPeakMemory(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("needs /proc")
	}
	const size = 48 << 20
	p := program{args: guard(b).args, cores: "16"}
	measure := func(name string, input func(int) []byte, program func(*testing.B) program) {
		b.Run(name, func(b *testing.B) {
			data, p, peak := input(size), program(b), 0.0
			for b.Loop() {
				peak = max(peak, p.peakMemory(b, data))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(peak, "MiB")
		})
	}
	with := func(args ...string) func(*testing.B) program {
		return func(*testing.B) program { return p.with(args...) }
	}
	usual := func(int) []byte { return ordinary() }
	// Everything at once: long lines, text, repairs and hits.
	mixed := func(size int) []byte {
		var round []byte
		for _, hostile := range hostileInputs() {
			round = append(append(round, hostile.make(1200<<10)...), '\n')
		}
		return bytes.Repeat(round, max(1, size/len(round)))
	}
	measure("straightforward", usual, straightforward)
	measure("ordinary", usual, with())
	for _, hostile := range hostileInputs() {
		measure(hostile.name, hostile.make, with())
	}
	measure("mixed", mixed, with())
	measure("mixed-text", mixed, with("--text"))
	measure("mixed-session", mixed, with("--session", "bench"))
	measure("ordinary-8-jobs", usual, with("--jobs", "8"))
	measure("mixed-8-jobs", mixed, with("--jobs", "8"))
	packed := func(size int) []byte {
		return must(zstd.NewWriter(nil, zstd.WithWindowSize(8<<20), zstd.WithSingleSegment(false))).EncodeAll(mixed(size), nil)
	}
	measure("mixed-from-zstd", packed, with())
	measure("mixed-zstd-both-ways", packed, with("--compress", "zstd"))
}

// peakMemory returns the high-water mark of p's resident memory, in MiB. It is
// read while p runs: the figure that comes with an exit status starts from the
// parent's memory.
func (p program) peakMemory(b *testing.B, input []byte) (peak float64) {
	cmd := p.command(b)
	cmd.Stdin = bytes.NewReader(input)
	must(0, cmd.Start())
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for tick := time.Tick(time.Millisecond); ; {
		select {
		case err := <-done:
			return must(peak, err)
		case <-tick:
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			var kib float64
			if _, rest, ok := strings.Cut(string(status), "VmHWM:"); ok {
				must(fmt.Sscan(rest, &kib))
			}
			peak = max(peak, kib/1024)
		}
	}
}
