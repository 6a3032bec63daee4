// Package fold rewrites text so that its spellings and disguises compare equal,
// and remembers where each byte came from.
//
// In folded text, ASCII keeps its case, every byte from 0x80 up belongs to a
// lower-case letter, and each character of an unspaced script stands between
// spaces.
package fold

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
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

// Text is folded text with its way back to the input. The zero value is empty.
type Text struct {
	Bytes  []byte
	edits  []edit
	read   int64    // how much input has been folded
	undone Disguise // by any of the edits
	tagged bool     // the last character that needed folding was a tag character
	masks  []uint64
}

// special holds the bytes at which something may need rewriting. Everything
// between them is copied as it is.
var special = simd.NewSet(func(b byte) bool {
	return b < ' ' && b != '\n' && b != '\t' && b != '\r' || b == 0x7f || strings.IndexByte("\\&%<@$!*`~", b) >= 0
})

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
	t.masks = special.Mark(t.masks, raw[:limit])
	// Nothing folds to more than twice its size and a space. The rest lets the
	// vector loops read whole blocks.
	t.Bytes = slices.Grow(t.Bytes, 2*len(raw)+8+64)
	copied := 0 // raw[:copied] is in t.Bytes
	for i := nextSpecial(raw, t.masks, 0); i < limit; i = nextSpecial(raw, t.masks, max(i+1, copied)) {
		if raw[i] >= utf8.RuneSelf {
			t.Bytes = append(t.Bytes, raw[copied:i]...)
			copied = t.appendRunes(raw, i, limit)
			continue
		}
		before := t.last()
		if i > copied {
			before = raw[i-1]
		}
		if r, size, how := decode(raw[i:min(len(raw), i+Lookahead)], before); size > 0 {
			t.Bytes = append(t.Bytes, raw[copied:i]...)
			t.appendRune(r, i, size, how)
			copied = i + size
		}
	}
	if copied < limit {
		t.Bytes = append(t.Bytes, raw[copied:limit]...)
		copied = limit
	}
	t.read += int64(copied)
	return copied
}

// nextSpecial returns the first offset from from on that masks marks, or
// len(raw). It passes over punctuation that is not inside a word, which Markdown
// and comments are full of.
func nextSpecial(raw []byte, masks []uint64, from int) int {
	w := uint(from) / 64
	if w >= uint(len(masks)) {
		return len(raw)
	}
	for mask := masks[w] &^ (1<<(uint(from)%64) - 1); ; mask &= mask - 1 {
		for mask == 0 {
			if w++; w >= uint(len(masks)) {
				return len(raw)
			}
			mask = masks[w]
		}
		i := int(w*64) + bits.TrailingZeros64(mask)
		if i == 0 || i+1 >= len(raw) || needs[raw[i]]&^(lies[raw[i-1]]&afterWord|lies[raw[i+1]]&beforeMore) == 0 {
			return i
		}
	}
}

// Some special bytes matter only after a word, and before more of it.
const (
	afterWord = 1 << iota
	beforeMore
)

var needs, lies = func() (needs, lies [256]uint8) {
	for b := range 256 {
		switch {
		case strings.IndexByte("*`~!", byte(b)) >= 0:
			needs[b], lies[b] = afterWord|beforeMore, beforeMore
		case b == '@' || b == '$':
			needs[b], lies[b] = afterWord, afterWord
		case simd.InWord(byte(b)):
			lies[b] = afterWord | beforeMore
		case b == ';' || b == '>': // the end of an entity or a tag
			lies[b] = afterWord
		}
	}
	return needs, lies
}()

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
		t.appendRune(r, i, size, 0)
		i += size
	}
	return i
}

// appendKnown is the fast path of appendRunes. It stops at the first character
// that is ASCII, new, long, invalid, invisible or near the end of raw.
func (t *Text) appendKnown(raw []byte, i, limit int) int {
	for limit = min(limit, len(raw)-3); i < limit; {
		four := binary.LittleEndian.Uint32(raw[i : i+4 : i+4])
		n := len(t.Bytes)
		out := (*[5]byte)(t.Bytes[n : n+5])
		var f folding
		var size int
		switch {
		case four&0xc0e0 == 0x80c0 && four&0x1e != 0:
			f, size = folding(foldings[four&0x1f<<6|four>>8&0x3f].Load()), 2
		case four&0xc0c0f0 == 0x8080e0 && four&0x200f != 0:
			f, size = folding(foldings[four&0xf<<12|four>>2&0xfc0|four>>16&0x3f].Load()), 3
		case four&0x80ff == 0x8000|' ':
			f, size = folding(kept), 1
		}
		var folded int
		switch form := f.form(); {
		case form == kept:
			binary.LittleEndian.PutUint32(out[:], four)
			i, t.Bytes = i+size, t.Bytes[:n+size]
			continue
		case form == alone && (n == 0 || t.Bytes[n-1] == ' '):
			binary.LittleEndian.PutUint32(out[:], four&0xffffff|' '<<24)
			folded = 4
		case form == alone:
			binary.LittleEndian.PutUint32(out[:], four<<8|' ')
			out[4], folded = ' ', 5
		case form <= imitation && f.bytes() != 0:
			binary.LittleEndian.PutUint32(out[:], f.bytes())
			if folded = 1; f.bytes() > 0xff {
				folded = (bits.Len32(f.bytes()) + 7) / 8
			}
		default:
			return i
		}
		how, start := f.disguise(), t.read+int64(i)
		t.Bytes, t.undone, t.tagged = t.Bytes[:n+folded], t.undone|how, false
		// Appending a whole edit would build it on the stack and stall on the copy.
		t.edits = append(t.edits, edit{})
		e := &t.edits[len(t.edits)-1]
		e.start, e.end, e.at, e.size, e.how = start, start+int64(size), uint32(n), uint16(folded), how
		i += size
	}
	return i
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
