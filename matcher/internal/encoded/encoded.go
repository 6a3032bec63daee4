// Package encoded finds the text in base64 and hex.
package encoded

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"slices"

	"centinela.example/centinela-pipe/matcher/internal/fold"
	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// minText is the shortest stretch of decoded bytes that is taken for text.
// Random bytes seldom give one that long.
const minText = 12

// minDigits is how many digits of base64 that takes.
const minDigits = minText * 4 / 3

// A Decoder holds the memory that decoding needs. The zero value is ready to use.
type Decoder struct {
	digits, decoded []byte
}

// A Visitor takes decoded text, and where its encoding stands in the text.
type Visitor func(text []byte, from, to uint32, how fold.Disguise)

// Decode calls found with each stretch of text that is encoded in folded text.
// long has the edges of its long words, and pairs the start of a word in each
// row of two-byte words.
func (d *Decoder) Decode(text []byte, long, pairs []uint32, found Visitor) {
	done := uint32(0)
	for ; len(long) > 0; long = long[2:] {
		from, to := long[0], long[1]
		if from < done {
			continue
		}
		if how := encodingOf(text[from:to]); how != 0 {
			from, done = d.gather(text, from, to, done, how)
			d.decode(from, done, how, found)
		}
	}
	done = 0
	for _, at := range pairs {
		if at >= done {
			at, done = d.gatherPairs(text, int(at))
			d.decode(at, done, fold.Hex, found)
		}
	}
}

// decode tries each alignment of d.digits, since a run may begin mid-group, cut
// by a window or after a prefix. The wrong ones give no text.
func (d *Decoder) decode(from, to uint32, how fold.Disguise, found Visitor) {
	for skip := 0; skip < 4 && len(d.digits)-skip >= minDigits; skip++ {
		switch digits := d.digits[skip:]; {
		case how == fold.Base64:
			if len(digits)%4 == 1 { // less than a byte
				digits = digits[:len(digits)-1]
			}
			d.decoded, _ = base64.RawStdEncoding.AppendDecode(d.decoded[:0], digits)
		case skip < 2:
			d.decoded, _ = hex.AppendDecode(d.decoded[:0], digits[:len(digits)&^1])
		default:
			return
		}
		if !mayHoldText(d.decoded) {
			continue
		}
		for text, rest := nextText(d.decoded); text != nil; text, rest = nextText(rest) {
			// Text from end to end leaves nothing for another alignment.
			if found(text, from, to, how); len(d.decoded)-len(text) < minText {
				return
			}
		}
	}
}

// gatherPairs leaves in d.digits the row of hex pairs around text[at].
func (d *Decoder) gatherPairs(text []byte, at int) (from, to uint32) {
	isPair := func(at int) bool {
		return at >= 0 && at+2 <= len(text) && hexDigit[text[at]] != 0 && hexDigit[text[at+1]] != 0 &&
			(at == 0 || !simd.InWord(text[at-1])) && (at+2 == len(text) || !simd.InWord(text[at+2]))
	}
	for isPair(at) && isPair(at-3) {
		at -= 3
	}
	d.digits = d.digits[:0]
	for from, to = uint32(at), uint32(at); isPair(at); at += 3 {
		d.digits, to = append(d.digits, text[at], text[at+1]), uint32(at+2)
	}
	return from, to
}

// hexDigit and base64Digit give each digit's standard spelling, and 0 for other
// bytes.
var hexDigit, base64Digit = func() (hex, base64 [256]byte) {
	for b := range byte(0x80) {
		if simd.InWord(b) {
			base64[b] = b
			if b|0x20 <= 'f' {
				hex[b] = b
			}
		}
	}
	base64['+'], base64['-'], base64['/'], base64['_'] = '+', '+', '/', '/'
	return hex, base64
}()

// encodingOf guesses from a word's letters how it is encoded, if at all. About
// half the digits of base64 are capitals, which few identifiers come near.
func encodingOf(word []byte) fold.Disguise {
	const each = 0x0101010101010101
	sample, upper := word[:min(len(word), 64)&^7], 0
	for p := sample; len(p) >= 8; p = p[8:] {
		eight := binary.LittleEndian.Uint64(p)
		upper += bits.OnesCount64(eight &^ (eight << 1) & (0x40 * each))
	}
	switch {
	// The x of 0x is among the first two.
	case len(word) >= 2*minText && !slices.ContainsFunc(sample[2:], func(b byte) bool { return hexDigit[b] == 0 }):
		return fold.Hex
	case upper*4 >= len(sample) && upper < len(sample):
		return fold.Base64
	}
	return 0
}

// gather widens text[from:to] to its whole run, no further back than floor and
// across the line ends of wrapped output, and leaves the digits in d.digits.
func (d *Decoder) gather(text []byte, from, to, floor uint32, how fold.Disguise) (uint32, uint32) {
	digit := &base64Digit
	if how == fold.Hex {
		digit = &hexDigit
	}
	for from > floor && digit[text[from-1]] != 0 {
		from--
	}
	d.digits = d.digits[:0]
	line, blanks := 0, 0
	for at := from; int(at) < len(text); at++ {
		switch b := text[at]; {
		case digit[b] != 0:
			if blanks > 0 {
				line, blanks = 0, 0
			}
			d.digits = slices.Grow(d.digits, len(text)-int(at))
			out := d.digits[len(d.digits):cap(d.digits)]
			n := spell(out, text[at:], digit)
			d.digits, line, at = d.digits[:len(d.digits)+n], line+n, at+uint32(n)-1
			to = max(to, at+1)
		case at < to:
		case line >= 32 && blanks < 10 && (b == '\n' || b == '\r' || b == ' ' && blanks > 0):
			blanks++
		default:
			return from, to
		}
	}
	return from, to
}

// spell copies the digits that text starts with, and returns how many. Inlined, it
// would run out of registers.
//
//go:noinline
func spell(dst, text []byte, digit *[256]byte) int {
	dst, _ = dst[:len(text)], digit[0]
	for n, b := range text {
		if dst[n] = digit[b]; dst[n] == 0 {
			return n
		}
	}
	return len(text)
}
