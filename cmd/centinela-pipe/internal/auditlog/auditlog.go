// Package auditlog appends records to a file that several processes share.
package auditlog

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// lockWait is how long a writer waits for the others before it appends regardless.
const lockWait = 2 * time.Second

// Open opens a private log for appending. Each Write is one line, and reaches the
// file at once, so the log needs no closing and survives a kill or a rotation. A
// record that is cut short, as on a full disk, spoils no other.
//
// If the name ends in .zst or .zstd, each Write becomes a zstd frame of its
// own. Concatenated frames are one valid stream, whoever wrote them.
func Open(path string) (io.Writer, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return nil, err
	}
	f, err := openForAppend(path)
	if err != nil {
		return nil, err
	}
	ext := strings.ToLower(filepath.Ext(path))
	l := &log{path: path, compressed: ext == ".zst" || ext == ".zstd"}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		l.stream = f
		return l, nil
	}
	return l, f.Close()
}

func openForAppend(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

type log struct {
	path       string
	compressed bool
	stream     io.Writer // set for a pipe or a device, which can only be written to
}

func (l *log) Write(record []byte) (n int, err error) {
	data := record
	if l.compressed {
		if data, err = compress(record); err != nil {
			return 0, err
		}
	}
	if l.stream != nil {
		_, err = l.stream.Write(data)
	} else {
		err = l.add(data)
	}
	if err != nil {
		return 0, err
	}
	return len(record), nil
}

// add appends data whole or not at all, after mending what a writer that could not
// do so has left.
func (l *log) add(data []byte) error {
	unlock, alone := l.lock()
	defer unlock()
	switch {
	case !l.compressed && !l.endsIn([]byte("\n")):
		data = append([]byte("\n"), data...)
	case l.compressed && !l.endsIn([]byte(soundMark)):
		if !alone {
			data = data[:len(data)-len(soundMark)] // for the next writer to look
		} else if written, err := mend(l.path, data); written || err != nil {
			return err
		}
	}
	f, err := openForAppend(l.path)
	if err != nil {
		return err
	}
	before, statErr := f.Stat()
	_, err = f.Write(data)
	if err != nil && alone && statErr == nil {
		_ = os.Truncate(l.path, before.Size()) // else the next writer mends it
	}
	return errors.Join(err, f.Close())
}

// endsIn reports whether the log ends in end, is empty, or cannot be read.
func (l *log) endsIn(end []byte) bool {
	f, err := os.Open(l.path)
	if err != nil {
		return true
	}
	defer f.Close()
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil || size == 0 {
		return true
	}
	last := make([]byte, len(end))
	_, _ = f.ReadAt(last, size-int64(len(end))) // a shorter log differs
	return bytes.Equal(last, end)
}

// lock keeps other writers away, and reports whether it could.
func (l *log) lock() (unlock func(), alone bool) {
	path := l.path
	if runtime.GOOS == "windows" {
		path += ".lock" // there, a lock would stop readers
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	for {
		lock := flock.New(path)
		if held, _ := lock.TryLockContext(ctx, time.Millisecond); !held {
			return func() {}, false
		}
		// The file may have been mended or rotated in the meantime.
		locked, err := lock.Stat()
		if current, _ := os.Stat(path); err != nil || os.SameFile(locked, current) {
			return func() { _ = lock.Close() }, true
		}
		_ = lock.Close()
	}
}
