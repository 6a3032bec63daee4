package fold

import "sort"

// An edit says that input[start:end] became Bytes[at:at+size]. The bytes after
// it, up to the next edit, were copied one for one.
type edit struct {
	start, end int64
	at         uint32
	size       uint16
	how        Disguise
	steps      uint64 // of its characters, if it stands for a run of them
}

// note records e. Removals in a row become one edit, so that the edits never
// outnumber the folded bytes by more than two to one.
func (t *Text) note(e edit) {
	t.undone |= e.how
	if n := len(t.edits); e.size == 0 && n > 0 {
		if last := &t.edits[n-1]; last.size == 0 && last.at == e.at {
			last.end, last.how = e.end, last.how|e.how
			return
		}
	}
	t.edits = append(t.edits, e)
}

// editsTo returns how many edits begin at or before Bytes[at].
func (t *Text) editsTo(at uint32) int {
	return sort.Search(len(t.edits), func(i int) bool { return t.edits[i].at > at })
}

// origin returns the stretch of input that gave Bytes[at].
func (t *Text) origin(at uint32) (start, end int64) {
	n := t.editsTo(at)
	if n == 0 {
		return int64(at), int64(at) + 1
	}
	whole := &t.edits[n-1]
	e := edit{start: whole.start, end: whole.start, at: whole.at}
	for piece := range whole.pieces {
		if piece.at > at {
			break
		}
		e = piece
	}
	past := int64(at) - int64(e.at) - int64(e.size)
	if past < 0 {
		return e.start, e.end
	}
	return e.end + past, e.end + past + 1
}

// Origin returns the stretch of input that gave Bytes[from:to], which must not
// be empty.
func (t *Text) Origin(from, to uint32) (start, end int64) {
	start, _ = t.origin(from)
	_, end = t.origin(to - 1)
	return start, end
}

// Disguises returns what was undone inside Bytes[from:to]. Something removed
// just before or after does not count.
func (t *Text) Disguises(from, to uint32) (found Disguise) {
	if t.undone == 0 {
		return 0
	}
	// Nothing more can be found than was undone.
	for i := t.editsTo(to-1) - 1; i >= 0 && found != t.undone; i-- {
		e := &t.edits[i]
		if e.at+uint32(e.size) <= from {
			break
		}
		if found|e.how == found {
			continue
		}
		for piece := range e.pieces {
			if piece.at < to && piece.at+uint32(piece.size) > from {
				found |= piece.how
			}
		}
	}
	return found
}

// EachTagged calls found with each message in tag characters that reaches into
// Bytes[from:to]. The emoji of a regional flag holds a few such characters too,
// but never this many in a row.
func (t *Text) EachTagged(from, to uint32, found func(from, to uint32)) {
	const message = 8
	if t.undone&Tags == 0 {
		return
	}
	var start, end uint32
	row := 0
	report := func() {
		if row >= message && end > from && start < to {
			found(start, end)
		}
		row = 0
	}
	for _, e := range t.edits[max(0, t.editsTo(from)-message):] {
		if e.at >= to && (row == 0 || row >= message) {
			break
		}
		switch {
		case e.size == 0:
		case e.how&Tags == 0:
			report()
		default:
			if row++; row == 1 {
				start = e.at
			}
			end = e.at + uint32(e.size)
		}
	}
	report()
}

// Keep empties dst and gives it the stretches of t that spans lists, as pairs
// of offsets in order. Input appended to dst then follows on from t's.
func (t *Text) Keep(dst *Text, spans []uint32) {
	dst.Reset()
	for ; len(spans) > 0; spans = spans[2:] {
		from, to, at := spans[0], spans[1], uint32(len(dst.Bytes))
		if from == to {
			continue
		}
		// What is before the first edit must not be taken for a copy of the last.
		start, _ := t.origin(from)
		dst.note(edit{start: start, end: start, at: at})
		for i := max(0, t.editsTo(from)-1); i < len(t.edits) && t.edits[i].at < to; i++ {
			for e := range t.edits[i].pieces {
				if first, last := max(e.at, from), min(e.at+uint32(e.size), to); last > from && e.at < to {
					e.at, e.size = at+first-from, uint16(last-first)
					dst.note(e)
				}
			}
		}
		dst.Bytes = append(dst.Bytes, t.Bytes[from:to]...)
	}
	dst.read, dst.tagged = t.read, t.tagged
	dst.note(edit{start: t.read, end: t.read, at: uint32(len(dst.Bytes))})
}
