// Package marker finds a session's secret, the part of its markers that
// outside text must never deliver. Case is ignored, as a model would ignore it.
package marker

import (
	"unicode"
	"unicode/utf8"

	"centinela.example/centinela-pipe/frame/internal/jsonstr"
	"centinela.example/centinela-pipe/frame/internal/window"
)

// Len is the length of a secret.
const Len = 16

// A Secret has, for each byte, one bit for every position where it may stand.
type Secret [256]uint16

// NewSecret prepares s, which is Len ASCII letters and digits.
func NewSecret(s string) *Secret {
	secret := new(Secret)
	for i, r := range s {
		secret[unicode.ToLower(r)] |= 1 << i
		secret[unicode.ToUpper(r)] |= 1 << i
	}
	return secret
}

// index returns where the secret first occurs in p, or -1. Every occurrence
// covers two neighbouring bytes at a multiple of Len-1, so the rest is looked
// at only when those two could be part of it.
func (s *Secret) index(p []byte) int {
	const stride = Len - 1
	for i := 0; i+1 < len(p); i += stride {
		for len(p)-i >= 4*stride+2 && !s.mayTouch((*[4 * stride]byte)(p[i:])) {
			i += 4 * stride
		}
		if s.pair(p[i], p[i+1]) == 0 {
			continue
		}
		var state uint16
		for j := max(0, i-Len+2); j < min(len(p), i+Len); j++ {
			if state = s.step(state, p[j]); state>>(Len-1) != 0 {
				return j + 1 - Len
			}
		}
	}
	return -1
}

// pair is not zero if a and b are neighbours somewhere in the secret.
func (s *Secret) pair(a, b byte) uint16 { return s[a] & (s[b] >> 1) }

// mayTouch tries four pairs for the price of one branch.
func (s *Secret) mayTouch(p *[60]byte) bool {
	return s[p[0]]&(s[p[1]]>>1)|s[p[15]]&(s[p[16]]>>1)|s[p[30]]&(s[p[31]]>>1)|s[p[45]]&(s[p[46]]>>1) != 0
}

// step advances a shift-and search, in which bit i of the state means that the
// last i+1 bytes begin the secret.
func (s *Secret) step(state uint16, c byte) uint16 { return (state<<1 | 1) & s[c] }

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
