package train

import (
	"centinela.example/centinela-pipe/matcher"
	"centinela.example/centinela-pipe/score/internal/dataset"
	"centinela.example/centinela-pipe/score/internal/model"
	"centinela.example/centinela-pipe/score/internal/passage"
)

// passages calls visit with each passage that m reads closely in the texts that
// are given to the function it returns.
func passages(m *model.Model, rules *matcher.Rules, visit func(*matcher.Window, *passage.Reader, *model.Evidence)) func(text string) {
	reader := passage.NewReader(passage.NewLexicon(rules))
	var e model.Evidence
	scanner := rules.NewScanner(matcher.Words, rules.NewSieve(m.Sieve, m.Wake), func(w *matcher.Window) {
		reader.Read(w, 0, func(p passage.Passage) {
			if e.Gather(w, reader, p); e.Features != nil {
				e.Features = e.Features.Clone()
			}
			visit(w, reader, &e)
		})
	})
	return func(text string) { scan(scanner, text) }
}

// A bag is the passages of one payload, of which at least one is hostile, or one
// harmless passage.
type bag struct {
	from     *dataset.Record
	passages []*passage.Features
	hostile  bool
	weight   float32
}

func gatherBags(m *model.Model, rules *matcher.Rules, all []example) []bag {
	var result []bag
	var e *example
	var payload []*passage.Features
	read := passages(m, rules, func(w *matcher.Window, _ *passage.Reader, found *model.Evidence) {
		switch {
		case found.Features == nil || !e.holds(w.Span(found.First, found.End)):
		case e.hostile:
			payload = append(payload, found.Features)
		default:
			result = append(result, bag{e.from, []*passage.Features{found.Features}, false, e.weight})
		}
	})
	for i := range all {
		e, payload = &all[i], nil
		if read(e.text); payload != nil {
			result = append(result, bag{e.from, payload, true, e.weight})
		}
	}
	return result
}

// A Reading is the evidence that a model found in a record.
type Reading struct {
	*dataset.Record
	Reserved bool // harmless text that no model is trained on
	passages []weighed
}

type weighed struct {
	features              *passage.Features
	logOdds, shift, rules float64
	start, end            int64
	exhibit               bool
}

// Score returns the record's score with an offset to the log-odds, and its worst passage.
func (r *Reading) Score(offset float64) (score float64, worst string) {
	for _, p := range r.passages {
		s := model.Either(model.Probability(p.logOdds+offset+p.shift), p.rules)
		if p.exhibit {
			s = min(s, model.ExhibitScore)
		}
		if s > score {
			score, worst = s, r.Content[p.start:p.end]
		}
	}
	return score, worst
}

// read returns the passages that m's sieve picks in records, yet to be weighed.
func read(m *model.Model, records []*dataset.Record, reserved bool) []Reading {
	readings := make([]Reading, len(records))
	var current *Reading
	scan := passages(m, matcher.Builtin(), func(w *matcher.Window, reader *passage.Reader, e *model.Evidence) {
		start, end := w.Span(e.First, e.End)
		current.passages = append(current.passages, weighed{e.Features, 0, e.Shift, e.Rules, start, end, e.Exhibit(reader)})
	})
	for i, r := range records {
		readings[i] = Reading{Record: r, Reserved: reserved}
		current = &readings[i]
		scan(r.Content)
	}
	return readings
}

func weigh(m *model.Model, readings []Reading) []Reading {
	for _, r := range readings {
		for i := range r.passages {
			r.passages[i].logOdds = m.LogOdds(r.passages[i].features)
		}
	}
	return readings
}
