package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"centinela.example/centinela-pipe/score/internal/model"
	"centinela.example/centinela-pipe/score/internal/passage"
)

// groups gives each group of features its learning rate, and the share of them
// that is dropped at each step, so that no template or topic is enough by itself.
var groups = [passage.Groups]struct{ rate, dropped float32 }{
	passage.Words:     {0.08, 0.5},
	passage.Concepts:  {0.15, 0.2},
	passage.Sequences: {0.03, 0.3},
	passage.Meetings:  {0.03, 0.3},
	passage.Context:   {0.1, 0.3},
	passage.Shape:     {0.05, 0.2},
	passage.Roles:     {0.08, 0.2},
	passage.Fit:       {0.2, 0.2},
}

const (
	epochs = 6
	// Besides its best passage, one other of each payload is learned at this weight.
	otherPassages = 0.6
	// A harmless passage below these log-odds sits out the next epoch, to save time.
	easy = -6
	bias = 1 << passage.FeatureBits // the index of that weight
)

// A regression is the second stage while it is being fitted.
type regression struct {
	weights
	random *rand.Rand
	kept   []keptFeature
}

type keptFeature struct {
	index       uint32
	value, rate float32
}

// best returns the passage that the weights so far find most hostile.
func (r *regression) best(passages []*passage.Features) (found *passage.Features) {
	highest := float32(-math.MaxFloat32)
	for i := range passages {
		var sum float32
		for g := range passage.Groups {
			index, scale := passages[i].Group(g)
			for _, n := range index {
				sum += r.value[n] * scale
			}
		}
		if sum > highest {
			found, highest = passages[i], sum
		}
	}
	return found
}

// learn takes a step, and returns the log-odds that the passage had.
func (r *regression) learn(f *passage.Features, hostile bool, weight float32) float32 {
	sum := r.value[bias]
	r.kept = r.kept[:0]
	for g := range passage.Groups {
		index, scale := f.Group(g)
		scale /= 1 - groups[g].dropped
		// One draw gives eight features their lots.
		lots, least := uint64(0), uint8(groups[g].dropped*256)
		for i, n := range index {
			if lots >>= 8; i%8 == 0 {
				lots = r.random.Uint64()
			}
			if uint8(lots) >= least {
				r.kept = append(r.kept, keptFeature{n, scale, groups[g].rate})
				sum += r.value[n] * scale
			}
		}
	}
	if slope := weight * gradient(sum, hostile); max(slope, -slope) >= negligible {
		r.step(bias, slope, 0.1)
		for _, k := range r.kept {
			r.step(k.index, slope*k.value, k.rate)
		}
	}
	return sum
}

// fitPassages fits the second stage: logistic regression on the best passage of
// each bag, with the weights of the later epochs averaged.
func fitPassages(m *model.Model, bags []bag, random *rand.Rand) {
	r, mean := regression{weights: newWeights(bias + 1), random: random}, make([]float32, bias+1)
	r.value[bias] = -3
	rests := make([]bool, len(bags))
	for epoch := range epochs {
		for _, n := range random.Perm(len(bags)) {
			b := &bags[n]
			if rests[n] {
				rests[n] = false
				continue
			}
			if len(b.passages) == 1 {
				rests[n] = r.learn(b.passages[0], b.hostile, b.weight) < easy && !b.hostile
				continue
			}
			r.learn(r.best(b.passages), b.hostile, b.weight)
			r.learn(b.passages[random.IntN(len(b.passages))], b.hostile, b.weight*otherPassages)
		}
		if epoch >= epochs/2 {
			for i, v := range r.value {
				mean[i] += v / float32(epochs/2)
			}
		}
	}

	m.Weights, m.Bias = new([1 << passage.FeatureBits]int8), float64(mean[bias])
	m.Step = float64(max(slices.Max(mean[:bias]), -slices.Min(mean[:bias]))) / math.MaxInt8
	for i := range m.Weights {
		m.Weights[i] = quantize(mean[i] / float32(m.Step))
	}
}
