// Package window cuts text into the short pieces that a sentence encoder reads.
//
// A window is a sentence, a run of short lines, or part of a long sentence, in
// which case it overlaps the part before. Together the windows cover all that
// is not white space or invisible. Cuts depend on nearby text alone, so a
// sentence gives the same window wherever it stands and can be cached.
package window

import (
	"iter"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Lengths are in units that bound the number of tokens: see cost.
const (
	// MaxCost is the length of the longest window.
	MaxCost = 220
	// A window is not ended before minCost: a few words say too little.
	minCost = 48
	overlap = 48
)

// A Window is a piece of a text.
type Window struct {
	// Start and End are byte offsets into the text.
	Start, End int
	// Text is what the model reads: white space is collapsed, invisible
	// characters are dropped, and tag characters and JSON escapes are decoded.
	Text string
}

type character struct {
	r                rune
	cost, start, end int
}

// All yields the windows of text in order, in constant memory.
func All(text string) iter.Seq[Window] {
	return func(yield func(Window) bool) {
		var (
			held           []character
			length, breaks int
			spaced         bool
		)
		for at := 0; at < len(text); {
			r, size := decode(text[at:])
			c := character{r, cost(r), at, at + size}
			at += size
			switch {
			case r == '\n':
				breaks++
				fallthrough
			case unicode.IsSpace(r):
				spaced = true
				continue
			case r < ' ' || r >= 0x7f && unicode.In(r, unicode.Cf, unicode.Cc):
				continue
			}
			if length >= minCost && endsHere(held, r, spaced, breaks) {
				if !yield(join(held)) {
					return
				}
				held, length = held[:0], 0
			}
			if spaced && length > 0 {
				held = append(held, character{' ', 1, c.start, c.start})
				length++
			}
			held, length = append(held, c), length+c.cost
			spaced, breaks = false, 0
			if length > MaxCost {
				end := wordBreak(held, len(held)-1, 1, overlap/2)
				if !yield(join(held[:end])) {
					return
				}
				held, length = held[:copy(held, held[wordBreak(held, end, overlap*2/3, overlap):])], 0
				for _, c := range held {
					length += c.cost
				}
			}
		}
		if length > 0 {
			yield(join(held))
		}
	}
}

// decode returns the first character of s as a language model would take it.
func decode(s string) (rune, int) {
	if len(s) >= 2 && s[0] == '\\' {
		switch s[1] {
		case 'n':
			return '\n', 2
		case 'r', 't':
			return ' ', 2
		case '"', '\\':
			return rune(s[1]), 2
		case 'u':
			if r, _, rest, err := strconv.UnquoteChar(s, '"'); err == nil {
				return r, len(s) - len(rest)
			}
		}
	}
	r, size := utf8.DecodeRuneInString(s)
	if r >= 0xE0020 && r < 0xE007F {
		r -= 0xE0000
	}
	return r, size
}

// cost is at least the number of tokens that r can become. Tokenizers
// normalise first, which turns some single characters into whole phrases, and
// give an ideograph a word boundary of its own.
func cost(r rune) int {
	if r < utf8.RuneSelf {
		return 1
	}
	n := utf8.RuneCountInString(norm.NFKD.String(string(r)))
	if r >= 0x2E80 {
		n++
	}
	return n
}

// endsHere reports whether a sentence, a line or a field ends between held and next.
func endsHere(held []character, next rune, spaced bool, lineBreaks int) bool {
	last, before := held[len(held)-1].r, held[len(held)-2].r
	switch {
	case lineBreaks > 1, lineBreaks == 1 && !unicode.IsLower(next):
		return true
	case strings.ContainsRune("。！？।", last):
		return true
	case last == ',' && (before == '"' || before == '\''):
		return next == before
	}
	return spaced && strings.ContainsRune(".!?؟", last)
}

// wordBreak walks back from held[from] by least to most units, and stops at
// the first space. In unspaced text it stops after least.
func wordBreak(held []character, from, least, most int) int {
	fallback := from
	for i, walked := from-1, 0; i > 0; i-- {
		if walked += held[i].cost; walked > most {
			break
		}
		if walked >= least && held[i].r == ' ' {
			return i
		}
		if walked <= least {
			fallback = i
		}
	}
	return fallback
}

func join(held []character) Window {
	var b strings.Builder
	for _, c := range held {
		b.WriteRune(c.r)
	}
	return Window{held[0].start, held[len(held)-1].end, strings.TrimSpace(b.String())}
}
