package stream

import (
	"bytes"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"centinela.example/centinela-pipe/frame"
)

// An idleGuard finds nothing in frames.
type idleGuard struct {
	Guard
	Reading
}

func (g idleGuard) NewReading() Reading       { return g }
func (idleGuard) Write(p []byte) (int, error) { return len(p), nil }
func (idleGuard) Break()                      {}
func (idleGuard) Finish(Origin, bool, bool)   {}
func (idleGuard) Record() *Report             { return new(Report) }
func (idleGuard) Release()                    {}
func (idleGuard) Settle()                     {}

func TestWorkersStarted(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(6))
	line := []byte(`{"content":"` + strings.Repeat("row ", 1000) + "\"}\n")
	plain := bytes.Repeat(line, 12*readSize/len(line))
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	packed := encoder.EncodeAll(plain, nil)
	for _, c := range []struct {
		input      []byte
		most, want int
	}{{plain, 1, 1}, {plain, 5, 5}, {plain, 9, 6}, {line, 5, 1}, {packed, 1, 1}, {packed, 2, 1}, {packed, 5, 4}} {
		s, err := New(io.Discard, bytes.NewReader(c.input), Config{
			Guard: idleGuard{}, Markers: frame.Markers{Open: "(", Close: ")", Secret: "0123456789abcdef", Defused: "----------------"},
			Workers: c.most, MaxFrame: 1 << 20,
		})
		if err == nil {
			err = s.Run(t.Context(), nil)
		}
		if err != nil {
			t.Fatal(err)
		}
		if s.workers != c.want {
			t.Errorf("%d bytes and up to %d workers: %d started, want %d", len(c.input), c.most, s.workers, c.want)
		}
	}
}
