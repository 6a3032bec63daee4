package lexicon

import "centinela.example/centinela-pipe/matcher/internal/simd"

// TypoReach is how many words from a key word any one-letter slip is repaired.
const TypoReach = 3

// KeyWord looks up the first size bytes of a padded skeleton, and reports whether
// they are a key word.
func (l *Lexicon) KeyWord(skeleton []byte, size int) (simd.Word, bool) {
	w := l.Words.Leading(skeleton, size)
	return w, l.Flags[w.Term]&Key != 0
}

// Respell returns the key word that an unknown word is, but for a letter that was
// added or changed, or else 0. Without that letter, it is the key word or one of its
// listed misspellings. skeleton is the word's, and is padded.
func (l *Lexicon) Respell(word, skeleton []byte) uint32 {
	size := len(word)
	if size < 6 || size > MaxGlued || word[0] >= 0x80 {
		return 0
	}
	var shorter [MaxGlued + simd.Padding]byte
	copy(shorter[:], skeleton[1:size])
	slips := size - 1
	if size >= 11 {
		slips = size
	}
	if l.Lengths[Prefix(skeleton)]&1 == 0 {
		slips = 3 // no key word starts so
	}
	for n := range slips {
		if w, ok := l.KeyWord(shorter[:], size-1); ok {
			return w.Term
		}
		shorter[n] = skeleton[n]
	}
	// Or it is glued to a number, and too short to be taken for glued words.
	at := 0
	for word[at] <= '9' && at+1 < size {
		at++
	}
	if w, ok := l.KeyWord(skeleton[at:], size-at); ok {
		return w.Term
	}
	return 0
}
