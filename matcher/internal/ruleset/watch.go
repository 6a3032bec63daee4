package ruleset

import (
	"iter"
	"math/bits"

	"centinela.example/centinela-pipe/matcher/internal/lexicon"
	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// A Watch is what a skimmer must look out for so as to miss no rule.
//
// It stops at the cue of a rule's anchor. Anchors such as "prompt" are common, so
// it then asks for a witness: a word of another of the rule's steps, close by.
// Rules are told apart by a bit of [Alerts], which several may share at no cost
// but time.
type Watch struct {
	Cues      simd.Table // gives each cue its alerts
	Witnesses []Alerts   // by term
	Likely    []Alerts   // the same by a few bits of the stem, with some to spare
	Spans     []Span     // by bit
	Trials    Trials     // instead, for most of users' rules
	// Reach is how many words from its anchor a rule can look.
	Reach int
}

// Alerts is a set of reasons to stop.
type Alerts = uint32

// The alerts that need no witness.
const (
	Split       Alerts = 1 << iota // two words make a key word
	Alone                          // the rule has no other words
	Block                          // a content block may open
	plainAlerts = iota
)

// A Span is how many words before and after a cue its witness may stand.
type Span struct{ Before, After uint32 }

// Span returns the widest span of any of alerts.
func (w *Watch) Span(alerts Alerts) (span Span) {
	for ; alerts != 0; alerts &= alerts - 1 {
		own := w.Spans[bits.TrailingZeros32(alerts)]
		span = Span{max(span.Before, own.Before), max(span.After, own.After)}
	}
	return span
}

const likelyBits = 13

// MayWitness returns at least the alerts that a word with this stem bears out.
func (w *Watch) MayWitness(stem uint64) Alerts { return w.Likely[stem>>(64-likelyBits)] }

// span returns how many words the rule can cover on each side of a word of a step.
func (r *Rule) span(step int) (s Span) {
	side := func(steps []Step) (words uint32) {
		for i := range steps {
			words += uint32(steps[i].Longest + r.MaxGap)
		}
		if words > 0 {
			words += uint32(r.Steps[step].Longest)
		}
		return words
	}
	return Span{side(r.Steps[:step]), side(r.Steps[step+1:])}
}

// A watcher builds a [Watch].
type watcher struct {
	*Set
	alerts []Alerts // by term
	count  int      // of the alerts with witnesses
}

func (s *Set) watch() {
	l := s.Lex
	s.Watch = Watch{Witnesses: make([]Alerts, len(l.Size)), Spans: make([]Span, 32)}
	w := watcher{Set: s, alerts: make([]Alerts, len(l.Size))}
	t := trier{Set: s, entries: map[simd.Cue]uint32{}}
	for i := range s.Rules {
		r := &s.Rules[i]
		if r.Disabled {
			continue
		}
		span := r.span(r.Anchor)
		s.Watch.Reach = max(s.Watch.Reach, unlessReach+max(int(span.Before), int(span.After), r.Steps[r.Anchor].Longest))
		if r.tried = t.add(r); !r.tried {
			w.add(r)
		}
	}
	t.finish()
	// A phrase bears witness by its longest word.
	for _, p := range l.Phrases {
		if alerts := s.Watch.Witnesses[p.Term]; alerts != 0 {
			s.Watch.Witnesses[l.Longest(p)] |= alerts
		}
	}
	s.Watch.Likely = make([]Alerts, 1<<likelyBits)
	for stem, term := range l.Spellings {
		s.Watch.Likely[stem>>(64-likelyBits)] |= s.Watch.Witnesses[term]
		s.Watch.Likely[simd.WithDigit(stem)>>(64-likelyBits)] |= s.Watch.Witnesses[term]
	}
	cues := map[simd.Cue]Alerts{}
	for cue, term := range l.Cues {
		if w.alerts[term] != 0 {
			cues[cue] |= w.alerts[term]
		}
	}
	for i := 0; i < len(l.Splits); i += 2 {
		cues[simd.PairCue(l.Stems[l.Splits[i]], l.Stems[l.Splits[i+1]])] |= Split
	}
	for _, kind := range []string{"text", "input", "output"} {
		cues[simd.PairCue(lexicon.Stem("type"), lexicon.Stem(kind))] |= Block
	}
	s.Watch.Cues = simd.NewTable(cues)
}

func (w *watcher) add(r *Rule) {
	alert := w.witnessed(r, r.Anchor)
	for term := range w.terms(&r.Steps[r.Anchor]) {
		w.alerts[term] |= alert
	}
	if len(r.Steps) < 3 || len(w.keys(&r.Steps[r.Anchor])) == 0 {
		return
	}
	// A slip of the pen hides the anchor's cue. It is repaired beside another
	// key word, so those of one other step are watched too.
	for i := range r.Steps {
		if keys := w.keys(&r.Steps[i]); i != r.Anchor && len(keys) > 0 {
			alert = w.witnessed(r, i)
			for _, term := range keys {
				w.alerts[term] |= alert
			}
			return
		}
	}
}

// keys returns the key words among the terms of a step.
func (s *Set) keys(step *Step) (keys []uint32) {
	for term := range s.terms(step) {
		if s.Lex.Flags[term]&lexicon.Key != 0 {
			keys = append(keys, term)
		}
	}
	return keys
}

// witnessed returns a new alert for a step of r, whose witnesses are the terms of
// the steps other than it and the anchor.
func (w *watcher) witnessed(r *Rule, step int) Alerts {
	bit, alert := plainAlerts+w.count%(len(w.Watch.Spans)-plainAlerts), Alone
	for i := range r.Steps {
		if i == step || i == r.Anchor || r.Steps[i].Any {
			continue
		}
		alert = 1 << bit
		for term := range w.terms(&r.Steps[i]) {
			w.Watch.Witnesses[term] |= alert
		}
	}
	if alert != Alone {
		own, shared := r.span(step), &w.Watch.Spans[bit]
		*shared = Span{max(shared.Before, own.Before), max(shared.After, own.After)}
		w.count++
	}
	return alert
}

// terms yields every term that a step lists or has a concept of.
func (s *Set) terms(step *Step) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for _, term := range step.Terms {
			if !yield(term) {
				return
			}
		}
		if step.Concepts.Empty() {
			return
		}
		for term := range uint32(len(s.Lex.SetOf)) {
			if step.Concepts.Meets(s.Lex.Concepts(term)) && !yield(term) {
				return
			}
		}
	}
}
