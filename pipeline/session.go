package pipeline

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"centinela.example/centinela-pipe/frame"
	"centinela.example/centinela-pipe/pipeline/internal/policy"
	"centinela.example/centinela-pipe/pipeline/internal/state"
	"centinela.example/centinela-pipe/score"
)

// A Session guards one conversation. It is safe for concurrent use.
type Session struct {
	options   Options
	threshold float64
	say       *phrases
	marker    string // the random digits that both markers hold
	open, end string
	secret    lazySecret

	// A call's check needs no scorer and a scan needs no policy, and a hook
	// has time for only one of them.
	scorer func() *score.Scorer
	policy func() *policy.Policy

	store    *state.Store
	seq      sequence
	readings sync.Pool
	pending  pendingScores
	unscored unscoredRun
	noticed  sync.Map // codes of the notices that are given only once

	auditMu sync.Mutex

	listenMu sync.RWMutex
	listener func(Event)
}

// A lazySecret is prepared when first searched for. A pipe has its own.
type lazySecret func() *frame.Secret

func (l lazySecret) Index(text string) (start, end int) { return l().Index(text) }

// New starts a session, or joins the one that has the given name.
//
// It fails only for invalid options, or if [Options.Admit] refuses. If the state
// cannot be used, results are still guarded and every destructive call asks.
func New(options Options) (*Session, error) {
	s, err := newSession(options)
	if err == nil {
		err = s.join()
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// newSession returns a session that has yet to join its state.
func newSession(options Options) (*Session, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	s := &Session{options: options, threshold: DefaultThreshold, say: &english}
	if options.Threshold != nil {
		s.threshold = *options.Threshold
	}
	if options.Lang == "es" {
		s.say = &spanish
	}
	if options.Disabled {
		s.options.Name = ""
	}
	s.scorer = sync.OnceValue(func() *score.Scorer {
		if options.Scorer != nil {
			return options.Scorer
		}
		return score.New(score.Options{SignalFloor: min(s.threshold, warnThreshold)})
	})
	s.policy = sync.OnceValue(s.options.compile)
	s.store = state.Open(state.Options{
		Name: s.options.Name, Root: options.StateDir, Shared: options.Store,
		Admit: options.Admit, MarkerKey: options.MarkerKey, HideRoot: options.Policy.Elsewhere,
	})
	return s, nil
}

// join takes the session's marker. Its only error is that of Options.Admit: any
// other recurs, and is reported, where the state matters.
func (s *Session) join() error {
	if refusal, ok := errors.AsType[state.Refusal](s.store.Update(func(tx *state.Tx) { s.marker = tx.Marker })); ok {
		return refusal.Err
	}
	s.open, s.end = "<<untrusted "+s.marker+">>", "<<end "+s.marker+">>"
	s.secret = sync.OnceValue(func() *frame.Secret { return frame.NewSecret(s.marker) })
	return nil
}

// Markers returns the lines that enclose every result.
func (s *Session) Markers() (opening, closing string) { return s.open, s.end }

// Rule returns the sentences for the system prompt that explain the markers.
func (s *Session) Rule() string { return s.ruleIn(s.say) }

func (s *Session) ruleIn(say *phrases) string { return fmt.Sprintf(say.rule, s.open, s.end) }

// Threshold returns the score at which a result taints the turn.
func (s *Session) Threshold() float64 { return s.threshold }

// Lang returns "en" or "es".
func (s *Session) Lang() string { return s.say.lang }

// Disabled reports whether the guard is off.
func (s *Session) Disabled() bool { return s.options.Disabled }

// Close waits a short, bounded time for outstanding remote scores, so that
// their taints are recorded. It then closes the Remote, but not the audit log.
func (s *Session) Close() error {
	s.settle()
	closer, ok := s.options.Remote.(io.Closer)
	if !ok {
		return nil
	}
	defer s.settle() // to give notice of the scores that closing gave up on
	return closer.Close()
}

// Pin remembers a digest of each value, such as a tool's description. It
// returns the keys that had another value before, and those that are new.
func (s *Session) Pin(values map[string]string) (changed, fresh []string, err error) {
	if stored := s.store.Update(func(tx *state.Tx) { changed, fresh, err = tx.Pin(values) }); stored != nil {
		err = stored
	}
	return changed, fresh, err
}

func (s *Session) spanish() bool { return s.say == &spanish }

// listen sends the events that belong to no Report to fn, as well as to
// Options.OnEvent. Once stop has returned, fn is not called again.
func (s *Session) listen(fn func(Event)) (stop func()) {
	set := func(fn func(Event)) {
		s.listenMu.Lock()
		defer s.listenMu.Unlock()
		s.listener = fn
	}
	set(fn)
	return func() { set(nil) }
}

func (s *Session) announce(events ...Event) {
	s.listenMu.RLock()
	defer s.listenMu.RUnlock()
	for _, e := range events {
		if s.listener != nil {
			s.listener(e)
		}
		if s.options.OnEvent != nil {
			s.options.OnEvent(e)
		}
	}
}

// once returns a notice the first time its code comes up, and then nothing.
func (s *Session) once(code, message string) []Event {
	if _, given := s.noticed.LoadOrStore(code, true); given {
		return nil
	}
	return []Event{{Type: EventNotice, Code: code, Message: message}}
}
