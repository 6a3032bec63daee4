package stream

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"syscall"
	"testing"
)

func TestBusyPipeLosesNothingAndReportsItsEnds(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	want := make([]byte, 8*pipeSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(want)
	go func() {
		defer w.Close()
		dst, random := tunedWriter(w), rand.New(rand.NewPCG(1, 2))
		for rest := want; len(rest) > 0; {
			size := min(len(rest), random.IntN(2*pipeSize))
			if n, err := dst.Write(rest[:size]); n != size || err != nil {
				t.Errorf("wrote %d of %d bytes: %v", n, size, err)
				return
			}
			rest = rest[size:]
		}
	}()
	var got bytes.Buffer
	got.Grow(2 * len(want))
	if _, err := io.Copy(&got, tunedReader(r)); err != nil || !bytes.Equal(got.Bytes(), want) {
		t.Errorf("read %d of %d bytes, or other ones: %v", got.Len(), len(want), err)
	}

	closed, open, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer open.Close()
	_ = closed.Close()
	if _, err := tunedWriter(open).Write(want); !errors.Is(err, syscall.EPIPE) {
		t.Errorf("writing to a pipe with no reader gave %v", err)
	}
}
