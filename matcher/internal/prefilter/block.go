package prefilter

import (
	"cmp"
	"slices"

	"centinela.example/centinela-pipe/matcher/internal/simd"
	"centinela.example/centinela-pipe/matcher/internal/words"
)

// A Candidate is a stretch of folded text that deserves a close reading.
type Candidate struct {
	From, To uint32
	Suspect  bool // it needs the model's opinion
	Ruled    bool // a rule may hold, so it needs [Rules.Reach] words on each side
}

// A Block is folded text and what the prefilter found in it. Its slices are reused.
type Block struct {
	Text []byte
	simd.Normalized
	Starts []uint64 // a bit for the first byte of each word
	Serial int      // differs for each text that the block has held

	Candidates    []Candidate // in order after [Block.Sort]
	Long          []uint32    // the edges of long words, which may be base64 or hex
	Pairs         []uint32    // a word in each row of two-byte words, which may be hex
	ContentBlocks int         // at least as many as the text has

	shaped    []uint64
	stems     []uint64 // of the words, which count from 1
	hits      []simd.Hit
	firings   []firing
	cursor    cursor
	segmenter words.Segmenter
	phrases   phraseFinder
}

// Read fills the block from text. With no sieve, all of it is one candidate.
func (b *Block) Read(text []byte, s *Sieve) {
	b.Text, b.Candidates, b.Long, b.Pairs = text, b.Candidates[:0], b.Long[:0], b.Pairs[:0]
	b.Serial, b.ContentBlocks = b.Serial+1, len(text)
	b.Fill(text)
	b.findShapes(s)
	if s == nil {
		b.Candidates = append(b.Candidates[:0], Candidate{0, uint32(len(text)), true, true})
		return
	}
	b.addGlued(s.lex)
	b.weigh(s)
}

// Suspect adds a candidate where words are disguised.
func (b *Block) Suspect(from, to uint32) { b.add(Candidate{from, to, true, true}) }

// near is how many bytes apart two candidates may be and still be one.
const near = 24

// add joins c to the last candidate if that is alike and close, so that text which
// is all hits makes few of them.
func (b *Block) add(c Candidate) {
	if n := len(b.Candidates); n > 0 {
		if last := &b.Candidates[n-1]; last.Suspect == c.Suspect && last.Ruled == c.Ruled && c.From >= last.From && c.From <= last.To+near {
			last.To = max(last.To, c.To)
			return
		}
	}
	b.Candidates = append(b.Candidates, c)
}

// Sort orders the candidates.
func (b *Block) Sort() {
	if len(b.Candidates) > 1 {
		slices.SortFunc(b.Candidates, func(c, d Candidate) int { return cmp.Or(cmp.Compare(c.From, d.From), cmp.Compare(c.To, d.To)) })
	}
}
