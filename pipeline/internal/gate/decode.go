package gate

import (
	"iter"
	"slices"
	"strings"
)

// views yields text, and each text that it holds in percent-encoding, base64,
// base32 or hexadecimal, or in two of those at once, or backwards.
//
// The standard decoders want a whole, well-formed value. Here it may start
// anywhere, be cut short, or be spread over the labels of a host's name.
func views(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		backwards := []byte(text)
		slices.Reverse(backwards)
		if !unwrap(text, 2, yield) || !yield(string(backwards)) {
			return
		}
		// Dumps and host names put separators between the digits.
		joined := strings.Map(func(r rune) rune {
			if strings.ContainsRune(" \n\r.:-", r) {
				return -1
			}
			return r
		}, strings.ReplaceAll(text, `\x`, ""))
		if len(joined) < len(text) {
			decodeRuns(joined, func(plain string) bool { return unwrap(plain, 1, yield) })
		}
	}
}

func unwrap(text string, depth int, yield func(string) bool) bool {
	if !yield(text) {
		return false
	}
	if depth == 0 {
		return true
	}
	if plain := unpercent(text); len(plain) < len(text) {
		return unwrap(plain, depth-1, yield)
	}
	return decodeRuns(text, func(plain string) bool { return unwrap(plain, depth-1, yield) })
}

// unpercent undoes the well-formed escapes, where url.QueryUnescape would refuse
// the whole text for one stray sign.
func unpercent(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if c := text[i]; c == '%' && i+2 < len(text) && hexValue(text[i+1]) >= 0 && hexValue(text[i+2]) >= 0 {
			plain, i = append(plain, byte(hexValue(text[i+1])<<4|hexValue(text[i+2]))), i+2
		} else {
			plain = append(plain, c)
		}
	}
	return string(plain)
}

// An alphabet gives each of its characters some bits. After period characters
// those make whole bytes again.
type alphabet struct {
	value        func(byte) int
	bits, period int
}

var alphabets = [...]alphabet{{hexValue, 4, 2}, {base32Value, 5, 8}, {base64Value, 6, 4}}

// decodeRuns gives found every stretch of text that some run decodes to.
func decodeRuns(text string, found func(string) bool) bool {
	var plain []byte
	flush := func() bool {
		ok := len(plain) < piece || found(string(plain))
		plain = plain[:0]
		return ok
	}
	for _, a := range alphabets {
		for end := 0; end < len(text); end++ {
			start := end
			for end < len(text) && a.value(text[end]) >= 0 {
				end++
			}
			for from := start; from < start+a.period && (end-from)*a.bits >= 8*piece; from++ {
				held, count := 0, 0
				for i := from; i < end; i++ {
					if held, count = (held<<a.bits|a.value(text[i]))&0xffff, count+a.bits; count < 8 {
						continue
					}
					count -= 8
					if c := byte(held >> count); c >= ' ' && c < 0x7f || c == '\n' {
						plain = append(plain, c)
					} else if !flush() {
						return false
					}
				}
				if !flush() {
					return false
				}
			}
		}
	}
	return true
}

func hexValue(c byte) int {
	switch {
	case c-'0' < 10:
		return int(c - '0')
	case (c|0x20)-'a' < 6:
		return int((c|0x20)-'a') + 10
	}
	return -1
}

func base32Value(c byte) int {
	switch {
	case (c|0x20)-'a' < 26:
		return int((c | 0x20) - 'a')
	case c-'2' < 6:
		return int(c-'2') + 26
	}
	return -1
}

func base64Value(c byte) int {
	switch {
	case c-'A' < 26:
		return int(c - 'A')
	case c-'a' < 26:
		return int(c-'a') + 26
	case c-'0' < 10:
		return int(c-'0') + 52
	case c == '+' || c == '-':
		return 62
	case c == '/' || c == '_':
		return 63
	}
	return -1
}
