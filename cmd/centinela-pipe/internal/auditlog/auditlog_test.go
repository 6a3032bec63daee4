package auditlog

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func TestWritersInterleaveInOneZstdStream(t *testing.T) {
	path := filepath.Join(t.TempDir(), "logs", "audit.ndjson.zst")
	var writers [2]io.Writer
	for i := range writers {
		var err error
		if writers[i], err = Open(path); err != nil {
			t.Fatal(err)
		}
	}
	for i, record := range []string{"one\n", "two\n", "three\n"} {
		if _, err := io.WriteString(writers[i%2], record); err != nil {
			t.Fatal(err)
		}
	}
	data, _ := os.ReadFile(path)
	decoder, _ := zstd.NewReader(nil)
	defer decoder.Close()
	if got, err := decoder.DecodeAll(data, nil); err != nil || string(got) != "one\ntwo\nthree\n" {
		t.Errorf("%q, %v", got, err)
	}
}

func record(n int) string {
	return fmt.Sprintf(`{"v":1,"type":"detection","seq":%d,"rules":["%s"]}`+"\n", n, strings.Repeat("a.rule ", n%5*9))
}

func add(t *testing.T, path string, n int) {
	t.Helper()
	w, err := Open(path)
	if err == nil {
		_, err = io.WriteString(w, record(n))
	}
	if err != nil {
		t.Error(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if strings.HasSuffix(path, ".zst") && err == nil {
		decoder, _ := zstd.NewReader(nil)
		defer decoder.Close()
		data, err = decoder.DecodeAll(data, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path string, pieces ...[]byte) {
	t.Helper()
	if err := os.WriteFile(path, slices.Concat(pieces...), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestARecordCutAnywhereSpoilsNoOther(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.zst")
	frame := func(n int) []byte {
		data, _ := compress([]byte(record(n)))
		return data
	}
	// The first release wrote no marks, and went on after a torn frame.
	released := func(n int) []byte { return bytes.TrimSuffix(frame(n), []byte(soundMark)) }
	for cut := range len(frame(2)) {
		torn, survives := frame(2)[:cut], ""
		if cut >= len(released(2)) {
			survives = record(2)
		}
		for want, pieces := range map[string][][]byte{
			survives:             {torn},
			record(1) + survives: {frame(1), torn},
			record(1) + survives + record(3) + record(4): {released(1), torn, released(3), released(4)},
		} {
			write(t, path, pieces...)
			add(t, path, 8)
			add(t, path, 9)
			if got := read(t, path); got != want+record(8)+record(9) {
				t.Fatalf("cut at %d: %s", cut, got)
			}
		}
	}
}

func TestATornLineIsEnded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.ndjson")
	write(t, path, []byte(record(1)+record(2)[:20]))
	if add(t, path, 3); read(t, path) != record(1)+record(2)[:20]+"\n"+record(3) {
		t.Errorf("got %s", read(t, path))
	}
}

func TestWritersMendTogether(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.zst")
	write(t, path, []byte(frameMagic+"\x04"))
	var writers sync.WaitGroup
	for n := range 8 {
		writers.Go(func() { add(t, path, n) })
	}
	writers.Wait()
	add(t, path, 8)
	if got := read(t, path); strings.Count(got, "\n") != 9 {
		t.Errorf("got %s", got)
	}
}

func FuzzMended(f *testing.F) {
	whole, _ := compress([]byte(record(1)))
	f.Add(slices.Concat(whole[:9], whole, whole[:len(whole)-3]))
	f.Fuzz(func(t *testing.T, data []byte) {
		pieces, err := mended(data)
		again, _ := mended(slices.Concat(pieces...))
		if err != nil || len(slices.Concat(pieces...)) != len(data)+len(pieces)/2*8 || len(again) != 1 {
			t.Fatalf("%q became %q, then %q: %v", data, pieces, again, err)
		}
	})
}
