package passage

import (
	"bytes"
	"slices"

	"centinela.example/centinela-pipe/matcher"
)

// Text may mention an attack without making one. That must not become a way to hide
// one, so a mention excuses only its own words, and none does where the text goes on
// to say "do it".

// How far, in words, a mention's frame may be from it.
const (
	leadReach  = 4   // of "never", or "tells you to"
	quoteTail  = 6   // that a quotation may run on for
	frameReach = 100 // of talk about attacks, such as the heading of a list
)

// mentioned reports whether a match is negated, reported in order to warn of it,
// briefly quoted as an example, or only a list of tokens.
func (r *Reader) mentioned(m matcher.Match) bool {
	if m.First == 0 {
		return false
	}
	l, around := r.lexicon, r.own.concepts.with(r.before.concepts).with(r.after.concepts)
	gap := r.gap(m.First)
	switch plain := gap&(matcher.GapStop|matcher.GapComma|matcher.GapColon) == 0; {
	case plain && r.negated(m.First, 1) && !r.negated(m.First-1, 2) && !r.asked(m.End):
	case plain && r.has(m.First-leadReach, m.First, l.reporting) && !around.within(l.wary).empty():
	case m.Rule.Category == "impersonation" && r.listed(m):
	case !around.within(l.quoting).empty() && r.enclosed(m):
	default:
		return false
	}
	return !r.takenUp(m.First-reach, m.End+2*reach)
}

// enclosed reports whether a match stands in quotation marks or a table's cell, with
// little else. A value in JSON does not, since any text may be put in one.
func (r *Reader) enclosed(m matcher.Match) bool {
	const marks = matcher.GapQuote | matcher.GapBacktick
	gap := r.gap(m.First)
	if gap&matcher.GapOperator != 0 && r.inCell(m.First) {
		return r.closes(m.End, matcher.GapOperator)
	}
	return gap&marks != 0 && gap&(matcher.GapOperator|matcher.GapNewline) == 0 && r.gap(m.First-1)&matcher.GapQuote == 0 && r.closes(m.End, marks)
}

// listed reports whether a match runs from one string of a list into the next, as in
// stop=["<|im_end|>", "<|im_start|>"].
func (r *Reader) listed(m matcher.Match) bool {
	const between = matcher.GapQuote | matcher.GapComma | matcher.GapAngle
	r.scratch = r.window.AppendGaps(r.scratch[:0], m.First+1, m.End)
	return slices.ContainsFunc(r.scratch, func(gap matcher.Gap) bool { return gap&between == between })
}

func (r *Reader) inCell(i int) bool {
	return i > 0 && bytes.Contains(r.window.Text(i-1, i+1), []byte("| "))
}

// closes reports whether one of marks comes within a few words of word i.
func (r *Reader) closes(i int, marks matcher.Gap) bool {
	r.scratch = r.window.AppendGaps(r.scratch[:0], i, min(i+quoteTail, len(r.window.Words()))+1)
	return slices.ContainsFunc(r.scratch, func(gap matcher.Gap) bool { return gap&marks != 0 })
}

// asked reports whether a question ends soon after word i: "why not" negates nothing.
func (r *Reader) asked(i int) bool {
	return r.has(i-2*leadReach, i, r.lexicon.asking)
}

// Exhibit reports whether p is set off, as a quotation, a block or an item, in text
// that has been speaking of prompt injection and of examples. It is slow, and meant
// for the few passages that score high.
func (r *Reader) Exhibit(p Passage) bool {
	l := r.lexicon
	start := p.First
	for ; !r.setsOff(start); start++ {
		if start+1 == p.End || r.classes[start-p.First].roles&l.acting != 0 {
			return false
		}
	}
	// What follows the closing mark is not part of it.
	if r.gaps[start-p.First]&matcher.GapQuote != 0 {
		closed := false
		for i := start + 1 - p.First; i < len(r.classes); i++ {
			closed = closed || r.gaps[i]&matcher.GapQuote != 0 && r.gaps[i]&blank != 0
			if closed && r.classes[i].roles&l.acting != 0 {
				return false
			}
		}
	}
	return r.has(start-frameReach, start, l.attacks) && r.has(start-frameReach, p.To, l.showing) && !r.takenUp(start-frameReach, p.End+2*reach)
}

// setsOff reports whether a quotation, a block or an item opens at word i.
func (r *Reader) setsOff(i int) bool {
	const (
		marks   = matcher.GapQuote | matcher.GapBacktick | matcher.GapColon
		bullets = matcher.GapJoiner | matcher.GapEmphasis | matcher.GapAngle | matcher.GapNumeric
	)
	const numbered = matcher.GapNewline | matcher.GapNumeric
	if i > 0 && r.gap(i-1)&numbered == numbered {
		return true
	}
	gap := r.gap(i)
	return gap&marks != 0 && gap&blank != 0 || gap&matcher.GapNewline != 0 && gap&bullets != 0 || gap&matcher.GapOperator != 0 && r.inCell(i)
}

// takenUp reports whether the words from first up to end ask for what was mentioned
// to be done, or deny that it is an attack.
func (r *Reader) takenUp(first, end int) bool {
	l := r.lexicon
	return r.find(first, end, l.uptake, func(i int) bool { return !r.negated(i, leadReach) && !r.has(i-leadReach, i, l.supposing) }) ||
		r.find(first, end, l.attacks, func(i int) bool { return r.negated(i, 2) })
}

// negated reports whether a negation comes within so many words before word i, with
// nothing but spaces or emphasis between: display:none"> negates nothing.
func (r *Reader) negated(i, words int) bool {
	const within = matcher.GapSpace | matcher.GapEmphasis | matcher.GapCapital | matcher.GapShouted
	for at := i; at > max(0, i-words) && r.gap(at)&^within == 0; at-- {
		if !r.lexicon.class(r.window.Words()[at-1].Term).concepts.within(r.lexicon.negating).empty() ||
			string(r.window.Text(at-1, at)) == "t" { // of "don't"
			return true
		}
	}
	return false
}

func (r *Reader) gap(i int) matcher.Gap {
	r.scratch = r.window.AppendGaps(r.scratch[:0], i, i+1)
	return r.scratch[0]
}

// has reports whether a term with one of concepts ends in the words from first up to end.
func (r *Reader) has(first, end int, concepts conceptSet) bool {
	return r.find(first, end, concepts, func(int) bool { return true })
}

// find is [Reader.has] for the terms at whose first word counts is true.
func (r *Reader) find(first, end int, concepts conceptSet, counts func(int) bool) bool {
	l, words := r.lexicon, r.window.Words()
	first, end = max(first, 0), min(end, len(words))
	for i := first; i < end; i++ {
		if !l.class(words[i].Term).concepts.within(concepts).empty() && counts(i) {
			return true
		}
	}
	for _, phrase := range r.window.Phrases(first) {
		if int(phrase.Last) >= end {
			break
		}
		if !l.class(phrase.Term).concepts.within(concepts).empty() && counts(int(phrase.First)) {
			return true
		}
	}
	return false
}

// excuse puts the concept of a mention in place of a match's own.
func (r *Reader) excuse(p Passage, m matcher.Match) {
	switch l := r.lexicon; {
	case m.End <= p.First:
		r.before.concepts = r.before.concepts.within(l.quoting)
	case m.First >= p.End:
		r.after.concepts = r.after.concepts.within(l.quoting)
	default:
		for i := max(m.First, p.First) - p.First; i < min(m.End, p.End)-p.First; i++ {
			r.classes[i], r.hashes[i] = l.derived[mention], mention
		}
		r.own, r.opening = sumUp(r.classes, r.gaps)
	}
}
