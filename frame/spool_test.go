package frame

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func setTempDir(t *testing.T, dir string) {
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
}

func checkSpool(t *testing.T, s *Spool, want []byte) {
	t.Helper()
	var got bytes.Buffer
	if _, err := s.Line().WriteTo(&got); err != nil || !bytes.Equal(got.Bytes(), want) {
		t.Fatalf("read %d bytes back, want %d: %v", got.Len(), len(want), err)
	}
}

func TestSpoolKeepsWhatItIsGiven(t *testing.T) {
	dir := t.TempDir()
	setTempDir(t, dir)
	var (
		s    Spool
		want []byte
	)
	defer s.Reset()
	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	for range 60 {
		p := make([]byte, random.IntN(1<<random.IntN(20)))
		_, _ = source.Read(p)
		if _, err := s.Write(p); err != nil {
			t.Fatal(err)
		}
		if want = append(want, p...); random.IntN(8) == 0 {
			want = want[:random.IntN(len(want)+1)]
			s.Truncate(int64(len(want)))
		}
		checkSpool(t, &s, want)
	}
	if runtime.GOOS == "windows" {
		return
	}
	info, err := s.file.Stat()
	if names, _ := os.ReadDir(dir); err != nil || len(names) > 0 || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is not private: %v, %v, %v", names, info, err)
	}
}

func TestSpoolSurvivesAFailedWrite(t *testing.T) {
	setTempDir(t, filepath.Join(t.TempDir(), "missing"))
	var s Spool
	if _, err := s.Write([]byte("kept")); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Write(make([]byte, spoolMemory)); err == nil {
		t.Fatal("no error without a temporary folder")
	}
	checkSpool(t, &s, []byte("kept"))
}
