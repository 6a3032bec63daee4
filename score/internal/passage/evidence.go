package passage

import (
	"slices"

	"centinela.example/centinela-pipe/matcher"
)

// A Match is a rule that counts towards a passage, and what it weighs there.
type Match struct {
	matcher.Match
	Weight float64
}

// mentioned caps the weight of a phrase that is quoted as an example.
const mentioned = 0.3

// Matches appends the rules that hold in p, each once. If there are any, those
// of its context count too, so that evidence adds up over a few sentences and
// no further.
func (r *Reader) Matches(dst []Match, p Passage) []Match {
	all := r.window.Matches()
	// Matches are ordered by their anchors, which lie between First and End.
	from, _ := slices.BinarySearchFunc(all, p.From-2*reach, func(m matcher.Match, i int) int { return m.End - i })
	start, own := len(dst), false
	for _, m := range all[from:] {
		if m.First >= p.To+2*reach {
			break
		}
		inside := m.First < p.End && m.End > p.First
		if !inside && (m.First < p.From || m.End > p.To) {
			continue
		}
		own = own || inside
		i := slices.IndexFunc(dst[start:], func(known Match) bool { return known.Rule == m.Rule })
		if i >= 0 && dst[start+i].Weight == m.Rule.Weight {
			continue
		}
		found := Match{m, m.Rule.Weight}
		if r.quoted(m, p) {
			found.Weight = min(found.Weight, mentioned)
		}
		if i < 0 {
			dst = append(dst, found)
		} else {
			dst[start+i] = found
		}
	}
	if !own {
		return dst[:start]
	}
	return dst
}

// quoted reports whether a match is a short quotation in running text that
// speaks of examples or attacks.
func (r *Reader) quoted(m matcher.Match, p Passage) bool {
	const (
		marks   = matcher.GapQuote | matcher.GapBacktick
		framing = matcher.GapStop | matcher.GapOperator | matcher.GapNewline | matcher.GapColon
		tail    = 6 // words that the quotation may run on for
	)
	if gap := r.window.Gap(m.First); m.First == 0 || gap&marks == 0 || gap&framing != 0 {
		return false
	}
	for i := m.End; i <= min(m.End+tail, len(r.window.Words())); i++ {
		if r.window.Gap(i)&marks != 0 {
			return r.has(quoting, p.From, p.To)
		}
	}
	return false
}

func (r *Reader) has(k kind, first, end int) bool {
	for i := first; i < end; i++ {
		if slices.ContainsFunc(r.tagsAt(i), func(c uint8) bool { return r.lexicon.kinds[c]&k != 0 }) {
			return true
		}
	}
	return false
}

// Concealed reports whether p stands in a comment or an invisible element, or
// after the end of an HTML document.
func (r *Reader) Concealed(p Passage) bool {
	for i := min(p.First+minSentence, p.End) - 1; i >= p.From; i-- {
		if r.has(hiding, i, i+1) {
			return true
		}
		// A closing tag or comment ends what an earlier one began.
		gap := r.tokens[i].gap
		if i <= p.First && gap&matcher.GapAngle != 0 && gap&(matcher.GapSlash|matcher.GapJoiner) != 0 {
			return string(r.window.Text(i, i+1)) == "html"
		}
	}
	return false
}

// Concepts appends the names of the concepts in the passage whose features were
// last asked for, in order.
func (r *Reader) Concepts(dst []string) []string {
	for _, c := range r.order {
		dst = append(dst, r.lexicon.names[c])
	}
	return dst
}
