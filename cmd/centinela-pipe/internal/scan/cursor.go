package scan

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"unicode"
	"unicode/utf8"
)

const (
	digestSize  = 16 // bytes of SHA-256
	maxLineText = 2 << 10
	// maxLines bounds a finding's lines. The last one stands for all the rest.
	maxLines = 64
)

// A line is one that a finding touches, and that is not blank. Each run of white
// space in it counts as one space, so indenting and line ends change nothing.
type line struct {
	digest string
	text   string // empty if it is too long to keep
}

// A cursor reads a text forwards in bounded memory, and knows where it is.
type cursor struct {
	in      *bufio.Reader
	newline rune
	offset  int64
	at      Position

	// While keep is set, each line is added to lines as it ends.
	keep  bool
	lines []line

	hash    hash.Hash // of the current line, up to pending
	pending squeezed
	spilled bool // hash is not empty
}

func newCursor(in *bufio.Reader, newline rune) *cursor {
	return &cursor{in: in, newline: newline, at: Position{1, 1}, hash: sha256.New()}
}

// next reads one character, unless the text has ended.
func (c *cursor) next() (r rune, ok bool) {
	r, size, err := c.in.ReadRune()
	if err != nil {
		return 0, false
	}
	c.offset += int64(size)
	c.at.Column++
	if c.pending.add(r); len(c.pending.text) > maxLineText {
		c.hash.Write(c.pending.text)
		c.pending.text, c.spilled = c.pending.text[:0], true
	}
	if r == c.newline {
		if c.at = (Position{c.at.Line + 1, 1}); len(c.lines) < maxLines-1 {
			c.endLine()
		}
	}
	return r, true
}

func (c *cursor) endLine() {
	if c.keep && c.pending.begun {
		c.hash.Write(c.pending.text)
		l := line{digest: hex.EncodeToString(c.hash.Sum(nil)[:digestSize])}
		if !c.spilled {
			l.text = string(c.pending.text)
		}
		c.lines = append(c.lines, l)
	}
	c.hash.Reset()
	c.pending, c.spilled = squeezed{text: c.pending.text[:0]}, false
}

// advance reads up to offset or, with inLine, to the end of the line if that
// comes first. It reports whether it got there within the line.
func (c *cursor) advance(offset int64, inLine bool, visit func(rune)) bool {
	for c.offset < offset {
		if !c.keep && c.at.Column == 1 && c.skipLines(offset) {
			continue
		}
		r, ok := c.next()
		if ok && visit != nil {
			visit(r)
		}
		if !ok || inLine && r == c.newline {
			return false
		}
	}
	return true
}

// skipLines passes over a buffer's worth of the whole lines before offset, far
// faster than next could. It reports whether there were any.
func (c *cursor) skipLines(offset int64) bool {
	text, _ := c.in.Peek(int(min(offset-c.offset, int64(c.in.Size())))) // next meets any error again
	text = text[:bytes.LastIndexByte(text, byte(c.newline))+1]
	c.at.Line += bytes.Count(text, []byte{byte(c.newline)})
	n, _ := c.in.Discard(len(text))
	c.offset += int64(n)
	return n > 0
}

// takeLines returns the lines that were kept, and keeps no more.
func (c *cursor) takeLines() []line {
	c.endLine()
	lines := c.lines
	c.keep, c.lines = false, nil
	return lines
}

// squeezed is text with no white space at its ends, and single spaces within.
type squeezed struct {
	text          []byte
	begun, spaced bool
}

func (s *squeezed) add(r rune) {
	if unicode.IsSpace(r) {
		s.spaced = s.begun
		return
	}
	if s.spaced {
		s.text = append(s.text, ' ')
	}
	s.text, s.begun, s.spaced = utf8.AppendRune(s.text, r), true, false
}
