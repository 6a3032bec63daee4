package fold

import "unicode/utf8"

// appendBits folds a byte that raw[i:] spells as eight bits, in any two characters
// without width, and returns how long that is, or 0. The first bit of ASCII is
// zero, which tells which character is which.
//
// A message must open with two such bytes. Watermarks that use more characters
// have one here and there by chance.
func (t *Text) appendBits(raw []byte, i int) int {
	p := raw[i:min(len(raw), i+Lookahead)]
	var digits [2]rune
	b, size := readBits(p, &digits)
	if size == 0 {
		return 0
	}
	// Some encoders put a space or a third character between the bytes.
	r, n := readRune(p[size:])
	if r != ' ' && (!widthless(r) || digits[1] == 0 || r == digits[0] || r == digits[1]) {
		n = 0
	}
	if _, next := readBits(p[size+n:], &digits); next > 0 {
		size += n
	} else if !t.tagged {
		return 0
	}
	if b == '\n' || b == '\t' {
		b = ' '
	}
	if b < ' ' || b == 0x7f { // such as the high byte of UTF-16
		t.note(edit{start: t.read + int64(i), end: t.read + int64(i+size), at: uint32(len(t.Bytes)), how: Invisible})
	} else {
		t.appendRune(tagCharacters+rune(b), i, size, 0)
	}
	return size
}

// readBits reads eight of digits, and fills in those that are not known yet.
func readBits(p []byte, digits *[2]rune) (b byte, size int) {
	for range 8 {
		r, n := readRune(p[size:])
		switch size += n; {
		case !widthless(r):
			return 0, 0
		case digits[0] == 0 || r == digits[0]:
			digits[0], b = r, b<<1
		case digits[1] == 0 || r == digits[1]:
			digits[1], b = r, b<<1|1
		default:
			return 0, 0
		}
	}
	return b, size
}

// readRune reads a character, which may be escaped.
func readRune(p []byte) (r rune, size int) {
	if len(p) > 0 && p[0] == '\\' {
		r, size, _ = decode(p, ' ')
		return r, size
	}
	return utf8.DecodeRune(p)
}

func widthless(r rune) bool { return r >= utf8.RuneSelf && foldOf(r).form() == unseen }
