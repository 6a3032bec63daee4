package prefilter

import (
	"math/bits"

	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// Rules is the filter for a set of patterns. Its fields are flat, so that it can be
// built ahead of time.
//
// Triggers that belong to the same patterns share a bucket. One pass over the words
// around a trigger confirms all the patterns of its bucket at once, so their number
// costs nothing, even if every one has "the" in every step.
type Rules struct {
	Triggers  simd.Table // gives each n-gram its trigger
	Buckets   []Bucket   // the first is unused
	Allowed   []checks   // the windows of all the buckets
	Bloom     []checks   // the Bloom filters of all the buckets
	KeyPieces pieceSet
	// Reach is how many words from its anchor a pattern can look.
	Reach int
}

// A trigger is flags, and above them the number of a bucket, or 0.
type trigger = uint32

const (
	isUnigram     trigger = 1 << iota
	isBigram              // an n-gram is both only by a collision
	keyWord               // close reading repairs typos in it and around it
	misspelled            // it is a listed typo of a key word, or shares the stem of one
	splitKeyWord          // the two words make a key word
	contentOpener         // a content block may open
	bucketShift   = iota
)

// checks has two bits for each pattern of a bucket, one in each half: a word of the
// nearest step, and one of the next nearest. Past sixteen, patterns share bits.
type checks = uint32

// A Bucket says which checks count at which distances from a trigger.
type Bucket struct {
	// Its window is Allowed[First:End], and starts Before words before the trigger.
	First, End, Before uint32
	Longest            uint32 // of the terms of its anchors, in words
	// Its Bloom filter is Mask+1 cells from Bloom[Cells], and gives a stem at least the
	// checks that it passes. That of a common trigger stays in the first-level cache.
	Cells, Mask uint32
	// Waived counts as passed: the pattern has no such step, or too large a one.
	Waived checks
}

// A probe is where a Bloom filter has a stem: in a cell, with the checks turned by some
// bits, so that a bucket of one pattern uses all of them too.
type probe struct {
	cell uint32 // before it is cut to the filter's size
	turn int
}

func probes(stem uint64) (first, second probe) {
	hash := (stem ^ stem>>32) * 0xc2b2ae3d27d4eb4f
	return probe{uint32(hash >> 45), int(hash>>16) & 31}, probe{uint32(hash >> 26), int(hash>>21) & 31}
}

// confirms reports whether a pattern of the bucket may hold around stems[at].
func (r *Rules) confirms(bucket uint32, stems []uint64, at int) bool {
	b := &r.Buckets[bucket]
	skipped := max(0, int(b.Before)-at)
	stems, allowed := stems[at-int(b.Before)+skipped:], r.Allowed[int(b.First)+skipped:b.End]
	passed, bloom := b.Waived, r.Bloom[b.Cells:][:b.Mask+1]
	for i, stem := range stems[:min(len(stems), len(allowed))] {
		p, q := probes(stem)
		passed |= bits.RotateLeft32(bloom[p.cell&b.Mask], -p.turn) & bits.RotateLeft32(bloom[q.cell&b.Mask], -q.turn) & allowed[i]
	}
	return passed&(passed>>16) != 0
}

// MayHold is false only if no pattern holds with the one word stems[at] as its anchor.
func (r *Rules) MayHold(stems []uint64, at int) bool {
	return r.confirms(r.Triggers.Term(simd.Unigram(stems[at]))>>bucketShift, stems, at)
}
