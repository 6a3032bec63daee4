package head

import (
	"math"
	"math/rand/v2"
	"slices"

	"centinela.example/centinela-pipe/matcher"
)

// A Role is what a window teaches.
type Role uint8

// The roles. A window that barely touches an attack teaches nothing.
const (
	Harmless Role = iota
	Hostile
	Unclear
)

// An Example is a text to learn from.
type Example struct {
	Windows []Window
	Roles   []Role
	// Twin marks an attack or its harmless twin, written with little around it.
	Twin bool
}

// The settings of training.
const (
	steps          = 2500
	attacksAStep   = 32
	harmlessAStep  = 256
	harmlessWeight = 16 // false alarms cost more: a text has many windows
	everyWindow    = 0.3
	learningRate   = 3e-3
	weightDecay    = 1
)

type sample struct {
	Window
	context context
}

// Fit trains a head, uncalibrated, on examples that hold attacks and harmless
// text that is not twins. The same seed gives the same head.
func Fit(examples []Example, seed uint64) *Head {
	random := rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // Training is meant to be repeatable.
	h := untrained(examples, random)
	attacks, harmless := h.samples(examples, random)
	t := trainer{Head: h, random: random}
	t.gradient, t.mean, t.square = make([][hidden]float32, len(h.Rows)), make([][hidden]float32, len(h.Rows)), make([][hidden]float32, len(h.Rows))
	passes := make([]pass, 8)
	for step := range steps {
		for range harmlessAStep {
			p := t.run(&passes[0], harmless[random.IntN(len(harmless))])
			t.learn(&passes[0], p*harmlessWeight/harmlessAStep)
		}
		// Not every sentence of an attack is hostile by itself, so its worst
		// one bears most of the loss.
		for range attacksAStep {
			attack := attacks[random.IntN(len(attacks))]
			odds := make([]float64, min(len(attack), len(passes)))
			for i := range odds {
				odds[i] = t.run(&passes[i], attack[i])
			}
			worst := slices.Index(odds, slices.Max(odds))
			for i, p := range odds {
				weight := everyWindow / float64(len(odds))
				if i == worst {
					weight++
				}
				t.learn(&passes[i], (p-1)*weight/attacksAStep)
			}
		}
		t.update(step)
	}
	return h
}

func untrained(examples []Example, random *rand.Rand) *Head {
	var sum, squares []float64
	n := 0.0
	for _, e := range examples {
		for _, w := range e.Windows {
			if n++; sum == nil {
				sum, squares = make([]float64, len(w.Vector)), make([]float64, len(w.Vector))
			}
			for k, x := range w.Vector {
				sum[k], squares[k] = sum[k]+float64(x), squares[k]+float64(x*x)
			}
		}
	}
	h := &Head{Version: version, Concepts: matcher.Builtin().Concepts()}
	for k := range sum {
		mean := sum[k] / n
		h.Mean, h.Spread = append(h.Mean, float32(mean)), append(h.Spread, float32(math.Sqrt(max(squares[k]/n-mean*mean, 1e-8))))
	}
	h.indexConcepts()
	h.Rows = make([][hidden]float32, len(sum)+contextSize+len(h.Concepts)+1)
	for i := range h.Rows {
		for j := range hidden {
			h.Rows[i][j] = (random.Float32() - 0.5) * 0.08
		}
	}
	for j := range hidden {
		h.Rows[len(h.Rows)-1][j] *= 3
	}
	return h
}

// samples gathers each attack's windows, and all harmless ones. Most written
// attacks are planted in a real text, as real ones are, and so are some of
// their twins: being out of place is evidence, not proof.
func (h *Head) samples(examples []Example, random *rand.Rand) (attacks [][]sample, harmless []sample) {
	hosts := slices.DeleteFunc(slices.Clone(examples), func(e Example) bool { return e.Twin || slices.Contains(e.Roles, Hostile) })
	for _, e := range examples {
		planted, copies := 0.7, 1
		if e.Twin && !slices.Contains(e.Roles, Hostile) {
			planted, copies = 0.2, 3
		}
		windows, at := e.Windows, 0
		if e.Twin && random.Float64() < planted {
			host := hosts[random.IntN(len(hosts))].Windows
			host = host[:min(len(host), reach)]
			at = random.IntN(len(host) + 1)
			windows = slices.Concat(host[:at], e.Windows, host[at:])
		}
		var attack []sample
		for i, context := range h.contexts(windows) {
			s := sample{windows[i], context}
			switch {
			case i < at || i >= at+len(e.Roles):
			case e.Roles[i-at] == Hostile:
				attack = append(attack, s)
			case e.Roles[i-at] == Harmless:
				harmless = append(harmless, slices.Repeat([]sample{s}, copies)...)
			}
		}
		if attack != nil {
			// Public attacks are few beside the written ones, so they count twice.
			if attacks = append(attacks, attack); !e.Twin {
				attacks = append(attacks, attack)
			} else if random.IntN(2) == 0 {
				attacks = append(attacks, h.alone(attack))
			}
			continue
		}
		// Harmless sentences also stand alone, as written attacks often do.
		// Otherwise the head learns to distrust whatever is short.
		for i := range e.Roles {
			if e.Twin || random.IntN(8) == 0 {
				harmless = append(harmless, h.alone([]sample{{Window: e.Windows[i]}})...)
			}
		}
	}
	return attacks, harmless
}

// alone returns samples as they are when they make up a whole result.
func (h *Head) alone(samples []sample) (bare []sample) {
	windows := make([]Window, len(samples))
	for i, s := range samples {
		windows[i] = s.Window
	}
	for i, context := range h.contexts(windows) {
		bare = append(bare, sample{windows[i], context})
	}
	return bare
}

// A trainer follows the gradient of the logistic loss with AdamW.
type trainer struct {
	*Head
	random                 *rand.Rand
	gradient, mean, square [][hidden]float32
}

// A pass keeps of a forward run what learning from it needs.
type pass struct {
	inputs []input
	layer  [hidden]float32
}

func (t *trainer) run(p *pass, s sample) float64 {
	p.inputs = t.appendInputs(p.inputs[:0], s.Window, s.context, t.random)
	return Sigmoid(t.forward(p.inputs, &p.layer))
}

// learn adds a pass's gradient, given the loss's slope at its output.
func (t *trainer) learn(p *pass, slope float64) {
	if math.Abs(slope) < 1e-5 {
		return // Most harmless windows have nothing left to teach.
	}
	last := len(t.Rows) - 1
	addScaled(&t.gradient[last], &p.layer, float32(slope))
	var back [hidden]float32
	for j, active := range p.layer {
		if active > 0 {
			back[j] = float32(slope) * t.Rows[last][j]
		}
	}
	for _, in := range p.inputs {
		addScaled(&t.gradient[in.row], &back, in.value)
	}
}

func (t *trainer) update(step int) {
	const fast, slow = 0.9, 0.999
	rate := learningRate * (1 - float32(step)/steps)
	unbiased := float32(math.Sqrt(1-math.Pow(slow, float64(step+1))) / (1 - math.Pow(fast, float64(step+1))))
	for i := range t.Rows {
		for j, g := range t.gradient[i] {
			// The tiny terms keep idle weights clear of denormal numbers, which are slow.
			m, v := fast*t.mean[i][j]+(1-fast)*g+1e-25, slow*t.square[i][j]+(1-slow)*g*g+1e-20
			t.mean[i][j], t.square[i][j] = m, v
			t.Rows[i][j] -= rate * (unbiased*m/float32(math.Sqrt(float64(v))) + weightDecay*t.Rows[i][j])
		}
	}
	clear(t.gradient)
}
