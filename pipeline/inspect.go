package pipeline

import (
	"crypto/sha256"
	"encoding/binary"
	"io"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/frame"
	"centinela.example/centinela-pipe/pipeline/internal/gate"
	"centinela.example/centinela-pipe/pipeline/internal/state"
	"centinela.example/centinela-pipe/score"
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
	// repeat untrusted keys. If it ends in a name such as "id" or "tool", a short
	// identifier is scanned apart, so that it does not change the score of the rest.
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
	pieces, wrapped, warned := s.piecesOf(result.Texts)
	// The reading digests only as much as it keeps.
	digest := sha256.New()
	out := io.MultiWriter(r, digest)
	for _, p := range pieces {
		if p.id && !r.inIDs {
			r.Break()
			out = r
		}
		_, _ = io.WriteString(out, p.gap)
		_, _ = io.CopyN(out, strings.NewReader(p.Text.Text), int64(len(p.Text.Text))) // with no copy of the whole
	}
	f := r.finish(result.Tool)
	var leaks []Signal
	for _, p := range pieces {
		if start, end := s.secret.Index(p.Text.Text); start >= 0 && len(leaks) < maxSignals {
			leaks = append(leaks, Signal{ruleLiveMarker, "marker", p.Path, p.offset + int64(start), p.offset + int64(end)})
		}
	}
	s.readings.Put(r)
	if f.leaked, f.wrapped = len(leaks) > 0, wrapped; !f.idsFlagged {
		f.digest = binary.LittleEndian.Uint64(digest.Sum(nil))
	}
	f.relayed = warned && !f.leaked && !slices.ContainsFunc(f.signals, func(signal score.Signal) bool {
		p, _, _ := locate(pieces, signal.Start, signal.End)
		return !p.enclosed
	})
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
			p, start, end := locate(pieces, signal.Start, signal.End)
			report.Signals = append(report.Signals, Signal{signal.Rule, signal.Category, p.Path, start, end})
		}
	}
	return report
}

// A piece is one string of a result or, if the session has wrapped some of that, a
// stretch between its own parts. Without those, a text scores as it did before it
// was wrapped.
type piece struct {
	Text
	id       bool
	offset   int64  // in its string
	gap      string // between it and the piece before
	enclosed bool   // its string is nothing but the session's wrappings
}

// piecesOf returns what is scanned of texts, the ids last. It reports whether
// the session has wrapped any of them, and with a warning.
func (s *Session) piecesOf(texts []Text) (pieces []piece, wrapped, warned bool) {
	seals := seals{session: s}
	var sorter frame.Sorter
	parts := make([]frame.Part, len(texts))
	for i, t := range texts {
		seals.survey(t.Text)
		parts[i] = sorter.Part(t.Path[strings.LastIndexByte(t.Path, '/')+1:], t.Text)
	}
	for _, part := range [...]frame.Part{frame.Content, frame.ID} {
		for i, t := range texts {
			if parts[i] != part {
				continue
			}
			own, from, gap := seals.ownParts(t.Text), 0, "\n\n"
			wrapped, warned = wrapped || own.wrappings > 0, warned || own.warned
			for _, ours := range append(own.frames, span{len(t.Text), len(t.Text)}) {
				if text := t.Text[from:ours.start]; text != "" && (len(own.frames) == 0 || strings.TrimSpace(text) != "") {
					if len(pieces) == 0 && part == frame.Content {
						gap = ""
					}
					pieces, gap = append(pieces, piece{Text{t.Path, text}, part == frame.ID, int64(from), gap, own.whole}), "\n"
				}
				from = ours.end
			}
		}
	}
	return pieces, wrapped, warned
}

// locate maps a span of the joined pieces to the one in which it starts, and to
// offsets in that one's string.
func locate(pieces []piece, start, end int64) (piece, int64, int64) {
	for i, p := range pieces {
		gap, size := int64(len(p.gap)), int64(len(p.Text.Text))
		if start, end = start-gap, end-gap; start < size || i == len(pieces)-1 {
			return p, p.offset + min(max(start, 0), size), p.offset + min(max(end, 0), size)
		}
		start, end = start-size, end-size
	}
	return piece{}, 0, 0
}
