package pipeline

import (
	"sync"

	"centinela.example/centinela-pipe/score"
)

// spareScanners outlive their sessions: a server starts one for each request, and
// a new scanner costs more than a short scan.
var spareScanners sync.Pool

type spareScanner struct {
	of *score.Scorer
	*score.Scanner
}

func (s *Session) newScanner() *score.Scanner {
	if spare, ok := spareScanners.Get().(spareScanner); ok && spare.of == s.scorer() {
		return spare.Scanner
	}
	return s.scorer().NewScanner()
}

// Release gives up the scanner, unless it is in the middle of a text.
func (r *pipeReading) Release() {
	if !r.open {
		spareScanners.Put(spareScanner{r.session.scorer(), r.scanner}) //nolint:staticcheck // two words, once a stream
	}
}
