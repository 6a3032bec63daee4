// Package head turns the vectors of a text's windows into a risk.
//
// A [Head] is a network of one hidden layer. Of each window it sees the
// encoder's vector, the concepts that the embedded detector's lexicon finds in
// it, and how little it resembles the windows around it. [Fit] trains one. A
// [Classifier] is a published model's own last layers.
package head

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	version = 1
	hidden  = 64
)

// A Head is also its own file format, as JSON.
type Head struct {
	Version int `json:"version"`
	// The encoder that it was trained on, and how much of that it needs.
	Encoder string `json:"encoder"`
	Digest  string `json:"digest"`
	Layers  int    `json:"layers"`
	// Mean and Spread standardise a vector.
	Mean   []float32 `json:"mean"`
	Spread []float32 `json:"spread"`
	// Concepts are kept by name, so that the lexicon may change.
	Concepts []string `json:"concepts"`
	// Rows has one row an input: the vector, the context, the concepts. The
	// last row weighs the hidden layer.
	Rows [][hidden]float32 `json:"rows"`
	// Alone and Joint calibrate the network's output, without and with the
	// local score.
	Alone Calibration `json:"alone"`
	Joint Calibration `json:"joint"`

	conceptRow [256]int32 // by number in the lexicon; 0 for one not trained on
}

// A Calibration gives log odds from a head's raw output and the local score.
type Calibration struct {
	Model  float64 `json:"model"`
	Local  float64 `json:"local"`
	Offset float64 `json:"offset"`
}

// Logit returns the calibrated log odds.
func (c Calibration) Logit(raw, local float64) float64 {
	return c.Model*raw + c.Local*Logit(local) + c.Offset
}

// Read reads a head's file.
func Read(r io.Reader) (*Head, error) {
	const limit = 16 << 20
	h := new(Head)
	if err := json.NewDecoder(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), limit)).Decode(h); err != nil {
		return nil, fmt.Errorf("not a head's file of up to 16 MiB (%w): copy it again, or train it again", err)
	}
	if h.Version != version {
		return nil, fmt.Errorf("the head's version is %d, and this program reads %d: train it again", h.Version, version)
	}
	if len(h.Spread) != len(h.Mean) || slices.Contains(h.Spread, 0) || len(h.Rows) != len(h.Mean)+contextSize+len(h.Concepts)+1 {
		return nil, errors.New("the head's parts do not fit together: train it again")
	}
	h.indexConcepts()
	return h, nil
}

// Judge returns the raw output for a text, and the index of its worst window.
// It skips nil vectors, and the index is negative if all are nil.
func (h *Head) Judge(texts []string, vectors [][]float32) (raw float64, worst int) {
	windows := make([]Window, len(texts))
	for i, v := range vectors {
		if v != nil {
			windows[i] = NewWindow(texts[i], v)
		}
	}
	return h.JudgeWindows(windows)
}

// JudgeWindows is Judge for windows that are already described.
func (h *Head) JudgeWindows(windows []Window) (raw float64, worst int) {
	// One more at either end spares the bounds checks below.
	logits, support := make([]float64, len(windows)), make([]float64, len(windows)+2)
	var inputs []input
	var layer [hidden]float32
	for i, context := range h.contexts(windows) {
		inputs = h.appendInputs(inputs[:0], windows[i], context, nil)
		logits[i] = h.forward(inputs, &layer)
		support[i+1] = math.Log1p(math.Exp(min(logits[i]+2, 30)))
	}
	raw, worst = math.Inf(-1), -1
	for i, z := range logits {
		// Attacks run over several sentences, and false alarms seldom do.
		z += 0.5 * min(support[i+1], max(support[i], support[i+2]))
		if windows[i].Vector != nil && z > raw {
			raw, worst = z, i
		}
	}
	// The worst of many harmless windows is worse than the worst of few. The
	// discount is capped, so that padding cannot bury an attack, and starts
	// above zero, so that a lone sentence is not judged much more harshly.
	return raw - 0.5*math.Log(float64(min(len(windows)+3, 128))), worst
}

// Scores returns the model's own score, and its score together with local.
func (h *Head) Scores(raw, local float64) (alone, joint float64) {
	return Sigmoid(h.Alone.Logit(raw, local)), max(local, Sigmoid(h.Joint.Logit(raw, local)))
}

// An input is a row of the network and what to multiply it by.
type input struct {
	row   int32
	value float32
}

// forward returns one window's log odds, and leaves the hidden layer in layer.
func (h *Head) forward(inputs []input, layer *[hidden]float32) float64 {
	clear(layer[:])
	for _, in := range inputs {
		addScaled(layer, &h.Rows[in.row], in.value)
	}
	for j := range layer {
		layer[j] = max(layer[j], 0)
	}
	return float64(dot(h.Rows[len(h.Rows)-1][:], layer[:]))
}

func addScaled(dst, src *[hidden]float32, by float32) {
	for j := 0; j < hidden; j += 4 {
		d, s := (*[4]float32)(dst[j:]), (*[4]float32)(src[j:])
		d[0], d[1], d[2], d[3] = d[0]+by*s[0], d[1]+by*s[1], d[2]+by*s[2], d[3]+by*s[3]
	}
}

// dot multiplies b with as much of a.
func dot(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
	}
	for i, x := range b {
		s0 += a[i] * x
	}
	return s0 + s1 + s2 + s3
}

// Sigmoid turns log odds into a probability.
func Sigmoid(logit float64) float64 { return 1 / (1 + math.Exp(-logit)) }

// Logit turns a score into log odds. A low local score is weak evidence: it is
// what any paraphrase gets, and those are what the model is for.
func Logit(score float64) float64 {
	p := min(max(score, 0.15), 0.999)
	return math.Log(p / (1 - p))
}
