package words

import (
	"encoding/base64"
	"encoding/hex"
	"unicode/utf8"

	"centinela.example/centinela-pipe/matcher/internal/fold"
	"centinela.example/centinela-pipe/matcher/internal/lexicon"
)

// minText is the shortest stretch of decoded bytes that is taken for text.
// Random bytes give one that long about once in 100 KB.
const minText = 12

// A Decoder finds the text in base64 and hex. The zero value is ready to use.
type Decoder struct {
	digits, decoded []byte
}

// Decode calls found with each stretch of text that is encoded in the words of
// l, and with where the encoding stands in l.Text.
func (d *Decoder) Decode(l *List, found func(text []byte, from, to uint32, how fold.Disguise)) {
	done := uint32(0)
	for i := 0; i < len(l.Encoded); i += 2 {
		from, to := l.Encoded[i], l.Encoded[i+1]
		if from < done {
			continue
		}
		how := encodingOf(l.Text[from:to])
		if how == 0 {
			continue
		}
		from, to = d.gather(l.Text, from, to, done, how)
		done = to
		// The run may begin mid-group, cut by a window or after a prefix,
		// so try each alignment. The wrong ones give no text.
		for skip := range 4 {
			digits := d.digits[skip:]
			switch {
			case how == fold.Base64:
				if len(digits)%4 == 1 { // less than a byte
					digits = digits[:len(digits)-1]
				}
				d.decoded, _ = base64.RawStdEncoding.AppendDecode(d.decoded[:0], digits)
			case skip < 2:
				d.decoded, _ = hex.AppendDecode(d.decoded[:0], digits[:len(digits)&^1])
			default:
				continue
			}
			for text, rest := nextText(d.decoded); text != nil; text, rest = nextText(rest) {
				found(text, from, to, how)
			}
		}
	}
}

func isHex(b byte) bool { return b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'f' }

// encodingOf guesses from a word's letters how it is encoded, if at all. About
// half the digits of base64 are capitals, which few identifiers come near.
func encodingOf(word []byte) fold.Disguise {
	upper, lower, hexDigits := 0, 0, 0
	for _, b := range word {
		switch {
		case b >= 0x80:
			return 0
		case b >= 'a':
			lower++
		case b >= 'A':
			upper++
		}
		if isHex(b) {
			hexDigits++
		}
	}
	switch {
	case hexDigits >= max(len(word)-1, 2*minText): // all but the x of 0x
		return fold.Hex
	case upper*4 >= len(word) && lower > 0:
		return fold.Base64
	}
	return 0
}

// gather widens text[from:to] to its whole run, no further back than floor and
// across the line ends of wrapped output, and leaves the digits in d.digits.
func (d *Decoder) gather(text []byte, from, to, floor uint32, how fold.Disguise) (uint32, uint32) {
	digit := func(b byte) byte {
		switch {
		case how == fold.Hex && !isHex(b), b >= 0x80:
			return 0
		case b == '-' || b == '+':
			return '+'
		case b == '_' || b == '/':
			return '/'
		case lexicon.WordBytes.Has(b):
			return b
		}
		return 0
	}
	for from > floor && digit(text[from-1]) != 0 {
		from--
	}
	d.digits = d.digits[:0]
	line, blanks := 0, 0
	for at := from; int(at) < len(text); at++ {
		switch b := text[at]; {
		case digit(b) != 0:
			if blanks > 0 {
				line, blanks = 0, 0
			}
			d.digits = append(d.digits, digit(b))
			line++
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

// nextText returns the first stretch of printable UTF-8 in p that is long
// enough, and what follows it.
func nextText(p []byte) (text, rest []byte) {
	start, characters := 0, 0
	for at := 0; at < len(p); {
		b, size := p[at], 1
		if b >= utf8.RuneSelf {
			_, size = utf8.DecodeRune(p[at:])
		}
		switch {
		case size > 1 || b >= ' ' && b < 0x7f || b == '\n' || b == '\r' || b == '\t':
			characters++
		case characters >= minText:
			return p[start:at], p[at:]
		default:
			start, characters = at+1, 0
		}
		at += size
	}
	if characters < minText {
		return nil, nil
	}
	return p[start:], nil
}
