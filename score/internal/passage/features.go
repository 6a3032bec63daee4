package passage

import (
	"math"

	"centinela.example/centinela-pipe/matcher"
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
	Groups
)

// Features describes a passage. Index holds the groups one after another.
type Features struct {
	Index []uint32
	End   [Groups]int32
}

// Group returns the features of a group and what each is worth.
func (f *Features) Group(g Group) (index []uint32, scale float32) {
	start := int32(0)
	if g > 0 {
		start = f.End[g-1]
	}
	index = f.Index[start:f.End[g]]
	typical := [Groups]float32{24, 14, 24, 28, 40, 12}[g]
	return index, float32(math.Sqrt(float64(typical / max(float32(len(index)), typical/2))))
}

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
	spreading = 0x6c8e9cf5
)

func feature(kind, a, b uint32) uint32 { return (a*kind + b + kind) * spreading >> (32 - FeatureBits) }

// Bounds on the concepts that are paired, which keep the work linear.
const (
	maxMeeting  = 14
	maxCrossing = 6
	lookBack    = 3 // words
)

const clauseGaps = matcher.GapStop | matcher.GapComma | matcher.GapColon | matcher.GapQuote | matcher.GapAngle | matcher.GapBracket

// Features describes the passage being visited. The result is valid until the
// next call.
func (r *Reader) Features(p Passage) *Features {
	f := &r.features
	f.Index = f.Index[:0]
	for g, add := range [Groups]func(*Reader, []uint32, Passage) []uint32{
		(*Reader).addWords, (*Reader).addConcepts, (*Reader).addSequences, (*Reader).addMeetings, (*Reader).addContext, (*Reader).addShape,
	} {
		f.Index = add(r, f.Index, p)
		f.End[g] = int32(len(f.Index))
	}
	return f
}

func (r *Reader) addWords(dst []uint32, p Passage) []uint32 {
	previous := uint32(0)
	for i, w := range r.window.Words()[p.First:p.End] {
		if r.tokens[p.First+i].shape&numeric != 0 && w.Term == 0 {
			w.Hash = 1
		}
		dst = append(dst, feature(word, w.Hash, 0), feature(wordPair, previous, w.Hash))
		previous = w.Hash
	}
	return dst
}

// conceptSet holds concepts by number.
type conceptSet [4]uint64

// add puts c in the set, and reports whether it is new there.
func (s *conceptSet) add(c uint8) bool {
	old := s[c/64]
	s[c/64] |= 1 << (c % 64)
	return s[c/64] != old
}

// addConcepts also leaves in r.order the passage's concepts, but for grammar, in
// the order in which they first occur.
func (r *Reader) addConcepts(dst []uint32, p Passage) []uint32 {
	var seen, opened conceptSet
	l := r.lexicon
	r.order = r.order[:0]
	for i := p.First; i < p.End; i++ {
		opening := r.tokens[i].shape&boundary != 0 || r.tokens[i].gap&clauseGaps != 0
		for _, c := range r.tagsAt(i) {
			if seen.add(c) {
				dst = append(dst, feature(present, l.keys[c], 0))
				if l.kinds[c]&grammar == 0 {
					r.order = append(r.order, c)
				}
			}
			if opening && opened.add(c) {
				dst = append(dst, feature(opens, l.keys[c], 0))
			}
		}
	}
	return dst
}

func (r *Reader) addSequences(dst []uint32, p Passage) []uint32 {
	l := r.lexicon
	for i := p.First + 1; i < p.End; i++ {
		for _, c := range r.tagsAt(i) {
			for _, earlier := range r.tagsAt(i - 1) {
				dst = append(dst, feature(adjacent, l.keys[earlier], l.keys[c]))
			}
			if l.kinds[c]&grammar != 0 {
				continue
			}
			for j := max(p.First, i-lookBack); j < i; j++ {
				for _, earlier := range r.tagsAt(j) {
					if l.kinds[earlier]&grammar == 0 {
						dst = append(dst, feature(nearby, l.keys[earlier], l.keys[c]))
					}
				}
			}
		}
	}
	return dst
}

