package bench

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"strings"
	"testing"
)

// BenchmarkArm64Instructions counts the instructions that a byte of ordinary input
// takes on arm64, with the NEON kernels and in portable Go. Times under an emulator
// would mean nothing. The kernel and the Go scheduler are left out.
// With -v it also gives the count of each costly function.
func BenchmarkArm64Instructions(b *testing.B) {
	qemu := installed(b, "qemu-aarch64", "-d", "in_asm,exec,nochain", "-D", "/dev/fd/3")
	upTo := func(size int) []byte {
		input := ordinary()[:min(size, len(ordinary()))]
		return input[:bytes.LastIndexByte(input, '\n')+1]
	}
	// The difference between two inputs leaves out start-up, and tables made at first use.
	short, long := upTo(128<<10), upTo(1152<<10)
	b.Setenv("GOOS", "linux")
	b.Setenv("GOARCH", "arm64")
	perByte := func(buildFlags ...string) (total float64) {
		p := qemu.with(guard(b, buildFlags...).args...)
		before := p.instructions(b, short)
		for function, count := range p.instructions(b, long) {
			if byTheClock(function) {
				continue
			}
			share := float64(count-before[function]) / float64(len(long)-len(short))
			if total += share; share >= 0.1 && testing.Verbose() {
				b.Logf("%5.2f %s %s", share, function, buildFlags)
			}
		}
		return total
	}
	for b.Loop() {
		neon, portable := perByte(), perByte("-tags", "purego")
		b.ReportMetric(neon, "instructions/byte")
		b.ReportMetric(portable, "purego-instructions/byte")
		b.ReportMetric(portable/neon, "x-fewer")
	}
	b.ReportMetric(0, "ns/op")
}

// byTheClock reports whether a function is the Go runtime's, other than for copying,
// clearing or comparing memory. The scheduler works by the clock, so its share would
// grow with the emulator's slowness, and count against the slower build.
func byTheClock(function string) bool {
	return strings.HasPrefix(function, "internal/runtime/") || strings.HasPrefix(function, "runtime.") && !strings.HasPrefix(function, "runtime.mem")
}

// instructions runs an emulator that logs to descriptor 3, and returns how many
// instructions each function ran.
func (p program) instructions(b *testing.B, input []byte) map[string]int {
	log, logged, err := os.Pipe()
	must(0, err)
	defer log.Close()
	cmd := p.command(b)
	cmd.Stdin, cmd.ExtraFiles = must(os.Open(file(b, input))), []*os.File{logged}
	defer cmd.Stdin.(io.Closer).Close()
	cmd.Env = append(cmd.Env, "GOGC=off", "GOMEMLIMIT=off", "GODEBUG=asyncpreemptoff=1")
	must(0, cmd.Start())
	must(0, logged.Close())
	counts := countLogged(b, log)
	must(0, cmd.Wait())
	return counts
}

// countLogged reads QEMU's log. That lists each block of straight code once, after
// "IN:" and an instruction a line, and then gives a "Trace" line each time it runs.
func countLogged(b *testing.B, log io.Reader) map[string]int {
	type block struct {
		function   string
		size, runs int
	}
	var (
		all       []*block
		byAddress = map[string]*block{}
	)
	lines := bufio.NewScanner(log)
	for lines.Scan() {
		switch line := lines.Bytes(); {
		case bytes.HasPrefix(line, []byte("IN:")):
			all = append(all, &block{function: string(bytes.TrimSpace(line[len("IN:"):]))})
		case bytes.HasPrefix(line, []byte("0x")):
			last := all[len(all)-1]
			if last.size++; last.size == 1 {
				address, _, _ := bytes.Cut(line, []byte(":"))
				byAddress[string(bytes.TrimLeft(address, "0x"))] = last
			}
		case bytes.HasPrefix(line, []byte("Trace")):
			_, address, _ := bytes.Cut(line, []byte("/"))
			address, _, _ = bytes.Cut(address, []byte("/"))
			run := byAddress[string(bytes.TrimLeft(address, "0"))]
			if run == nil {
				b.Fatalf("QEMU ran a block that it has not listed: %s", line)
			}
			run.runs++
		}
	}
	must(0, lines.Err())
	counts := map[string]int{}
	for _, one := range all {
		counts[one.function] += one.size * one.runs
	}
	return counts
}
