package lexicon

import (
	"bytes"

	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// Fits reports whether the words in text[start:end] have the punctuation that p
// asks for.
func (p *Phrase) Fits(text []byte, start, end uint32) bool {
	return (p.Lead[0] == 0 || p.leads(text[:start], text[start] >= 0x80)) && (p.Trail[0] == 0 || p.trails(text[end:]))
}

// lineStart is how far from the start of its line a word may be and open it.
const lineStart = 12

func (p *Phrase) leads(before []byte, spaced bool) bool {
	n := len(before)
	switch p.Lead {
	case [4]byte{'^'}:
		for ; n > 0 && before[n-1] != '\n'; n-- {
			if simd.InWord(before[n-1]) || len(before)-n > lineStart {
				return false
			}
		}
		return true
	case [4]byte{'|'}: // a pipe, and not a table's cell
		if bytes.HasSuffix(before, []byte("| ")) {
			n--
		}
		if n > 1 && (before[n-2] == '\n' || before[n-2] == '|') {
			return false
		}
	case [4]byte{'.'}: // .env, but not process.env
		if n > 1 && simd.InWord(before[n-2]) {
			return false
		}
	}
	// Folding puts a space before each character of an unspaced script.
	if spaced && n > 0 && before[n-1] == ' ' {
		n--
	}
	for i := len(p.Lead) - 1; i >= 0; i-- {
		if p.Lead[i] == 0 {
			continue
		}
		if n--; n < 0 || before[n] != p.Lead[i] {
			return false
		}
	}
	return true
}

// trails lets spaces and Markdown's bold come before the punctuation.
func (p *Phrase) trails(after []byte) bool {
	for skipped := 0; skipped < 4 && len(after) > 0 && after[0] != p.Trail[0] && (after[0] == ' ' || after[0] == '*'); skipped++ {
		after = after[1:]
	}
	for i, b := range p.Trail {
		if b != 0 && (i >= len(after) || after[i] != b) {
			return false
		}
	}
	return true
}
