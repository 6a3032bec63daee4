package matcher

import (
	"bytes"

	"centinela.example/centinela-pipe/matcher/internal/fold"
	"centinela.example/centinela-pipe/matcher/internal/simd"
	"centinela.example/centinela-pipe/matcher/internal/words"
)

// A Window is a stretch of text as the matcher read it: its words, and the
// phrases and rules found among them. It lets a classifier share the matcher's
// one pass over the text.
//
// Windows overlap, so that every word is seen with its context. Text decoded
// from base64 or hex gets windows of its own. Slices returned by the methods
// must not be changed or kept.
type Window struct {
	rules      *Rules
	text       fold.Text
	list       words.List
	matches    []Match
	first, end int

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

// A Gap is a set of things that stand between two words.
type Gap uint16

// What a gap may hold.
const (
	GapSpace    = Gap(words.Space)
	GapNewline  = Gap(words.Newline)
	GapStop     = Gap(words.Stop) // the end of a sentence, a paragraph or a quoted value
	GapComma    = Gap(words.Comma)
	GapColon    = Gap(words.Colon)
	GapQuote    = Gap(words.Quote)
	GapBacktick = Gap(words.Backtick)
	GapAngle    = Gap(words.Angle)
	GapBracket  = Gap(words.Bracket)
	GapOperator = Gap(words.Operator) // = ; { } and the like
	GapDot      = Gap(words.Dot)      // . or ?
	GapSlash    = Gap(words.Slash)
	GapAt       = Gap(words.At)
	GapJoiner   = Gap(words.Joiner)   // - or _
	GapEmphasis = Gap(words.Emphasis) // ! * or #
	GapComment  = Gap(words.Comment)  // an HTML comment opens
)

// A Disguise is a set of ways in which a word was spelled other than plainly.
type Disguise uint16

// The disguises that the matcher sees through.
const (
	Lookalike   = Disguise(fold.Lookalike) // letters of another alphabet, width or style
	Invisible   = Disguise(fold.Invisible) // characters without width inside the word
	Tags        = Disguise(fold.Tags)      // Unicode tag characters or variation selectors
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

// Own returns the words that this window answers for, from first up to end. The
// rest are context, and belong to the windows before and after.
func (w *Window) Own() (first, end int) { return w.first, w.end }

// Phrases returns the lexicon's phrases that end at word from or later, ordered
// by their last words.
func (w *Window) Phrases(from int) []Phrase { return w.list.PhrasesFrom(from) }

// Matches returns the rules that hold at the window's own words, in about the
// order of the text.
func (w *Window) Matches() []Match { return w.matches }

// Gap describes the text before word i. i may be the number of words.
func (w *Window) Gap(i int) Gap { return Gap(w.list.Gap(i)) }

// Text returns the folded text of the words from first up to end, of which
// there must be at least one. ASCII letters keep their case.
func (w *Window) Text(first, end int) []byte {
	return w.list.Text[w.list.Edges[2*first]:w.list.Edges[2*end-1]]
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
		if _, message := w.text.NextTagged(edges[2*first], edges[2*end-1]); message {
			found |= fold.Tags
		}
	}
	for i := first; i < end; i++ {
		word := w.list.Word(i)
		if len(word) < 4 || w.list.Lex.SetOf[w.list.Words[i].Term] == 0 {
			continue
		}
		letters, digits := 0, 0
		for _, b := range word {
			if b >= 'A' && b < 0x80 {
				letters++
			} else if b <= '9' {
				digits++
			}
		}
		if letters+digits == len(word) {
			if digits > 0 && bytes.ContainsAny(word[:len(word)-1], "013457") && w.list.Lex.Size[w.list.Words[i].Term] >= 5 {
				found |= fold.Leet
			}
			if whole != 0 {
				found |= w.spelling(edges[2*i], edges[2*i+1])
			}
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

// Hidden returns the first word, from word from on, that was written in
// invisible characters, or -1.
func (w *Window) Hidden(from int) int {
	if from >= len(w.list.Words) {
		return -1
	}
	at, found := w.text.NextTagged(w.list.Edges[2*from], w.list.Edges[len(w.list.Edges)-1])
	if !found {
		return -1
	}
	return w.list.At(at)
}
