// Package fold rewrites text so that its spellings and disguises compare equal,
// and remembers where each byte came from.
//
// In folded text, ASCII keeps its case, every byte from 0x80 up belongs to a
// lower-case letter, and each character of an unspaced script stands between
// spaces.
package fold

import (
	"slices"
	"unicode/utf8"

	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// Disguise is a set of ways in which text was spelled other than plainly.
type Disguise uint16

// The disguises. Folding undoes those up to Markup, and the rest are found in
// the words of folded text.
const (
	Lookalike Disguise = 1 << iota
	Invisible
	Tags
	Entity
	Percent
	Escape
	ANSI
	Markup
	Leet
	Spaced
	Glued
	Base64
	Hex
)

// Lookahead is how many bytes [Text.Append] needs to see past a byte to fold it.
const Lookahead = 96

// Room is the spare capacity that input needs for the widest kernel to fold it.
const Room = 64 + 2

// Text is folded text with its way back to the input. The zero value is empty.
type Text struct {
	Bytes    []byte
	edits    []edit
	read     int64    // how much input has been folded
	undone   Disguise // by any of the edits
	tagged   bool     // the last character that needed folding was a tag character
	masks    []uint64
	portable bool // for tests: do without assembly
}

// Reset empties t and keeps its memory.
func (t *Text) Reset() {
	t.Bytes, t.edits, t.read, t.undone, t.tagged = t.Bytes[:0], t.edits[:0], 0, 0, false
}

// Set makes t a copy of from.
func (t *Text) Set(from *Text) {
	t.Bytes, t.edits = append(t.Bytes[:0], from.Bytes...), append(t.edits[:0], from.edits...)
	t.read, t.undone, t.tagged = from.read, from.undone, from.tagged
}

// Append folds raw onto the end of t and returns how much of it was used.
// Unless raw is the last of the input, up to [Lookahead] bytes are left for the
// next call.
func (t *Text) Append(raw []byte, last bool) int {
	limit := len(raw)
	if !last {
		limit = max(0, limit-Lookahead)
	}
	wide := simd.Wide && !t.portable && cap(raw)-limit >= Room
	if !wide {
		t.masks = Special.Mark(t.masks, raw[:limit])
	}
	// Nothing folds to more than twice its size and a space. The rest lets the
	// vector loops read whole blocks.
	t.Bytes = slices.Grow(t.Bytes, 2*len(raw)+8+runRoom)
	copied := 0 // raw[:copied] is in t.Bytes
	for i, stops := 0, 0; ; i = max(i+1, copied) {
		// Where it stops every few bytes, as in binary data, the narrower kernel is quicker.
		if stops++; wide && stops > 32+i/16 {
			wide, t.masks = false, Special.Mark(t.masks, raw[:limit])
		}
		if wide {
			i = advanceAVX512(t, raw, i, copied, limit, min(limit, len(raw)-3))
			copied = i
		} else {
			i, copied = t.advance(raw, i, copied, limit)
		}
		if i >= limit {
			break
		}
		if raw[i] >= utf8.RuneSelf {
			t.copy(raw[copied:], i-copied)
			copied = t.appendRunes(raw, i, limit)
			continue
		}
		before := t.last()
		if i > copied {
			before = raw[i-1]
		} else if i > 0 && outsideWord(raw[i-1], raw[i]) {
			continue // as the fast paths do, which leave the end of raw to this loop
		}
		if r, size, how := decode(raw[i:min(len(raw), i+Lookahead)], before); size > 0 {
			t.copy(raw[copied:], i-copied)
			copied = i + t.appendCharacter(raw, r, i, size, how)
		}
	}
	if copied < limit {
		t.copy(raw[copied:], limit-copied)
		copied = limit
	}
	t.read += int64(copied)
	return copied
}

// copy appends p[:n]. A block of fixed size needs no call.
func (t *Text) copy(p []byte, n int) {
	const block = 48
	at := len(t.Bytes)
	if t.Bytes = t.Bytes[:at+n]; n > block || len(p) < block {
		copy(t.Bytes[at:], p)
		return
	}
	moved := [block]byte(p)
	*(*[block]byte)(t.Bytes[at : at+block]) = moved
}

func (t *Text) last() byte {
	if len(t.Bytes) == 0 {
		return ' '
	}
	return t.Bytes[len(t.Bytes)-1]
}

// appendRunes folds the run of non-ASCII characters at raw[i:], with any single
// spaces between them, and returns where it ends. A byte that is not UTF-8 is
// read as Latin-1, which is what such bytes in Spanish text usually are.
func (t *Text) appendRunes(raw []byte, i, limit int) int {
	for i = t.appendKnown(raw, i, limit); i < limit && raw[i] >= utf8.RuneSelf; i = t.appendKnown(raw, i, limit) {
		r, size := utf8.DecodeRune(raw[i:])
		if size == 1 {
			r = rune(raw[i])
		}
		i += t.appendCharacter(raw, r, i, size, 0)
	}
	return i
}

// appendCharacter folds r, or the byte whose bits start with it, and returns how much
// of raw[i:] that took.
func (t *Text) appendCharacter(raw []byte, r rune, i, size int, how Disguise) int {
	if widthless(r) {
		if n := t.appendBits(raw, i); n > 0 {
			return n
		}
	}
	t.appendRune(r, i, size, how)
	return size
}

// appendRune folds r, which the input spelled with size bytes at offset i.
func (t *Text) appendRune(r rune, i, size int, how Disguise) {
	start, at := t.read+int64(i), len(t.Bytes)
	if r != nothing {
		f := foldOf(r)
		if r >= utf8.RuneSelf {
			how = 0 // escaping is the ordinary way to write it in ASCII
		}
		how |= f.disguise()
		switch f.form() {
		case kept:
			t.Bytes = utf8.AppendRune(t.Bytes, r)
		case alone:
			if t.last() != ' ' {
				t.Bytes = append(t.Bytes, ' ')
			}
			t.Bytes = append(utf8.AppendRune(t.Bytes, r), ' ')
		case smuggled:
			// The hidden text must not join the visible word before it.
			if !t.tagged {
				t.Bytes = append(t.Bytes, ' ')
			}
			fallthrough
		default:
			for b := f.bytes(); b != 0; b >>= 8 {
				t.Bytes = append(t.Bytes, byte(b))
			}
		}
	}
	t.tagged = how&Tags != 0
	t.note(edit{start: start, end: start + int64(size), at: uint32(at), size: uint16(len(t.Bytes) - at), how: how})
}

// String folds a whole text.
func String(s string) []byte {
	var t Text
	t.Append([]byte(s), true)
	return t.Bytes
}
