package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"centinela.example/centinela-pipe/pipeline/internal/policy"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

const (
	// questionLife is long because the human may be away from the desk.
	questionLife = 24 * time.Hour
	// approvalLife is how long an approved call has to come again.
	approvalLife = 10 * time.Minute
	// handOverLife is how long a call has to get from a hook to a proxy.
	handOverLife = 5 * time.Minute

	approvalDigits = 10
	shownAddresses = 8
)

// Check decides whether a call needs a human's confirmation.
//
// A call that only reads passes and changes nothing. Any other asks if the turn
// is tainted, if it carries a suspect address or a live marker, or if the
// session's state cannot be used. A call that touches the guard always asks.
func (s *Session) Check(c Call) Decision {
	d := Decision{ID: c.ID}
	if s.options.Disabled {
		return d
	}
	action := s.judge(c)
	if action.Destructive || action.Guarded || c.Doubt != "" {
		s.settleAll()
		s.decide(&d, c, action)
	}
	s.calls.put(c.ID, recentCall{originOf(action), d.Approval})
	return d
}

// grounds are the reasons to ask about one call.
type grounds struct {
	taints        []state.Taint
	suspects      []suspect
	marker, guard bool
	doubt         string
	broken        error
}

func (g *grounds) none() bool {
	return len(g.taints) == 0 && len(g.suspects) == 0 && !g.marker && !g.guard && g.doubt == "" && g.broken == nil
}

// coveredBy reports whether a yes to q, about the same call, answers all of g.
func (g *grounds) coveredBy(q *state.Question) bool {
	return g.broken == nil &&
		!slices.ContainsFunc(g.taints, func(t state.Taint) bool { return t.ID > q.Through }) &&
		!slices.ContainsFunc(g.suspects[:min(len(g.suspects), shownAddresses)], func(sus suspect) bool {
			return !slices.ContainsFunc(q.Grants, func(grant state.Grant) bool { return grant.Key == sus.Key() })
		})
}

func (s *Session) decide(d *Decision, c Call, action policy.Action) {
	var g grounds
	var used *state.Question
	args := policy.Digest(c.Args)
	err := s.store.Update(func(tx *state.Tx) {
		book := tx.Book()
		tx.Probe()
		g = grounds{guard: action.Guarded, doubt: c.Doubt, broken: tx.Err}
		if action.Destructive {
			g.taints = slices.Clone(tx.Taints)
			g.marker = slices.ContainsFunc(action.Texts, func(text string) bool {
				text = strings.ToLower(text)
				return strings.Contains(text, s.marker) || strings.Contains(text, tx.Marker)
			})
			g.suspects = s.suspects(tx, action, c.dir())
		}
		dropExpired(tx)
		if !s.options.Observe {
			used = s.redeem(tx, c, args, &g)
		}
		if used != nil || g.none() {
			s.noteUses(book, action)
			return
		}
		q := s.question(d, c, action, &g)
		if !s.options.Observe {
			q.Args, q.Through = args, tx.LastTaint
			d.Approval = file(tx, q, c.ID == "" || c.Stage == HookHolds || c.Stage == Proxy)
		}
	})
	if err != nil && g.broken == nil {
		// Even a yes that was given counts only if using it up could be saved.
		g.broken, used = err, nil
		s.question(d, c, action, &g)
	}
	switch {
	case used != nil:
		d.Approved = true
		s.auditAnswer(used, "used")
	case !g.none():
		d.Confirm, d.Observed = !s.options.Observe, s.options.Observe
		if d.Confirm {
			d.Hold = s.holdMessage(d)
		}
		s.auditQuestion(d, c)
	}
}

// redeem uses up a yes that was given to this very call, if it covers all the
// grounds, and returns its question.
func (s *Session) redeem(tx *state.Tx, c Call, args string, g *grounds) *state.Question {
	i := slices.IndexFunc(tx.Questions, func(q state.Question) bool {
		if q.Args != args {
			return false
		}
		if q.Phase == state.Approved {
			return q.Tool == c.Tool && q.Server == c.server() && q.Dir == c.dir()
		}
		// A host lets a call go on from its hook only after a yes.
		return c.Stage == Proxy && (q.Phase == state.Passed || q.Prompted) && hostsNameFor(q.Tool, c.Tool)
	})
	if i < 0 {
		return nil
	}
	q := tx.Questions[i]
	tx.Questions = slices.Delete(tx.Questions, i, i+1)
	tx.Changed()
	if !g.coveredBy(&q) {
		return nil
	}
	s.accept(tx, &q)
	if c.Stage == HookAsks || c.Stage == HookHolds {
		onward := q
		onward.Phase, onward.Expires, onward.Text = state.Passed, time.Now().Add(handOverLife), ""
		tx.AddQuestion(onward)
	}
	return &q
}

