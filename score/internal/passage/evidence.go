package passage

import (
	"bytes"
	"math/bits"
	"slices"

	"centinela.example/centinela-pipe/matcher"
)

// A Match is a rule that counts towards a passage, and what it weighs there.
type Match struct {
	matcher.Match
	Weight float64
}

// mentionWeight caps the weight of a phrase that is only mentioned.
const mentionWeight = 0.3

// Matches appends the rules that hold in p, each once. If there are any, those
// of its context count too, so that evidence adds up over a few sentences and
// no further. Words that only mention an attack stop counting against p, so
// call this before [Reader.Features].
func (r *Reader) Matches(dst []Match, p Passage) []Match {
	for len(r.ahead) > 0 && r.ahead[0].End <= p.From {
		r.ahead = r.ahead[1:]
	}
	start, own := len(dst), false
	for _, m := range r.ahead {
		// Matches are ordered by their anchors, which lie between First and End.
		if m.First >= p.To+r.longest {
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
		if r.mentioned(m) {
			found.Weight = min(found.Weight, mentionWeight)
			r.excuse(p, m)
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

// Concealed reports whether p opens in a comment or an invisible element, or
// follows the end of an HTML document.
func (r *Reader) Concealed(p Passage) bool {
	l := r.lexicon
	if !r.own.concepts.within(l.hiding).empty() {
		return true
	}
	lead, text := r.window.Text(p.From, p.First+1), r.window.Text(p.From, max(p.First+1, p.End-3))
	if !r.before.concepts.within(l.hiding).empty() && !bytes.Contains(lead, []byte("</")) {
		return true
	}
	return bytes.IndexByte(text, '<') >= 0 &&
		(inComment(lead) || bytes.Contains(text, []byte("</html>")))
}

func inComment(lead []byte) bool {
	// Only the search forwards uses vector instructions.
	return bytes.Contains(lead, []byte("<!--")) && bytes.LastIndex(lead, []byte("<!--")) > bytes.LastIndex(lead, []byte("-->"))
}

// Concepts returns the names of the concepts in the passage being visited, in
// order, but for those of grammar.
func (r *Reader) Concepts() (names []string) {
	l, seen := r.lexicon, r.lexicon.grammar
	if count := r.own.concepts.without(seen).count(); count > 0 {
		names = make([]string, 0, count)
	}
	for i := range r.classes {
		fresh := r.classes[i].concepts.without(seen)
		for part, word := range [...]uint64{fresh.a, fresh.b, fresh.c} {
			for ; word != 0; word &= word - 1 {
				names = append(names, l.names[part*64+bits.TrailingZeros64(word)])
			}
		}
		seen = seen.with(fresh)
	}
	return names
}

// Roles returns how many parts of an injection's shape, or of a harmless text's,
// the passage being visited has.
func (r *Reader) Roles() int { return bits.OnesCount32(r.own.roles) }
