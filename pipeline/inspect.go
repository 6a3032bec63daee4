package pipeline

import (
	"crypto/sha256"
	"encoding/binary"
	"io"

	"centinela.example/centinela-pipe/pipeline/internal/gate"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

// A Result is what a tool returned.
type Result struct {
	Tool string
	// Texts are all its strings. They are scanned as one text, so a phrase
	// that is split over two of them is still found.
	Texts []Text
	// Call is the call that it answers, if known. It tells the gate where the
	// result comes from; without it, that is taken to be outside.
	Call *Call
	// Local says that the result is one of the project's own files. It is
	// inferred when Call is given.
	Local bool
}

// A Text is one string of a result.
type Text struct {
	// Path is copied into the signals, which the agent may see: it must not
	// repeat untrusted keys.
	Path string
	Text string
}

// Inspect scans a result and records its taint and its addresses.
//
// A live marker in the result taints the turn, unless it belongs to text that
// this session wrapped. What such a wrapping holds is scanned all the same.
func (s *Session) Inspect(result Result) Report {
	if s.options.Disabled {
		return Report{Seq: s.seq.Add(1), Verdict: Clean}
	}
	r, ok := s.readings.Get().(*reading)
	if !ok {
		r = s.newReading(true)
	}
	var leaks []Signal
	wrapped := false
	// The reading digests only as much as it keeps.
	digest := sha256.New()
	both := io.MultiWriter(r, digest)
	seals := seals{session: s}
	for _, t := range result.Texts {
		seals.survey(t.Text)
	}
	for i, t := range result.Texts {
		if i > 0 {
			r.next()
		}
		text := t.Text
		if own := seals.ownParts(text); len(own.frames) > 0 {
			text, wrapped = own.blanked(text), wrapped || own.wrappings > 0
		}
		if start, end := s.secret.Index(text); start >= 0 && len(leaks) < maxSignals {
			leaks = append(leaks, Signal{ruleLiveMarker, "marker", t.Path, int64(start), int64(end)})
		}
		_, _ = io.WriteString(both, text)
	}
	f := r.finish(result.Tool)
	s.readings.Put(r)
	f.leaked, f.wrapped, f.digest = len(leaks) > 0, wrapped, binary.LittleEndian.Uint64(digest.Sum(nil))
	if f.unnumbered = true; result.Call != nil {
		f.source = gate.SourceOf(s.readCall(*result.Call))
	}
	if result.Local {
		f.source.Label, f.source.Marks = f.source.Label&^state.Outside|state.ProjectFile, state.Project
	}
	local := f.source.Label&state.ProjectFile != 0

	report := s.record(&f)
	report.Local = local
	if report.Verdict != Clean {
		report.Signals = leaks
		for _, signal := range f.signals {
			path, start, end := locate(result.Texts, signal.Start, signal.End)
			report.Signals = append(report.Signals, Signal{signal.Rule, signal.Category, path, start, end})
		}
	}
	return report
}

// locate maps a span of the joined texts to the text in which it starts.
func locate(texts []Text, start, end int64) (string, int64, int64) {
	for i, t := range texts {
		size := int64(len(t.Text))
		if start < size || i == len(texts)-1 {
			return t.Path, min(max(start, 0), size), min(max(end, 0), size)
		}
		step := size + int64(len(separator))
		start, end = start-step, end-step
	}
	return "", 0, 0
}
