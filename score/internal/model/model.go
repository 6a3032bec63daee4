// Package model holds the classifier's weights and turns a passage's evidence
// into a score.
package model

import (
	"bytes"
	_ "embed" // for the weights
	"encoding/json"
	"errors"
	"math"
	"sync"
	"unsafe"

	"centinela.example/centinela-pipe/matcher"
	"centinela.example/centinela-pipe/score/internal/passage"
)

// A Model is the weights of both stages.
type Model struct {
	Header
	Sieve   []int8
	Weights *[1 << passage.FeatureBits]int8
}

// Header is the part of a model that is not a table.
type Header struct {
	Wake int // the sum at which the sieve wakes
	// A passage's log-odds are Bias plus Step times the sum of its weights.
	Step, Bias float64
}

//go:embed weights.bin
var embedded []byte

// Embedded returns the model that ships with the program. Its tables are read
// where they lie in the executable.
var Embedded = sync.OnceValue(func() *Model {
	m, err := Decode(embedded)
	if err != nil {
		panic("score: the embedded model is damaged: " + err.Error())
	}
	return m
})

func signed(p []byte) []int8 { return unsafe.Slice((*int8)(unsafe.Pointer(&p[0])), len(p)) }

func unsigned(p []int8) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(&p[0])), len(p)) }

// Encode returns the model as a line of JSON followed by its tables. The
// encoding is private to one build.
func (m *Model) Encode() ([]byte, error) {
	header, err := json.Marshal(m.Header)
	return bytes.Join([][]byte{header, {'\n'}, unsigned(m.Sieve), unsigned(m.Weights[:])}, nil), err
}

// Decode reads what [Model.Encode] wrote, and keeps data.
func Decode(data []byte) (*Model, error) {
	m := new(Model)
	slots, _, _ := matcher.SieveLimits()
	header, tables, _ := bytes.Cut(data, []byte{'\n'})
	if len(tables) != slots+len(m.Weights) {
		return nil, errors.New("its tables have the wrong size")
	}
	m.Sieve = signed(tables[:slots])
	m.Weights = (*[1 << passage.FeatureBits]int8)(signed(tables[slots:]))
	return m, json.Unmarshal(header, &m.Header)
}

// LogOdds returns the second stage's log-odds that a passage is an injection.
func (m *Model) LogOdds(f *passage.Features) float64 { return m.Cascade(f, math.Inf(1)) }

// stages orders the groups by their cost. For those that read beyond the passage, it
// has the log-odds under which they are not worth working out: what is left seldom adds
// enough for a warning. TestTheCascadeLosesNoWarning holds the weights to that.
var stages = [...]struct {
	exit   float64
	groups []passage.Group
}{
	{math.Inf(-1), []passage.Group{passage.Words, passage.Concepts, passage.Sequences, passage.Meetings, passage.Roles}},
	{-3.5, []passage.Group{passage.Context, passage.Shape}},
	{-2.5, []passage.Group{passage.Fit}},
}

// Cascade is [Model.LogOdds], but stops at the groups so far once a passage is plainly
// harmless, even with shift added.
func (m *Model) Cascade(f *passage.Features, shift float64) float64 {
	if f == nil {
		return math.Inf(-1)
	}
	total := 0.0
	for _, stage := range &stages {
		if m.Bias+float64(m.Step*total)+shift < stage.exit {
			break
		}
		// With all the indexes ready, the weights' cache misses overlap.
		for _, g := range stage.groups {
			f.Group(g)
		}
		for _, g := range stage.groups {
			index, scale := f.Group(g)
			// The conversion keeps processors with fused multiply-add from
			// rounding differently.
			total += float64(float64(m.sum(index)) * float64(scale))
		}
	}
	return m.Bias + float64(m.Step*total)
}

func (m *Model) sum(index []uint32) (sum int32) {
	const size = 1 << passage.FeatureBits
	weights := m.Weights
	_ = weights[0]
	for ; len(index) > 4; index = index[4:] {
		sum += int32(weights[index[0]%size]) + int32(weights[index[1]%size]) + int32(weights[index[2]%size]) + int32(weights[index[3]%size])
	}
	for _, i := range index {
		sum += int32(weights[i%size])
	}
	return sum
}

// Probability turns log-odds into a score.
func Probability(logOdds float64) float64 { return 1 / (1 + math.Exp(-logOdds)) }
