package prefilter

// A Window is the text of the masks from First up to End, and the candidates in it.
type Window struct {
	First, End int
	Candidates []Candidate
}

// A Margin is how many words a window has at least on each side of a candidate.
type Margin struct{ Before, After int }

// Windows returns the windows of the candidates that reach into the text from one
// offset up to another. They are in order, and none overlaps another. Candidates that
// are ruled get a margin of reach, if that is more. The result reuses dst.
func (b *Block) Windows(dst []Window, from, to uint32, m Margin, reach int) []Window {
	dst = dst[:0]
	for i, c := range b.Candidates {
		if c.To <= from || c.From >= to {
			continue
		}
		m := m
		if c.Ruled {
			m = Margin{max(m.Before, reach), max(m.After, reach)}
		}
		w, start := Window{}, i
		w.First, w.End = b.Around(c.From, c.To, m.Before, m.After)
		for ; len(dst) > 0 && w.First < dst[len(dst)-1].End; dst = dst[:len(dst)-1] {
			last := &dst[len(dst)-1]
			w.First, w.End, start = min(w.First, last.First), max(w.End, last.End), cap(b.Candidates)-cap(last.Candidates)
		}
		w.Candidates = b.Candidates[start : i+1]
		dst = append(dst, w)
	}
	return dst
}
