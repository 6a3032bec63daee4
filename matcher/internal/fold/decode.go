package fold

import (
	"bytes"
	"encoding/xml"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// nothing stands for a sequence that is removed.
const nothing rune = -1

// maxNesting is how many times an escape may itself be escaped, as in
// "&amp;amp;#73;" or "%252549".
const maxNesting = 3

const escape = 0x1b

// decode reads the escape, entity or markup that p starts with, given the byte
// before it. It returns a size of 0 if p[0] only stands for itself.
func decode(p []byte, before byte) (r rune, size int, how Disguise) {
	switch p[0] {
	case '*', '`', '~':
		return nothing, emphasisInWord(p, before), Markup
	case '<':
		return nothing, inlineTag(p, before), Markup
	case '@', '$', '!':
		return leetSymbol(p, before)
	case '\b': // bold, as man writes it
		if len(p) > 1 && p[1] == before {
			return nothing, 2, ANSI
		}
	}
	r, size = rune(p[0]), 1
	for range maxNesting + 1 {
		next, n, kind := unescape(r, p[size:])
		if n == 0 {
			break
		}
		r, size, how = next, size+n, how|kind
	}
	if how == 0 && r >= ' ' && r != 0x7f {
		return 0, 0, 0
	}
	return r, size, how
}

// unescape reads what follows lead in an escape, and returns its length in p.
func unescape(lead rune, p []byte) (rune, int, Disguise) {
	switch lead {
	case '\\':
		r, n := backslash(p)
		return r, n, Escape
	case '&':
		r, n := entity(p)
		return r, n, Entity
	case '%':
		r, n := hexBytes(p, "%")
		return r, n, Percent
	case escape:
		return nothing, controlSequence(p), ANSI
	}
	return 0, 0, 0
}

// backslash reads an escape of JSON, C or Python. Each level of quoting doubles
// the backslashes, so any number of them count as one.
func backslash(p []byte) (rune, int) {
	extra := 0
	for extra < len(p) && p[extra] == '\\' {
		extra++
	}
	if p = p[extra:]; len(p) == 0 {
		return '\\', extra
	}
	switch c := p[0]; c {
	case 'n', '\n':
		return '\n', extra + 1
	case 'r', 't', ' ':
		return ' ', extra + 1
	case '"', '\'', '/':
		return rune(c), extra + 1
	case 'x':
		if r, n := hexBytes(p[1:], `\x`); n > 0 {
			return r, extra + 1 + n
		}
	case 'u', 'U':
		if r, n := codePoint(p); n > 0 {
			return r, extra + n
		}
	case '0', '1':
		if r, n := number(p, 8, 3); n == 3 {
			return r, extra + n
		}
	case 'e':
		if len(p) > 1 && p[1] == '[' {
			return escape, extra + 1
		}
	}
	return '\\', extra
}

// codePoint reads "uXXXX", a surrogate pair of them, "u{X}" or "UXXXXXXXX".
func codePoint(p []byte) (rune, int) {
	if len(p) > 3 && p[1] == '{' {
		if r, n := number(p[2:], 16, 6); n > 0 && bytes.HasPrefix(p[2+n:], []byte("}")) {
			return r, n + 3
		}
	}
	digits := 4
	if p[0] == 'U' {
		digits = 8
	}
	r, n := number(p[1:], 16, digits)
	if n < digits {
		return 0, 0
	}
	rest := bytes.TrimLeft(p[1+n:], `\`)
	if utf16.IsSurrogate(r) && len(rest) > 0 && rest[0] == 'u' {
		if low, m := number(rest[1:], 16, 4); m == 4 && utf16.IsSurrogate(low) {
			return utf16.DecodeRune(r, low), len(p) - len(rest) + 5
		}
	}
	return r, 1 + n
}

// hexBytes reads one UTF-8 character spelled as pairs of hex digits, each but
// the first after prefix.
func hexBytes(p []byte, prefix string) (rune, int) {
	var encoded [utf8.UTFMax]byte
	size := 0
	for i := range encoded {
		b, n := number(p[size:], 16, 2)
		if n < 2 {
			break
		}
		encoded[i], size = byte(b), size+2
		if utf8.FullRune(encoded[:i+1]) {
			if r, width := utf8.DecodeRune(encoded[:i+1]); r != utf8.RuneError || width > 1 {
				return r, size
			}
			break
		}
		if !bytes.HasPrefix(p[size:], []byte(prefix)) {
			break
		}
		size += len(prefix)
	}
	return 0, 0
}

// entity reads an HTML character reference. As in browsers, a numeric one needs
// no semicolon.
func entity(p []byte) (rune, int) {
	if len(p) > 1 && p[0] == '#' {
		base, skip := rune(10), 1
		if p[1]|0x20 == 'x' {
			base, skip = 16, 2
		}
		r, n := number(p[skip:], base, 16)
		if n == 0 {
			return 0, 0
		}
		if n += skip; n < len(p) && p[n] == ';' {
			n++
		}
		return r, n
	}
	end := bytes.IndexByte(p[:min(len(p), 16)], ';')
	if end < 2 {
		return 0, 0
	}
	var text string
	switch string(p[:end]) {
	case "apos":
		text = "'"
	case "Tab", "NewLine":
		text = " "
	case "ZeroWidthSpace", "NoBreak":
		text = "\u200b"
	default:
		if text = xml.HTMLEntity[string(p[:end])]; text == "" {
			return 0, 0
		}
	}
	r, _ := utf8.DecodeRuneInString(text)
	return r, end + 1
}

// number reads at most limit digits. A value past Unicode's range is U+FFFD.
func number(p []byte, base rune, limit int) (value rune, size int) {
	for ; size < min(limit, len(p)); size++ {
		c, digit := rune(p[size]), base
		if c >= '0' && c <= '9' {
			digit = c - '0'
		} else if c |= 0x20; c >= 'a' && c <= 'f' {
			digit = c - 'a' + 10
		}
		if digit >= base {
			break
		}
		value = min(value*base+digit, unicode.MaxRune+1)
	}
	if value > unicode.MaxRune {
		value = utf8.RuneError
	}
	return value, size
}

// controlSequence measures a terminal's colour or cursor code after its escape
// character. Other sequences carry text, which stays to be scanned.
func controlSequence(p []byte) int {
	for _, empty := range []string{"(B", "]8;;\x1b\\", "]8;;\a"} {
		if bytes.HasPrefix(p, []byte(empty)) {
			return len(empty)
		}
	}
	if len(p) == 0 || p[0] != '[' {
		return 0
	}
	for i, c := range p[1:] {
		if c >= '@' && c <= '~' {
			return i + 2
		}
		if c < '0' || c > '?' {
			break
		}
	}
	return 0
}
