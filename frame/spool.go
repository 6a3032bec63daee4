package frame

import (
	"io"
	"os"

	"centinela.example/centinela-pipe/frame/internal/window"
)

// spoolMemory is how much a Spool holds before it turns to a file.
const spoolMemory = 256 << 10

// A Spool collects a Line of any size. A small one stays in memory. A large one
// goes to a file in [os.TempDir] that only its owner can read and that, where
// the system allows, has no name from the moment it is opened.
//
// The zero value is empty and ready. Call Reset to release the file.
type Spool struct {
	// Invariant: the contents are the file's first stored bytes, then tail.
	file   *os.File
	stored int64
	tail   []byte
	named  bool // the file could not be removed while open
}

// Size is the number of bytes held.
func (s *Spool) Size() int64 { return s.stored + int64(len(s.tail)) }

// Write appends all of p or, on a failure such as a full disk, none of it. What
// the spool already holds stays readable.
func (s *Spool) Write(p []byte) (int, error) {
	if len(s.tail)+len(p) <= spoolMemory {
		if s.tail == nil {
			s.tail = make([]byte, 0, spoolMemory)
		}
		s.tail = append(s.tail, p...)
		return len(p), nil
	}
	if s.file == nil {
		file, err := os.CreateTemp("", "centinela-spool-")
		if err != nil {
			return 0, err
		}
		s.file, s.named = file, os.Remove(file.Name()) != nil
	}
	if _, err := s.file.WriteAt(s.tail, s.stored); err != nil {
		return 0, err
	}
	if _, err := s.file.WriteAt(p, s.Size()); err != nil {
		return 0, err
	}
	s.stored, s.tail = s.Size()+int64(len(p)), s.tail[:0]
	return len(p), nil
}

// Truncate drops all but the first size bytes.
func (s *Spool) Truncate(size int64) {
	s.stored = min(s.stored, size)
	s.tail = s.tail[:min(size-s.stored, int64(len(s.tail)))]
}

// Reset empties the spool and releases its file.
func (s *Spool) Reset() {
	if s.file != nil {
		// Nothing that is still wanted can be lost here.
		_ = s.file.Close()
		if s.named {
			_ = os.Remove(s.file.Name())
		}
	}
	*s = Spool{tail: s.tail[:0]}
}

// Line returns the contents, which are valid until the spool changes.
func (s *Spool) Line() Line {
	if s.stored == 0 {
		return LineOf(s.tail)
	}
	return Line{window.Source{File: (*spoolReader)(s), Size: s.Size()}}
}

type spoolReader Spool

func (s *spoolReader) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < s.stored {
		if n, err = s.file.ReadAt(p[:min(int64(len(p)), s.stored-offset)], offset); err != nil {
			return n, err
		}
	}
	if n < len(p) {
		if n += copy(p[n:], s.tail[offset+int64(n)-s.stored:]); n < len(p) {
			return n, io.ErrUnexpectedEOF
		}
	}
	return n, nil
}
