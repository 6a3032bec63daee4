package address

const (
	// PerResult is how many distinct addresses of one kind a Collector keeps
	// from prose and links, and how many from fields.
	PerResult = 1024

	window = 32 << 10
	// margin is the lookahead that the longest token and its context need.
	margin = maxToken + 2*reach
)

// A Collector gathers the addresses of a text that arrives in pieces, in
// bounded memory. Where the pieces are cut changes nothing, which
// FuzzCollector checks. The zero value is ready to use.
type Collector struct {
	// Watcher, if set before the first Write, shares the pass over the text.
	Watcher Watcher
	// Prefilter, if set likewise, spares it the tokens that cannot matter.
	Prefilter *Prefilter

	marker marker
	buf    []byte
	next   int // where in buf scanning resumes
	finder finder
	index  map[Address]int
	count  [2][Kinds]int
	found  Collection
}

// A Watcher looks for other things than addresses among the tokens of a text.
type Watcher interface {
	// Words returns the plain words that it wants to see.
	Words() *Filter
	// Token is given text[start:end] if that is among those words, holds more
	// than letters, or is followed by a quote or " =". It may read text up to
	// [Ahead] bytes from start.
	Token(text []byte, start, end int)
}

// Ahead is how much of the text a [Watcher] is sure to have, if there is that much.
const Ahead = maxToken + reach

// A Collection is what one text brought.
type Collection struct {
	// Sightings holds each address once, with all its places. The offsets are
	// those of its first appearance in prose, or else of its first.
	Sightings []Sighting
	// Overflow is true if some addresses did not fit.
	Overflow bool
	// Dropped has bit 1<<kind set if among those was one that stood in prose or a link.
	Dropped uint8
}

// Write adds the next piece of the text. It never fails.
func (c *Collector) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := min(len(rest), window-len(c.buf))
		c.buf, rest = append(c.buf, rest[:n]...), rest[n:]
		if len(c.buf) == window {
			c.scan(window - margin)
			drop := c.next - reach
			c.buf = c.buf[:copy(c.buf, c.buf[drop:])]
			c.next, c.finder.base = reach, c.finder.base+int64(drop)
		}
	}
	return len(p), nil
}

// Finish returns what the text brought and readies c for another.
func (c *Collector) Finish() Collection {
	c.scan(len(c.buf))
	c.buf, c.next = c.buf[:0], 0
	c.finder = finder{emit: c.finder.emit, watcher: c.Watcher, marker: c.finder.marker}
	return c.take()
}

// Cut is like Finish for a text that may go on: an address that the cut
// splits is reported again, whole, with the next part.
func (c *Collector) Cut() Collection {
	last := len(c.buf)
	for last > c.next && len(c.buf)-last < maxToken && inToken(c.buf[last-1]) {
		last--
	}
	c.scan(len(c.buf))
	drop := max(0, last-reach)
	c.buf = c.buf[:copy(c.buf, c.buf[drop:])]
	c.next, c.finder.base = last-drop, -int64(len(c.buf))
	return c.take()
}

func (c *Collector) take() Collection {
	found := c.found
	c.found, c.count = Collection{Sightings: found.Sightings[:0]}, [2][Kinds]int{}
	found.Sightings = append([]Sighting(nil), found.Sightings...)
	clear(c.index)
	return found
}

func (c *Collector) scan(to int) {
	if c.index == nil {
		c.index, c.finder.emit, c.finder.watcher = map[Address]int{}, c.add, c.Watcher
	}
	if size := len(c.buf); c.Prefilter != nil {
		padded := append(c.buf, make([]byte, padding)...)
		c.marker.mark(c.Prefilter, padded, min(size, to+maxToken))
		c.buf, c.finder.marker = padded[:size], &c.marker
	}
	c.next = c.finder.scan(c.buf, c.next, to)
}

// position finds an address among the sightings, which are indexed once they are many.
func (c *Collector) position(a Address) (int, bool) {
	const few = 32
	all := c.found.Sightings
	if len(all) <= few {
		for i := range all {
			if all[i].Address == a {
				return i, true
			}
		}
		return 0, false
	}
	for i := len(c.index); i < len(all); i++ {
		c.index[all[i].Address] = i
	}
	i, seen := c.index[a]
	return i, seen
}

func (c *Collector) add(s Sighting) {
	if i, seen := c.position(s.Address); seen {
		first := &c.found.Sightings[i]
		if s.Place&Prose != 0 && first.Place&Prose == 0 {
			first.Start, first.End = s.Start, s.End
		}
		first.Place, first.Repeated = first.Place|s.Place, true
		return
	}
	var inProse uint8
	if s.Place&(Prose|Link) != 0 {
		inProse = 1
	}
	if c.count[inProse][s.Kind] == PerResult {
		c.found.Overflow = true
		c.found.Dropped |= inProse << s.Kind
		return
	}
	c.count[inProse][s.Kind]++
	c.found.Sightings = append(c.found.Sightings, s)
}
