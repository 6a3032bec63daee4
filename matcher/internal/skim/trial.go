package skim

import (
	"centinela.example/centinela-pipe/matcher/internal/lexicon"
	"centinela.example/centinela-pipe/matcher/internal/ruleset"
	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// try adds a place at a word if a trial of this cue passes there.
func (b *Block) try(set *ruleset.Set, word int, cue simd.Cue) {
	trials := &set.Watch.Trials
	entry := trials.Cues.Term(cue)
	if trials.Pass(entry, b.stems, word) {
		at := b.start(word)
		b.add(Place{From: at, To: at + 1})
	}
	if entry&ruleset.NearKey != 0 && b.misspelled(set.Lex, word) {
		// The anchor may be anywhere within a rule's reach of the misspelling.
		reach := set.Watch.Reach + lexicon.TypoReach
		from := b.start(max(1, word-reach))
		b.add(Place{From: from, To: b.start(min(len(b.stems)-1, word+reach)) + 1})
	}
}

// misspelled reports whether a word is a key word, and it or one beside it would be
// read as a key word that it does not begin like.
func (b *Block) misspelled(lex *lexicon.Lexicon, word int) bool {
	term := b.termAt(lex, b.start(word))
	if lex.Flags[term]&lexicon.Key == 0 {
		return false
	}
	if b.stems[word] != lex.Stems[term] {
		return true
	}
	for i := max(1, word-lexicon.TypoReach); i <= min(len(b.stems)-1, word+lexicon.TypoReach); i++ {
		if at := b.start(i); b.Bytes[at+5] != 0 && b.termAt(lex, at) == 0 && lex.Respell(b.Text[at:b.wordEnd(at)], b.Bytes[at:]) != 0 {
			return true
		}
	}
	return false
}
