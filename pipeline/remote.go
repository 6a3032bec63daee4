package pipeline

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"centinela.example/centinela-pipe/pipeline/internal/state"
)

// settleWait is how long after sending a result a decision still waits for its
// remote score, unless Options.RemoteWait is longer.
const settleWait = time.Second

// A Remote gives a second opinion on results. It can raise a verdict and never
// lowers one. If it is an [io.Closer], [Session.Close] closes it.
type Remote interface {
	// Open starts one result. It is called from several goroutines at once.
	Open() RemoteText
}

// A RemoteText is one result on its way to a [Remote]. It ends with Send or Abort.
type RemoteText interface {
	// Write takes the next piece of the text and must not keep it. Its error
	// is ignored: report it through Send.
	io.Writer
	// Send ends the text. It must call done exactly once, from any goroutine,
	// with the score or with why there is none. The error becomes a notice, so
	// it must not quote the text or the peer. If it has a method
	// Spanish() string, a session in Spanish uses that.
	Send(tool string, done func(RemoteScore, error))
	// Abort drops the text.
	Abort()
}

// A RemoteScore taints the turn when Score reaches Threshold.
type RemoteScore struct {
	Score, Threshold float64
	Rules            []string
	// Unseen is how many bytes of the text the remote's model did not read.
	Unseen int64
}

type remoteAnswer struct {
	RemoteScore
	err error
}

// A pendingScore is a result that was sent. Its answer goes to record if that
// is still waiting, and is otherwise handled as late.
type pendingScore struct {
	session *Session
	sent    time.Time

	mu       sync.Mutex
	answer   remoteAnswer
	answered bool
	ready    chan struct{} // made only if someone has to wait
	late     func(remoteAnswer)
}

func (s *Session) send(text RemoteText, tool string) *pendingScore {
	p := &pendingScore{session: s, sent: time.Now()}
	text.Send(plainName(tool), func(score RemoteScore, err error) {
		p.mu.Lock()
		p.answer, p.answered = remoteAnswer{score, err}, true
		late, ready := p.late, p.ready
		p.mu.Unlock()
		if ready != nil {
			close(ready)
		}
		if late != nil {
			late(remoteAnswer{score, err})
		}
	})
	return p
}

// await returns the answer if it comes within the session's wait.
func (p *pendingScore) await(seq int64, f *finding, tainted bool) (remoteAnswer, bool) {
	s := p.session
	p.mu.Lock()
	defer p.mu.Unlock()
	if wait := s.options.RemoteWait - time.Since(p.sent); !p.answered && wait > 0 {
		p.ready = make(chan struct{})
		p.mu.Unlock()
		timer := time.NewTimer(wait)
		select {
		case <-p.ready:
		case <-timer.C:
		}
		timer.Stop()
		p.mu.Lock()
	}
	if p.answered {
		return p.answer, true
	}
	s.pending.add(s.store, p.sent.Add(max(settleWait, s.options.RemoteWait)))
	kept := *f
	p.late = func(answer remoteAnswer) {
		defer s.pending.done()
		r := Report{Seq: seq, Verdict: Clean}
		// One result costs one confirmation, whoever flags it.
		if taint := s.applyRemote(answer, &kept, &r); taint != nil && !tainted {
			kept.read.Suspect = true
			s.commit(&r, &kept, taint)
		}
		s.announce(r.Events...)
	}
	return remoteAnswer{}, false
}

