package prefilter

import "centinela.example/centinela-pipe/matcher/internal/lexicon"

// fired adds a candidate at a word if its trigger is confirmed.
func (b *Block) fired(s *Sieve, word int, t trigger) {
	if t&contentOpener != 0 {
		b.ContentBlocks++
	}
	bucket := t >> bucketShift
	split := t&splitKeyWord != 0 && b.joinsKey(s.lex, word)
	if split || bucket != 0 && s.rules.confirms(bucket, b.stems, word) && (t&isBigram != 0 || b.mayAnchor(s.lex, word)) {
		at := b.start(word)
		b.add(Candidate{at, at + 1, split})
	}
	// Triggers and checks know a word by one stem, which a typo may change. So the
	// text around a typo is read closely: an anchor may be anywhere within reach.
	if t&keyWord != 0 && b.nearTypo(s, word, t) {
		reach := s.rules.Reach + lexicon.TypoReach
		from := b.start(max(1, word-reach))
		b.add(Candidate{From: from, To: b.start(min(len(b.stems)-1, word+reach)) + 1})
	}
}

// termAt returns the term of the word at an offset, or 0.
func (b *Block) termAt(lex *lexicon.Lexicon, at uint32) uint32 {
	return lex.Words.Leading(b.Bytes[at:], int(b.wordEnd(at)-at)).Term
}

// mayAnchor is false if a word only begins like an anchor, or lacks the punctuation
// that would make it one.
func (b *Block) mayAnchor(lex *lexicon.Lexicon, word int) bool {
	at := b.start(word)
	term := b.termAt(lex, at)
	if term == 0 || lex.Flags[term]&lexicon.Anchor != 0 {
		return true // an unknown word may yet be repaired
	}
	a, end := &lex.Automaton, b.wordEnd(at)
	for out := a.States[a.Root[term]].Out; out != 0; out = a.Next[out-1] {
		if p := &lex.Phrases[out-1]; lex.Flags[p.Term]&lexicon.Anchor != 0 && p.Fits(b.Text, at, end) {
			return true
		}
	}
	return false
}

// joinsKey reports whether a word makes a key word with the one before it.
func (b *Block) joinsKey(lex *lexicon.Lexicon, word int) bool {
	if word == 1 {
		return false
	}
	first, second := b.start(word-1), b.start(word)
	_, ok := lex.Rejoin(b.Bytes, [4]uint32{first, b.wordEnd(first), second, b.wordEnd(second)})
	return ok
}
