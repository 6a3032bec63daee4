package score

import (
	"cmp"
	"sort"

	"centinela.example/centinela-pipe/matcher"
	"centinela.example/centinela-pipe/score/internal/model"
	"centinela.example/centinela-pipe/score/internal/passage"
)

// A Scanner scores one text after another, each written to it in pieces of any
// size. Where the pieces are cut never changes the result, and memory does not
// grow with the text. It is not safe for concurrent use.
type Scanner struct {
	scorer   *Scorer
	matcher  *matcher.Scanner
	reader   *passage.Reader
	window   *matcher.Window
	evidence model.Evidence

	score float64
	worst worst

	written int64
	cut     int64   // where the last Cut fell
	atCut   float64 // the score that it gave
}

// NewScanner returns a scanner for the calling goroutine.
func (s *Scorer) NewScanner() *Scanner {
	scanner := &Scanner{scorer: s, reader: passage.NewReader(s.lexicon)}
	scanner.worst.limit = cmp.Or(max(s.options.MaxSignals, 0), maxSignals)
	scanner.matcher = s.options.Rules.NewScanner(s.options.Engine, s.sieve, scanner.read)
	return scanner
}

// Write adds the next piece of the text, which need not be valid UTF-8. It
// never fails.
func (s *Scanner) Write(p []byte) (int, error) {
	s.written += int64(len(p))
	return s.matcher.Write(p)
}

// Finish ends the text and readies the scanner for another. The result is valid
// until the scanner's next call.
func (s *Scanner) Finish() Result {
	s.matcher.Finish()
	result := s.result()
	s.written, s.cut, s.atCut = 0, 0, 0
	return result
}

// Cut returns the verdict on the text since the last cut, without ending it: an
// attack that the cut divides is reported with its second part. Offsets count
// from the last cut. The result is valid until the scanner's next call.
func (s *Scanner) Cut() Result {
	s.matcher.Cut()
	result := s.result()
	if s.written > s.cut {
		s.cut, s.atCut = s.written, result.Score
	}
	return result
}

func (s *Scanner) result() Result {
	result := Result{Score: s.score, Signals: s.worst.take(s.cut)}
	s.score = 0
	return result
}

func (s *Scanner) read(w *matcher.Window) {
	s.window = w
	s.reader.Read(w, 0, s.weigh)
	if s.cut == 0 {
		return
	}
	// What came before a cut can mask what follows it in weigh, so the new
	// text is also read by itself.
	count := len(w.Words())
	fresh := sort.Search(count, func(i int) bool {
		start, _ := w.Span(i, i+1)
		return start >= s.cut
	})
	if fresh > 0 && fresh < count {
		s.reader.Read(w, fresh, s.weigh)
	}
}

func (s *Scanner) weigh(p passage.Passage) {
	e := &s.evidence
	e.Gather(s.window, s.reader, p)
	if !s.scorer.options.NoModel {
		shift := s.scorer.options.ModelBias + e.Shift
		e.Model = model.Probability(s.scorer.model.Cascade(e.Features, shift) + shift)
	}
	if e.Score = model.Either(e.Model, e.Rules); e.Score > model.ExhibitScore && e.Exhibit(s.reader) {
		e.Score = model.ExhibitScore
	}
	if s.cut > 0 && s.told(e) {
		return
	}
	s.score = max(s.score, e.Score)
	if e.Score >= s.scorer.options.SignalFloor {
		s.worst.offer(e, s.window, s.reader)
	}
}

// told reports whether a passage adds nothing to the verdict of the last cut.
func (s *Scanner) told(e *model.Evidence) bool {
	const noise = 0.05
	start, _ := s.window.Span(e.From, e.End)
	_, end := s.window.Span(e.First, e.End)
	return end <= s.cut || start < s.cut && e.Score <= s.atCut+noise && s.atCut >= s.scorer.options.SignalFloor
}
