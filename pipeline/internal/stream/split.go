package stream

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"centinela.example/centinela-pipe/frame"
)

const (
	bom        = "\uFEFF"
	whiteSpace = " \t\r\n"
)

// errTooLong is why a line over the limit is withheld.
var errTooLong = errors.New("too long")

type partKind uint8

const (
	wholeLines  partKind = iota
	spooledLine          // one line, too long for a buffer
	textPiece            // some of a line that can't be a frame
	lostLine             // a line that is withheld
	lostText             // the same, of which some textPieces have gone before
)

// A part is some of a batch.
type part struct {
	kind  partKind
	data  []byte
	spool *frame.Spool
	err   error // why a line is lost
}

// A lineState is what becomes of the rest of the line that has begun.
type lineState uint8

const (
	holding  lineState = iota // it may be a frame, and waits in the buffer
	spooling                  // the same, but it has outgrown the buffer
	passing                   // it is text, and goes on in pieces
	skipping                  // it is withheld
)

// A splitter cuts the input into parts. Text is not kept waiting for its line
// to end: a prompt or a progress bar may never end it.
type splitter struct {
	maxFrame int64
	oneText  bool // the whole input is one line of text
	begun    bool // it is too late for a byte order mark

	state  lineState
	length int64 // of the line so far, when spooling or passing
	spool  *frame.Spool
}

func (s *splitter) init(config *Config) {
	s.maxFrame = config.MaxFrame
	if config.Text {
		s.oneText, s.begun, s.state = true, true, passing
	}
}

// split adds the parts of data to b and returns what must wait for more input.
// The first old bytes are what it returned last time.
func (s *splitter) split(b *batch, data []byte, old int) (rest []byte) {
	if !s.begun {
		if !b.last && len(data) < len(bom) && bytes.HasPrefix([]byte(bom), data) {
			return data
		}
		s.begun, data, old = true, bytes.TrimPrefix(data, []byte(bom)), 0
	}
	if s.state != holding {
		end := -1
		if !s.oneText {
			end = bytes.IndexByte(data, '\n')
		}
		if end < 0 {
			return s.continueLine(b, data, b.last)
		}
		s.continueLine(b, data[:end+1], true)
		data, old = data[end+1:], 0
	}

	end := 0
	if b.last {
		end = len(data)
	} else if n := wholeLinesIn(data[old:]); n > 0 {
		end = old + n
	}
	if end > 0 {
		b.add(part{kind: wholeLines, data: data[:end]})
	}

	switch rest = data[end:]; {
	case !mayBeFrame(rest):
		s.state = passing
	case len(rest) == bufferSize || lineLength(rest) > s.maxFrame:
		s.state, s.spool = spooling, new(frame.Spool)
	default:
		return rest
	}
	s.length = 0
	return s.continueLine(b, rest, false)
}

// continueLine takes more of a line that is not being held.
func (s *splitter) continueLine(b *batch, data []byte, ends bool) (rest []byte) {
	length := lineLength(data)
	if s.oneText {
		length = int64(len(data))
	}
	switch {
	case s.state == skipping:
	case s.length+length > s.maxFrame:
		s.lose(b, errTooLong)
	case s.state == spooling:
		if _, err := s.spool.Write(data); err != nil {
			s.lose(b, err)
		} else if ends {
			b.add(part{kind: spooledLine, spool: s.spool})
			s.spool = nil
		}
	default:
		if !ends {
			data, rest = cutLastRune(data)
		}
		if len(data) > 0 {
			b.add(part{kind: textPiece, data: data})
		}
	}
	if s.length += int64(len(data)); ends {
		s.state = holding
	}
	return rest
}

func (s *splitter) lose(b *batch, err error) {
	kind := lostLine
	if s.state == passing {
		kind = lostText
	}
	b.add(part{kind: kind, err: err})
	s.state = skipping
	s.dropSpool()
}

func (s *splitter) dropSpool() {
	if s.spool != nil {
		s.spool.Reset()
		s.spool = nil
	}
}

// lineLength is the length of a line without its end.
func lineLength(line []byte) int64 {
	return int64(len(bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))))
}

// mayBeFrame reports whether a line that begins so could be a frame, or blank.
func mayBeFrame(start []byte) bool {
	if bytes.HasPrefix([]byte(bom), start) {
		return true
	}
	// This is asked again at every read, so it must not grow with the line.
	start = bytes.TrimPrefix(start[:min(len(start), 1024)], []byte(bom))
	start = bytes.TrimLeft(start, whiteSpace)
	return len(start) == 0 || start[0] == '{'
}

// cutLastRune splits off a last character whose other bytes are still to come.
func cutLastRune(p []byte) (whole, rest []byte) {
	for i := max(0, len(p)-utf8.UTFMax+1); i < len(p); i++ {
		if !utf8.FullRune(p[i:]) {
			return p[:i], p[i:]
		}
	}
	return p, nil
}

// wholeLinesIn returns the length of p up to its last line feed. It searches
// forwards in short stretches, because only that search uses vector instructions.
func wholeLinesIn(p []byte) int {
	const stretch = 256
	for len(p) > stretch && bytes.IndexByte(p[len(p)-stretch:], '\n') < 0 {
		p = p[:len(p)-stretch]
	}
	return bytes.LastIndexByte(p, '\n') + 1
}
