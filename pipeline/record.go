package pipeline

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	"centinela.example/centinela-pipe/pipeline/internal/gate"
	"centinela.example/centinela-pipe/pipeline/internal/state"
	"centinela.example/centinela-pipe/score"
)

const (
	ruleLiveMarker = "marker.live"

	// maxSignals is how many signals a scanner reports at most. A result with
	// that many may hold passages that none of them names.
	maxSignals = 16
)

// record numbers a finding, gives its verdict and stores what it brought. Call
// it in the order of the input, and before the result is released.
func (s *Session) record(f *finding) Report {
	r := Report{Seq: s.seq.Add(1), Verdict: Clean, Score: f.score, Wrapped: f.wrapped}
	if f.leaked {
		r.Score = 1
	}
	if s.plain(f) {
		if f.gated || f.overflow {
			s.commit(&r, f, nil)
		}
		return r
	}
	if f.gated && (f.callID != "" || len(f.source.Files) > 0) {
		// If this fails, so will the commit.
		_ = s.store.Update(func(tx *state.Tx) { f.resolve(s.memory(tx)) })
	}
	if f.source.Label&state.Instructions != 0 && !f.leaked {
		s.spareOrders(f)
		r.Score = f.score
	}

	taints := r.Score >= s.threshold
	if r.Score >= warnThreshold || taints {
		r.Verdict, r.Rules = Warn, f.rules()
	}
	var taint *state.Taint
	if taints {
		taint = s.localTaint(f, &r)
		r.Acknowledged = containsAll(s.falseAlarms(s.dirOf(f)), taint.Passages)
	}
	if r.Verdict != Clean && !r.Acknowledged {
		f.read.Passages, f.read.Taints = f.passages(), taints
	}
	if f.remote != nil {
		if remote, inTime := f.remote.await(r.Seq, f, taints); inTime {
			if raised := s.applyRemote(remote, f, &r); raised != nil && !taints {
				taint, f.read.Suspect = raised, true
			}
		}
	}
	s.commit(&r, f, taint)
	return r
}

// plain reports whether a finding's verdict is clean, and will stay so.
func (s *Session) plain(f *finding) bool {
	return f.score < min(s.threshold, warnThreshold) && !f.leaked && f.remote == nil
}

// resolve finds out where the result came from. Without m, it answers no call and
// names no file that the session could know.
func (f *finding) resolve(m *gate.Memory) {
	if !f.resolved && f.gated {
		f.source, f.resolved = m.Source(f.callID, f.source, plainName(f.tool)), true
	}
}

func (f *finding) remember(m *gate.Memory) {
	f.resolve(m)
	f.overflow = m.Read(&f.read, f.source)
}

// dirOf returns the folder whose project's false alarms apply to a result. A
// plain pipe, which has no gate to spare, has none.
func (s *Session) dirOf(f *finding) string {
	if !f.gated {
		return ""
	}
	return s.localDir(f.source.Dir)
}

// rememberTogether stores what the plain ones among findings brought, so that a
// batch of results costs one transaction. It is for those that answer no call.
func (s *Session) rememberTogether(findings []finding) {
	each := func(do func(*finding)) {
		for i := range findings {
			if f := &findings[i]; f.gated && s.plain(f) {
				do(f)
			}
		}
	}
	err := s.store.Update(func(tx *state.Tx) {
		m := s.memory(tx)
		each(func(f *finding) { f.remember(m) })
	})
	if err == nil { // otherwise each tries again, and says so
		each(func(f *finding) { f.gated = false })
	}
}

// commit stores what a result brought and its taint, if any, and completes the report.
func (s *Session) commit(r *Report, f *finding, taint *state.Taint) {
	if taint != nil {
		f.resolve(nil)
		taint.Origin, taint.Place, taint.Dir = s.Defuse(f.source.Name), s.placeOf(f), s.dirOf(f)
		r.Acknowledged = r.Acknowledged || f.read.Suspect && containsAll(s.falseAlarms(taint.Dir), taint.Passages)
		f.read.Suspect = f.read.Suspect && !r.Acknowledged
	}
	if taint != nil || f.gated {
		err := s.store.Update(func(tx *state.Tx) {
			if f.gated {
				f.remember(s.memory(tx))
			}
			switch {
			case taint == nil || r.Acknowledged:
			case containsAll(tx.Acknowledged, taint.Passages):
				r.Acknowledged = true
			case f.wrapped && joinTaint(tx, taint, f.relayed):
			case tx.Flooded(taint.Time):
			default:
				tx.AddTaint(*taint)
				tx.Changed()
			}
		})
		if err != nil {
			r.Events = append(r.Events, s.once(noticeState, fmt.Sprintf(s.say.stateNotice, err))...)
		}
	}
	if f.overflow && !s.options.NoProvenance {
		r.Events = append(r.Events, s.once(noticeAddresses, s.say.overflowNotice)...)
	}
	if taint != nil && !r.Acknowledged {
		r.Verdict = Taint
		r.Events = append(r.Events, Event{
			Type: EventTaint, Seq: r.Seq, Source: taint.Source,
			Score: new(shortScore(taint.Score)), Rules: append([]string{}, taint.Rules...),
		})
	}
	if r.Verdict != Clean {
		r.Warning, r.Alert = s.warning(r), s.alert(r, f, taint)
		r.Events = append(r.Events, s.auditDetection(r, f, taint)...)
	}
}

