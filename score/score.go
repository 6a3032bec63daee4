// Package score turns what package matcher finds into a calibrated risk.
//
// Make one [Scorer] with [New] and share it between goroutines. [Scorer.Text]
// scores a text in memory. For a stream, give each goroutine its own [Scanner].
//
// A text's score is that of its worst passage, so length alone adds nothing.
// Within a passage, the rules that hold and a small embedded model add up. A
// low score is no proof that text is harmless, and scores change between
// releases as the model improves.
package score

import (
	"cmp"
	"sync"

	"centinela.example/centinela-pipe/matcher"
	"centinela.example/centinela-pipe/score/internal/model"
	"centinela.example/centinela-pipe/score/internal/passage"
)

// Options configures a [Scorer]. The zero value gives the defaults.
type Options struct {
	// Rules is nil for the built-in rules.
	Rules  *matcher.Rules
	Engine matcher.Engine
	// ModelBias is added to the model's log-odds: above 0 is stricter.
	ModelBias float64
	// NoModel leaves the scoring to the rules.
	NoModel bool
	// SignalFloor is the score from which a passage gives signals. It
	// defaults to 0.5, and is worth lowering for a threshold below that.
	SignalFloor float64
	// MaxSignals is how many signals a [Result] keeps. It defaults to 16.
	MaxSignals int
}

// A Result is the verdict on one text.
type Result struct {
	// Score runs from 0 to 1.
	Score float64
	// Signals are the reasons of the worst passages, worst first, and at
	// most [Options.MaxSignals].
	Signals []Signal
}

// A Signal is one reason why a passage scored as it did.
type Signal struct {
	// Rule is the id of a rule, of the model, or of a disguise.
	Rule     string
	Category string
	// Score is that of the whole passage.
	Score float64
	// Start and End are byte offsets into the text, as are those of the
	// passage around them.
	Start, End               int64
	PassageStart, PassageEnd int64
	// Fingerprint is the same for passages with the same words, and the
	// same words around them.
	Fingerprint uint64
	// Decoded is the passage and its context with disguises undone, cut to
	// 2 KiB. It is as untrusted as the text.
	Decoded string
	// Concepts names what the lexicon found in the passage, in order.
	Concepts []string
}

// A Scorer scores texts. It is safe for concurrent use.
type Scorer struct {
	options  Options
	model    *model.Model
	lexicon  *passage.Lexicon
	sieve    *matcher.Sieve
	rules    func() []matcher.Rule
	scanners sync.Pool // for Text
}

// New returns a scorer.
func New(o Options) *Scorer {
	if o.Rules == nil {
		o.Rules = matcher.Builtin()
	}
	o.SignalFloor = cmp.Or(o.SignalFloor, 0.5)
	m, lexicon := model.Embedded(), passage.NewLexicon(o.Rules)
	return &Scorer{options: o, model: m, lexicon: lexicon, sieve: o.Rules.NewSieve(m.Sieve, m.Wake), rules: sync.OnceValue(o.Rules.List)}
}

// Text scores a whole text. The caller owns the result.
func (s *Scorer) Text(text string) Result {
	scanner, _ := s.scanners.Get().(*Scanner)
	if scanner == nil {
		scanner = s.NewScanner()
	}
	defer s.scanners.Put(scanner)
	var piece [4 << 10]byte
	for text != "" {
		n := copy(piece[:], text)
		_, _ = scanner.Write(piece[:n]) // it never fails
		text = text[n:]
	}
	result := scanner.Finish()
	scanner.worst.signals = nil
	return result
}

var clues = append([]model.Clue{model.Shape, model.Concealed}, model.Disguises...)

// Describe says in a sentence what a signal's rule finds: in Spanish if lang is
// "es", and otherwise in English. It returns "" for a rule that it doesn't know.
func (s *Scorer) Describe(rule, lang string) string {
	pick := func(english, spanish string) string {
		if lang == "es" {
			return cmp.Or(spanish, english)
		}
		return cmp.Or(english, spanish)
	}
	for _, r := range s.rules() {
		if r.ID == rule {
			return pick(r.Summary, r.SummaryES)
		}
	}
	for _, c := range clues {
		if c.ID == rule {
			return pick(c.Summary, c.SummaryES)
		}
	}
	return ""
}
