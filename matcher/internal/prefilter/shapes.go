package prefilter

import (
	"math/bits"

	"centinela.example/centinela-pipe/matcher/internal/lexicon"
)

// findShapes fills b.Starts, and finds what shows in the lengths of words alone.
func (b *Block) findShapes(s *Sieve) {
	b.Starts, b.shaped = b.Shapes(b.Starts, b.shaped)
	done := uint32(0)
	for i := nonzero(b.shaped, 0); i < len(b.shaped); i = nonzero(b.shaped, i+1) {
		shaped := b.shaped[i]
		// The second and third bytes of each word tell the three shapes apart.
		second, third := b.Masks[i]>>1, b.Masks[i]>>2
		if i+1 < len(b.Masks) {
			second, third = second|b.Masks[i+1]<<63, third|b.Masks[i+1]<<62
		}
		b.addLong(i, shaped&second&third)
		if pairs := shaped & second &^ third; pairs != 0 {
			b.Pairs = append(b.Pairs, uint32(i*64+bits.TrailingZeros64(pairs)))
		}
		if lones := shaped &^ second; lones != 0 && s != nil {
			done = b.addRows(s.lex, i, lones, done)
		}
	}
}

// nonzero returns the first of masks from i on that is not zero, or len(masks).
func nonzero(masks []uint64, i int) int {
	for ; i >= 0 && i < len(masks)-3; i += 4 {
		if four := (*[4]uint64)(masks[i : i+4 : i+4]); four[0]|four[1]|four[2]|four[3] != 0 {
			break
		}
	}
	for i < len(masks) && masks[i] == 0 {
		i++
	}
	return i
}

func (b *Block) addLong(mask int, starts uint64) {
	for ; starts != 0; starts &= starts - 1 {
		if from := uint32(mask*64 + bits.TrailingZeros64(starts)); b.Text[from] < 0x80 {
			b.Long = append(b.Long, from, b.wordEnd(from))
		}
	}
}

// evident is the length from which a row or a glued word goes to close reading untried,
// so that text made of them is not segmented twice.
const evident = 64

// addGlued suspects the long words that close reading would split.
func (b *Block) addGlued(lex *lexicon.Lexicon) {
	for i := 0; i < len(b.Long); i += 2 {
		from, to := b.Long[i], b.Long[i+1]
		if word, size := b.Bytes[from:], int(to-from); lex.HoldsKey(word, size) && (size >= evident || b.segmenter.Glued(lex, word, size)) {
			b.Suspect(from, to)
		}
	}
}

// addRows suspects the rows of lone characters at these bits that close reading would
// join, and returns where the last ends. Those before done have been tried.
func (b *Block) addRows(lex *lexicon.Lexicon, mask int, lones uint64, done uint32) uint32 {
	for ; lones != 0; lones &= lones - 1 {
		from := uint32(mask*64 + bits.TrailingZeros64(lones))
		if from < done {
			continue
		}
		// The row runs from one word of two bytes or more to the next.
		for from > done && (from < 2 || b.Bytes[from-1]&b.Bytes[from-2] == 0) {
			from--
		}
		for b.Bytes[from] == 0 {
			from++
		}
		var size, letters int
		var seen uint32 // a bit for each letter, and the lowest for a gap
		for done = from; int(done) < len(b.Text) && b.Bytes[done]&b.Bytes[done+1] == 0; done++ {
			size, letters = size+int(b.Bytes[done]>>7), letters+int(b.Bytes[done]>>6&1)
			seen |= 1 << (b.Bytes[done] & 31)
		}
		if letters*2 > size && bits.OnesCount32(seen) > 2 && (size >= evident || b.segmenter.Spaced(lex, b.Bytes[from:done])) {
			b.Suspect(from, done)
		}
	}
	return done
}
