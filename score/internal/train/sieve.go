package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"centinela.example/centinela-pipe/matcher"
	"centinela.example/centinela-pipe/score/internal/dataset"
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
	wokenShare = 0.09
	// A slot is common if harmless text has it this often.
	common = 150
	// blindShare is how often an attack is learned by its concepts alone, as it
	// would be read in other words or another language.
	blindShare = 0.25
	// droppedWords is the share of an attack's words that each step goes without.
	// Otherwise its best run shrinks to a word or two, which are learned by heart.
	droppedWords = 0.4

	sieveEpochs, averagedEpochs     = 5, 3
	wordRate, pairRate, conceptRate = 0.15, 0.04, 0.15
)

// A stretch is a payload, or some harmless words, as the sieve sees it.
type stretch struct {
	from    *dataset.Record
	slots   []uint32 // two for each word
	hostile bool
	weight  float32
}

func stretches(rules *matcher.Rules, all []example) []stretch {
	var result []stretch
	var e *example
	scanner := rules.NewScanner(matcher.Words, nil, func(w *matcher.Window) {
		s := stretch{from: e.from, hostile: e.hostile, weight: e.weight}
		for _, own := range w.Suspects() {
			for i := own.First; i < own.End; i++ {
				if e.hostile && !e.holds(w.Span(i, i+1)) {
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
		// Look-alikes are too rare in use to cost time, and are the second stage's to judge.
		if e = &all[i]; e.hostile || !e.from.Twin() {
			scan(scanner, e.text)
		}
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

// thinned returns s without some of its words, in the memory of dst.
func (s *stretch) thinned(dst []uint32, random *rand.Rand) stretch {
	dst = dst[:0]
	for i := 0; i < len(s.slots); i += 2 {
		if i == 0 || random.Float32() >= droppedWords {
			dst = append(dst, s.slots[i], s.slots[i+1])
		}
	}
	return stretch{s.from, dst, s.hostile, s.weight}
}

// sieveWeights gives each slot a weight of its own, plus that of each concept
// that the lexicon has in it. So a synonym, or a word of another language, has a
// weight though training never saw it. A concept has one weight for its common
// slots and one for its rare ones, which tell more.
type sieveWeights struct {
	own, concept weights
	concepts     [][]uint16 // by slot
	tagged       []uint32   // the slots that have any
	table        []float32  // the sums
}

func newSieveWeights(rules *matcher.Rules, data []stretch) *sieveWeights {
	const concepts = math.MaxUint8 + 1
	slots, _, _ := matcher.SieveLimits()
	w := &sieveWeights{own: newWeights(slots), concept: newWeights(2 * concepts), concepts: make([][]uint16, slots), table: slices.Repeat([]float32{-leak}, slots)}
	counts := make([]int32, slots)
	for _, s := range data {
		if !s.hostile {
			for _, slot := range s.slots {
				counts[slot]++
			}
		}
	}
	classOf, ofClass := rules.Classes()
	for slot, term := range rules.Cues() {
		for _, c := range ofClass[classOf[term]] {
			if n := uint16(c) + concepts*uint16(min(counts[slot]/common, 1)); !slices.Contains(w.concepts[slot], n) {
				w.concepts[slot] = append(w.concepts[slot], n)
			}
		}
	}
	for slot, concepts := range w.concepts {
		if concepts != nil {
			w.tagged = append(w.tagged, uint32(slot))
		}
	}
	return w
}

func (w *sieveWeights) refresh(slots ...uint32) {
	for _, slot := range slots {
		sum := w.own.value[slot] - leak
		for _, c := range w.concepts[slot] {
			sum += w.concept.value[c]
		}
		w.table[slot] = sum
	}
}

func total(table []float32, slots []uint32) (sum float32) {
	for _, slot := range slots {
		sum += table[slot]
	}
	return sum
}

// fitSieve fits the first stage: logistic regression on each stretch's best run
// of words, found anew at every step.
func fitSieve(m *model.Model, rules *matcher.Rules, data []stretch, random *rand.Rand) {
	const refreshEvery = 2000
	w, bias := newSieveWeights(rules, data), newWeights(1)
	rates, mean := [2]float32{wordRate, pairRate}, make([]float32, len(w.table))
	var thin stretch
	for epoch := range sieveEpochs {
		for step, n := range random.Perm(len(data)) {
			if step%refreshEvery == 0 {
				w.refresh(w.tagged...)
			}
			s := &data[n]
			if s.hostile {
				thin = s.thinned(thin.slots, random)
				s = &thin
			}
			run, sum := s.best(w.table)
			weight, blind := min(s.weight, 2), false
			if s.hostile {
				if epoch == 0 {
					run, sum = s.slots, total(w.table, s.slots)
				} else if blind = random.Float32() < blindShare; blind {
					sum -= total(w.own.value, run)
				}
			}
			slope := weight * gradient(sum+bias.value[0], s.hostile)
			if bias.step(0, slope, 0.3); max(slope, -slope) < negligible {
				continue
			}
			for i, slot := range run {
				if !blind {
					w.own.step(slot, slope, rates[i%2])
				}
				for _, c := range w.concepts[slot] {
					w.concept.step(uint32(c), slope, conceptRate)
				}
			}
			w.refresh(run...)
		}
		if epoch >= sieveEpochs-averagedEpochs {
			w.refresh(w.tagged...)
			for slot, v := range w.table {
				mean[slot] += v / averagedEpochs
			}
		}
	}

	_, lowest, highest := matcher.SieveLimits()
	m.Sieve = make([]int8, len(mean))
	for slot, v := range mean {
		m.Sieve[slot] = min(max(quantize(v*sieveUnit), int8(lowest)), int8(highest))
		mean[slot] = float32(m.Sieve[slot])
	}
	var peaks []float32
	for i := range data {
		if !data[i].hostile {
			_, peak := data[i].best(mean)
			peaks = append(peaks, peak)
		}
	}
	slices.Sort(peaks)
	if m.Wake = highest; len(peaks) > 0 {
		m.Wake = int(peaks[int(float64(len(peaks))*(1-wokenShare))]) + 1
	}
}
