package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"sync"
)

// A line is what a peer sent, without its line feed.
type line struct {
	data []byte // if tooLong, only its outline
	// tooLong is set for a line past the limit, which was not kept.
	tooLong bool
}

type lineReader struct {
	in    *bufio.Reader
	limit int
}

func newLineReader(in io.Reader, limit int) *lineReader {
	return &lineReader{in: bufio.NewReaderSize(in, 64<<10), limit: limit}
}

// next returns the next line that is not blank. The caller owns its bytes.
func (r *lineReader) next() (line, error) {
	var data []byte
	var skim *outline
	for {
		piece, err := r.in.ReadSlice('\n')
		piece = bytes.TrimSuffix(piece, []byte("\n"))
		if skim == nil && len(data)+len(piece) > r.limit {
			skim = new(outline)
			skim.write(data)
			data = nil
		}
		if skim != nil {
			skim.write(piece)
		} else {
			data = append(data, piece...)
		}
		switch data = bytes.TrimPrefix(data, []byte("\uFEFF")); {
		case errors.Is(err, bufio.ErrBufferFull):
		case skim != nil:
			return line{data: skim.text, tooLong: true}, nil
		case len(bytes.TrimSpace(data)) > 0:
			return line{data: data}, nil
		case err != nil:
			return line{}, err
		default:
			data = data[:0]
		}
	}
}

// blankReturns turns into spaces the carriage returns inside a line of valid
// JSON, where they can only be white space. Python's and Node's line readers
// would split there, and find a message inside the one that was judged.
func blankReturns(data []byte) {
	for i := range len(data) - 1 {
		if data[i] == '\r' {
			data[i] = ' '
		}
	}
}

// Limits on an outline, which is written by whoever sent too much.
const (
	maxOutline       = 64 << 10
	maxOutlineString = 1 << 10
)

// An outline is the top level of a message, or of each message in a batch, with
// nested values emptied. It gives the id of a line that cannot be parsed or kept,
// so that its request can be answered; TypeScript servers put the id last.
type outline struct {
	text              []byte
	depth, top        int // top is the depth of a message's members
	inString, escaped bool
	stringStart       int // in text
}

func outlineOf(data []byte) []byte {
	var o outline
	o.write(data)
	return o.text
}

func (o *outline) write(p []byte) {
	for _, c := range p {
		keep := o.depth <= o.top
		switch {
		case o.escaped:
			o.escaped = false
		case o.inString && c == '\\':
			o.escaped = true
		case o.inString && c == '"':
			if o.inString = false; keep && len(o.text)-o.stringStart > maxOutlineString {
				o.text = o.text[:o.stringStart+1]
			}
		case o.inString:
		case c == '"':
			o.inString, o.stringStart = true, len(o.text)
		case c == '{' || c == '[':
			if o.depth++; o.top == 0 {
				if o.top = 1; c == '[' {
					o.top = 2
				}
			}
		case c == '}' || c == ']':
			o.depth--
			keep = o.depth <= o.top
		case c <= ' ':
			keep = false
		}
		overlong := o.inString && len(o.text)-o.stringStart > maxOutlineString
		if keep && !overlong && len(o.text) < maxOutline {
			o.text = append(o.text, c)
		}
	}
}

// A lineWriter writes whole lines for several goroutines.
type lineWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (w *lineWriter) write(message []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, err := w.w.Write(append(message, '\n'))
	return err
}

// close waits for the line being written and discards later ones, so that the
// process does not end in the middle of one.
func (w *lineWriter) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.w = io.Discard
}