// applyRemote raises a report by a remote answer, and returns the taint that
// the answer calls for, if any.
func (s *Session) applyRemote(answer remoteAnswer, f *finding, r *Report) *state.Taint {
	if answer.err == nil && (!validThreshold(answer.Score) || !validThreshold(answer.Threshold)) {
		answer.err = fmt.Errorf("score %v and threshold %v are not both from 0 to 1", answer.Score, answer.Threshold)
	}
	if answer.err != nil {
		r.Events = append(r.Events, s.noteUnscored(r.Seq, answer.err)...)
		return nil
	}
	if answer.Unseen > 0 {
		r.Events = append(r.Events, Event{Type: EventNotice, Seq: r.Seq, Code: noticePartial, Message: fmt.Sprintf(s.say.partialNotice, answer.Unseen)})
	}
	r.GatewayScore, r.Score = new(answer.Score), max(r.Score, answer.Score)
	taints := answer.Score >= answer.Threshold
	if !taints && answer.Score < warnThreshold {
		return nil
	}
	r.Verdict = Warn
	var rules []string
	for _, id := range answer.Rules[:min(len(answer.Rules), maxSignals)] {
		if id = plainName(id); id != "" {
			rules = append(rules, id)
			if !slices.Contains(r.Rules, id) {
				r.Rules = append(slices.Clip(r.Rules), id)
			}
		}
	}
	if !taints {
		return nil
	}
	t := &state.Taint{
		Time: time.Now(), Seq: r.Seq, Source: sourceGateway, Tool: plainName(f.tool),
		Score: answer.Score, Rules: rules, Excerpt: s.excerptOf(f),
	}
	if f.digest != 0 {
		t.Passages = []uint64{f.digest}
	}
	return t
}

// pendingScores counts the results that were released before their score came.
type pendingScores struct {
	mu       sync.Mutex
	count    int
	deadline time.Time
	idle     chan struct{} // closed when count returns to 0

	// While scores are outstanding and not overdue, other processes are told.
	stopTelling func()
	overdue     *time.Timer
}

func (p *pendingScores) add(store *state.Store, deadline time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.count++; p.count == 1 {
		p.idle = make(chan struct{})
	}
	p.deadline = deadline
	if p.stopTelling == nil {
		p.stopTelling, p.overdue = store.BeginScoring(), time.AfterFunc(time.Until(deadline), p.expire)
	}
}

// expire runs at a deadline, which later results may have moved.
func (p *pendingScores) expire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if left := time.Until(p.deadline); left > 0 && p.stopTelling != nil {
		p.overdue.Reset(left)
	} else {
		p.release()
	}
}

func (p *pendingScores) release() {
	if p.stopTelling != nil {
		p.overdue.Stop()
		p.stopTelling()
		p.stopTelling = nil
	}
}

func (p *pendingScores) done() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.count--; p.count == 0 {
		close(p.idle)
		p.release()
	}
}

// settle waits until the outstanding scores have been handled or are overdue.
// The deadline runs from the sending, so a silent remote delays one decision
// and not each of them.
func (s *Session) settle() {
	p := &s.pending
	p.mu.Lock()
	count, idle, deadline := p.count, p.idle, p.deadline
	p.mu.Unlock()
	if count > 0 {
		select {
		case <-idle:
		case <-time.After(time.Until(deadline)):
		}
	}
	s.unscored.mu.Lock()
	notices := s.flushUnscored()
	s.unscored.mu.Unlock()
	s.announce(notices...)
}

// settleAll is settle for a decision, which the scores that other processes of
// the session await bear on too.
func (s *Session) settleAll() {
	s.settle()
	s.store.AwaitScoring(max(settleWait, s.options.RemoteWait))
}

// unscoredRun gathers the results that got no remote score, so that a dead
// remote costs a notice a second and not one a result.
type unscoredRun struct {
	mu                 sync.Mutex
	count, first, last int64
	why                error
	noticed            time.Time
}

func (s *Session) noteUnscored(seq int64, why error) []Event {
	u := &s.unscored
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.count++; u.count == 1 {
		u.first, u.last = seq, seq
	}
	u.first, u.last, u.why = min(u.first, seq), max(u.last, seq), why
	if time.Since(u.noticed) < time.Second {
		return nil
	}
	return s.flushUnscored()
}

// flushUnscored needs the run's lock.
func (s *Session) flushUnscored() []Event {
	u := &s.unscored
	if u.count == 0 {
		return nil
	}
	why := u.why.Error()
	if translated, ok := u.why.(interface{ Spanish() string }); ok && s.spanish() {
		why = translated.Spanish()
	}
	notice := Event{Type: EventNotice, Seq: u.last, Code: noticeUnscored, Message: fmt.Sprintf(s.say.unscoredNotice, u.count, u.first, u.last, why)}
	u.count, u.noticed = 0, time.Now()
	return []Event{notice}
}
