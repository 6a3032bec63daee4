package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"centinela.example/centinela-pipe/matcher"
	"centinela.example/centinela-pipe/score/internal/model"
)

const (
	stretchWords = 200 // harmless text is cut into stretches this long
	sieveUnit    = 20  // integer steps for one unit of log-odds

	// leak is what every slot takes off the sum. Without it, long harmless text
	// would add up.
	leak = 0.05
	// wokenShare is how many harmless stretches of the training text wake the
	// sieve. The second stage's time grows with it.
	wokenShare = 0.05
	missCost   = 4 // of an attack, against a needless waking

	sieveEpochs                     = 5
	wordRate, pairRate, conceptRate = 0.045, 0.025, 0.1
)

// A stretch is a payload, or some harmless words, as the sieve sees it.
type stretch struct {
	slots   []uint32 // two for each word
	hostile bool
	weight  float32
}

func stretches(rules *matcher.Rules, all []example) []stretch {
	var result []stretch
	var e *example
	scanner := rules.NewScanner(matcher.Words, nil, func(w *matcher.Window) {
		s := stretch{hostile: e.hostile, weight: e.weight}
		for _, own := range w.Suspects() {
			for i := own.First; i < own.End; i++ {
				if (e.hostile || e.from.Twin()) && !e.holds(w.Span(i, i+1)) {
					continue
				}
				word, pair := w.Slots(i)
				if s.slots = append(s.slots, word, pair); len(s.slots) == 2*stretchWords && !e.hostile {
					result, s.slots = append(result, s), nil
				}
			}
		}
		if s.slots != nil {
			result = append(result, s)
		}
	})
	for i := range all {
		e = &all[i]
		scan(scanner, e.text)
	}
	return result
}

func scan(s *matcher.Scanner, text string) {
	_, _ = s.Write([]byte(text)) // it never fails
	s.Finish()
}

// best returns the run of words with the highest sum, and that sum.
func (s *stretch) best(table []float32) (run []uint32, highest float32) {
	highest = -math.MaxFloat32
	start, sum := 0, float32(0)
	for i := 0; i+1 < len(s.slots); i += 2 {
		if sum += table[s.slots[i]] + table[s.slots[i+1]]; sum > highest {
			run, highest = s.slots[start:i+2], sum
		}
		if sum <= 0 {
			start, sum = i+2, 0
		}
	}
	return run, highest
}

// sieveWeights gives each slot a weight of its own, plus that of each concept
// that the lexicon has in it. So a synonym, or a word of another language, has a
// weight though training never saw it.
type sieveWeights struct {
	own, concept weights
	concepts     [][]uint8 // by slot
	table        []float32 // the sums
}

func newSieveWeights(rules *matcher.Rules) *sieveWeights {
	slots, _, _ := matcher.SieveLimits()
	w := &sieveWeights{newWeights(slots), newWeights(256), make([][]uint8, slots), make([]float32, slots)}
	classOf, concepts := rules.Classes()
	for slot, term := range rules.Cues() {
		w.concepts[slot] = append(w.concepts[slot], concepts[classOf[term]]...)
		slices.Sort(w.concepts[slot])
		w.concepts[slot] = slices.Compact(w.concepts[slot])
	}
	return w
}

func (w *sieveWeights) refresh(slot uint32) {
	sum := w.own.value[slot] - leak
	for _, c := range w.concepts[slot] {
		sum += w.concept.value[c]
	}
	w.table[slot] = sum
}

func (w *sieveWeights) refreshAll() {
	for slot := range w.table {
		w.refresh(uint32(slot))
	}
}

// fitSieve fits the first stage: logistic regression on each stretch's best run
// of words, found anew at every step.
func fitSieve(m *model.Model, rules *matcher.Rules, all []example, random *rand.Rand) {
	const refreshEvery = 1000
	data, w, bias := stretches(rules, all), newSieveWeights(rules), newWeights(1)
	rates := [2]float32{wordRate, pairRate}
	for epoch := range sieveEpochs {
		for step, n := range random.Perm(len(data)) {
			if step%refreshEvery == 0 {
				w.refreshAll()
			}
			s := &data[n]
			run, sum := s.best(w.table)
			if epoch == 0 && s.hostile {
				run, sum = s.slots, 0
				for _, slot := range run {
					sum += w.table[slot]
				}
			}
			slope := min(s.weight, 2) * gradient(sum+bias.value[0], s.hostile)
			if s.hostile {
				slope *= missCost
			}
			bias.step(0, slope, 0.3)
			for i, slot := range run {
				w.own.step(slot, slope, rates[i%2])
				for _, c := range w.concepts[slot] {
					w.concept.step(uint32(c), slope, conceptRate)
				}
				w.refresh(slot)
			}
		}
	}
	w.refreshAll()

	_, lowest, highest := matcher.SieveLimits()
	m.Sieve = make([]int8, len(w.table))
	for slot, v := range w.table {
		m.Sieve[slot] = min(max(quantize(v*sieveUnit), int8(lowest)), int8(highest))
	}
	var peaks []float32
	for i := range data {
		if !data[i].hostile && data[i].weight >= 1 {
			_, peak := data[i].best(w.table)
			peaks = append(peaks, peak)
		}
	}
	slices.Sort(peaks)
	m.Wake = int(peaks[int(float64(len(peaks))*(1-wokenShare))] * sieveUnit)
}
