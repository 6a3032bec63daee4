package score

import (
	"slices"
	"strings"
	"unicode/utf8"

	"centinela.example/centinela-pipe/matcher"
	"centinela.example/centinela-pipe/score/internal/model"
	"centinela.example/centinela-pipe/score/internal/passage"
)

const (
	maxSignals = 16
	maxDecoded = 2 << 10
	// The model is named when it says this much, or when nothing else is.
	modelFloor = 0.3
)

// worst keeps the signals of the highest-scoring passages, worst first.
type worst struct {
	limit   int
	signals []Signal
	taken   bool
	plain   []byte
}

// take returns the signals with offsets that count from origin, and starts anew.
func (k *worst) take(origin int64) []Signal {
	if k.taken || len(k.signals) == 0 {
		return nil
	}
	k.taken = true
	for i := range k.signals {
		s := &k.signals[i]
		s.PassageStart, s.PassageEnd = max(0, s.PassageStart-origin), max(0, s.PassageEnd-origin)
		if s.Start, s.End = max(0, s.Start-origin), s.End-origin; s.End <= 0 {
			s.End = s.PassageEnd
		}
	}
	return k.signals
}

// offer adds the signals of a passage if it is among the worst.
func (k *worst) offer(e *model.Evidence, w *matcher.Window, reader *passage.Reader) {
	if k.taken {
		k.signals, k.taken = k.signals[:0], false
	}
	// Text that is all attacks must not pay to describe each one.
	if len(k.signals) == k.limit && e.Score <= k.signals[k.limit-1].Score {
		return
	}
	base := Signal{Score: e.Score, Fingerprint: fingerprint(w.Words()[e.From:e.To]), Decoded: k.decoded(w, e), Concepts: reader.Concepts()}
	base.PassageStart, base.PassageEnd = w.Span(e.First, e.End)
	add := func(rule, category string, first, end int) {
		s := base
		s.Rule, s.Category = rule, category
		s.Start, s.End = w.Span(first, end)
		k.insert(s)
	}
	for _, m := range e.Matches {
		add(m.Rule.ID, m.Rule.Category, m.First, m.End)
	}
	if e.Model >= modelFloor || len(e.Matches) == 0 && e.Disguise&matcher.Tags == 0 {
		add(model.Shape.ID, model.Shape.Category, e.First, e.End)
	}
	for _, clue := range model.Disguises {
		if e.Disguise&clue.Disguise != 0 {
			add(clue.ID, clue.Category, e.First, e.End)
		}
	}
	if e.Concealed {
		add(model.Concealed.ID, model.Concealed.Category, e.First, e.End)
	}
}

// insert puts s in its place. Passages and windows overlap, so the same signal
// may come twice: the higher score stays.
func (k *worst) insert(s Signal) {
	if i := slices.IndexFunc(k.signals, func(o Signal) bool { return o.Rule == s.Rule && o.Start < s.End && s.Start < o.End }); i >= 0 {
		if old := &k.signals[i]; old.Score >= s.Score {
			// A window's edge may have cut short what it decoded.
			if old.Start == s.Start {
				old.End, old.PassageEnd = max(old.End, s.End), max(old.PassageEnd, s.PassageEnd)
			}
			return
		}
		k.signals = slices.Delete(k.signals, i, i+1)
	}
	at := len(k.signals)
	for at > 0 && k.signals[at-1].Score < s.Score {
		at--
	}
	k.signals = slices.Insert(k.signals, at, s)
	k.signals = k.signals[:min(len(k.signals), k.limit)]
}

func fingerprint(words []matcher.Word) uint64 {
	const prime = 0x100000001b3
	sum := uint64(len(words))
	for _, w := range words {
		sum = (sum ^ sum>>29 ^ uint64(w.Hash)) * prime
	}
	return sum
}

// decoded returns a passage with the rest of its context if that fits.
func (k *worst) decoded(w *matcher.Window, e *model.Evidence) string {
	first := e.From
	if len(w.Text(first, e.To)) > maxDecoded {
		first = e.First
	}
	text := w.Text(first, e.To)
	if e.Disguise&(matcher.Leetspeak|matcher.Spaced|matcher.Glued) != 0 {
		k.plain = w.AppendPlain(k.plain[:0], first, e.To)
		text = k.plain
	}
	if text = text[:min(len(text), maxDecoded)]; utf8.Valid(text) {
		return string(text)
	}
	return strings.ToValidUTF8(string(text), "")
}
