// Package window gives one view of a line, whether it lies in memory or in a file.
package window

import (
	"io"

	"centinela.example/centinela-pipe/frame/internal/jsonstr"
)

// Size is how much of a file a Window holds.
const Size = 64 << 10

// A Source is Size bytes in File or, if File is nil, in Mem.
type Source struct {
	Mem  []byte
	File io.ReaderAt
	Size int64
}

// A Window shows the part of a Source that is being read.
type Window struct {
	// Err is the first failure to read. From then on the source seems to end.
	Err error

	file  io.ReaderAt
	size  int64
	base  int64 // the offset of buf
	buf   []byte
	store []byte
}

// Open turns the window to src.
func (w *Window) Open(src Source) {
	w.Err, w.file, w.size, w.base, w.buf = nil, src.File, src.Size, 0, src.Mem
}

// At returns the bytes from offset on: at least need of them, which must not
// exceed Size, or else all that remain. They are valid until the next call.
func (w *Window) At(offset int64, need int) []byte {
	if w.file != nil && (offset < w.base || min(offset+int64(need), w.size) > w.base+int64(len(w.buf))) {
		w.load(offset)
	}
	return w.buf[offset-w.base:]
}

func (w *Window) load(offset int64) {
	if w.store == nil {
		w.store = make([]byte, Size)
	}
	w.base, w.buf = offset, w.store[:min(Size, w.size-offset)]
	if w.Err == nil {
		if n, err := w.file.ReadAt(w.buf, offset); n < len(w.buf) {
			w.Err = err
		}
	}
	if w.Err != nil {
		w.buf = nil
	}
}

// Piece returns the next bytes of [from, to), at most limit of them and without
// cutting a character in two. It is empty only when nothing is left to read.
func (w *Window) Piece(from, to int64, limit int) []byte {
	if from >= to {
		return nil
	}
	p := w.At(from, jsonstr.MaxEscape)
	p = p[:min(len(p), limit)]
	if int64(len(p)) >= to-from {
		return p[:to-from]
	}
	return p[:jsonstr.Whole(p)]
}