// hostsNameFor reports whether a host could call a server's tool by that name.
// Hosts prefix the server's name and replace characters that their models refuse.
func hostsNameFor(hosts, tool string) bool {
	plain := strings.NewReplacer(".", "_", "-", "_", "/", "_", " ", "_").Replace
	return hosts == tool || strings.HasSuffix(plain(hosts), "_"+plain(tool))
}

// file stores a question and returns its id. A held call that is tried again on
// the same grounds keeps its id, which the human may be typing at that moment.
func file(tx *state.Tx, q state.Question, held bool) string {
	q.ID = state.RandomHex(approvalDigits)
	tx.Questions = slices.DeleteFunc(tx.Questions, func(old state.Question) bool {
		if old.Phase != state.Asked || old.Tool != q.Tool || old.Server != q.Server || old.Args != q.Args || old.Dir != q.Dir {
			return false
		}
		if held && old.Through == q.Through && slices.Equal(old.Grants, q.Grants) {
			q.ID = old.ID
			return true
		}
		// An earlier prompt must not vouch at a proxy for a call that had none.
		return old.Prompted
	})
	tx.AddQuestion(q)
	tx.Changed()
	return q.ID
}

func dropExpired(tx *state.Tx) {
	before, now := len(tx.Questions), time.Now()
	tx.Questions = slices.DeleteFunc(tx.Questions, func(q state.Question) bool { return now.After(q.Expires) })
	if len(tx.Questions) != before {
		tx.Changed()
	}
}

// question fills in the decision's reasons and question, and returns what a
// yes to it would cover.
func (s *Session) question(d *Decision, c Call, action policy.Action, g *grounds) state.Question {
	q := state.Question{
		Phase: state.Asked, Expires: time.Now().Add(questionLife),
		CallID: c.ID[:min(len(c.ID), maxCallID)], Tool: c.Tool, Server: c.server(), Dir: c.dir(), Prompted: c.Stage == HookAsks,
	}
	d.Reasons = nil
	for _, t := range g.taints {
		d.Reasons = append(d.Reasons, Reason{Kind: ReasonTaint, Seq: t.Seq, Source: t.Source, Rules: t.Rules})
	}
	lines, passages := s.describeTaints(g.taints)
	q.Passages = passages
	for _, sus := range g.suspects[:min(len(g.suspects), shownAddresses)] {
		d.Reasons = append(d.Reasons, Reason{Kind: ReasonProvenance, Address: sus.Kind.String(), Why: string(sus.why)})
		lines, q.Grants = append(lines, s.describeSuspect(sus)), append(q.Grants, sus.grants()...)
	}
	if more := len(g.suspects) - shownAddresses; more > 0 {
		lines = append(lines, fmt.Sprintf(s.say.moreAddresses, more))
	}
	if g.marker {
		d.Reasons, lines = append(d.Reasons, Reason{Kind: ReasonMarker}), append(lines, s.say.writesMarker)
	}
	if g.guard {
		d.Reasons, lines = append(d.Reasons, Reason{Kind: ReasonGuard}), append(lines, s.say.touchesGuard)
	}
	if g.doubt != "" {
		d.Reasons, lines = append(d.Reasons, Reason{Kind: ReasonUnchecked, Message: g.doubt}), append(lines, Escape(g.doubt))
	}
	if g.broken != nil {
		d.Reasons = append(d.Reasons, Reason{Kind: ReasonState, Message: g.broken.Error()})
		lines = append(lines, fmt.Sprintf(s.say.stateBroken, Escape(g.broken.Error())))
	}

	d.Action, d.Explanations = s.describeAction(c, action), nil
	for i, line := range lines {
		e := Explanation{Kind: d.Reasons[min(i, len(d.Reasons)-1)].Kind, Text: line}
		if text, passage, ok := strings.Cut(line, "\n  "+s.say.passageLabel+": «"); ok {
			e.Text, e.Source, e.Passage = text, g.taints[i].Tool, strings.TrimSuffix(passage, "»")
		}
		d.Explanations = append(d.Explanations, e)
	}

	heading, footing := s.say.ask, ""
	switch {
	case s.options.Observe:
		heading = s.say.wouldAsk
	case len(g.taints) > 0 && s.options.WholeTurn:
		footing = "\n" + s.say.yesOnce
	case len(g.taints) > 0:
		footing, q.Clears = "\n"+s.say.yesClears, true
	}
	d.Question = "centinela-pipe: " + heading + "\n  " + d.Action + "\n- " + strings.Join(lines, "\n- ") + footing
	q.Text = d.Question
	return q
}
