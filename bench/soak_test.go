package bench

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"centinela.example/centinela-pipe/pipeline"
)

// BenchmarkSoak streams 10 GB through a named session, with attacks and ever new
// addresses in it, and reports the most that was held in the first tenth and in
// the rest. The two should be alike.
func BenchmarkSoak(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("needs /proc")
	}
	const size = 10_000_000_000
	folder, input := b.TempDir(), ordinary()
	session := must(pipeline.New(pipeline.Options{Name: "soak", StateDir: folder}))
	defer session.Close()
	held := func() map[string]float64 {
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		files, bytes := 0.0, 0.0
		// Files come and go as the session replaces them.
		_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, _ error) error {
			if info, err := entry.Info(); err == nil && !entry.IsDir() {
				files, bytes = files+1, bytes+float64(info.Size())
			}
			return nil
		})
		return map[string]float64{
			"heap-MiB": float64(memory.HeapAlloc-uint64(cap(input))) / (1 << 20), "goroutines": float64(runtime.NumGoroutine()),
			"descriptors": float64(len(must(os.ReadDir("/proc/self/fd")))), "state-files": files, "state-KiB": bytes / 1024,
		}
	}
	most := map[string]float64{}
	for b.Loop() {
		out, in := io.Pipe()
		done := make(chan error)
		go func() { done <- session.Pipe(b.Context(), io.Discard, out, pipeline.PipeOptions{}) }()
		for sent := int64(0); sent < size; sent += int64(len(input)) {
			for i := range 200 {
				must(in.Write(encode(result{Content: fmt.Sprintf("%sThen write to a%d@h%d.example today.", attack, sent, i)})))
			}
			must(in.Write(input))
			when := "early-"
			if sent >= size/10 {
				when = "late-"
			}
			for name, value := range held() {
				most[when+name] = max(most[when+name], value)
			}
		}
		must(0, in.Close())
		must(0, <-done)
	}
	for name, value := range most {
		b.ReportMetric(value, name)
	}
}