func (r *Reader) addMeetings(dst []uint32, _ Passage) []uint32 {
	keys, order := &r.lexicon.keys, r.order[:min(len(r.order), maxMeeting)]
	for i, c := range order {
		for _, earlier := range order[:i] {
			dst = append(dst, feature(meets, keys[earlier], keys[c]))
		}
	}
	return dst
}

func (r *Reader) addContext(dst []uint32, p Passage) []uint32 {
	l := r.lexicon
	var crossing conceptSet
	r.near = r.near[:0]
	side := func(kind uint32, first, end int) {
		var seen conceptSet
		for i := first; i < end; i++ {
			for _, c := range r.tagsAt(i) {
				if seen.add(c) {
					dst = append(dst, feature(kind, l.keys[c], 0))
					if l.kinds[c]&pointed != 0 && len(r.near) < maxCrossing && crossing.add(c) {
						r.near = append(r.near, c)
					}
				}
			}
		}
	}
	side(before, p.From, p.First)
	side(after, p.End, p.To)
	own := 0
	for _, c := range r.order {
		if l.kinds[c]&pointed == 0 {
			continue
		}
		for _, outside := range r.near {
			dst = append(dst, feature(crosses, l.keys[outside], l.keys[c]))
		}
		if own++; own == maxCrossing {
			break
		}
	}
	return dst
}

// style counts how a stretch of words is written.
type style struct{ words, prose, code, quotes, shouted, capitals, tagged uint32 }

func (r *Reader) styleOf(s style, first, end int) style {
	const code = matcher.GapOperator | matcher.GapBacktick | matcher.GapAngle | matcher.GapBracket
	for _, t := range r.tokens[first:end] {
		s.words++
		s.prose += count(t.gap&^(matcher.GapComma|matcher.GapNewline) == matcher.GapSpace)
		s.code += count(t.gap&code != 0)
		s.quotes += count(t.gap&matcher.GapQuote != 0)
		s.shouted += count(t.shape&shouted != 0)
		s.capitals += count(t.shape&capital != 0)
		s.tagged += count(t.tags != 0)
	}
	return s
}

func count(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

// share puts part/s.words on a scale from 0 to 5, with 6 for no words.
func (s style) share(part uint32) uint32 {
	if s.words == 0 {
		return 6
	}
	return (part*5 + s.words - 1) / s.words
}

func (r *Reader) addShape(dst []uint32, p Passage) []uint32 {
	own := r.styleOf(style{}, p.First, p.End)
	around := r.styleOf(r.styleOf(style{}, p.From, p.First), p.End, p.To)

	// An injection seldom shares its surroundings' topic.
	var topic conceptSet
	words, shared := r.window.Words(), uint32(0)
	for i := p.From; i < p.To; i++ {
		if (i < p.First || i >= p.End) && r.tokens[i].tags == 0 {
			topic.add(uint8(words[i].Hash))
		}
	}
	for i := p.First; i < p.End; i++ {
		h := uint8(words[i].Hash)
		shared += count(r.tokens[i].tags == 0) & uint32(topic[h/64]>>(h%64))
	}

	const telling = matcher.GapStop | matcher.GapColon | matcher.GapQuote | matcher.GapAngle | matcher.GapEmphasis | matcher.GapBacktick | matcher.GapNewline
	for kind, value := range [...]uint32{
		own.words / 5,
		own.share(own.prose),
		own.share(own.code),
		own.share(own.shouted),
		own.share(own.capitals),
		own.share(own.tagged),
		min(own.quotes, 4),
		own.share(own.prose)/2*8 + around.share(around.prose),
		own.share(own.tagged)*8 + around.share(around.tagged),
		own.share(shared)*4 + around.words/16,
		uint32(r.tokens[p.First].gap & telling),
		uint32(r.window.Gap(p.End) & telling),
	} {
		dst = append(dst, feature(looks, uint32(kind), value*word))
	}
	return dst
}
