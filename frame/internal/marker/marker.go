// Package marker finds a session's secret, the part of its markers that
// outside text must never deliver, in any spelling from which a reader or a
// decoder would get it back: in either case, in escapes or look-alikes, and with
// any number of unseen characters between its digits.
package marker

import (
	"unicode/utf8"

	"centinela.example/centinela-pipe/frame/internal/jsonstr"
	"centinela.example/centinela-pipe/frame/internal/window"
)

// Len is the length of a secret.
const Len = 16

// A Finder looks for the first secret in a text that comes in pieces.
type Finder struct {
	Secret *Secret
	// Start and End are the span of the first secret. End is 0 if there is none,
	// and Start is negative if it began before a Cut.
	Start, End int64

	search search
	seen   int64
	// The last kept bytes seen are an incomplete character, and wait in held.
	held [2 * maxChar]byte
	kept int
}

// Reset starts a new text.
func (f *Finder) Reset() { f.End, f.seen, f.kept, f.search.live = 0, 0, 0, 0 }

// Cut restarts offsets but lets a secret that has begun carry on.
func (f *Finder) Cut() {
	for i := range f.search.starts {
		f.search.starts[i] = -1
	}
	f.End, f.seen = 0, 0
}

// Feed searches the next piece. more says that a secret may run on into another.
func (f *Finder) Feed(p []byte, more bool) {
	end := f.seen + int64(len(p))
	if f.kept > 0 {
		joined := f.held[:f.kept+copy(f.held[f.kept:], p)]
		used := f.scan(joined, f.seen-int64(f.kept))
		if used < f.kept { // then all of p is in joined
			p = joined[used:]
		} else {
			p = p[used-f.kept:]
		}
	}
	f.kept = copy(f.held[:], p[f.scan(p, end-int64(len(p))):])
	if f.seen = end; !more {
		f.kept, f.search.live = 0, 0
	}
}

// scan searches p, which lies at base, and returns how much of it is dealt with.
func (f *Finder) scan(p []byte, base int64) (done int) {
	for {
		used, start, found := f.Secret.scan(&f.search, p[done:], func(i int) int64 { return base + int64(done+i) })
		if done += used; !found {
			return done
		}
		if f.End == 0 {
			f.Start, f.End = start, base+int64(done)
		}
	}
}

// A Cursor lists the secrets of a line by the bytes that spell them. It decodes
// JSON a byte at a time, and so is kept for lines that a Finder has found one in.
type Cursor struct {
	Window window.Window

	secret   *Secret
	search   search
	json     bool
	inString bool
	// text is decoded and not yet searched. Its byte i starts at offsets[i], and
	// the last of those is where decoding goes on.
	text    []byte
	offsets []int64
}

// Open starts on src at offset. It is valid JSON if json is set, else plain text.
func (c *Cursor) Open(secret *Secret, src window.Source, offset int64, json bool) {
	c.Window.Open(src)
	c.secret, c.search.live, c.json, c.inString = secret, 0, json, false
	c.text, c.offsets = c.text[:0], append(c.offsets[:0], offset)
}

// Next returns the span of the next secret, if there is one.
func (c *Cursor) Next() (start, end int64, ok bool) {
	for more := true; more; {
		more = c.fill()
		used, start, found := c.secret.scan(&c.search, c.text, func(i int) int64 { return c.offsets[i] })
		c.text = c.text[:copy(c.text, c.text[used:])]
		c.offsets = c.offsets[:copy(c.offsets, c.offsets[used:])]
		if found {
			return start, c.offsets[0], true
		}
	}
	return 0, 0, false
}

// fill decodes some more text, and reports whether the line goes on. All that
// lies between strings reads as line feeds, which no secret crosses.
func (c *Cursor) fill() bool {
	for len(c.text) < 8*maxChar {
		at := c.offsets[len(c.text)]
		p := c.Window.At(at, jsonstr.MaxEscape)
		if len(p) == 0 {
			return false
		}
		size := 1
		switch {
		case c.json && p[0] == '"':
			c.inString, c.text = !c.inString, append(c.text, '\n')
		case c.json && !c.inString:
			c.text = append(c.text, '\n')
		case c.json && p[0] == '\\':
			r, length := jsonstr.Unescape(p)
			c.text, size = utf8.AppendRune(c.text, r), max(length, 1)
		default:
			c.text = append(c.text, p[0])
		}
		for len(c.offsets) < len(c.text) {
			c.offsets = append(c.offsets, at)
		}
		c.offsets = append(c.offsets, at+int64(size))
	}
	return true
}
