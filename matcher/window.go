package matcher

import (
	"slices"

	"centinela.example/centinela-pipe/matcher/internal/echo"
	"centinela.example/centinela-pipe/matcher/internal/fold"
	"centinela.example/centinela-pipe/matcher/internal/prefilter"
	"centinela.example/centinela-pipe/matcher/internal/simd"
	"centinela.example/centinela-pipe/matcher/internal/words"
)

// A Window is a stretch of text as the matcher read it: its words, and the
// phrases and rules found among them. It lets a classifier share the matcher's
// one pass over the text.
//
// Suspects and matches come with some dozens of words around them. Text decoded
// from base64 or hex gets windows of its own. Slices returned by the methods
// must not be changed or kept.
type Window struct {
	rules      *Rules
	text       fold.Text
	list       words.List
	matches    []Match
	echoes     echo.Index
	suspects   []Range
	block      *prefilter.Block
	first, end int // the words that no other window answers for

	// For decoded text: how it was encoded, and where in the input.
	encoding              fold.Disguise
	encodedAt, encodedEnd int64
}

// A Word has a Hash, which is the same for all spellings that fold alike, and a
// Term, which is its number in the lexicon or 0. Both are uint32, and may
// differ between releases.
type Word = simd.Word

// A Phrase is a Term of the lexicon that stands in the words from First to Last
// inclusive. All three are uint32.
type Phrase = words.Phrase

// A Match says that a rule holds in the words from First up to End.
type Match struct {
	Rule       *Rule
	First, End int
}

// A Gap is a set of things that stand between two words, with the traits of the
// second. It is a uint32.
type Gap = words.Gap

// What a gap may hold.
const (
	GapSpace    = words.Space
	GapNewline  = words.Newline
	GapStop     = words.Stop // the end of a sentence, a paragraph or a quoted value
	GapComma    = words.Comma
	GapColon    = words.Colon
	GapQuote    = words.Quote
	GapBacktick = words.Backtick
	GapAngle    = words.Angle
	GapBracket  = words.Bracket
	GapOperator = words.Operator // = ; { } and the like
	GapDot      = words.Dot      // . or ?
	GapSlash    = words.Slash
	GapAt       = words.At
	GapJoiner   = words.Joiner   // - or _
	GapEmphasis = words.Emphasis // ! * or #
	GapComment  = words.Comment  // an HTML comment opens

	GapCapital = words.Capital // the word starts with one
	GapShouted = words.Shouted // the word is all capitals
	GapLabel   = words.Label   // a colon follows the word
	GapNumeric = words.Numeric // the word starts with a digit
)

// A Disguise is a set of ways in which a word was spelled other than plainly.
type Disguise uint16

// The disguises that the matcher sees through.
const (
	Lookalike   = Disguise(fold.Lookalike) // letters of another alphabet, width or style
	Invisible   = Disguise(fold.Invisible) // characters without width inside the word
	Tags        = Disguise(fold.Tags)      // Unicode tag characters, variation selectors or zero-width bits
	Entities    = Disguise(fold.Entity)    // HTML character references
	Percent     = Disguise(fold.Percent)   // percent-encoding
	Escapes     = Disguise(fold.Escape)    // backslash escapes
	ANSI        = Disguise(fold.ANSI)      // terminal codes inside the word
	Markup      = Disguise(fold.Markup)    // HTML or Markdown inside the word
	Leetspeak   = Disguise(fold.Leet)
	Spaced      = Disguise(fold.Spaced)
	Glued       = Disguise(fold.Glued)
	Base64      = Disguise(fold.Base64)
	Hexadecimal = Disguise(fold.Hex)
)

// Words returns all the window's words.
func (w *Window) Words() []Word { return w.list.Words }

// A Range is the words from First up to End.
type Range struct{ First, End int }

// Suspects returns the words at which the sieve woke or saw a disguise, in order.
func (w *Window) Suspects() []Range { return w.suspects }

func (w *Window) suspect(from, to uint32) {
	var first int
	if n := len(w.suspects); n > 0 {
		first = w.list.Next(w.suspects[n-1].End-1, from)
	} else {
		first = w.list.At(from)
	}
	first, end := max(w.first, first), min(w.end, w.list.Next(first, to-1)+1)
	switch n := len(w.suspects); {
	case first >= end:
	case n > 0 && first <= w.suspects[n-1].End:
		w.suspects[n-1].End = max(w.suspects[n-1].End, end)
	default:
		w.suspects = append(w.suspects, Range{first, end})
	}
}

