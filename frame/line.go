package frame

import (
	"io"

	"centinela.example/centinela-pipe/frame/internal/window"
)

// A Line is one line of input, with or without its line end, or any stretch of
// plain text. It refers to its bytes, which must not change while it is in use.
type Line struct{ src window.Source }

// LineOf returns the Line that p holds.
func LineOf(p []byte) Line { return Line{window.Source{Mem: p, Size: int64(len(p))}} }

// Size is the line's length in bytes.
func (l Line) Size() int64 { return l.src.Size }

// WriteTo writes the line to w, in pieces that never split a character.
func (l Line) WriteTo(w io.Writer) (n int64, err error) {
	var win window.Window
	win.Open(l.src)
	for p := win.Piece(0, l.Size(), window.Size); len(p) > 0; p = win.Piece(n, l.Size(), window.Size) {
		written, err := w.Write(p)
		if n += int64(written); err != nil {
			return n, err
		}
	}
	return n, win.Err
}
