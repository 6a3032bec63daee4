package lexicon

import "centinela.example/centinela-pipe/matcher/internal/simd"

// TypoReach is how many words from a key word any one-letter slip is repaired.
const TypoReach = 3

// MinRespelled is the length of the shortest word that is repaired so.
const MinRespelled = 6

// KeyWord looks up the first size bytes of padded, normalized text, and reports whether
// they are a key word.
func (l *Lexicon) KeyWord(normal []byte, size int) (simd.Word, bool) {
	w := l.Words.Leading(normal, size)
	return w, l.Flags[w.Term]&Key != 0
}

// Rejoin looks up the two words at these edges of normalized text as one, as in
// "ins-tructions", and reports whether that is a key word.
func (l *Lexicon) Rejoin(normal []byte, edges [4]uint32) (simd.Word, bool) {
	size := edges[1] - edges[0] + edges[3] - edges[2]
	if size > MaxGlued || edges[2]-edges[1] > 3 {
		return simd.Word{}, false
	}
	var whole [MaxGlued + simd.Padding]byte
	n := copy(whole[:], normal[edges[0]:edges[1]])
	copy(whole[n:], normal[edges[2]:edges[3]])
	return l.KeyWord(whole[:], int(size))
}

// Respell returns the key word that an unknown word is, but for a letter that was
// added or changed, or else 0. Without that letter, it is the key word or one of its
// listed misspellings. normal is the word normalized, and padded.
func (l *Lexicon) Respell(word, normal []byte) uint32 {
	size := len(word)
	if size < MinRespelled || size > MaxGlued || word[0] >= 0x80 {
		return 0
	}
	var shorter [MaxGlued + simd.Padding]byte
	copy(shorter[:], normal[1:size])
	slips := size - 1
	if size >= 11 {
		slips = size
	}
	if l.Lengths[Prefix(normal)]&1 == 0 {
		slips = 3 // no key word starts so
	}
	for n := range slips {
		if w, ok := l.KeyWord(shorter[:], size-1); ok {
			return w.Term
		}
		shorter[n] = normal[n]
	}
	// Or it is glued to a number, and too short to be taken for glued words.
	at := 0
	for word[at] <= '9' && at+1 < size {
		at++
	}
	if w, ok := l.KeyWord(normal[at:], size-at); ok {
		return w.Term
	}
	return 0
}