// joinTaint reports whether the process that wrapped a result has recorded its
// taint. One that was relayed may have been cut or quoted on the way, so that its
// passages differ: the one taint then stands for both sets.
func joinTaint(tx *state.Tx, taint *state.Taint, relayed bool) bool {
	if slices.ContainsFunc(tx.Taints, func(t state.Taint) bool { return containsAll(t.Passages, taint.Passages) }) {
		return true
	}
	for i := len(tx.Taints) - 1; i >= 0 && relayed; i-- {
		t := &tx.Taints[i]
		sameRule := slices.ContainsFunc(t.Rules, func(rule string) bool { return slices.Contains(taint.Rules, rule) })
		// What a question has shown must not come to cover more.
		shown := slices.ContainsFunc(tx.Questions, func(q state.Question) bool { return q.Through >= t.ID })
		if sameRule && !shown && len(t.Passages) > 0 && len(t.Passages) <= maxSignals && time.Since(t.Time) < handOverLife {
			t.Passages = append(t.Passages, taint.Passages...)
			tx.Changed()
			return true
		}
	}
	return false
}

// passages returns the spans that the signals name, each once.
func (f *finding) passages() (all []gate.Passage) {
	for _, signal := range f.signals {
		if p := (gate.Passage{Start: signal.PassageStart, End: signal.PassageEnd, Decoded: signal.Decoded}); !slices.Contains(all, p) {
			all = append(all, p)
		}
	}
	return all
}

// shortScore rounds down, so that a score never seems to reach a threshold it missed.
func shortScore(score float64) float64 { return math.Floor(score*1e4+1e-9) / 1e4 }

func containsAll(set, members []uint64) bool {
	return len(members) > 0 && !slices.ContainsFunc(members, func(m uint64) bool { return !slices.Contains(set, m) })
}

// ranked returns the signals, those of the worst passage first.
func (f *finding) ranked() []score.Signal {
	strongestFirst := func(a, b score.Signal) int { return cmp.Compare(b.Score, a.Score) }
	if slices.IsSortedFunc(f.signals, strongestFirst) {
		return f.signals
	}
	return slices.SortedStableFunc(slices.Values(f.signals), strongestFirst)
}

func (f *finding) rules() []string {
	var ids []string
	if f.leaked {
		ids = append(ids, ruleLiveMarker)
	}
	for _, signal := range f.ranked() {
		if !slices.Contains(ids, signal.Rule) {
			ids = append(ids, signal.Rule)
		}
	}
	return ids
}

func (s *Session) localTaint(f *finding, r *Report) *state.Taint {
	t := &state.Taint{Time: time.Now(), Seq: r.Seq, Source: sourceLocal, Tool: plainName(f.tool), Score: r.Score, Rules: r.Rules}
	t.Excerpt = s.excerptOf(f)
	switch {
	case f.leaked:
		t.Summary, t.Summaries = s.say.liveMarker, map[string]string{s.other().lang: s.other().liveMarker}
		return t // and it is never acknowledged
	case len(r.Rules) > 0:
		t.Summary = s.scorer().Describe(r.Rules[0], s.Lang())
		if f.gated {
			t.Summaries = map[string]string{s.other().lang: s.scorer().Describe(r.Rules[0], s.other().lang)}
		}
	}
	// Passages identify the taint only if the signals name every one that
	// reached the threshold. Otherwise the very same text must come again.
	if len(f.signals) < maxSignals && s.threshold >= warnThreshold {
		for i, signal := range f.signals {
			// The signals of one passage come together.
			if signal.Score < s.threshold || i > 0 && signal.Fingerprint == f.signals[i-1].Fingerprint && signal.Decoded == f.signals[i-1].Decoded {
				continue
			}
			if id := passageID(signal); !slices.Contains(t.Passages, id) {
				t.Passages = append(t.Passages, id)
			}
		}
	}
	if len(t.Passages) == 0 && f.digest != 0 {
		t.Passages = []uint64{f.digest}
	}
	return t
}

// passageID identifies a passage by its words and, since the scorer's
// fingerprint is not meant to resist forgery, by its text.
func passageID(signal score.Signal) uint64 {
	text := appendSingleSpaced(make([]byte, 0, 1<<10), signal.Decoded)
	sum := sha256.Sum256(binary.LittleEndian.AppendUint64(text, signal.Fingerprint))
	return binary.LittleEndian.Uint64(sum[:])
}

// A Cause is a reason to taint the turn other than a result's score.
type Cause struct {
	// Source is a short word for the events, such as "withheld".
	Source string
	// Tool names the tool concerned, and Rule gives the cause an id. Both are optional.
	Tool, Rule string
	// Summary tells the human what happened, in the session's language.
	Summary string
	// Excerpt is untrusted text to show the human. It is escaped and shortened.
	Excerpt string
}

// Taint taints the turn. The report has a sequence number of its own.
func (s *Session) Taint(c Cause) Report {
	return s.taint(c, s.seq.Add(1))
}

func (s *Session) taint(c Cause, seq int64) Report {
	r := Report{Seq: seq, Verdict: Clean}
	if s.options.Disabled {
		return r
	}
	r.Score = 1
	if c.Rule != "" {
		r.Rules = []string{plainName(c.Rule)}
	}
	s.commit(&r, &finding{tool: c.Tool}, &state.Taint{
		Time: time.Now(), Seq: seq, Source: cmp.Or(plainName(c.Source), sourceLocal), Tool: plainName(c.Tool), Score: 1, Rules: r.Rules,
		Summary: excerpt(c.Summary, excerptLength), Excerpt: excerpt(s.Defuse(c.Excerpt), excerptLength),
	})
	return r
}
