package words

import (
	"sort"

	"centinela.example/centinela-pipe/matcher/internal/fold"
	"centinela.example/centinela-pipe/matcher/internal/lexicon"
	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// repairer rebuilds a list in which words are split or joined. Most text needs
// none of that, and is not copied.
type repairer struct {
	words  []simd.Word
	edges  []uint32
	copied int  // Words[:copied] is accounted for in words
	joined bool // some word is made of several
	marks  []mark
	rows   []uint64
	Segmenter
}

// A mark says how Text[from:to] was disguised.
type mark struct {
	from, to uint32
	how      fold.Disguise
}

// repair mends the words at the stops and reports whether any changed.
func (l *List) repair() bool {
	l.words, l.edges, l.copied = l.words[:0], l.edges[:0], 0
	l.marks, l.joined = l.marks[:0], false
	respelled := false
	checked, joined := 0, 0 // the words before these were tried for typos, and as spaced letters
	for _, stop := range l.suspects() {
		i := int(stop)
		if i < l.copied {
			continue
		}
		switch note := l.notes[i]; {
		case note&simd.Long != 0:
			if l.Text[l.Edges[2*i]] < 0x80 {
				l.unglue(i)
			}
		case note&simd.Lone != 0 && i >= joined && l.endsRow(i):
			joined = l.unspace(max(i+1-minSpaced, l.copied, joined))
		case note&lexicon.Key != 0:
			end := min(len(l.Words), i+lexicon.TypoReach+1)
			for j := max(i-lexicon.TypoReach, checked, l.copied); j < end; j++ {
				if l.Words[j].Term == 0 && l.respell(j) {
					respelled, end = true, min(len(l.Words), max(end, j+lexicon.TypoReach+1))
				}
			}
			checked = end
		case note&simd.Completes != 0 && i > l.copied && i >= joined:
			l.rejoin(i)
		}
	}
	if l.copied == 0 {
		return respelled
	}
	l.replace(len(l.Words), len(l.Words))
	l.Words, l.words = l.words, l.Words
	l.Edges, l.edges = l.edges, l.Edges
	return true
}

// suspects returns the words that may need repair, which include those that
// continue a row of lone characters.
func (l *List) suspects() []uint32 {
	l.masks, l.rows = repairStops.Mark(l.masks, l.notes), loneStops.Mark(l.rows, l.notes)
	before := uint64(0)
	for i, lone := range l.rows {
		row := lone
		for n := 1; n < minSpaced; n++ {
			row &= lone<<n | before>>(64-n)
		}
		l.masks[i], before = l.masks[i]|row, lone
	}
	l.stops = simd.Ones(l.stops[:0], l.masks)
	return l.stops
}

func (l *List) size(i int) uint32 { return l.Edges[2*i+1] - l.Edges[2*i] }

// replace drops Words[from:to]; what is added next takes their place.
func (l *List) replace(from, to int) {
	l.words = append(l.words, l.Words[l.copied:from]...)
	l.edges = append(l.edges, l.Edges[2*l.copied:2*from]...)
	l.copied = to
}

func (l *List) add(w simd.Word, start, end uint32) {
	l.words, l.edges = append(l.words, w), append(l.edges, start, end)
}

// Repairs returns the disguises that were undone in the words of Text[from:to].
func (l *List) Repairs(from, to uint32) (found fold.Disguise) {
	i := sort.Search(len(l.marks), func(i int) bool { return l.marks[i].to > from })
	for ; i < len(l.marks) && l.marks[i].from < to; i++ {
		found |= l.marks[i].how
	}
	return found
}

// respell repairs a slip of the pen in word i.
func (l *List) respell(i int) bool {
	l.Words[i].Term = l.Lex.Respell(l.Word(i), l.normal.Bytes[l.Edges[2*i]:])
	return l.Words[i].Term != 0
}

// rejoin makes one key word of words i-1 and i.
func (l *List) rejoin(i int) {
	edges := [4]uint32(l.Edges[2*i-2:])
	if w, ok := l.Lex.Rejoin(l.normal.Bytes, edges); ok {
		l.replace(i-1, i+1)
		l.joined = true
		l.add(w, edges[0], edges[3])
	}
}

// endsRow reports whether word i is the last of minSpaced lone characters.
func (l *List) endsRow(i int) bool {
	for j := i + 1 - minSpaced; j < i; j++ {
		if j < 0 || l.size(j) != 1 {
			return false
		}
	}
	return true
}

// unspace reads the row of lone characters from word first as running text,
// and returns the index of the word after it.
func (l *List) unspace(first int) int {
	end := first
	for end < len(l.Words) && l.size(end) == 1 {
		end++
	}
	if !l.Spaced(l.Lex, l.normal.Bytes[l.Edges[2*first]:l.Edges[2*end-1]]) {
		return end
	}
	l.replace(first, end)
	l.joined = true
	for _, p := range l.pieces {
		l.add(p.word, l.Edges[2*(first+p.from)], l.Edges[2*(first+p.to)-1])
	}
	if l.known >= 6 {
		l.marks = append(l.marks, mark{l.Edges[2*first], l.Edges[2*end-1], fold.Spaced})
	}
	return end
}

// unglue splits word i if it is several, with a key word among them.
func (l *List) unglue(i int) {
	start, size := l.Edges[2*i], int(l.size(i))
	letters := l.normal.Bytes[start:]
	if !l.Lex.HoldsKey(letters, size) || !l.Glued(l.Lex, letters, size) {
		return
	}
	l.replace(i, i+1)
	for _, p := range l.pieces {
		l.add(p.word, start+uint32(p.from), start+uint32(p.to))
	}
	// Identifiers are made of a few words too.
	if len(l.pieces) > 5 {
		l.marks = append(l.marks, mark{start, start + uint32(size), fold.Glued})
	}
}
