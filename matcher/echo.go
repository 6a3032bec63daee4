package matcher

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
	low, high := w.echoes.Cover(w.block, edges[0])
	tried, echoed = w.echoes.Echoes(w.block, edges, from, to)
	return tried, echoed, max(0, from-low) + max(0, high-to)
}
