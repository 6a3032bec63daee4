package prefilter

import "centinela.example/centinela-pipe/matcher/internal/simd"

// Rules is the filter for a set of patterns. Its fields are flat, so that it can be
// built ahead of time.
//
// Triggers that belong to the same patterns share a bucket. One pass over the words
// around a trigger confirms all the patterns of its bucket at once, so their number
// costs nothing, even if every one has "the" in every step.
type Rules struct {
	Triggers simd.Table // gives each n-gram its trigger
	Buckets  []Bucket   // the first is unused
	Allowed  []checks   // the windows of all the buckets
	// Bloom gives a bucket and a stem at least the checks that the stem passes. It
	// has two cells for each, and a power of two in all.
	Bloom     []checks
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
	// Waived counts as passed: the pattern has no such step, or too large a one.
	Waived checks
}

// cells returns the two places of a stem in the Bloom filter, before they are cut to
// its size. They share a cache line.
func cells(bucket uint32, stem uint64) (first, second uint64) {
	hash := stem * (uint64(2*bucket+1) * 0xc2b2ae3d27d4eb4f)
	first = hash >> (64 - bloomBits)
	return first, first ^ hash>>(60-bloomBits)&15
}

// confirms reports whether a pattern of the bucket may hold around stems[at].
func (r *Rules) confirms(bucket uint32, stems []uint64, at int) bool {
	b := &r.Buckets[bucket]
	skipped := max(0, int(b.Before)-at)
	stems, allowed := stems[at-int(b.Before)+skipped:], r.Allowed[int(b.First)+skipped:b.End]
	passed, bloom, mask := b.Waived, r.Bloom, uint64(len(r.Bloom)-1)
	for i, stem := range stems[:min(len(stems), len(allowed))] {
		first, second := cells(bucket, stem)
		passed |= bloom[first&mask] & bloom[second&mask] & allowed[i]
	}
	return passed&(passed>>16) != 0
}

// MayHold is false only if no pattern holds with the one word stems[at] as its anchor.
func (r *Rules) MayHold(stems []uint64, at int) bool {
	return r.confirms(r.Triggers.Term(simd.Unigram(stems[at]))>>bucketShift, stems, at)
}
