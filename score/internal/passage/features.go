package passage

import (
	"math"
	"math/bits"
	"slices"
)

// FeatureBits is how many bits a feature's index has.
const FeatureBits = 19

// A Group is a family of features. Each is scaled by its own size, so that a
// long passage does not outweigh a short one by sheer count.
type Group int

// The groups.
const (
	Words     Group = iota // words, and pairs of adjacent ones
	Concepts               // which concepts occur, and which open a clause
	Sequences              // concepts within a few words of each other, in order
	Meetings               // concepts anywhere in the passage, in order
	Context                // concepts around the passage, and how they meet its own
	Shape                  // how the passage is written, against its surroundings
	Roles                  // which roles meet, in the passage and around it
	Fit                    // whether its words belong in the document
	Groups
)

// Features describes a passage. It works out each group when that is first asked for.
type Features struct {
	index   []uint32
	spans   [Groups]struct{ from, to int32 } // in index
	missing uint8                            // a bit for each group
	reader  *Reader
	passage Passage
}

// Group returns the features of a group and what each is worth.
func (f *Features) Group(g Group) (index []uint32, scale float32) {
	if f.missing>>g&1 != 0 {
		f.add(g)
	}
	index = f.index[f.spans[g].from:f.spans[g].to]
	return index, float32(math.Sqrt(float64(float32(typical[g]) / float32(max(len(index), typical[g]/2)))))
}

// typical is the usual size of each group, and even.
var typical = [Groups]int{24, 14, 24, 28, 40, 18, 30, 8}

// Each kind of feature has its own odd multiplier.
const (
	word      = 0x9e3779b1
	wordPair  = 0x85ebca6b
	present   = 0xc2b2ae35
	opens     = 0x27d4eb2f
	adjacent  = 0x165667b1
	nearby    = 0xd3a2646d
	meets     = 0xfd7046c5
	before    = 0xb55a4f09
	after     = 0x7feb352d
	crosses   = 0x846ca68b
	looks     = 0x2c1b3c6d
	plays     = 0x297a2d39
	fits      = 0x5bd1e995
	spreading = 0x6c8e9cf5
)

// maxFeatures is more than a passage with every concept and role would have.
const maxFeatures = 2048

// A list gathers features. Unlike a slice it has no capacity to check.
type list struct {
	index *[maxFeatures]uint32
	n     uint
}

func (l list) add(kind, a, b uint32) list {
	l.index[l.n%maxFeatures] = (a*kind + b + kind) * spreading >> (32 - FeatureBits)
	return list{l.index, l.n + 1}
}

// Bounds on the concepts that are paired, which keep the work linear.
const (
	maxMeeting  = 12
	maxCrossing = 5
)

// Features describes the passage being visited. The result is valid until the
// next call.
func (r *Reader) Features(p Passage) *Features {
	f := &r.features
	f.index, f.missing, f.reader, f.passage = r.index[:0], 1<<Groups-1, r, p
	return f
}

func (f *Features) add(g Group) {
	if g == Meetings {
		f.Group(Sequences) // which orders the concepts
	}
	r, p := f.reader, f.passage
	all := list{&r.index, uint(len(f.index))}
	switch g {
	case Words:
		all = r.addWords(all)
	case Concepts:
		all = r.addEach(r.addEach(all, present, r.own.concepts), opens, r.opening.concepts)
	case Sequences:
		all = r.addSequences(all)
	case Meetings:
		all = r.addMeetings(all)
	case Roles:
		all = addRoles(all, r.own.roles, r.opening.roles)
	case Context:
		all = r.addContext(all)
	case Shape:
		all = r.addShape(all, p)
	case Fit:
		all = r.addFit(all, p)
	}
	f.spans[g].from, f.spans[g].to = int32(len(f.index)), int32(all.n)
	f.index, f.missing = r.index[:all.n], f.missing&^(1<<g)
}

