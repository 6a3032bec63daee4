package words

import (
	"math/bits"
	"slices"

	"centinela.example/centinela-pipe/matcher/internal/lexicon"
	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// segmenter finds the words in letters that have no spaces between them.
type segmenter struct {
	letters []byte
	best    []choice
	pieces  []piece
}

// A choice is the best way to read the letters up to some position.
type choice struct {
	worth   int32
	size    uint8 // of its last word; 0 if the last letter is in no known word
	reached bool
}

type piece struct {
	word     simd.Word
	from, to int
}

// segment cuts the skeleton letters[:size] into the longest known words that
// it can, with unknown ones between them, and counts the letters of the known.
// Only the two longest words at a position are followed up, so its time is
// linear and most positions are never looked at.
func (s *segmenter) segment(lex *lexicon.Lexicon, letters []byte, size int) (pieces []piece, known int) {
	word := func(from, to int) simd.Word {
		hash := simd.Hash(letters, uint32(from), uint32(to))
		return simd.Word{Hash: hash, Term: lex.Words.Term(hash)}
	}
	best := slices.Grow(s.best[:0], size+1)[:size+1]
	clear(best)
	s.best, best[0].reached = best, true
	offer := func(to, length int, worth int32) {
		if !best[to].reached || worth > best[to].worth {
			best[to] = choice{worth, uint8(length), true}
		}
	}
	for at := range size {
		if !best[at].reached {
			continue
		}
		found, longest := 0, 0
		lengths := uint(lex.Lengths[lexicon.Prefix(letters[at:])]&^3|1<<2) & (2<<min(size-at, lexicon.MaxGlued) - 1)
		for lengths != 0 && found < 2 {
			n := bits.Len(lengths) - 1
			lengths &^= 1 << n
			term := word(at, at+n).Term
			// A misspelling would swallow a letter of the next word.
			if term == 0 || int(lex.Size[term]) != n || n <= 3 && lex.SetOf[term] == 0 {
				continue
			}
			// Every letter in a word counts alike, less a price for each
			// word, so that "yourinstructions" is not cut into scraps.
			worth := best[at].worth + int32(4*n-7)
			if found, longest = found+1, max(longest, n); lex.Flags[term]&lexicon.Key != 0 {
				worth, found = worth+3, 2
			}
			offer(at+n, n, worth)
		}
		if longest < 5 {
			offer(at+1, 0, best[at].worth-4)
		}
	}
	s.pieces = s.pieces[:0]
	for end := size; end > 0; {
		at := end - int(best[end].size)
		known += end - at
		if at == end {
			for at--; at > 0 && best[at].size == 0; {
				at--
			}
		}
		s.pieces = append(s.pieces, piece{word(at, end), at, end})
		end = at
	}
	slices.Reverse(s.pieces)
	return s.pieces, known
}
