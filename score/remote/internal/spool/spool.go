// Package spool holds texts that wait to be sent, within one budget of memory
// and one of disk.
package spool

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"
)

// maxInMemory is the most of one text that is kept in memory. A longer one goes
// to a temporary file, and its buffer serves to gather writes.
const maxInMemory = 256 << 10

// ErrFull means that the disk budget is spent.
var ErrFull = errors.New("spool is full")

// A Disk is a budget of bytes in temporary files, shared between spools.
type Disk struct {
	Limit int64
	used  atomic.Int64
}

// A Spool is one text. Write all of it, then read it. It is not safe for
// concurrent use.
type Spool struct {
	disk    *Disk
	tail    []byte // what follows the file's content
	file    *os.File
	inFile  int64
	unnamed bool
}

var spools = sync.Pool{New: func() any { return new(Spool) }}

// New returns an empty spool, which the caller must release.
func New(disk *Disk) *Spool {
	s := spools.Get().(*Spool)
	s.disk = disk
	return s
}

// Size is the length of the text.
func (s *Spool) Size() int64 { return s.inFile + int64(len(s.tail)) }

// Memory is the number of bytes of memory that the spool holds.
func (s *Spool) Memory() int { return cap(s.tail) }

// Append adds p to the text. After an error the spool can only be released.
func (s *Spool) Append(p []byte) error {
	for len(s.tail)+len(p) > maxInMemory {
		n := maxInMemory - len(s.tail)
		s.tail, p = append(s.tail, p[:n]...), p[n:]
		if err := s.spill(); err != nil {
			return err
		}
	}
	s.tail = append(s.tail, p...)
	return nil
}

func (s *Spool) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "centinela-gateway-*"); err != nil {
			return err
		}
		// Without a name, nothing is left behind by a crash. Windows refuses
		// this, so there the file is removed on release.
		s.unnamed = os.Remove(s.file.Name()) == nil
	}
	s.inFile += int64(len(s.tail))
	if s.disk.used.Add(int64(len(s.tail))) > s.disk.Limit {
		return ErrFull
	}
	_, err = s.file.Write(s.tail)
	s.tail = s.tail[:0]
	return err
}

// Piece returns up to len(scratch) bytes of the text from offset at. They are
// valid until scratch is reused or the spool released.
func (s *Spool) Piece(at int64, scratch []byte) ([]byte, error) {
	if at >= s.inFile {
		rest := s.tail[at-s.inFile:]
		return rest[:min(len(rest), len(scratch))], nil
	}
	scratch = scratch[:min(int64(len(scratch)), s.inFile-at)]
	_, err := s.file.ReadAt(scratch, at)
	return scratch, err
}

// Release frees the spool, which must not be used again.
func (s *Spool) Release() {
	if s.file != nil {
		_ = s.file.Close()
		if !s.unnamed {
			_ = os.Remove(s.file.Name())
		}
		s.disk.used.Add(-s.inFile)
	}
	// A large buffer would count against the queue for every small text that
	// came to use it.
	tail := s.tail[:0]
	if cap(tail) > 16<<10 {
		tail = nil
	}
	*s = Spool{tail: tail}
	spools.Put(s)
}
