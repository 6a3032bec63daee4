package auditlog

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// A limit on the size of files cuts a write short, as a full disk does. It holds
// for a whole process, so the test starts one.
func TestAShortWriteIsTakenBack(t *testing.T) {
	if path := os.Getenv("FULL_LOG"); path != "" {
		info, _ := os.Stat(path)
		limit := uint64(info.Size()) + 10
		w, err := Open(path)
		if err != nil || syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: limit, Max: limit}) != nil {
			t.Fatal(err)
		}
		if _, err := io.WriteString(w, record(2)); err == nil {
			t.Fatal("the write did not fail")
		}
		syscall.Exit(0) // before the test's own files meet the limit
	}
	for _, name := range []string{"audit.ndjson", "audit.zst"} {
		path := filepath.Join(t.TempDir(), name)
		add(t, path, 1)
		full := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		full.Env = append(os.Environ(), "FULL_LOG="+path)
		if out, err := full.CombinedOutput(); err != nil || read(t, path) != record(1) {
			t.Fatalf("%v: %s", err, out)
		}
		if add(t, path, 3); read(t, path) != record(1)+record(3) {
			t.Errorf("%s has %s", name, read(t, path))
		}
	}
}
