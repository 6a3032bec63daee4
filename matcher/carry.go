package matcher

import (
	"centinela.example/centinela-pipe/matcher/internal/prefilter"
	"centinela.example/centinela-pipe/matcher/internal/simd"
)

const (
	// margin is how much context a block has on each side of the words that
	// it answers for, in bytes of folded text with long gaps shortened.
	margin = 900
	// keptGap is how much of each end of a long gap is carried over, so that
	// padding cannot push two words into separate blocks.
	keptGap = 12
)

// A carrier chooses the end of one block that the next block starts with.
type carrier struct {
	edges []uint32
	spans []uint32 // what to keep, as pairs of offsets
	kept  uint32   // their size
}

// plan fills c.spans. It returns the offset up to which b answers, and the same
// place in what is kept.
func (c *carrier) plan(b *prefilter.Block) (end, resume uint32) {
	size := uint32(len(b.Text))
	// A word and its gap are two bytes at least, so these are enough words.
	first, last := b.Around(size, size, margin+2, 0)
	c.edges = append(simd.Edges(c.edges, b.Masks, first, last), size, size)
	count := len(c.edges)/2 - 1
	gapStart := func(i int) uint32 {
		if i == 0 {
			return uint32(first * 64)
		}
		return c.edges[2*i-1]
	}
	back := func(i int) int {
		for left := margin; i > 0 && left > 0; i-- {
			left -= int(c.edges[2*i-1]-c.edges[2*i-2]) + int(min(c.edges[2*i]-c.edges[2*i-1], 2*keptGap))
		}
		return i
	}
	next := back(count)
	c.spans, c.kept = c.spans[:0], 0
	for i := back(next); i <= count; i++ {
		from, start, stop := gapStart(i), c.edges[2*i], c.edges[2*i+1]
		if start-from > 2*keptGap {
			c.keep(from, from+keptGap)
			from = start - keptGap
		}
		c.keep(from, start)
		if i == next {
			resume = c.kept
		}
		// Of an endless word, such as base64, the tail is enough.
		c.keep(stop-min(stop-start, 2*margin), stop)
	}
	// This block must answer for all that is not kept.
	return max(c.edges[2*next], c.edges[2*next+1]-min(c.edges[2*next+1], 2*margin)), resume
}

func (c *carrier) keep(from, to uint32) {
	if n := len(c.spans); n > 0 && c.spans[n-1] == from {
		c.spans[n-1] = to
	} else {
		c.spans = append(c.spans, from, to)
	}
	c.kept += to - from
}
