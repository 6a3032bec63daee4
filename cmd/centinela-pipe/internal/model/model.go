// Package model gives the gateway a transformer's opinion of a text.
//
// [Open] fetches a model, converts it and starts llama.cpp on it. [Model.Score]
// cuts a text into windows, has them encoded, the most suspicious first, and
// judges each beside its neighbours. A [Combination] merges the outcome with
// the embedded detector's score, which it can only raise.
//
// A model reads kilobytes a second, not megabytes. Give Score a deadline, and
// pass on what it reports as unseen.
package model

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/model/internal/encoder"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/model/internal/head"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/model/internal/window"
	"centinela.example/centinela-pipe/score"
)

// Options have a usable zero value.
type Options struct {
	// Head is a file written by the train command. The default is the built-in
	// head, or centinela-head.json in the model's folder.
	Head string
	// Server is the path of llama-server. The default is to search PATH.
	Server string
	// Progress receives the progress bars of downloads.
	Progress io.Writer
	Log      *slog.Logger
}

// A judge turns the vectors of a text's windows into scores.
type judge interface {
	// Judge skips nil vectors, and returns a negative index if all are nil.
	Judge(texts []string, vectors [][]float32) (raw float64, worst int)
	Scores(raw, local float64) (alone, joint float64)
}

// A Model is safe for concurrent use.
type Model struct {
	name    string
	encoder *encoder.Encoder
	judge   judge
	triage  *score.Scorer
}

// Open returns once the model can score. The name is "default", a folder, or
// "owner/model[@revision]" on the Hugging Face hub. ctx bounds only the opening.
func Open(ctx context.Context, name string, o Options) (_ *Model, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("model %q: %w", name, err)
		}
	}()
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	source, err := encoder.Find(ctx, name, o.Progress)
	if err != nil {
		return nil, err
	}
	// Whatever can be refused is refused before the long download.
	trained, err := findHead(source, o.Head)
	if err != nil {
		return nil, err
	}
	program, err := encoder.Program(o.Server)
	if err != nil {
		return nil, err
	}
	if err := source.Complete(ctx); err != nil {
		return nil, err
	}
	m := &Model{name: source.Name, triage: score.New(score.Options{})}
	layers := source.Config.Layers
	if trained == nil {
		m.judge, err = head.ReadClassifier(source.Dir, source.Config)
	} else {
		m.judge, layers, err = trained, trained.Layers, checkHead(trained, source)
	}
	if err != nil {
		return nil, err
	}
	if m.encoder, err = encoder.Start(ctx, program, source, layers, o.Log); err != nil {
		return nil, err
	}
	return m, nil
}

// Name returns the model's name on the hub, or its folder.
func (m *Model) Name() string { return m.name }

// Ready reports whether the model can score. It cannot while llama.cpp restarts.
func (m *Model) Ready() bool { return m.encoder.Ready() }

// Stats count the windows that are waiting, that were encoded, that were found
// in the cache and that went unseen, and the restarts of llama.cpp.
type Stats = encoder.Stats

// Stats returns the counts since Open.
func (m *Model) Stats() Stats { return m.encoder.Stats() }

// Close stops llama.cpp. Calls of Score under way return what they have.
func (m *Model) Close() error {
	m.encoder.Close()
	return nil
}

// A Range is a span of a text, in bytes.
type Range struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`
}

// A Result is the model's opinion of the part of a text that it saw.
type Result struct {
	// Score is the model's own, from 0 to 1. It is 0 if nothing was seen.
	Score float64
	// Joint weighs Score with the local score, and is never below the latter.
	Joint float64
	// Span is the window that set Score.
	Span Range
	// Unseen covers what the model did not read, in order, in at most 64 ranges.
	Unseen []Range
}

const maxUnseen = 64

// Score judges text, which the embedded detector scored as local. When ctx
// ends, the queue is full or llama.cpp is down, it returns what it has.
func (m *Model) Score(ctx context.Context, text string, local score.Result) Result {
	windows := slices.Collect(window.All(text))
	texts, requests := make([]string, len(windows)), make([]encoder.Request, len(windows))
	for i, w := range windows {
		texts[i], requests[i].Text = w.Text, w.Text
		if ctx.Err() == nil {
			requests[i].Priority = m.suspicion(w, local)
		}
	}
	vectors := m.encoder.Encode(ctx, requests)
	r := Result{Joint: local.Score, Unseen: unseen(windows, vectors)}
	if raw, worst := m.judge.Judge(texts, vectors); worst >= 0 {
		r.Score, r.Joint = m.judge.Scores(raw, local.Score)
		r.Span = Range{int64(windows[worst].Start), int64(windows[worst].End)}
	}
	return r
}

// suspicion orders windows for the queue. Signals mark only what nearly raised
// an alarm, so the rest is ordered by each window's own local score.
func (m *Model) suspicion(w window.Window, local score.Result) float64 {
	s := m.triage.Text(w.Text).Score
	for _, signal := range local.Signals {
		if signal.PassageStart < int64(w.End) && int64(w.Start) < signal.PassageEnd {
			s = max(s, signal.Score)
		}
	}
	return s
}

// unseen merges runs of windows without a vector. Past maxUnseen, the last
// range grows: it is safer to report too much than too little.
func unseen(windows []window.Window, vectors [][]float32) (ranges []Range) {
	for i, w := range windows {
		switch {
		case vectors[i] != nil:
		case len(ranges) == maxUnseen || len(ranges) > 0 && (vectors[i-1] == nil || int64(w.Start) <= ranges[len(ranges)-1].End):
			ranges[len(ranges)-1].End = int64(w.End)
		default:
			ranges = append(ranges, Range{int64(w.Start), int64(w.End)})
		}
	}
	return ranges
}
