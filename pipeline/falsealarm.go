package pipeline

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"centinela.example/centinela-pipe/pipeline/internal/gate"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

// A FalseAlarm is a ground for asking that a human has dismissed for good in one
// project, or could. Its texts are for the human alone.
type FalseAlarm struct {
	// ID is the same for the same ground in any project.
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Project string    `json:"project"`
	// Kind is that of the [Reason]. Rules are the detector's for a taint, and
	// otherwise one of [GateRules].
	Kind  string   `json:"kind"`
	Rules []string `json:"rules,omitempty"`
	// Text is the passage, or else the explanation.
	Source string `json:"source,omitempty"`
	Text   string `json:"text"`
}

// ErrNoFalseAlarm means that a project has no false alarm with the given id.
var ErrNoFalseAlarm = errors.New("no such false alarm in this project")

func alarmID(a state.Alarm) string {
	return fmt.Sprintf("%.4x", sha256.Sum256(fmt.Append(nil, a.Keys)))
}

func publicAlarms(alarms []state.Alarm) (all []FalseAlarm) {
	for _, a := range alarms {
		all = append(all, FalseAlarm{alarmID(a), a.Time, a.Project, a.Kind, a.Rules, Escape(a.Source), Escape(a.Text)})
	}
	return all
}

func alarmsOf(all []state.Alarm, approval string) []state.Alarm {
	return slices.DeleteFunc(slices.Clone(all), func(a state.Alarm) bool { return a.ID != approval || time.Since(a.Time) > questionLife })
}

// Alarms returns what [Session.MarkFalseAlarm] would remember of a question of
// the last day, answered or not.
func (s *Status) Alarms(approval string) []FalseAlarm {
	return publicAlarms(alarmsOf(s.alarms, approval))
}

// MarkFalseAlarm remembers that the grounds of a question were a false alarm, so
// that no session in that project asks on them again, and clears their taints.
// Only a human's decision should lead here.
func (s *Session) MarkFalseAlarm(approval string) error {
	root, err := stateRoot(s.options.StateDir)
	var alarms []state.Alarm
	if err == nil {
		err = s.store.Update(func(tx *state.Tx) { alarms = alarmsOf(tx.Alarms, approval) })
	}
	if err == nil && len(alarms) == 0 {
		err = ErrNoQuestion
	}
	if err != nil {
		return err
	}
	var keys []uint64
	for _, a := range alarms {
		a.ID, a.Time, keys = alarmID(a), time.Now().UTC().Truncate(time.Second), append(keys, a.Keys...)
		if err := state.AddFalseAlarm(root, a); err != nil {
			return err
		}
		s.auditFalseAlarm(approval, a)
	}
	return s.store.Update(func(tx *state.Tx) {
		tx.Taints = slices.DeleteFunc(tx.Taints, func(t state.Taint) bool { return containsAll(keys, t.Passages) })
		tx.Questions = slices.DeleteFunc(tx.Questions, func(q state.Question) bool { return q.ID == approval && q.Phase == state.Asked && !q.Prompted })
		tx.Changed()
	})
}

// FalseAlarms returns those of the project that dir lies in, the oldest first. An
// empty stateDir means [DefaultStateDir].
func FalseAlarms(stateDir, dir string) ([]FalseAlarm, error) {
	root, err := stateRoot(stateDir)
	if err != nil {
		return nil, err
	}
	alarms, err := state.FalseAlarms(root, ProjectOf(dir))
	return publicAlarms(alarms), err
}

// ForgetFalseAlarm lets the gate ask again on the ground with that id.
func ForgetFalseAlarm(stateDir, dir, id string) error {
	root, err := stateRoot(stateDir)
	if err != nil {
		return err
	}
	found, err := state.RemoveFalseAlarm(root, ProjectOf(dir), id)
	if err == nil && !found {
		return ErrNoFalseAlarm
	}
	return err
}

// falseAlarms returns the keys of what has been dismissed in dir's project, or
// everywhere. If they cannot be read there are none, and the gate asks.
func (s *Session) falseAlarms(dir string) (keys []uint64) {
	if shared := s.options.SharedFalseAlarms; shared != nil {
		for _, text := range shared() {
			if key, err := strconv.ParseUint(text, 16, 64); err == nil {
				keys = append(keys, key)
			}
		}
	}
	root, err := stateRoot(s.options.StateDir)
	if dir == "" || err != nil {
		return keys
	}
	alarms, _ := state.FalseAlarms(root, ProjectOf(dir))
	for _, a := range alarms {
		keys = append(keys, a.Keys...)
	}
	return keys
}

func stateRoot(dir string) (string, error) {
	if dir != "" {
		return dir, nil
	}
	return DefaultStateDir()
}

// ProjectOf returns the root of the repository that dir lies in, or else dir. It
// is the same however the folder was reached.
func ProjectOf(dir string) string {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		dir = target
	}
	return gate.Project(dir)
}
