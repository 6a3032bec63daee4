package auditlog

import (
	"io"
	"os"
	"path/filepath"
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
