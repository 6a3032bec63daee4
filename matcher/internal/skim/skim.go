// Package skim is the one pass that reads every word of folded text. It finds
// the few places that deserve to be read exactly: wherever a rule could hold,
// wherever words seem disguised, and wherever the classifier's weights add up.
package skim

import (
	"cmp"
	"math/bits"
	"slices"

	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// A Place is a stretch of folded text that deserves to be read exactly.
type Place struct {
	From, To uint32
	// Suspect is false where there is only the anchor of a rule.
	Suspect bool
}

// A Block is folded text and what skimming it found. Its slices are reused.
type Block struct {
	Text []byte
	simd.Skeleton
	Places []Place  // ordered by From
	Long   []uint32 // the edges of long words, which may be base64 or hex
	Pairs  []uint32 // a word in each row of two-byte words, which may be hex
	Blocks int      // at least as many as the content blocks in it

	reading int // counts the texts
	shaped  []uint64
	starts  []uint64 // a bit for the first byte of each word
	stems   []uint64 // of the words, which count from 1
	stops   []simd.Stop
	finger  finger
}

// A finger rests on a mask, and knows the first word that starts there or later.
type finger struct{ mask, word int }

// Read fills the block from text. With no sieve, all of it is one place.
func (b *Block) Read(text []byte, s *Sieve) {
	b.Text, b.Places, b.Long, b.Pairs = text, b.Places[:0], b.Long[:0], b.Pairs[:0]
	b.reading, b.Blocks = b.reading+1, len(text)
	b.Fill(text)
	b.findShapes()
	if s == nil {
		b.Places = append(b.Places[:0], Place{0, uint32(len(text)), true})
		return
	}
	for i := 0; i < len(b.Long); i += 2 {
		if from, to := b.Long[i], b.Long[i+1]; s.set.Lex.HoldsKey(b.Bytes[from:], int(to-from)) {
			b.Suspect(from, to)
		}
	}
	b.weigh(s)
}

// Suspect adds a place.
func (b *Block) Suspect(from, to uint32) { b.add(Place{from, to, true}) }

// near is how many bytes apart two places may be and still be one.
const near = 24

// add joins p to the last place if that is alike and close, so that text which
// is all hits makes few places.
func (b *Block) add(p Place) {
	if n := len(b.Places); n > 0 {
		if last := &b.Places[n-1]; last.Suspect == p.Suspect && p.From >= last.From && p.From <= last.To+near {
			last.To = max(last.To, p.To)
			return
		}
	}
	b.Places = append(b.Places, p)
}

func (b *Block) wordEnd(at uint32) uint32 {
	for {
		rest := bits.TrailingZeros64(^(b.Masks[at/64] >> (at % 64)))
		if at += uint32(rest); at%64 != 0 || rest == 0 {
			return at
		}
	}
}

// start returns the offset of a word. It is quick near the last one asked for.
func (b *Block) start(word int) uint32 {
	mask, first := b.finger.mask, b.finger.word
	for first > word {
		mask--
		first -= bits.OnesCount64(b.starts[mask])
	}
	for {
		next := first + bits.OnesCount64(b.starts[mask])
		if next > word {
			b.finger = finger{mask, first}
			return uint32(mask*64 + nthOne(b.starts[mask], word-first))
		}
		mask, first = mask+1, next
	}
}

// nthOne returns the position of set bit number n of m, of which no two touch.
func nthOne(m uint64, n int) int {
	const each = 0x0101010101010101
	counts := (m | m>>1) & (0x55 * each)
	counts = (counts + counts>>2) & (0x33 * each)
	totals := (counts + counts>>4) & (0x0f * each) * each // of each byte and those below
	shift := bits.TrailingZeros64((totals+uint64(0x7f-n)*each)&(0x80*each)) & 56
	return shift + int(nthInByte[uint8(m>>shift)][(n-int(totals<<8>>shift))&3])
}

// nthInByte is [nthOne] for a byte, which has four at most.
var nthInByte = func() (table [256][4]uint8) {
	for b := range table {
		for n, left := 0, uint8(b); n < 4; n, left = n+1, left&(left-1) {
			table[b][n] = uint8(bits.TrailingZeros8(left))
		}
	}
	return table
}()

// Around returns the masks, from first up to end, that hold the text from one
// offset up to another with at least so many whole words on each side.
func (b *Block) Around(from, to uint32, before, after int) (first, end int) {
	first, end = int(from/64), int(to/64)+1
	before -= bits.OnesCount64(b.starts[first] & (1<<(from%64) - 1))
	for ; before > 0 && first > 0; before -= bits.OnesCount64(b.starts[first]) {
		first--
	}
	after -= bits.OnesCount64(b.starts[end-1] >> (to % 64))
	for ; after >= 0 && end < len(b.starts); end++ {
		after -= bits.OnesCount64(b.starts[end])
	}
	return first, end
}

// Overlap reports whether what is [Block.Around] an offset, with so many words
// after it, shares a mask with what is around a later one, with so many before it.
func (b *Block) Overlap(at uint32, after int, later uint32, before int) bool {
	// A word and its gap are two bytes at least.
	if int(later) < int(at)+2*(after+before-2) {
		return true
	}
	_, end := b.Around(at, at, 0, after)
	first, _ := b.Around(later, later, before, -1)
	return first < end
}

// Sort orders the places.
func (b *Block) Sort() {
	order := func(p Place) uint64 { return uint64(p.From)<<32 | uint64(p.To) }
	// Most often a place is at worst one too late, because of the onset.
	for i, places := 1, b.Places; i < len(places); i++ {
		if order(places[i]) >= order(places[i-1]) {
			continue
		}
		if places[i], places[i-1] = places[i-1], places[i]; i > 1 && order(places[i-1]) < order(places[i-2]) {
			slices.SortFunc(places, func(p, q Place) int { return cmp.Compare(order(p), order(q)) })
			return
		}
	}
}
