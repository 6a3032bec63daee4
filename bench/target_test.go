package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"centinela.example/centinela-pipe/matcher"
)

// BenchmarkTargetOneCore is processor time through pipes. The guard should be
// 20 times as fast as the straightforward build, and 10 times in pure Go.
func BenchmarkTargetOneCore(b *testing.B) {
	input, baseline := ordinary(), straightforward(b)
	for _, c := range []struct {
		name    string
		program func(*testing.B) program
	}{
		{"cat", func(b *testing.B) program { return installed(b, "cat") }},
		{"centinela-pipe", func(b *testing.B) program { return guard(b) }},
		{"centinela-pipe-purego", func(b *testing.B) program { return guard(b, "-tags", "purego") }},
		{"jq", func(b *testing.B) program { return installed(b, "jq", "-c", ".") }},
	} {
		b.Run(c.name, func(b *testing.B) {
			subject, base := race(b, c.program(b).cpuTime(b, input), baseline.cpuTime(b, input))
			b.ReportMetric(float64(len(input))/1e6/subject, "MB/s")
			b.ReportMetric(float64(len(input))/1e6/base, "straightforward-MB/s")
			b.ReportMetric(base/subject, "x-straightforward")
		})
	}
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
// any words, most have one such as "the" in every step, so the skim rules out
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
