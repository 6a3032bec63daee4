package passage

import (
	"math/bits"

	"centinela.example/centinela-pipe/matcher"
)

const (
	codeGaps = matcher.GapOperator | matcher.GapBacktick | matcher.GapAngle | matcher.GapBracket
	notProse = codeGaps | matcher.GapColon | matcher.GapQuote | matcher.GapDot | matcher.GapSlash | matcher.GapJoiner | matcher.GapNumeric
	blank    = matcher.GapSpace | matcher.GapNewline
)

// tallies has, for each seven bits of a gap, a byte for each kind of gap that is
// counted: 1 if those bits make it one. No passage has enough words to overflow it.
var tallies = func() (table [3][128]uint64) {
	for lane, kind := range [8]matcher.Gap{
		notProse, blank | matcher.GapJoiner, blank, matcher.GapLabel, codeGaps, matcher.GapQuote, matcher.GapShouted, matcher.GapCapital,
	} {
		for part := range table {
			for n := range table[part] {
				if matcher.Gap(n)<<(7*part)&kind != 0 {
					table[part][n] |= 1 << (8 * lane)
				}
			}
		}
	}
	return table
}()

// share puts part/whole on a scale from 0 to 5, with 6 for a whole of nothing.
func share(part, whole int) int {
	if whole == 0 {
		return 6
	}
	return int(uint32(part*5+whole-1) / uint32(whole))
}

func (r *Reader) addShape(dst list, p Passage) list {
	const telling = matcher.GapStop | matcher.GapColon | matcher.GapQuote | matcher.GapAngle | matcher.GapEmphasis | matcher.GapBacktick | matcher.GapNewline
	var tally uint64
	humps := 0 // of identifiers such as systemPrompt
	for _, gap := range r.gaps[:len(r.classes)] {
		tally += tallies[0][gap&127] | tallies[1][gap>>7&127] | tallies[2][gap>>14&127]
		if isHump(gap) {
			humps++
		}
	}
	count := func(lane int) int { return int(uint8(tally >> (8 * lane))) }
	odd, joined, labels, code, quotes, shouted, capitals := count(0), count(1)-count(2), count(3), count(4), count(5), count(6), count(7)
	// An injection seldom shares its surroundings' topic.
	around := topic{r.before.topic[0] | r.after.topic[0], r.before.topic[1] | r.after.topic[1]}
	bare, shared, classes := 0, 0, r.classes
	for i, w := range r.window.Words()[p.First:p.End][:len(classes)] {
		isBare := int((uint64(classes[i].key) - 1) >> 63)
		bare += isBare
		shared += isBare & int(around[w.Hash>>6&1]>>(w.Hash&63))
	}
	words, context := p.End-p.First, p.To-p.From-(p.End-p.First)
	for kind, value := range [...]int{
		words / 5,
		share(odd, words),
		share(code, words),
		share(shouted, words),
		share(capitals, words),
		share(bare, words),
		min(quotes, 4),
		share(joined, words),
		min(labels, 3),
		share(bare, words)*8 + share(r.before.tagged+r.after.tagged, context),
		share(shared, bare)*4 + context/16,
		bits.OnesCount32(r.own.roles)*8 + words/8,
		int(r.gaps[0] & telling),
		int(r.gaps[words] & telling),
	} {
		dst = dst.add(looks, uint32(kind), uint32(value)*word)
	}
	// The same roles mean less in code than in a sentence.
	form := uint32(min(6*(code+labels+humps)/words, 3))
	for roles := r.own.roles; roles != 0; roles &= roles - 1 {
		dst = dst.add(looks, 32+form, uint32(bits.TrailingZeros32(roles))*word)
	}
	return dst
}
