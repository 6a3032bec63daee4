// Package marker finds a session's secret, the part of its markers that
// outside text must never deliver. Case is ignored, as a model would ignore it.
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
	// End is the offset just past the first secret, or 0 if there is none. It is
	// below Len when the secret began before a Cut.
	End int64

	seen  int64
	state uint16
}

// Reset starts a new text.
func (f *Finder) Reset() { *f = Finder{Secret: f.Secret} }

// Cut restarts offsets but lets a secret that has begun carry on.
func (f *Finder) Cut() { f.End, f.seen = 0, 0 }

// Feed searches the next piece. more says that a secret may run on into another.
func (f *Finder) Feed(p []byte, more bool) {
	state := f.state
	if state != 0 {
		for i, c := range p[:min(len(p), Len-1)] {
			if state = f.Secret.step(state, c); state>>(Len-1) != 0 && f.End == 0 {
				f.End = f.seen + int64(i+1)
			}
		}
	}
	if len(p) >= Len && f.End == 0 {
		if i := f.Secret.index(p); i >= 0 {
			f.End = f.seen + int64(i+Len)
		}
	}
	f.seen += int64(len(p))
	if !more {
		f.state = 0
		return
	}
	// A state depends on the last Len bytes alone, so older bits fall off.
	for _, c := range p[max(0, len(p)-Len):] {
		f.state = f.Secret.step(f.state, c)
	}
}

// A Cursor lists the secrets of a line by the bytes that spell them. It goes a
// byte at a time, and so is kept for lines that a Finder has found one in.
type Cursor struct {
	Window window.Window

	secret   *Secret
	json     bool
	inString bool
	offset   int64
}

// Open starts on src, which is valid JSON if json is set and else plain text.
func (c *Cursor) Open(secret *Secret, src window.Source, json bool) {
	c.Window.Open(src)
	c.secret, c.json, c.inString, c.offset = secret, json, false, 0
}

// Next returns the span of the next secret, if there is one.
func (c *Cursor) Next() (start, end int64, ok bool) {
	var (
		state  uint16
		starts [Len]int64 // of the last Len characters
		p      []byte
	)
	for n := uint(0); ; n++ {
		if len(p) < jsonstr.MaxEscape {
			if p = c.Window.At(c.offset, jsonstr.MaxEscape); len(p) == 0 {
				return 0, 0, false
			}
		}
		char, length := p[0], 1
		switch {
		case !c.json:
		case char == '"':
			c.inString = !c.inString
		case !c.inString:
			char = 0
		case char == '\\':
			r, size := jsonstr.Unescape(p)
			char, length = byte(min(r, utf8.RuneSelf)), max(size, 1)
		}
		starts[n%Len] = c.offset
		p, c.offset = p[length:], c.offset+int64(length)
		if state = c.secret.step(state, char); state>>(Len-1) != 0 {
			return starts[(n+1)%Len], c.offset, true
		}
	}
}
