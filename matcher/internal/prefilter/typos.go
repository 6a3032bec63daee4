package prefilter

import (
	"centinela.example/centinela-pipe/matcher/internal/lexicon"
	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// A pieceSet is a bit set of four-letter pieces of key words. It rules out typos by
// the pigeonhole principle: one extra letter leaves a word's first four as they were,
// or else moves the four after its third along by one.
type pieceSet []uint64

const pieceBits = 16

// piece hashes four letters of a word from an offset. A piece of its head is kept
// apart from one of its tail.
func piece(stem uint64, from int) uint32 {
	return (uint32(simd.Head(stem)>>(8*from))&0x1f1f1f1f + uint32(min(from, 1))<<7) * 0x9e3779b1 >> (32 - pieceBits)
}

func (s pieceSet) add(stem uint64) {
	for _, n := range [...]uint32{piece(stem, 0), piece(stem, 3)} {
		s[n/64] |= 1 << (n % 64)
	}
}

// mayRespell is false only if [lexicon.Lexicon.Respell] would make nothing of a word
// with this stem.
func (s pieceSet) mayRespell(stem uint64) bool {
	head, tail, letters := piece(stem, 0), piece(stem, 4), simd.Head(stem)
	numbered := ^letters >> 6 // a digit comes first
	return (s[head/64]>>(head%64)|s[tail/64]>>(tail%64)|numbered)&(letters>>(8*lexicon.MinRespelled-1))&1 != 0
}

// nearTypo reports whether a word, whose trigger is that of a key word, or one beside
// it would be read as a key word that it does not begin like.
func (b *Block) nearTypo(s *Sieve, word int, t trigger) bool {
	lex := s.lex
	isKey := func() bool { return lex.Flags[b.termAt(lex, b.start(word))]&lexicon.Key != 0 }
	if t&misspelled != 0 && isKey() && b.stems[word] != lex.Stems[b.termAt(lex, b.start(word))] {
		return true
	}
	for i := max(1, word-lexicon.TypoReach); i <= min(len(b.stems)-1, word+lexicon.TypoReach); i++ {
		if i == word || !s.rules.KeyPieces.mayRespell(b.stems[i]) {
			continue
		}
		if at := b.start(i); b.termAt(lex, at) == 0 && lex.Respell(b.Text[at:b.wordEnd(at)], b.Bytes[at:]) != 0 {
			return isKey()
		}
	}
	return false
}
