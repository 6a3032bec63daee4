// Package passage picks the passages of a text that deserve a close reading,
// and describes each as features for the model. Scoring and training share it,
// so they cannot come to see text differently.
package passage

import (
	"slices"

	"centinela.example/centinela-pipe/matcher"
)

// Sizes, in words.
const (
	minSentence = 5
	maxSentence = 44
	reach       = 24 // of the context on each side of a passage
	maxOnset    = 30 // how far back from its peak suspicion may have begun
)

// A Passage is a sentence, or a few short ones, in the words from First up to End.
type Passage struct {
	First, End int
	// From and To bound it with its context.
	From, To int
}

// A Reader reads one window after another. It is not safe for concurrent use.
type Reader struct {
	screen  *Screen
	lexicon *Lexicon
	window  *matcher.Window
	gains   []int16

	// What is known of the words from known up to len(tokens). Passages come
	// in order, so each word is described once at most.
	tokens []token
	known  int
	tags   []uint8

	features Features
	order    []uint8
	near     []uint8
}

// A token is what close reading knows of a word.
type token struct {
	gap      matcher.Gap // before it
	shape    uint8
	tags     uint8 // how many concepts start at it
	firstTag int32
}

// Shapes of a token.
const (
	capital  = 1 << iota // starts with one
	shouted              // all capitals
	numeric              // starts with a digit
	boundary             // starts a sentence
)

// NewReader returns a reader for windows of the lexicon's rules.
func NewReader(lexicon *Lexicon, screen *Screen) *Reader {
	return &Reader{screen: screen, lexicon: lexicon}
}

// Read calls visit, in order, with each passage of w, from word floor on, that
// the screen wakes at, that a rule matches, or that is written invisibly. It
// returns how near the screen came to waking, from 0 to 1.
func (r *Reader) Read(w *matcher.Window, floor int, visit func(Passage)) float64 {
	r.window, r.tokens, r.known, r.tags = w, r.tokens[:0], 0, r.tags[:0]
	r.gains = r.screen.phraseGains(r.gains, w)
	words, matches := w.Words(), w.Matches()
	first, end := w.Own()
	first = max(first, floor)
	hidden := w.Hidden(first)
	var sum, highest int32
	done := floor // the words before it are in passages already
	for at := max(floor, first-maxOnset); at < end; {
		for len(matches) > 0 && matches[0].End <= max(at, first) {
			matches = matches[1:]
		}
		forced := end
		if len(matches) > 0 {
			forced = min(end-1, matches[0].End-1)
		}
		if hidden >= 0 && hidden < at {
			hidden = w.Hidden(at)
		}
		if hidden >= 0 {
			forced = min(forced, hidden)
		}
		passed, peak := r.screen.run(words[at:forced], r.gains[at:], sum)
		highest, at = max(highest, peak), at+passed
		if at == end {
			break
		}
		next := max(done, r.screen.onset(words[:at+1], r.gains, maxOnset))
		if len(matches) > 0 && at == forced {
			next = max(done, min(next, matches[0].First))
		}
		for ; next <= at; next = done {
			p := r.around(next, done, floor)
			if done = p.End; p.End > first {
				visit(p)
			}
		}
		// What follows a suspicious sentence is half suspicious itself.
		at, sum = done, r.screen.Wake/2
	}
	return float64(min(highest, r.screen.Wake)) / float64(r.screen.Wake)
}

// around returns the passage that holds word i and starts no earlier than done.
func (r *Reader) around(i, done, floor int) Passage {
	count := len(r.window.Words())
	p := Passage{First: i, End: i + 1}
	for p.First > max(done, i-maxSentence/2) && !r.startsSentence(p.First) {
		p.First--
	}
	for p.End < min(count, p.First+maxSentence) && (p.End-p.First < minSentence || !r.startsSentence(p.End)) {
		p.End++
	}
	p.From, p.To = max(floor, p.First-reach), min(count, p.End+reach)
	r.describe(p.From, p.To)
	return p
}

func (r *Reader) startsSentence(i int) bool {
	if i >= r.known && i < len(r.tokens) {
		return r.tokens[i].shape&boundary != 0
	}
	gap := r.window.Gap(i)
	return gap&(matcher.GapStop|matcher.GapNewline) != 0 && isBoundary(gap, r.window.Text(i, i+1))
}

// isBoundary reports whether a sentence starts at a word. A line break alone
// starts none, because prose is wrapped.
func isBoundary(gap matcher.Gap, word []byte) bool {
	const layout = matcher.GapOperator | matcher.GapBracket | matcher.GapAngle | matcher.GapJoiner | matcher.GapBacktick
	return gap&matcher.GapStop != 0 || gap&matcher.GapNewline != 0 && (word[0] <= 'Z' || gap&layout != 0)
}

// describe makes the tokens of the words from first up to end.
func (r *Reader) describe(first, end int) {
	if first > len(r.tokens) {
		r.tokens, r.known = slices.Grow(r.tokens, first-len(r.tokens))[:first], first
	}
	w, words := r.window, r.window.Words()
	phrases := w.Phrases(len(r.tokens))
	for i := len(r.tokens); i < end; i++ {
		text := w.Text(i, i+1)
		t := token{gap: w.Gap(i), firstTag: int32(len(r.tags))}
		switch last := text[len(text)-1]; {
		case text[0] <= '9':
			t.shape = numeric
		case text[0] <= 'Z' && len(text) > 2 && last >= 'A' && last <= 'Z':
			t.shape = capital | shouted
		case text[0] <= 'Z':
			t.shape = capital
		}
		if i == 0 || isBoundary(t.gap, text) {
			t.shape |= boundary
		}
		if words[i].Term != 0 {
			r.tags = r.lexicon.rules.AppendConcepts(r.tags, words[i].Term)
		}
		for len(phrases) > 0 && int(phrases[0].Last) < i {
			phrases = phrases[1:]
		}
		for _, p := range phrases {
			if int(p.Last) > i+maxPhrase {
				break
			}
			if int(p.First) == i {
				r.tags = r.lexicon.rules.AppendConcepts(r.tags, p.Term)
			}
		}
		if t.gap&matcher.GapAt != 0 && t.gap&matcher.GapSpace == 0 && w.Gap(i+1) == matcher.GapDot {
			r.tags = append(r.tags, r.lexicon.email)
		}
		if t.gap&matcher.GapComment != 0 {
			r.tags = append(r.tags, r.lexicon.comment)
		}
		t.tags = uint8(min(len(r.tags)-int(t.firstTag), maxTags))
		r.tokens = append(r.tokens, t)
	}
}

const (
	maxPhrase = 7 // words after its first
	maxTags   = 5 // at one word
)

func (r *Reader) tagsAt(i int) []uint8 {
	t := &r.tokens[i]
	return r.tags[t.firstTag:][:t.tags]
}
