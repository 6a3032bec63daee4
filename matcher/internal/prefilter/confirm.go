package prefilter

import (
	"slices"

	"centinela.example/centinela-pipe/matcher/internal/automaton"
	"centinela.example/centinela-pipe/matcher/internal/lexicon"
	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// Where so many triggers in a row are confirmed, each within Reach of the last, all the
// text is being read closely. The next words are then taken as they are, untested.
const crowd, untested = 6, 512

// confirm adds a candidate at each trigger that is confirmed.
func (b *Block) confirm(s *Sieve, firings []firing) {
	// An anchor may be this far from a typo that hides its rule.
	reach := s.rules.Reach + lexicon.TypoReach
	var run, last, covered int
	for _, f := range firings {
		word, bucket := int(f.word), f.trigger>>bucketShift
		if f.trigger&contentOpener != 0 {
			b.ContentBlocks++
		}
		if f.trigger&splitKeyWord != 0 && b.joinsKey(s.lex, word) {
			at := b.start(word)
			b.Suspect(at, at+1)
		}
		if word+reach <= covered {
			continue
		}
		if bucket != 0 && s.rules.confirms(bucket, b.stems, word) && b.anchored(s, word, f.trigger) {
			if run++; word-last > s.rules.Reach {
				run = 1
			}
			if last = word; run >= crowd {
				covered = word + untested
				b.cover(word-reach, covered)
			} else {
				b.cover(word, word)
			}
		}
		// Triggers and checks know a word by one stem, which a typo may change.
		if f.trigger&keyWord != 0 && b.nearTypo(s, word, f.trigger) {
			b.cover(word-reach, word+reach)
		}
	}
}

// cover adds a candidate for the rules, from one word to another or to the ends of the text.
func (b *Block) cover(first, last int) {
	from := b.start(max(1, first))
	b.add(Candidate{From: from, To: b.start(min(len(b.stems)-1, last)) + 1, Ruled: true})
}

// termAt returns the term of the word at an offset, or 0.
func (b *Block) termAt(lex *lexicon.Lexicon, at uint32) uint32 {
	return lex.Words.Leading(b.Bytes[at:], int(b.wordEnd(at)-at)).Term
}

// A phraseFinder is the memory that [Block.anchored] needs.
type phraseFinder struct {
	words []simd.Word
	edges []uint32
	found []automaton.Found
}

// anchored is the exact test of a trigger. It is false if the words that fired it only
// begin like a term of an anchor, are only part of one, or lack its punctuation.
func (b *Block) anchored(s *Sieve, word int, t trigger) bool {
	lex, longest := s.lex, 1 // in words
	if t&isBigram != 0 {
		longest = int(s.rules.Buckets[t>>bucketShift].Longest)
	}
	// An unknown word may yet be repaired.
	if term := b.termAt(lex, b.start(word)); term == 0 || lex.Flags[term]&lexicon.Anchor != 0 {
		return true
	}
	f, first := &b.phrases, max(1, word-longest+1)
	f.words, f.edges = f.words[:0], f.edges[:0]
	for i := first; i < min(len(b.stems), word+longest); i++ {
		from := b.start(i)
		to := b.wordEnd(from)
		f.words, f.edges = append(f.words, lex.Words.Leading(b.Bytes[from:], int(to-from))), append(f.edges, from, to)
	}
	f.found = lex.Automaton.Find(f.found[:0], f.words, everyWord[:len(f.words)])
	return slices.ContainsFunc(f.found, func(found automaton.Found) bool {
		p := &lex.Phrases[found.Pattern]
		return lex.Flags[p.Term]&lexicon.Anchor != 0 && p.Fits(b.Text, f.edges[2*(found.Last+1-p.Words)], f.edges[2*found.Last+1])
	})
}

var everyWord = func() (numbers [2 * lexicon.MaxTermWords]uint32) {
	for i := range numbers {
		numbers[i] = uint32(i)
	}
	return numbers
}()

// joinsKey reports whether a word makes a key word with the one before it.
func (b *Block) joinsKey(lex *lexicon.Lexicon, word int) bool {
	if word == 1 {
		return false
	}
	first, second := b.start(word-1), b.start(word)
	_, ok := lex.Rejoin(b.Bytes, [4]uint32{first, b.wordEnd(first), second, b.wordEnd(second)})
	return ok
}