// Slots returns the slots of a [Sieve] for word i, and for it and the word before.
func (w *Window) Slots(i int) (word, pair uint32) {
	stem, before := simd.Stem(w.block.Bytes[w.list.Edges[2*i]:]), uint64(0)
	if i > 0 {
		before = simd.Stem(w.block.Bytes[w.list.Edges[2*i-2]:])
	}
	return simd.Slot(simd.Unigram(stem)), simd.PairSlot(simd.Bigram(before, stem))
}

// Phrases returns the lexicon's phrases that end at word from or later, ordered
// by their last words.
func (w *Window) Phrases(from int) []Phrase { return w.list.PhrasesFrom(from) }

// Matches returns the rules that hold in the window, in about the order of the
// text.
func (w *Window) Matches() []Match { return w.matches }

// AppendGaps appends the gap before each of the words from first up to end. end
// may be one more than the number of words, for the gap after the last.
func (w *Window) AppendGaps(dst []Gap, first, end int) []Gap {
	count := len(w.list.Words)
	if dst = w.list.Describe(dst, first, min(end, count)); end > count {
		dst = append(dst, w.list.Gap(count))
	}
	return dst
}

// Text returns the folded text of the words from first up to end, of which
// there must be at least one. ASCII letters keep their case.
func (w *Window) Text(first, end int) []byte {
	return w.list.Text[w.list.Edges[2*first]:w.list.Edges[2*end-1]]
}

// AppendPlain is like [Window.Text], but also undoes what only the words show:
// leetspeak, and letters that were spaced out or glued together.
func (w *Window) AppendPlain(dst []byte, first, end int) []byte {
	return w.list.AppendPlain(dst, first, end)
}

// Span returns where the words from first up to end stand in the text as it was
// written. For decoded text, that is where its encoding stands.
func (w *Window) Span(first, end int) (start, stop int64) {
	return w.origin(w.list.Edges[2*first], w.list.Edges[2*end-1])
}

func (w *Window) origin(from, to uint32) (start, end int64) {
	if w.encoding != 0 {
		return w.encodedAt, w.encodedEnd
	}
	return w.text.Origin(from, to)
}

// Disguises returns every disguise that was undone in the words from first up
// to end. It leaves out what honest text is full of: anything between words,
// anything in a word that the lexicon lacks or that is not in ASCII letters,
// and an escaped accent.
func (w *Window) Disguises(first, end int) Disguise {
	edges := w.list.Edges
	whole := w.text.Disguises(edges[2*first], edges[2*end-1])
	found := w.encoding | w.list.Repairs(edges[2*first], edges[2*end-1])
	if whole&fold.Tags != 0 {
		w.text.EachTagged(edges[2*first], edges[2*end-1], func(_, _ uint32) { found |= fold.Tags })
	}
	isDigit := func(b byte) bool { return b-'0' < 10 }
	if whole == 0 && (!w.block.MayHoldDigit(edges[2*first], edges[2*end-1]) || !slices.ContainsFunc(w.Text(first, end), isDigit)) {
		return Disguise(found)
	}
	for i := first; i < end; i++ {
		word, term := w.list.Word(i), w.list.Words[i].Term
		if len(word) < 4 || w.list.Lex.SetOf[term] == 0 || slices.Max(word) >= 0x80 {
			continue
		}
		if len(word) >= 5 && slices.Min(word[:len(word)-1]) <= '9' {
			found |= fold.Leet
		}
		if whole != 0 {
			found |= w.spelling(edges[2*i], edges[2*i+1])
		}
	}
	return Disguise(found)
}

func (w *Window) spelling(from, to uint32) fold.Disguise {
	found := w.text.Disguises(from, to)
	// Two bytes for every letter is a word of Russian or Greek that happens
	// to fold to ASCII.
	if start, end := w.text.Origin(from, to); found == fold.Lookalike && end-start == 2*int64(to-from) {
		return 0
	}
	return found &^ fold.Tags
}
