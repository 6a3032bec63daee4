package pipeline

import "fmt"

// settleLast is settle for the end of a stream. A score that is still missing
// then would otherwise be given up on when nobody is listening any more.
func (s *Session) settleLast() {
	s.settle()
	s.pending.mu.Lock()
	count := s.pending.count
	s.pending.mu.Unlock()
	if count == 0 {
		return
	}
	format := "The input ended before the gateway had answered for %d of the results. The local verdicts stand; --gateway-wait waits longer."
	if s.spanish() {
		format = "La entrada terminó antes de que la pasarela respondiera sobre %d de los resultados. Se mantienen los veredictos locales; --gateway-wait espera más."
	}
	s.announce(Event{Type: EventNotice, Code: noticeUnscored, Message: fmt.Sprintf(format, count)})
}
