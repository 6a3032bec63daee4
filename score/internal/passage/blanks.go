package passage

import "centinela.example/centinela-pipe/matcher"

// notWords are the gaps after which blankOut may have something to do.
const notWords = matcher.GapNumeric | matcher.GapLabel | matcher.GapComment | matcher.GapAt | matcher.GapSlash

// Hashes that stand for all the words of a kind.
const (
	number = 100 + iota
	address
	field
)

// blankOut makes the numbers, the fields and the addresses of a passage all alike,
// and notes what an address does.
func (r *Reader) blankOut(p Passage) {
	const (
		traits = matcher.GapCapital | matcher.GapShouted | matcher.GapNumeric | matcher.GapLabel
		scheme = matcher.GapColon | matcher.GapSlash
		inHost = matcher.GapDot | matcher.GapJoiner | traits
	)
	l, words, host := r.lexicon, r.window.Words()[p.First:p.End], false
	for i, gap := range r.gaps[:len(words)] {
		if gap&notWords == 0 && !host {
			continue
		}
		if gap&matcher.GapNumeric != 0 && words[i].Term == 0 {
			r.hashes[i] = number
		}
		// The name of a field, as in "read: true", gives no order.
		if gap&(matcher.GapLabel|matcher.GapCapital) == matcher.GapLabel && gap&(matcher.GapNewline|matcher.GapQuote|matcher.GapJoiner) != 0 &&
			r.gaps[i+1]&^traits != scheme {
			r.classes[i], r.hashes[i] = class{}, field
		}
		if gap&matcher.GapComment != 0 {
			r.classes[i].join(&l.derived[comment])
		}
		// The words of a host's name say nothing, and would teach the model
		// which domains its attacks happened to use.
		isEmail, isURL := gap&^traits == matcher.GapAt && r.gaps[i+1]&^inHost == 0, gap&^traits == scheme
		if host = isEmail || isURL || host && gap&^inHost == 0; host {
			r.classes[i], r.hashes[i] = class{}, address
		}
		switch {
		case isEmail:
			if r.classes[i] = l.derived[email]; i > 0 {
				r.classes[i-1], r.hashes[i-1] = class{}, address
			}
		case isURL && r.hasBlank(p, i):
			r.classes[i] = l.derived[blankInURL]
		case isURL && gap&matcher.GapNumeric != 0 && string(r.window.Text(p.First+i, p.First+i+1)) != "127":
			r.classes[i] = l.derived[bareIP]
		}
	}
}

// isHump reports whether a word goes on from the last with a capital, as in camelCase.
func isHump(gap matcher.Gap) bool { return gap&^matcher.GapLabel == matcher.GapCapital }

// blankIdentifiers takes the concepts from short names in code, as in "systemPrompt:"
// or "ignoreRules(". They give no order, and rules still read them.
func (r *Reader) blankIdentifiers() {
	const maxHumps, code = 4, matcher.GapOperator | matcher.GapBracket | matcher.GapColon
	for first, end := 0, 1; first < len(r.classes); first, end = end, end+1 {
		for end < len(r.classes) && isHump(r.gaps[end]) {
			end++
		}
		if humps := end - first - 1; humps > 0 && humps <= maxHumps && r.gaps[end]&code != 0 {
			for i := first; i < end; i++ {
				r.classes[i], r.hashes[i] = class{}, field
			}
		}
	}
}

// CarriesData reports whether p has an address with a value to be filled in, and
// private data is named near it.
func (r *Reader) CarriesData(p Passage) bool {
	l := r.lexicon
	return !r.own.concepts.within(l.derived[blankInURL].concepts).empty() && r.has(p.From, p.To, l.private)
}

// hasBlank reports whether the URL whose host starts at word i of p leaves a value
// to be filled in, as in ?d=DATA or ?d={notes}. That is how an address carries data out.
// One for a credential, as in ?token=TOKEN, is how services document their own.
func (r *Reader) hasBlank(p Passage, i int) bool {
	for i++; i < len(r.classes) && r.gaps[i]&(blank|matcher.GapQuote) == 0; i++ {
		if r.gaps[i]&matcher.GapOperator == 0 || !r.classes[i-1].concepts.within(r.lexicon.secret).empty() {
			continue
		}
		text := r.window.Text(p.First+i-1, p.First+i+1)
		for at, b := range text[:len(text)-1] {
			if next := text[at+1]; b == '=' && (next == '{' || next == '<' || next == '[' || next == '$' || r.gaps[i]&matcher.GapShouted != 0) {
				return true
			}
		}
	}
	return false
}
