package matcher

import "centinela.example/centinela-pipe/matcher/internal/skim"

// Echoes tells how well up to 64 words, from first up to end, fit the text around
// them. Bit i of tried is set if word first+i has four bytes or more, and bit i
// of echoed if its stem also occurs elsewhere within a few kilobytes. around is
// how much text that was.
//
// The nearest text is left out, since it may belong with the words, and so is a
// verbatim copy of them, or repeating an injection would make it fit.
func (w *Window) Echoes(first, end int) (tried, echoed uint64, around int) {
	const near = 160
	edges := w.list.Edges[2*first : 2*min(end, first+64)]
	from, to := int(edges[0])-near, int(edges[len(edges)-1])+near
	low, high := w.stems.Index(w.block, edges[0])
	for i := 0; 2*i < len(edges); i++ {
		if edges[2*i+1]-edges[2*i] < skim.MinStem {
			continue
		}
		tried |= 1 << i
		if w.stems.Echoes(w.block, edges[2*i], from, to) {
			echoed |= 1 << i
		}
	}
	return tried, echoed, max(0, from-low) + max(0, high-to)
}
