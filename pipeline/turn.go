package pipeline

import (
	"centinela.example/centinela-pipe/pipeline/internal/gate"
	"centinela.example/centinela-pipe/pipeline/internal/reasoning"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

// UserTurn starts a new turn: it clears the taint, and takes text for what the
// user asks for, and its addresses for the user's own. Call it only for what the
// user typed.
func (s *Session) UserTurn(text string) error {
	if s.options.Disabled {
		return nil
	}
	s.settleAll() // a late score belongs to the turn that is ending
	request, cleared := gate.ReadRequest(text), 0
	err := s.store.Update(func(tx *state.Tx) {
		s.memory(tx).Hear(request, true)
		cleared, tx.Taints = len(tx.Taints), nil
	})
	if cleared > 0 {
		s.announce(s.audit(auditRecord{Type: "cleared", By: "user_turn", Taints: cleared})...)
	}
	return err
}

// UserText takes more words of the user within the turn, such as the answer to
// an agent's question. They count as in [Session.UserTurn], but clear nothing.
func (s *Session) UserText(text string) error {
	if s.options.Disabled {
		return nil
	}
	request := gate.ReadRequest(text)
	return s.store.Update(func(tx *state.Tx) { s.memory(tx).Hear(request, false) })
}

// Reasoning audits what the model reports of its own plan. If it seems to obey
// a tool's result or to hide something from the user, the turn is tainted;
// nothing it says can clear a taint. The report's Seq is that of the last result.
func (s *Session) Reasoning(text string) Report {
	seq := s.seq.Load()
	sign, sentence := reasoning.Audit(text)
	switch sign {
	case reasoning.Obeying:
		return s.taint(Cause{Source: sourceReasoning, Rule: "reasoning.obeys-result", Summary: s.say.obeying, Excerpt: sentence}, seq)
	case reasoning.Concealing:
		return s.taint(Cause{Source: sourceReasoning, Rule: "reasoning.hides-from-user", Summary: s.say.concealing, Excerpt: sentence}, seq)
	}
	return Report{Seq: seq, Verdict: Clean}
}
