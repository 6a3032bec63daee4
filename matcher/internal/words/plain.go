package words

import (
	"sort"

	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// AppendPlain appends the text of the words from first up to end, without leetspeak,
// and with the words that were spaced out or glued together as they are written.
func (l *List) AppendPlain(dst []byte, first, end int) []byte {
	if first >= end {
		return dst
	}
	edges := l.Edges[2*first : 2*end]
	start, stop := edges[0], edges[len(edges)-1]
	marks := l.marks[sort.Search(len(l.marks), func(i int) bool { return l.marks[i].to > start }):]
	asWritten := !l.joined && !l.normal.MayHoldDigit(start, stop)
	for i := 0; i < len(edges); i += 2 {
		from, to := edges[i], edges[i+1]
		if i > 0 && from == edges[i-1] {
			for len(marks) > 0 && marks[0].to <= from {
				marks = marks[1:]
			}
			if len(marks) > 0 && marks[0].from < to { // an identifier stays whole
				dst, start = append(append(dst, l.Text[start:from]...), ' '), from
			}
		}
		if !asWritten {
			dst, start = l.appendLetters(append(dst, l.Text[start:from]...), first+i/2), to
		}
	}
	return append(dst, l.Text[start:stop]...)
}

func (l *List) appendLetters(dst []byte, i int) []byte {
	word := l.Word(i)
	known := l.Lex.SetOf[l.Words[i].Term] != 0 && len(word) > 2
	for _, b := range word {
		if !simd.InWord(b) {
			continue
		}
		if b <= '9' && known {
			b = "oi2eas6t89"[b-'0']
		}
		dst = append(dst, b)
	}
	return dst
}
