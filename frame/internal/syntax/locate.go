package syntax

import "strconv"

// Limits on how much of the input's own wording a path may repeat.
const (
	maxName      = 24 // bytes in one name
	maxPathNames = 64 // bytes in all the names of a path
)

// A Place is where something lies in a line.
type Place struct {
	// Path is a JSON Pointer. A name that is not a short plain identifier is
	// replaced by its member's position, counted from 0.
	Path string
	// Key is set when the place is in the member's name, not in its value.
	Key bool
	// Start and End are offsets in the string as decoded.
	Start, End int64
}

// A Locator follows a Scanner through a line to find places in it. It costs a
// second reading, so that clean lines pay nothing for paths.
type Locator struct {
	// Unsafe reports whether a plain name must stay out of paths all the same.
	Unsafe func(name []byte) bool

	// IDs is where they begin in the line's text, if that is sorted.
	IDs int64

	spans  []Place // offsets in the line's text
	places []Place // the best found for each so far
	values []int64 // offsets in the line, ascending
	paths  []string
	next   int64 // the lowest Start among spans not passed yet
	steps  []step
}

type step struct {
	index int
	key   Key
}

const nowhere = 1<<63 - 1

// Locate reads the object that s is at. It rewrites places, which hold offsets
// in the line's text, and returns the paths of the values that start at the
// given offsets of the line. A place that runs over several strings is cut to
// the one that holds most of it.
func (l *Locator) Locate(s *Scanner, places []Place, values []int64) []string {
	l.spans = append(l.spans[:0], places...)
	clear(places)
	l.places, l.values, l.paths, l.next = places, values, nil, 0
	s.locator = l
	s.value(s.Peek(), 0)
	s.locator = nil
	return l.paths
}

func (l *Locator) atItem(depth, index int) {
	l.steps = append(l.steps[:depth-1], step{index: index})
}

func (l *Locator) atValue(offset int64, depth int) {
	if len(l.values) > 0 && l.values[0] == offset {
		l.values, l.paths = l.values[1:], append(l.paths, l.path(depth))
	}
}

func (l *Locator) atString(from, to int64, depth int, isName bool) {
	if to > l.next {
		l.next = l.match(from, to, depth, isName)
	}
}

func (l *Locator) atID(from, to int64, depth int) { l.match(l.IDs+from, l.IDs+to, depth, false) }

// match gives a string to the spans that lie mostly in it, and returns the lowest
// Start among those that go on after it.
func (l *Locator) match(from, to int64, depth int, isName bool) (next int64) {
	next, path := nowhere, ""
	for i, span := range l.spans {
		place := &l.places[i]
		start := max(span.Start, from)
		end := max(min(span.End, to), start)
		if span.Start < to && (place.Path == "" || end-start > place.End-place.Start) {
			// A name is not in its step yet, so one that is itself the place
			// is given by position.
			if path == "" {
				path = l.path(depth)
			}
			*place = Place{Path: path, Key: isName, Start: start - from, End: end - from}
		}
		if span.Start >= to || span.End > to {
			next = min(next, span.Start)
		}
	}
	return next
}

func (l *Locator) path(depth int) string {
	var path []byte
	budget := maxPathNames
	for i := range l.steps[:depth] {
		step := &l.steps[i]
		path = append(path, '/')
		if name := step.key.Bytes(); len(name) <= budget && plain(name) && !l.Unsafe(name) {
			path, budget = append(path, name...), budget-len(name)
		} else {
			path = strconv.AppendInt(path, int64(step.index), 10)
		}
	}
	return string(path)
}

// Plain reports whether the name is a short plain identifier.
func (k *Key) Plain() bool { return plain(k.Bytes()) }

func plain(name []byte) bool {
	for i, c := range name {
		letter := c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_'
		if !letter && (i == 0 || c != '-' && (c < '0' || c > '9')) {
			return false
		}
	}
	return len(name) > 0 && len(name) <= maxName
}
