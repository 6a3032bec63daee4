package automaton

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/cloudflare/ahocorasick"

	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// Reference is the [Engine] on cloudflare/ahocorasick. It reads every word,
// and so checks the shortcut that [Automaton] takes.
type Reference struct {
	matcher  *ahocorasick.Matcher
	spelled  [][]byte
	patterns [][]uint32 // for each spelling: the library keeps one of duplicates
	width    int        // bytes a word
}

// NewReference builds the reference engine. It takes about 4 KB for each byte
// of its dictionary, so words are spelled as tightly as their numbers allow.
func NewReference(patterns [][]uint32, terms int) *Reference {
	r := &Reference{width: 2}
	if terms > 1<<16 {
		r.width = 4
	}
	index := map[string]int{}
	for n, p := range patterns {
		var spelling []byte
		for _, word := range p {
			spelling = r.spell(spelling, word)
		}
		i, seen := index[string(spelling)]
		if !seen {
			i = len(r.spelled)
			index[string(spelling)] = i
			r.spelled, r.patterns = append(r.spelled, spelling), append(r.patterns, nil)
		}
		r.patterns[i] = append(r.patterns[i], uint32(n))
	}
	r.matcher = ahocorasick.NewMatcher(r.spelled)
	return r
}

func (r *Reference) spell(dst []byte, word uint32) []byte {
	for i := range r.width {
		dst = append(dst, byte(word>>(8*i)))
	}
	return dst
}

// Find implements [Engine]. The library says which patterns occur but not
// where, so each is then searched for.
func (r *Reference) Find(dst []Found, words []simd.Word, _ []uint32) []Found {
	var text []byte
	for _, w := range words {
		text = r.spell(text, w.Term)
	}
	type sized struct {
		Found
		size int
	}
	var all []sized
	for _, i := range r.matcher.MatchThreadSafe(text) {
		spelling := r.spelled[i]
		for at := 0; ; at++ {
			n := bytes.Index(text[at:], spelling)
			if n < 0 {
				break
			}
			if at += n; at%r.width != 0 {
				continue
			}
			for _, p := range r.patterns[i] {
				all = append(all, sized{Found{p, uint32((at+len(spelling))/r.width - 1)}, len(spelling)})
			}
		}
	}
	slices.SortFunc(all, func(a, b sized) int {
		return cmp.Or(cmp.Compare(a.Last, b.Last), cmp.Compare(b.size, a.size), cmp.Compare(a.Pattern, b.Pattern))
	})
	for _, f := range all {
		dst = append(dst, f.Found)
	}
	return dst
}