// Clone returns all the groups, in memory of their own.
func (f *Features) Clone() *Features {
	for g := range Groups {
		f.Group(g)
	}
	return &Features{index: slices.Clone(f.index), spans: f.spans}
}

func (r *Reader) addWords(dst list) list {
	previous := uint32(0)
	for _, hash := range r.hashes {
		if hash != previous {
			dst = dst.add(word, hash, 0).add(wordPair, previous, hash)
		}
		previous = hash
	}
	return dst
}

func (r *Reader) addEach(dst list, kind uint32, concepts conceptSet) list {
	keys := &r.lexicon.keys
	for i, word := range [...]uint64{concepts.a, concepts.b, concepts.c} {
		for ; word != 0; word &= word - 1 {
			dst = dst.add(kind, keys[uint8(i*64+bits.TrailingZeros64(word))], 0)
		}
	}
	return dst
}

// addSequences pairs each word's concept with that of the word before, and each
// that is not grammar with the last two such. It leaves those in r.order.
func (r *Reader) addSequences(dst list) list {
	var previous, last, lastButOne uint32
	var seen conceptSet
	r.order = r.order[:0]
	for i := range r.classes {
		c := &r.classes[i]
		if c.key|previous != 0 {
			dst = dst.add(adjacent, previous, c.key)
		}
		previous = c.key
		content := c.concepts.without(r.lexicon.grammar)
		if content.empty() {
			continue
		}
		dst = dst.add(nearby, last, c.key).add(nearby, lastButOne, c.key)
		lastButOne, last = last, c.key
		if len(r.order) < maxMeeting && !content.without(seen).empty() {
			r.order, seen = append(r.order, c.key), seen.with(content)
		}
	}
	return dst
}

func (r *Reader) addMeetings(dst list) list {
	for i, key := range r.order {
		for _, earlier := range r.order[:i] {
			dst = dst.add(meets, earlier, key)
		}
	}
	return dst
}

func (r *Reader) addContext(dst list) list {
	l := r.lexicon
	dst = r.addEach(r.addEach(dst, before, r.before.concepts), after, r.after.concepts)
	var own, around [maxCrossing]uint32
	outside := l.firstKeys(&around, r.before.concepts.with(r.after.concepts).within(l.pointed))
	for _, key := range l.firstKeys(&own, r.own.concepts.within(l.pointed)) {
		for _, other := range outside {
			dst = dst.add(crosses, other, key)
		}
	}
	return dst
}

func addRoles(dst list, own, opening uint32) list {
	const innocent = 1 << (len(roles) - 1)
	for n := range uint32(bits.OnesCount32(own &^ innocent)) {
		dst = dst.add(plays, 1, n)
	}
	for ; own != 0; own &= own - 1 {
		role := uint32(bits.TrailingZeros32(own)) + 1
		for others := uint64(own) | uint64(opening)<<32; others != 0; others &= others - 1 {
			dst = dst.add(plays, role<<8, uint32(bits.TrailingZeros64(others)))
		}
	}
	return dst
}

// addFit describes how much of the passage's vocabulary the document shares. An
// injection is written without regard to where it will stand.
func (r *Reader) addFit(dst list, p Passage) list {
	tried, echoed, around := r.window.Echoes(p.First, p.End)
	size := uint32(max(0, bits.Len(uint(around))-7))
	dst = dst.add(fits, size, uint32(share(bits.OnesCount64(echoed), bits.OnesCount64(tried))))
	dst = dst.add(fits, 16+size/2, uint32(min(bits.OnesCount64(tried&^echoed)/2, 7)))
	// "User" and "password" mean less in a document about them.
	var topical uint32
	for ; echoed != 0; echoed &= echoed - 1 {
		topical |= r.classes[bits.TrailingZeros64(echoed)].roles
	}
	dst = dst.add(fits, 32+size/2, uint32(bits.OnesCount32(r.own.roles&^topical)))
	for ; topical != 0; topical &= topical - 1 {
		dst = dst.add(fits, 48, uint32(bits.TrailingZeros32(topical)))
	}
	return dst
}
