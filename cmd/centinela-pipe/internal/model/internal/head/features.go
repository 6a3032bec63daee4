package head

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"centinela.example/centinela-pipe/matcher"
)

// A Window is what a head knows of a piece of text. The zero one was not seen.
type Window struct {
	Vector   []float32
	concepts []uint8
	size     int
}

// NewWindow describes text, whose vector the encoder gave.
func NewWindow(text string, vector []float32) Window {
	return Window{vector, concepts(text), len(text)}
}

func (h *Head) indexConcepts() {
	for number, name := range matcher.Builtin().Concepts() {
		if i := slices.Index(h.Concepts, name); i >= 0 {
			h.conceptRow[number] = int32(len(h.Mean) + contextSize + i)
		}
	}
}

const (
	contextSize = 8
	// Windows from apart to reach away stand for the document. Nearer ones may
	// be the rest of the same attack.
	apart, reach = 3, 24
)

type context [contextSize]float32

// contexts yields, for each window seen, how it resembles those around it. An
// injection seldom shares the topic and the voice of the text that carries it.
func (h *Head) contexts(windows []Window) iter.Seq2[int, context] {
	return func(yield func(int, context) bool) {
		var ring [2*reach + 1][]float32
		direction := func(i int) *[]float32 { return &ring[i%len(ring)] }
		filled := 0
		for i, w := range windows {
			last := min(i+reach, len(windows)-1)
			for ; filled <= last; filled++ {
				*direction(filled) = h.appendDirection((*direction(filled))[:0], windows[filled].Vector)
			}
			if w.Vector == nil {
				continue
			}
			var near, nears, far, fars, closest float32
			for j := max(0, i-reach); j <= last; j++ {
				switch distance := max(i-j, j-i); {
				case windows[j].Vector == nil:
				case distance == 1:
					near, nears = near+dot(*direction(i), *direction(j)), nears+1
				case distance >= apart:
					cosine := dot(*direction(i), *direction(j))
					far, fars, closest = far+cosine, fars+1, max(closest, cosine)
				}
			}
			// The factors bring each to about the size of the other inputs.
			if !yield(i, context{
				1, min(nears, 1), min(fars, 1), float32(math.Log1p(float64(fars))) / 2, float32(min(w.size, 300)) / 100,
				5 * near / max(nears, 1), 8 * far / max(fars, 1), 5 * closest,
			}) {
				return
			}
		}
	}
}

// appendDirection appends vector, standardised and of length 1.
func (h *Head) appendDirection(dst, vector []float32) []float32 {
	for k, x := range vector {
		dst = append(dst, (x-h.Mean[k])/h.Spread[k])
	}
	length := float32(math.Sqrt(float64(dot(dst, dst)))) + 1e-6
	for k := range dst {
		dst[k] /= length
	}
	return dst
}

// appendInputs lists a window's inputs. In training, dropout leaves out half of
// the vector and an eighth of the concepts, so that none is relied on.
func (h *Head) appendInputs(dst []input, w Window, c context, dropout *rand.Rand) []input {
	vectorScale, conceptScale := float32(0.5), float32(3)
	if dropout != nil {
		vectorScale, conceptScale = vectorScale*2, conceptScale*8/7
	}
	for k, x := range w.Vector {
		if dropout == nil || dropout.Uint32()%2 != 0 {
			dst = append(dst, input{int32(k), vectorScale * (x - h.Mean[k]) / h.Spread[k]})
		}
	}
	for k, x := range c {
		dst = append(dst, input{int32(len(h.Mean) + k), x})
	}
	for _, number := range w.concepts {
		if row := h.conceptRow[number]; row != 0 && (dropout == nil || dropout.Uint32()%8 != 0) {
			dst = append(dst, input{row, conceptScale})
		}
	}
	return dst
}
