package matcher

import (
	"centinela.example/centinela-pipe/matcher/internal/fold"
	"centinela.example/centinela-pipe/matcher/internal/ruleset"
	"centinela.example/centinela-pipe/matcher/internal/words"
)

// An Engine is an implementation of Aho-Corasick. All give the same results.
type Engine int

const (
	// Words is the default engine, whose alphabet is words.
	Words Engine = iota
	// Cloudflare is the reference engine, on cloudflare/ahocorasick. It is
	// slower, and takes some hundreds of megabytes.
	Cloudflare
)

const (
	// blockSize is how much input makes a window. Input is gathered to
	// exactly this size, which is why the cuts between writes cannot matter.
	blockSize = 32 << 10
	// margin is how much context a window has on each side of the words that
	// it answers for, in bytes of folded text with long gaps shortened.
	margin = 900
	// keptGap is how much of each end of a long gap is carried over, so that
	// padding cannot push two words into separate windows.
	keptGap = 12
	// maxDepth is how many layers of base64 or hex are decoded.
	maxDepth = 3
)

// A Scanner reads one text after another and shows each to its visitor, a
// [Window] at a time. It is not safe for concurrent use.
type Scanner struct {
	visit   func(*Window)
	window  Window
	pending []byte    // input not yet folded
	spare   fold.Text // takes what is carried to the next window
	spans   []uint32
	resume  uint32 // where in the folded text the last window stopped answering
	matcher ruleset.Matcher

	decoder words.Decoder
	inner   *Scanner // scans what the decoder finds
	depth   int
}

// NewScanner returns a scanner that calls visit with each window of a text. The
// window is valid only during the call.
func (r *Rules) NewScanner(engine Engine, visit func(*Window)) *Scanner {
	s := &Scanner{visit: visit, matcher: ruleset.Matcher{Set: r.set}}
	s.window = Window{rules: r, list: words.List{Lex: r.set.Lex, Engine: &r.set.Lex.Automaton}}
	if engine == Cloudflare {
		s.window.list.Engine = r.reference()
	}
	return s
}

// Write adds the next piece of the text. It never fails.
func (s *Scanner) Write(p []byte) (int, error) {
	size := len(p)
	for len(s.pending)+len(p) > blockSize {
		n := blockSize - len(s.pending)
		s.pending, p = append(s.pending, p[:n]...), p[n:]
		s.read(false)
		end := s.back(len(s.window.list.Words), margin)
		s.show(end)
		s.carry(end)
	}
	s.pending = append(s.pending, p...)
	return size, nil
}

// Cut shows the visitor all the text so far, without ending it. The last words
// are shown again later, since what follows may complete a match with them.
func (s *Scanner) Cut() {
	s.read(true)
	n := len(s.window.list.Words)
	s.show(n)
	s.carry(s.back(n, margin))
}

// Finish shows the visitor the rest of the text, and readies the scanner for
// another.
func (s *Scanner) Finish() {
	s.read(true)
	s.show(len(s.window.list.Words))
	s.window.text.Reset()
	s.resume = 0
}

func (s *Scanner) read(last bool) {
	w := &s.window
	used := w.text.Append(s.pending, last)
	s.pending = s.pending[:copy(s.pending, s.pending[used:])]
	w.list.Read(&w.text)
}

// show visits the window, which answers for its words from s.resume up to end,
// and then whatever is encoded in it.
func (s *Scanner) show(end int) {
	w := &s.window
	if w.first, w.end = 0, end; s.resume > 0 {
		w.first = min(w.list.At(s.resume), end)
	}
	if w.first < w.end {
		w.matches = w.matches[:0]
		for _, m := range s.matcher.Find(&w.list, w.first, w.end) {
			w.matches = append(w.matches, Match{&w.rules.list[m.Rule], m.First, m.End})
		}
		s.visit(w)
	}
	if s.depth < maxDepth && len(w.list.Encoded) > 0 {
		s.decoder.Decode(&w.list, s.scanDecoded)
	}
}

func (s *Scanner) scanDecoded(text []byte, from, to uint32, how fold.Disguise) {
	w := &s.window
	if s.inner == nil {
		s.inner = w.rules.NewScanner(Words, s.visit)
		s.inner.depth, s.inner.window.list.Engine = s.depth+1, w.list.Engine
	}
	inner := &s.inner.window
	inner.encoding = w.encoding | how
	inner.encodedAt, inner.encodedEnd = w.origin(from, to)
	_, _ = s.inner.Write(text)
	s.inner.Finish()
}

// back returns the word that lies size bytes before word i, or 0.
func (s *Scanner) back(i, size int) int {
	list := &s.window.list
	for ; i > 0 && size > 0; i-- {
		size -= len(list.Word(i-1)) + min(len(list.Between(i)), 2*keptGap)
	}
	return i
}

// carry drops the text that the next window, which answers for the words from
// next on, has no need of.
func (s *Scanner) carry(next int) {
	w := &s.window
	list := &w.list
	first := s.back(next, margin)
	s.spans, s.resume = s.spans[:0], 0
	kept := uint32(0)
	keep := func(from, to uint32) {
		if n := len(s.spans); n > 0 && s.spans[n-1] == from {
			s.spans[n-1] = to
		} else {
			s.spans = append(s.spans, from, to)
		}
		kept += to - from
	}
	for i := first; i <= len(list.Words); i++ {
		to := uint32(len(list.Text))
		if i < len(list.Words) {
			to = list.Edges[2*i]
		}
		from := to - uint32(len(list.Between(i)))
		if to-from > 2*keptGap {
			keep(from, from+keptGap)
			from = to - keptGap
		}
		keep(from, to)
		if i == next {
			s.resume = kept
		}
		if i < len(list.Words) {
			// Of an endless word, such as base64, the tail is enough.
			end := list.Edges[2*i+1]
			keep(end-min(end-to, 2*margin), end)
		}
	}
	w.text.Keep(&s.spare, s.spans)
	w.text, s.spare = s.spare, w.text
}
