package words

import (
	"math/bits"
	"slices"

	"centinela.example/centinela-pipe/matcher/internal/lexicon"
	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// A Segmenter finds the words in letters that have no spaces between them. The
// zero value is ready to use.
type Segmenter struct {
	letters []byte
	known   int // how many letters of the pieces are in known words
	best    []choice
	pieces  []piece
}

// A choice is the best way to read the letters up to some position. The zero value
// is worse than any.
type choice struct {
	worth uint32 // counts from even
	size  uint8  // of its last word; 0 if the last letter is in no known word
}

const even = 1 << 30

type piece struct {
	word     simd.Word
	from, to int
}

const (
	minLoose  = 16 // from this length, glued words may have unknown ones among them
	minSpaced = 4  // how many lone characters in a row may be a word
)

// Spaced reports whether a row of lone characters, which is normalized and may have
// anything between them, reads as running text.
func (s *Segmenter) Spaced(lex *lexicon.Lexicon, row []byte) bool {
	s.letters = slices.Grow(s.letters[:0], len(row)+simd.Padding)
	kept, size, letters := s.letters[:len(row)+simd.Padding], 0, 0
	for _, b := range row {
		kept[size] = b
		size, letters = size+int(b>>7), letters+int(b>>6&1)
	}
	if size < minSpaced || letters*2 <= size {
		return false
	}
	clear(kept[size:][:simd.Padding])
	s.segment(lex, kept, size)
	return s.known*2 >= size && s.known >= minSpaced
}

// Glued reports whether the word normal[:size], which holds a key word, is several: it
// ends in a key word, or is mostly known words.
func (s *Segmenter) Glued(lex *lexicon.Lexicon, normal []byte, size int) bool {
	s.segment(lex, normal, size)
	if len(s.pieces) == 2 && s.pieces[1].to-s.pieces[1].from <= 2 {
		return false // an ending or a typo, though some language has it as a word
	}
	return lex.Flags[s.pieces[len(s.pieces)-1].word.Term]&lexicon.Key != 0 || (size >= minLoose || s.known == size) && s.known >= min(size*2/3, 24)
}

// segment cuts the normalized letters[:size] into the longest known words that
// it can, with unknown ones between them, and counts the letters of the known.
// Only the two longest words at a position are followed up, so its time is
// linear and most positions are never looked at.
func (s *Segmenter) segment(lex *lexicon.Lexicon, letters []byte, size int) {
	best := slices.Grow(s.best[:0], size+lexicon.MaxGlued+1)[:size+lexicon.MaxGlued+1]
	clear(best)
	s.best, best[0].worth = best, even
	// reached has a bit for each position after at that has a choice.
	for at, reached := 0, uint(0); at < size; {
		ahead := (*[lexicon.MaxGlued + 1]choice)(best[at:])
		if sizes := lex.Sizes(letters[at:]) & (2<<(min(size-at, lexicon.MaxGlued)&15) - 1); sizes == 0 {
			reached |= offer(ahead, 1, choice{worth: ahead[0].worth - 4})
		} else {
			reached |= offerWords(ahead, lex, letters[at:], sizes)
		}
		step := bits.TrailingZeros(reached) & 15
		at, reached = at+step, reached>>step&^1
	}
	pieces, known := s.pieces[:0], 0
	for end := size; end > 0; {
		at := end - int(best[end].size)
		known += end - at
		if at == end {
			for at--; at > 0 && best[at].size == 0; {
				at--
			}
		}
		pieces = append(pieces, piece{lex.Words.Leading(letters[at:], end-at), at, end})
		end = at
	}
	slices.Reverse(pieces)
	s.pieces, s.known = pieces, known
}

// offerWords offers the words of these sizes that letters start with, and returns
// a bit for each position reached.
func offerWords(ahead *[lexicon.MaxGlued + 1]choice, lex *lexicon.Lexicon, letters []byte, sizes uint) (reached uint) {
	for sizes != 0 {
		n := (bits.Len(sizes) - 1) & 15
		sizes &^= 1 << n
		term := lex.Words.Leading(letters, n).Term
		// A misspelling would swallow a letter of the next word.
		if term == 0 || int(lex.Size[term]) != n || n <= 3 && lex.SetOf[term] == 0 {
			continue
		}
		// Every letter in a word counts alike, less a price for each word, so that
		// "yourinstructions" is not cut into scraps.
		word := choice{ahead[0].worth + uint32(4*n-7), uint8(n)}
		if lex.Flags[term]&lexicon.Key != 0 {
			word.worth, sizes = word.worth+3, 0
		} else if reached != 0 {
			sizes = 0
		}
		reached |= offer(ahead, n, word)
	}
	if reached < 1<<5 {
		reached |= offer(ahead, 1, choice{worth: ahead[0].worth - 4})
	}
	return reached
}

func offer(ahead *[lexicon.MaxGlued + 1]choice, n int, c choice) (reached uint) {
	if c.worth > ahead[n].worth {
		ahead[n] = c
	}
	return 1 << n
}
