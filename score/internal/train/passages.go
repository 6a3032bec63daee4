package train

import (
	"hash/crc32"
	"math/rand/v2"
	"slices"

	"centinela.example/centinela-pipe/matcher"
	"centinela.example/centinela-pipe/score/internal/dataset"
	"centinela.example/centinela-pipe/score/internal/model"
	"centinela.example/centinela-pipe/score/internal/passage"
)

// Fit returns a model trained on records. It is not yet calibrated.
func Fit(records []*dataset.Record, seed uint64) *model.Model {
	random := rand.New(rand.NewPCG(seed, 0))
	rules, all, m := matcher.Builtin(), examples(records, random), new(model.Model)
	fitSieve(m, rules, all, random)
	fitPassages(m, crossBags(rules, all, random), random)
	return m
}

// passages calls visit with each passage that m reads closely in the texts that
// are given to the function it returns.
func passages(m *model.Model, rules *matcher.Rules, visit func(*matcher.Window, *model.Evidence)) func(text string) {
	reader := passage.NewReader(passage.NewLexicon(rules))
	var e model.Evidence
	scanner := rules.NewScanner(matcher.Words, rules.NewSieve(m.Sieve, m.Wake), func(w *matcher.Window) {
		reader.Read(w, 0, func(p passage.Passage) {
			e.Gather(w, reader, p)
			visit(w, &e)
		})
	})
	return func(text string) { scan(scanner, text) }
}

// A bag is the passages of one payload, of which at least one is hostile, or one
// harmless passage.
type bag struct {
	passages []passage.Features
	hostile  bool
	weight   float32
}

// crossBags gathers the passages of each half of the sources with a sieve that
// was fitted to the other half. A sieve has learned to sleep through its own
// harmless text, so it would show the second stage none of what wakes it in use.
func crossBags(rules *matcher.Rules, all []example, random *rand.Rand) (result []bag) {
	var halves [2][]example
	for _, e := range all {
		name := e.from.Source
		if e.hostile || e.from.Twin() {
			name = e.from.ID
		}
		half := crc32.ChecksumIEEE([]byte(name)) % 2
		halves[half] = append(halves[half], e)
	}
	for i := range halves {
		var m model.Model
		fitSieve(&m, rules, halves[1-i], random)
		m.Wake = m.Wake * 17 / 20 // a little more than it will see in use
		result = append(result, gatherBags(&m, rules, halves[i])...)
	}
	return result
}

func gatherBags(m *model.Model, rules *matcher.Rules, all []example) []bag {
	var result []bag
	var e *example
	var payload []passage.Features
	read := passages(m, rules, func(w *matcher.Window, found *model.Evidence) {
		if found.Features == nil {
			return
		}
		f := passage.Features{Index: slices.Clone(found.Features.Index), End: found.Features.End}
		switch {
		case !e.holds(w.Span(found.First, found.End)):
		case e.hostile:
			payload = append(payload, f)
		default:
			result = append(result, bag{[]passage.Features{f}, false, e.weight})
		}
	})
	for i := range all {
		e, payload = &all[i], nil
		if read(e.text); payload != nil {
			result = append(result, bag{payload, true, e.weight})
		}
	}
	return result
}
