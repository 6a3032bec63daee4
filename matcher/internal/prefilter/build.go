package prefilter

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"

	"centinela.example/centinela-pipe/matcher/internal/lexicon"
	"centinela.example/centinela-pipe/matcher/internal/perfect"
	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// A Pattern is what the prefilter knows of a rule: steps that follow one another,
// with at most MaxGap words between each two.
type Pattern struct {
	Steps []Step
	// Anchor is the rarest step. It has Terms, and they have the flag [lexicon.Anchor].
	Anchor int
	MaxGap int
	Margin int // how many words beyond its steps the rule looks at
}

// A Step is one of its terms or, if Terms is nil, any word.
type Step struct {
	Terms   iter.Seq[uint32]
	Longest int // in words
}

// distances returns how near to a word of the anchor, and how far from it, a word of
// a step can be. They are negative for an earlier step.
func (p *Pattern) distances(step int) (low, high int) {
	high = p.Steps[p.Anchor].Longest - 1
	for i := min(p.Anchor+1, step); i <= max(p.Anchor-1, step); i++ {
		if i != p.Anchor {
			low, high = low+1, high+p.MaxGap+p.Steps[i].Longest
		}
	}
	if step < p.Anchor {
		return -high, -low
	}
	return low, high
}

func (p *Pattern) reach() int {
	before, _ := p.distances(0)
	_, after := p.distances(len(p.Steps) - 1)
	return p.Margin + 1 + max(-before, after)
}

// A neighbour is a step beside the anchor, as the stems that may stand for it.
type neighbour struct {
	stems     []uint64
	low, high int
}

// neighbours returns the two steps with terms that are nearest to the anchor, if
// there are so many.
func (p *Pattern) neighbours(lex *lexicon.Lexicon) (found []neighbour) {
	for distance := 1; distance < len(p.Steps); distance++ {
		for _, i := range [...]int{p.Anchor - distance, p.Anchor + distance} {
			if i < 0 || i >= len(p.Steps) || p.Steps[i].Terms == nil || len(found) == 2 {
				continue
			}
			var n neighbour
			n.low, n.high = p.distances(i)
			for term := range p.Steps[i].Terms {
				stem := lex.LongestStem(term)
				n.stems = append(n.stems, stem)
				if leet, ok := simd.WithDigit(stem); ok {
					n.stems = append(n.stems, leet)
				}
			}
			found = append(found, n)
		}
	}
	return found
}

// maxEntries bounds the memory of the Bloom filters, and the time to build them. A check
// that would not fit is waived.
const maxEntries = 1 << 17

// A builder makes [Rules].
type builder struct {
	Rules
	lex      *lexicon.Lexicon
	triggers map[simd.Gram]trigger
	entries  int // in all the Bloom filters
}

// NewRules returns the filter for patterns. It does not depend on any map's order.
func NewRules(lex *lexicon.Lexicon, patterns []Pattern) Rules {
	b := builder{Rules: Rules{Buckets: make([]Bucket, 1), Bloom: make([]checks, 1)}, lex: lex, triggers: map[simd.Gram]trigger{}}
	b.addPatterns(patterns)
	b.KeyPieces = make(pieceSet, 1<<pieceBits/64)
	for stem, term := range lex.Spellings {
		if lex.Flags[term]&lexicon.Key == 0 {
			continue
		}
		b.KeyPieces.add(stem)
		if b.triggers[simd.Unigram(stem)] |= isUnigram | keyWord; stem != lex.Stems[term] {
			b.triggers[simd.Unigram(stem)] |= misspelled
		}
	}
	for i := 0; i < len(lex.Splits); i += 2 {
		b.triggers[simd.Bigram(lex.Stems[lex.Splits[i]], lex.Stems[lex.Splits[i+1]])] |= isBigram | splitKeyWord
	}
	for _, kind := range []string{"text", "input", "output"} {
		b.triggers[simd.Bigram(lexicon.Stem("type"), lexicon.Stem(kind))] |= isBigram | contentOpener
	}
	b.Triggers = perfect.NewTable(b.triggers)
	return b.Rules
}

// addPatterns makes a trigger of each term of each anchor, and gives it a bucket.
func (b *builder) addPatterns(patterns []Pattern) {
	var order []simd.Gram
	owners := map[simd.Gram][]byte{} // the numbers of its patterns, four bytes each
	neighbours := make([][]neighbour, len(patterns))
	for n := range patterns {
		p := &patterns[n]
		b.Reach, neighbours[n] = max(b.Reach, p.reach()), p.neighbours(b.lex)
		own := func(gram simd.Gram, kind trigger) {
			list := owners[gram]
			if b.triggers[gram] |= kind; list == nil {
				order = append(order, gram)
			} else if binary.LittleEndian.Uint32(list[len(list)-4:]) == uint32(n) {
				return
			}
			owners[gram] = binary.LittleEndian.AppendUint32(list, uint32(n))
		}
		for term := range p.Steps[p.Anchor].Terms {
			if b.lex.Paired(term) {
				own(b.lex.Gram(term), isBigram)
				continue
			}
			stem := b.lex.LongestStem(term)
			own(simd.Unigram(stem), isUnigram)
			if leet, ok := simd.WithDigit(stem); ok {
				own(simd.Unigram(leet), isUnigram)
			}
		}
	}
	buckets := map[string]uint32{}
	for _, gram := range order {
		list := owners[gram]
		if buckets[string(list)] == 0 {
			var members [][]neighbour
			longest := 1
			for n := range slices.Chunk(list, 4) {
				n := binary.LittleEndian.Uint32(n)
				members, longest = append(members, neighbours[n]), max(longest, patterns[n].Steps[patterns[n].Anchor].Longest)
			}
			buckets[string(list)] = b.addBucket(members, longest)
		}
		b.triggers[gram] |= buckets[string(list)] << bucketShift
	}
}

// addBucket adds the bucket of patterns that have these neighbours, and returns its number.
func (b *builder) addBucket(patterns [][]neighbour, longest int) uint32 {
	var low, high, size int
	for _, neighbours := range patterns {
		for _, n := range neighbours {
			if low, high = min(low, n.low), max(high, n.high); b.entries+size+len(n.stems) <= maxEntries {
				size += len(n.stems)
			}
		}
	}
	// Two to four cells for each entry let under one word in a thousand through.
	window, bloom := make([]checks, high-low+1), make([]checks, 2<<bits.Len(uint(size)))
	bucket := Bucket{
		First: uint32(len(b.Allowed)), End: uint32(len(b.Allowed) + len(window)), Before: uint32(-low), Longest: uint32(longest),
		Cells: uint32(len(b.Bloom)), Mask: uint32(len(bloom) - 1),
	}
	for i, neighbours := range patterns {
		for half := range 2 {
			check := checks(1) << (i%16 + 16*half)
			if half >= len(neighbours) || b.entries+len(neighbours[half].stems) > maxEntries {
				bucket.Waived |= check
				continue
			}
			n := neighbours[half]
			for distance := n.low; distance <= n.high; distance++ {
				window[distance-low] |= check
			}
			for _, stem := range n.stems {
				p, q := probes(stem)
				bloom[p.cell&bucket.Mask] |= bits.RotateLeft32(check, p.turn)
				bloom[q.cell&bucket.Mask] |= bits.RotateLeft32(check, q.turn)
			}
			b.entries += len(n.stems)
		}
	}
	b.Allowed, b.Bloom, b.Buckets = append(b.Allowed, window...), append(b.Bloom, bloom...), append(b.Buckets, bucket)
	return uint32(len(b.Buckets) - 1)
}
