package pipeline

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape makes untrusted text fit for one line of a terminal or a dialog. What
// could move the cursor, reorder the line or go unseen is spelled out as in Go:
// \n, \x1b, \u200b. Escaping a second time changes nothing.
func Escape(text string) string {
	var b strings.Builder
	done := 0
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		if unseen(r) || r == utf8.RuneError && size == 1 {
			quoted := strconv.QuoteToASCII(text[at : at+size])
			b.WriteString(text[done:at])
			b.WriteString(quoted[1 : len(quoted)-1])
			done = at + size
		}
		at += size
	}
	if done == 0 {
		return text
	}
	return b.String() + text[done:]
}

// blanks are drawn as nothing, though Unicode counts them as symbols or marks:
// the empty Braille cell, the object placeholder, two blank hieroglyphs, the
// Khitan filler and the null notehead.
const blanks = "\u2800\uFFFC\U00013441\U00013442\U00016FE4\U0001D159"

func unseen(r rune) bool {
	return !unicode.IsPrint(r) || r >= utf8.RuneSelf &&
		(unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) || strings.ContainsRune(blanks, r))
}
