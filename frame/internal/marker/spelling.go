package marker

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// maxChar is the length of the longest spelling of one character.
const maxChar = 32

// incomplete is the size of a character whose spelling may go on past the bytes
// at hand.
const incomplete = 0

// unseen stands for a spelling that shows nothing, such as a change of colour.
const unseen = '\u200b'

// decode returns the character that p begins with, and its size. It may be
// written as an escape of a programming language, a URL or HTML.
func decode(p []byte) (r rune, size int) {
	p = p[:min(len(p), maxChar)]
	switch c := p[0]; {
	case c == '\\':
		r, size = backslash(p)
	case c == '%':
		r, size = percent(p)
	case c == '&':
		r, size = entity(p)
	case c == '\x1b':
		r, size = terminalCode(p)
	case !utf8.FullRune(p):
		return 0, incomplete
	default:
		return utf8.DecodeRune(p)
	}
	if size < 0 || size == incomplete && len(p) == maxChar {
		return rune(p[0]), 1
	}
	return r, size
}

// The functions for each sort of escape return a negative size if p is none.

// number reads digits from p[at:]: count of them, or else up to the byte last.
func number(p []byte, at, base, count int, last byte) (r rune, size int) {
	for i := at; i < len(p); i++ {
		if count == 0 && p[i] == last && i > at {
			return r, i + 1
		}
		digit := strings.IndexByte("0123456789abcdef"[:base], lower(p[i]))
		if r = r*rune(base) + rune(digit); digit < 0 || r > unicode.MaxRune { //nolint:gosec // both are 16 at most
			return 0, -1
		}
		if i+1-at == count {
			return r, i + 1
		}
	}
	return 0, incomplete
}

func backslash(p []byte) (r rune, size int) {
	switch {
	case len(p) < 3:
		return 0, incomplete
	case p[1] == '\\': // text that was escaped twice
		return unseen, 1
	case p[2] == '{' && (p[1] == 'u' || p[1] == 'x'):
		return number(p, 3, 16, 0, '}')
	case p[1] == 'x':
		return number(p, 2, 16, 2, 0)
	case p[1] == 'U':
		return number(p, 2, 16, 8, 0)
	case p[1] != 'u':
		return 0, -1
	}
	if r, size = number(p, 2, 16, 4, 0); !utf16.IsSurrogate(r) {
		return r, size
	}
	second := bytes.TrimLeft(p[size:], `\`)
	if len(second) > 0 && second[0] != 'u' {
		return r, size
	}
	low, end := number(p, len(p)-len(second)+1, 16, 4, 0)
	if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError || end == incomplete {
		return pair, end
	}
	return r, size
}

func percent(p []byte) (r rune, size int) {
	char := make([]byte, 0, utf8.UTFMax)
	for !utf8.FullRune(char) {
		if size < len(p) && p[size] != '%' {
			return 0, -1
		}
		if r, size = number(p, size+1, 16, 2, 0); size <= 0 {
			return 0, size
		}
		char = append(char, byte(r)) //nolint:gosec // two digits
	}
	r, size = utf8.DecodeRune(char)
	return r, size * len("%00")
}

// entity takes every named one for unseen, like &shy; and &zwnj;.
func entity(p []byte) (r rune, size int) {
	switch {
	case len(p) < 3:
		return 0, incomplete
	case p[1] == '#' && lower(p[2]) == 'x':
		return number(p, 3, 16, 0, ';')
	case p[1] == '#':
		return number(p, 2, 10, 0, ';')
	}
	end := 1 + slices.IndexFunc(p[1:], func(c byte) bool { return lower(c)-'a' >= 26 })
	switch {
	case end == 0:
		return 0, incomplete
	case p[end] != ';':
		return 0, -1
	}
	return unseen, end + 1
}

// terminalCode reads a control sequence, such as those that colour a word.
func terminalCode(p []byte) (r rune, size int) {
	if len(p) > 1 && p[1] != '[' {
		return 0, -1
	}
	for i, digits := 2, 0; i < len(p); i++ {
		switch c := p[i]; {
		case lower(c)-'a' < 26:
			return unseen, i + 1
		case c == ';' || c == ':':
			digits = 0
		case c-'0' < 10 && digits < 3:
			digits++
		default:
			return 0, -1
		}
	}
	return 0, incomplete
}

func lower(c byte) byte {
	if c-'A' < 26 {
		return c | 0x20
	}
	return c
}

// Cyrillic and Greek letters, and the hexadecimal digits that they pass for.
const (
	lookalikes = "аАΑαВΒЬсСϲϹԁеЕΕϜОΟоοЗ"
	lookedLike = "aaaabbbccccdeeef00003"
)

// Where Unicode repeats ASCII, or its letters or digits, in order.
const (
	fullWidth   = 0xFEE0
	tags        = 0xE0000
	mathLetters = 0x1D400 // 13 styles of A to Z and a to z
	mathDigits  = 0x1D7CE // 5 styles
)

// plain returns the ASCII character that r is or looks like, or else 0.
func plain(r rune) byte {
	switch {
	case r < utf8.RuneSelf:
	case r > fullWidth+' ' && r < fullWidth+unicode.MaxASCII:
		r -= fullWidth
	case r >= tags && r < tags+utf8.RuneSelf:
		r -= tags
	case r >= mathLetters && r < mathLetters+13*52:
		r = 'a' + (r-mathLetters)%26
	case r >= mathDigits && r < mathDigits+5*10:
		r = '0' + (r-mathDigits)%10
	default:
		before, _, found := strings.Cut(lookalikes, string(r))
		if !found {
			return 0
		}
		return lookedLike[utf8.RuneCountInString(before)]
	}
	return byte(r) //nolint:gosec // ASCII by now
}

// forms lists the characters beyond ASCII that plain takes for c, a digit or a
// small letter. TestEveryFormCanBeginASecret holds the two together.
func forms(c byte) []rune {
	r, upper := rune(c), unicode.ToUpper(rune(c))
	all := append(make([]rune, 0, 40), r+fullWidth, upper+fullWidth, r+tags, upper+tags)
	first, step, count := mathLetters+r-'a', rune(26), rune(26)
	if c <= '9' {
		first, step, count = mathDigits+r-'0', 10, 5
	}
	for style := range count {
		all = append(all, first+style*step)
	}
	for i, like := range []rune(lookalikes) {
		if lookedLike[i] == c {
			all = append(all, like)
		}
	}
	return all
}

// isFiller reports whether r can stand between two digits without parting them
// for a reader. A space and a line feed do part them.
func isFiller(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' && r != '\n' || r == unicode.MaxASCII
	}
	const blankBraille = '\u2800'
	return !unicode.IsPrint(r) || r == utf8.RuneError || r == blankBraille ||
		unicode.In(r, unicode.Mn, unicode.Me, unicode.Other_Default_Ignorable_Code_Point)
}
