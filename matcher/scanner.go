package matcher

import (
	"slices"

	"centinela.example/centinela-pipe/matcher/internal/encoded"
	"centinela.example/centinela-pipe/matcher/internal/fold"
	"centinela.example/centinela-pipe/matcher/internal/prefilter"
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
	// blockSize is how much input is folded at a time. Input is gathered to
	// exactly this size, which is why the cuts between writes cannot matter.
	blockSize = 32 << 10
	// A window has at least this many words on each side of a suspect candidate.
	wordsBefore, wordsAfter = 24, 30
	// maxDepth is how many layers of base64 or hex are decoded.
	maxDepth = 3
)

// A Scanner reads one text after another, and shows its visitor the parts that
// its [Sieve] picks. It is not safe for concurrent use.
type Scanner struct {
	visit   func(*Window)
	sieve   *Sieve
	window  Window
	block   prefilter.Block
	windows []prefilter.Window
	matcher ruleset.Matcher

	pending []byte    // input not yet folded
	spare   fold.Text // takes what is carried to the next block
	carrier carrier
	resume  uint32 // where in the folded text the last block stopped answering

	decoder encoded.Decoder
	inner   *Scanner // scans what the decoder finds
	depth   int
}

// NewScanner returns a scanner that calls visit with each window of a text. The
// window is valid only during the call. sieve must be one of these rules; if it
// is nil, windows cover all the text.
func (r *Rules) NewScanner(engine Engine, sieve *Sieve, visit func(*Window)) *Scanner {
	s := &Scanner{visit: visit, sieve: sieve, matcher: ruleset.Matcher{Set: r.set, Filtered: sieve != nil}}
	s.window = Window{rules: r, block: &s.block, list: words.List{Lex: r.set.Lex, Engine: &r.set.Lex.Automaton}}
	if engine == Cloudflare {
		s.window.list.Engine = r.reference()
	}
	return s
}

// Write adds the next piece of the text. It never fails.
func (s *Scanner) Write(p []byte) (int, error) {
	size, text := len(p), &s.window.text
	for len(s.pending)+len(p) > blockSize {
		n := blockSize - len(s.pending)
		s.pending, p = append(s.pending, p[:n]...), p[n:]
		s.pending = s.pending[:copy(s.pending, s.pending[text.Append(s.pending, false):])]
		s.filter()
		end, resume := s.carrier.plan(&s.block)
		s.show(end)
		text.Keep(&s.spare, s.carrier.spans)
		*text, s.spare, s.resume = s.spare, *text, resume
	}
	// The vector loops read whole blocks.
	s.pending = append(slices.Grow(s.pending, len(p)+fold.Room), p...)
	return size, nil
}

// Cut shows the visitor the text so far, without ending it. The last of that is
// shown again later, since what follows may complete a match with it.
func (s *Scanner) Cut() {
	s.spare.Set(&s.window.text)
	s.showRest()
	s.window.text, s.spare = s.spare, s.window.text
}

// Finish shows the visitor the rest of the text, and readies the scanner for
// another.
func (s *Scanner) Finish() {
	// Most frames have ids, which are a short text of their own.
	if s.sieve == nil || len(s.window.text.Bytes) > 0 || !s.sieve.sieve.Clears(s.pending) {
		s.showRest()
	}
	s.window.text.Reset()
	s.pending, s.resume = s.pending[:0], 0
}

func (s *Scanner) showRest() {
	s.window.text.Append(s.pending, true)
	s.filter()
	s.show(uint32(len(s.block.Text)))
}

func (s *Scanner) filter() {
	text := &s.window.text
	var sieve *prefilter.Sieve
	if s.sieve != nil {
		sieve = s.sieve.sieve
	}
	if s.block.Read(text.Bytes, sieve); s.block.ContentBlocks > 1 && joinBlocks(text.Bytes) {
		s.block.Read(text.Bytes, sieve)
	}
	if sieve != nil {
		text.EachTagged(0, uint32(len(text.Bytes)), s.block.Suspect)
		s.block.Sort()
	}
}

// show visits the candidates from s.resume up to end, with those that are close
// together in one window, and then whatever is encoded in the block.
func (s *Scanner) show(end uint32) {
	b := &s.block
	s.windows = b.Windows(s.windows, s.resume, end, prefilter.Margin{Before: wordsBefore, After: wordsAfter}, s.matcher.Prefilter.Reach)
	for _, w := range s.windows {
		s.open(w.First, w.End, w.Candidates, end)
	}
	if s.depth < maxDepth && len(b.Long)+len(b.Pairs) > 0 {
		s.decoder.Decode(b.Text, b.Long, b.Pairs, s.scanDecoded)
	}
}

// open reads the text of the masks from first up to last closely, and visits it.
func (s *Scanner) open(first, last int, candidates []prefilter.Candidate, end uint32) {
	w := &s.window
	w.list.Read(s.block.Text, &s.block.Normalized, first, last)
	w.first, w.end = w.list.At(s.resume), w.list.At(end)
	w.matches, w.suspects = w.matches[:0], w.suspects[:0]
	for _, m := range s.matcher.Find(&w.list, w.first, w.end) {
		if !w.list.Allows(m.First, m.End) {
			w.matches = append(w.matches, Match{&w.rules.list[m.Rule], m.First, m.End})
		}
	}
	for _, p := range candidates {
		if p.Suspect {
			w.suspect(p.From, p.To)
		}
	}
	if len(w.matches)+len(w.suspects) > 0 {
		w.list.BlankAllowed()
		s.visit(w)
	}
}

func (s *Scanner) scanDecoded(text []byte, from, to uint32, how fold.Disguise) {
	w := &s.window
	if s.inner == nil {
		s.inner = w.rules.NewScanner(Words, s.sieve, s.visit)
		s.inner.depth, s.inner.window.list.Engine = s.depth+1, w.list.Engine
	}
	inner := &s.inner.window
	inner.encoding = w.encoding | how
	inner.encodedAt, inner.encodedEnd = w.origin(from, to)
	_, _ = s.inner.Write(text)
	s.inner.Finish()
}
