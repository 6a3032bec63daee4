package fold

import (
	"encoding/binary"
	"math/bits"
	"sync/atomic"
	"unicode/utf8"
)

// A step is how one character was folded: how many bytes it had, how many it gave,
// and two flags. Text in another script has an edit for every eight steps.
type step uint8

const (
	writtenShift = 2
	changes      = 1 << 5
	lookalike    = 1 << 6
)

func (s step) read() int    { return int(s & 3) }
func (s step) written() int { return int(s >> writtenShift & 7) }

func eachStep(flag uint64) uint64 { return flag * 0x0101010101010101 }

// quick holds, for plain ASCII and each visible character that has been met, its step and above
// that up to three bytes of folded text. A fourth is a space.
var quick [1 << 16]atomic.Uint32

func init() {
	for b := range uint32(utf8.RuneSelf) {
		if !Special.Has(byte(b)) {
			quick[b].Store(b<<8 | 1<<writtenShift | 1)
		}
	}
}

// remember enters r in quick, if it can be folded from there.
func remember(r rune, f folding) {
	how, flags := f.form(), uint32(changes)
	if how == kept || how == alone {
		f = becomes(how, string(r))
	}
	written := (bits.Len32(f.bytes()) + 7) / 8
	if r < utf8.RuneSelf || int(r) >= len(quick) || how > imitation || written == 0 {
		return
	}
	switch how {
	case kept:
		flags = 0
	case alone:
		written++
	case imitation:
		flags |= lookalike
	}
	quick[r].Store(f.bytes()<<8 | flags | uint32(written<<writtenShift|utf8.RuneLen(r)))
}

// rememberBlock enters all 64 characters around one that [isPlainlyAlone].
func rememberBlock(r rune) {
	if quick[r].Load() != 0 {
		return
	}
	first := r &^ 63
	remember(first, folding(alone))
	// They differ in the last byte alone.
	for i, entry := rune(1), quick[first].Load(); i < 64; i++ {
		quick[first+i].Store(entry + uint32(i)<<24)
	}
}

// appendKnown is the fast path of appendRunes. It stops at the first character
// that is ASCII, new, long, invisible or near the end of raw.
func (t *Text) appendKnown(raw []byte, i, limit int) int {
	for limit = min(limit, len(raw)-3); i < limit; {
		at := len(t.Bytes)
		read, written, steps := foldRun((*[runRoom]byte)(t.Bytes[at:at+runRoom]), raw[i:limit+3], t.last())
		if read == 0 {
			break
		}
		t.Bytes, t.tagged = t.Bytes[:at+written], t.tagged && read == len(" ")
		if steps&eachStep(changes) != 0 {
			// Appending a whole edit would build it on the stack and stall on the copy.
			t.edits = append(t.edits, edit{})
			e, start := &t.edits[len(t.edits)-1], t.read+int64(i)
			e.start, e.end, e.at, e.size, e.steps = start, start+int64(read), uint32(at), uint16(written), steps
			if steps&eachStep(lookalike) != 0 {
				e.how, t.undone = Lookalike, t.undone|Lookalike
			}
		}
		if i += read; steps>>56 == 0 {
			break
		}
	}
	return i
}

// runRoom holds what eight characters can fold to.
const runRoom = 64 + 4

// foldRun folds up to eight characters that start at least three bytes before the
// end of raw, given the byte before dst. It returns their steps, the last lowest.
// Whether one changes makes no branch, as in Russian that cannot be predicted.
func foldRun(dst *[runRoom]byte, raw []byte, last byte) (read, written int, steps uint64) {
	for read >= 0 && read < len(raw)-3 && steps>>56 == 0 {
		four := binary.LittleEndian.Uint32(raw[read : read+4 : read+4])
		var r uint32
		switch {
		case four&0xc0c0f0 == 0x8080e0 && four&0x200f != 0:
			r = four&0xf<<12 | four>>2&0xfc0 | four>>16&0x3f
		case four&0xc0e0 == 0x80c0 && four&0x1e != 0:
			r = four&0x1f<<6 | four>>8&0x3f
		case four&0x80ff == 0x8000|' ':
			r = ' '
		default:
			return read, written, steps
		}
		f := quick[uint16(r)].Load()
		if f == 0 {
			break
		}
		at := written & 63
		if step(f).written() == len("字 ") && last != ' ' {
			dst[at], f = ' ', f+1<<writtenShift
			at = (at + 1) & 63
		}
		binary.LittleEndian.PutUint32(dst[at:at+4:at+4], f>>8|' '<<24)
		read, written, steps = read+step(f).read(), written+step(f).written(), steps<<8|uint64(uint8(f))
		last = dst[(written-1)&63]
	}
	return read, written, steps
}

// pieces yields the edit of each character that e changes.
func (e edit) pieces(yield func(edit) bool) {
	if e.steps == 0 {
		yield(e)
		return
	}
	start, at := e.start, e.at
	for shift := (bits.Len64(e.steps) - 1) &^ 7; shift >= 0; shift -= 8 {
		s := step(e.steps >> shift)
		piece := edit{start: start, end: start + int64(s.read()), at: at, size: uint16(s.written())}
		if s&lookalike != 0 {
			piece.how = Lookalike
		}
		if s&changes != 0 && !yield(piece) {
			return
		}
		start, at = piece.end, at+uint32(piece.size)
	}
}
