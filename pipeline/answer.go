package pipeline

import (
	"errors"
	"slices"
	"time"

	"centinela.example/centinela-pipe/pipeline/internal/gate"
	"centinela.example/centinela-pipe/pipeline/internal/policy"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

// ErrNoQuestion means that an approval id is unknown, answered or expired.
var ErrNoQuestion = errors.New("no such question: it was answered, or it expired")

// Answer reports what the human said to a question that the caller put to
// them. On a yes the caller runs the call, without checking it again.
//
// A yes clears the taints that the question showed, not any that came since,
// and is remembered for the other grounds that it named. A no changes nothing, and closes the
// question.
func (s *Session) Answer(approval string, approved bool) error {
	outcome := "refused"
	if approved {
		outcome = "approved"
	}
	err := s.resolve(outcome, func(q state.Question) bool { return q.ID == approval }, func(tx *state.Tx, q *state.Question) {
		if approved {
			s.accept(tx, q)
		}
	})
	if errors.Is(err, ErrNoQuestion) {
		s.auditAnswer(&state.Question{ID: plainName(approval)}, "unknown")
	}
	return err
}

// Approve gives a yes to a call that was held. It takes effect when exactly
// that call is checked again, once, within ten minutes.
func (s *Session) Approve(approval string) error {
	return s.resolve("approved", func(q state.Question) bool { return q.ID == approval }, func(tx *state.Tx, q *state.Question) {
		q.Phase, q.Prompted, q.Expires = state.Approved, false, time.Now().Add(approvalLife)
		tx.AddQuestion(*q)
	})
}

// Ran reports that a call has produced a result. If that very call (the same
// ID, tool and arguments) asked at [HookAsks], the human must have said yes.
// Otherwise nothing changes.
func (s *Session) Ran(c Call) error {
	if c.ID == "" {
		return nil
	}
	err := s.resolve("approved", func(q state.Question) bool {
		return q.Prompted && q.CallID == c.ID && q.Tool == c.Tool && q.Args == policy.Digest(c.Args)
	}, s.accept)
	if errors.Is(err, ErrNoQuestion) {
		return nil
	}
	return err
}

// answerCall is Answer by the host's id for the call. An answer to a call that
// passed means nothing.
func (s *Session) answerCall(id string, approved bool) error {
	var approval string
	var passed bool
	err := s.store.Update(func(tx *state.Tx) {
		if i := slices.IndexFunc(tx.Questions, func(q state.Question) bool { return q.CallID == id && q.Phase == state.Asked && !q.Prompted }); i >= 0 {
			approval = tx.Questions[i].ID
		}
		passed = slices.ContainsFunc(tx.Calls, func(c state.Call) bool { return c.ID == id && !c.Asked })
	})
	if err != nil && approval == "" || passed {
		return err
	}
	return s.Answer(approval, approved)
}

// forgetCall is for a call that could not be read: nothing that comes under its
// id may be taken for an earlier call's.
func (s *Session) forgetCall(id string) {
	if id == "" || len(id) > maxCallID {
		return
	}
	// If this fails, so will the answer.
	_ = s.store.Update(func(tx *state.Tx) {
		supersede(tx, id)
		s.memory(tx).Await(id, gate.Unknown(""))
	})
}

// resolve takes the open question that matches out of the state and gives it to then.
func (s *Session) resolve(outcome string, matches func(state.Question) bool, then func(*state.Tx, *state.Question)) error {
	var found *state.Question
	err := s.store.Update(func(tx *state.Tx) {
		found = nil
		dropExpired(tx)
		i := slices.IndexFunc(tx.Questions, func(q state.Question) bool { return q.Phase == state.Asked && matches(q) })
		if i >= 0 {
			found = new(tx.Questions[i])
			tx.Questions = slices.Delete(tx.Questions, i, i+1)
			tx.Changed()
			then(tx, found)
		}
	})
	if found != nil {
		s.auditAnswer(found, outcome)
	} else if err == nil {
		return ErrNoQuestion
	}
	return err
}

// accept applies a yes.
func (s *Session) accept(tx *state.Tx, q *state.Question) {
	if q.Clears {
		tx.Taints = slices.DeleteFunc(tx.Taints, func(t state.Taint) bool { return t.ID <= q.Through })
		tx.Acknowledge(q.Passages)
	}
	for _, grant := range q.Grants {
		if grant.Marks != 0 {
			tx.Book().Add("", []state.Entry{{Key: grant.Key, Marks: grant.Marks, Shelf: state.Shelf(grant.Kind)}})
		}
	}
}
