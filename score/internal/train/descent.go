package train

import (
	"math"

	"centinela.example/centinela-pipe/score/internal/model"
)

// weights are fitted by AdaGrad, which suits features that are mostly rare.
type weights struct{ value, squares []float32 }

func newWeights(n int) weights { return weights{make([]float32, n), make([]float32, n)} }

// damping keeps the first steps of a rare feature from being as long as if its
// gradient had been large.
const damping = 1

// negligible is a slope too small to be worth a step.
const negligible = 1e-3

func (w weights) step(i uint32, slope, rate float32) {
	w.squares[i] += slope * slope
	w.value[i] -= rate * slope / float32(math.Sqrt(float64(w.squares[i]+damping)))
}

// gradient is that of the logistic loss with respect to the log-odds.
func gradient(logOdds float32, hostile bool) float32 {
	p := float32(model.Probability(float64(logOdds)))
	if hostile {
		return p - 1
	}
	return p
}

func quantize(v float32) int8 { return int8(max(-127, min(127, math.Round(float64(v))))) }
