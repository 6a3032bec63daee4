package pipeline

import (
	"slices"
	"time"

	"centinela.example/centinela-pipe/pipeline/internal/state"
)

// A Status is a session as it stands. Its texts are for the human alone.
type Status struct {
	Name string `json:"name"`
	// Used is when a stored session was last used, to within a minute.
	Used time.Time `json:"used,omitzero"`
	// Problem says why the state cannot be read, if so.
	Problem string `json:"problem,omitempty"`
	// Taints describes each taint that is waiting for an answer.
	Taints    []string       `json:"taints"`
	Questions []OpenQuestion `json:"questions"`

	through uint64 // the newest taint there had been
	alarms  []state.Alarm
}

// An OpenQuestion is a call that is waiting for the human.
type OpenQuestion struct {
	Approval string    `json:"approval"`
	Question string    `json:"question"`
	Expires  time.Time `json:"expires"`
}

// Status returns the session's taints and open questions.
func (s *Session) Status() Status {
	var status Status
	if err := s.store.Update(func(tx *state.Tx) { status = s.status(tx.State) }); err != nil {
		status.Problem = err.Error()
	}
	return status
}

func (s *Session) status(st *state.State) Status {
	status := Status{Name: st.Name, Taints: []string{}, Questions: []OpenQuestion{}, through: st.LastTaint, alarms: slices.Clone(st.Alarms)}
	for _, t := range st.Taints {
		status.Taints = append(status.Taints, s.line(s.explainTaint(t)))
	}
	for _, q := range st.Questions {
		if q.Phase == state.Asked && time.Now().Before(q.Expires) {
			status.Questions = append(status.Questions, OpenQuestion{q.ID, q.Text, q.Expires})
		}
	}
	if st.Flooded(time.Now()) {
		status.through-- // its newest taint may come to stand for later ones
	}
	return status
}

// Sessions returns the sessions stored under stateDir, the most recently used
// first, described in lang. An empty stateDir means [DefaultStateDir].
func Sessions(stateDir, lang string) ([]Status, error) {
	reader, err := New(Options{Lang: lang})
	if err == nil {
		stateDir, err = stateRoot(stateDir)
	}
	if err != nil {
		return nil, err
	}
	listings, err := state.List(stateDir)
	var all []Status
	for _, l := range listings {
		status := reader.status(&l.State)
		if status.Used = l.Used; l.Err != nil {
			status.Problem = l.Err.Error()
		}
		all = append(all, status)
	}
	slices.SortFunc(all, func(a, b Status) int { return b.Used.Compare(a.Used) })
	return all, err
}

// Clear ends the taints that a human was shown in a status of this session,
// not any that came since, and drops the questions about them.
func (s *Session) Clear(shown Status) error {
	cleared := 0
	err := s.store.Update(func(tx *state.Tx) {
		before := len(tx.Taints)
		tx.Taints = slices.DeleteFunc(tx.Taints, func(t state.Taint) bool { return t.ID <= shown.through })
		tx.Questions = slices.DeleteFunc(tx.Questions, func(q state.Question) bool { return q.Through <= shown.through })
		cleared = before - len(tx.Taints)
		tx.Changed()
	})
	s.announce(s.audit(auditRecord{Type: "cleared", By: "clear", Taints: cleared})...)
	return err
}

// Forget drops every digest and acknowledged passage that the session
// remembers. Only a human's decision should lead here.
func (s *Session) Forget() error {
	err := s.store.Update(func(tx *state.Tx) {
		tx.Book().Reset()
		tx.Acknowledged = nil
		tx.Changed()
	})
	s.announce(s.audit(auditRecord{Type: "cleared", By: "forget"})...)
	return err
}
