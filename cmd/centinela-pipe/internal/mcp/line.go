package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"sync"
)

type lineReader struct {
	in    *bufio.Reader
	limit int
}

func newLineReader(in io.Reader, limit int) *lineReader {
	return &lineReader{in: bufio.NewReaderSize(in, 64<<10), limit: limit}
}

// next returns the next line that is not blank. The caller owns its bytes.
func (r *lineReader) next() (Delivery, error) {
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
			return Delivery{Data: skim.array(), TooLong: true}, nil
		case len(bytes.TrimSpace(data)) > 0:
			return Delivery{Data: data}, nil
		case err != nil:
			return Delivery{}, err
		default:
			data = data[:0]
		}
	}
}

// blankBreaks turns into spaces the line breaks inside valid JSON, where they can
// only be white space. Python's and Node's line readers would split at a carriage
// return too, and find a message inside the one that was judged.
func blankBreaks(data []byte) {
	for i, c := range data {
		if c == '\n' || c == '\r' && i < len(data)-1 {
			data[i] = ' '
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
