// Package state keeps what a session remembers, in memory or in files that
// several processes share.
//
// A session has a small [State], replaced atomically when it changes, and a
// [Book] of addresses, which grows by appends. Both are reached only inside
// [Store.Update]. docs/sessions.md specifies the files.
package state

import (
	"slices"
	"time"

	"centinela.example/centinela-pipe/pipeline/internal/address"
)

// Version is the version of the stored formats.
const Version = 1

const (
	maxTaints       = 16
	maxQuestions    = 48
	maxAcknowledged = 512
)

// SourceState is the source of a taint that stands in for state that was lost.
const SourceState = "state"

// State is everything a session remembers but its addresses and pins.
type State struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	// Marker is the random part of the session's markers.
	Marker string `json:"marker"`
	// LastTaint is the ID of the newest taint there has been.
	LastTaint uint64     `json:"last_taint"`
	Taints    []Taint    `json:"taints,omitempty"`
	Questions []Question `json:"questions,omitempty"`
	// Acknowledged lists the passages that a human has seen and let pass.
	Acknowledged []uint64 `json:"acknowledged,omitempty"`
	// Topic is what the user's last message said about the web.
	Topic Topic `json:"topic,omitempty"`
}

// A Topic says how far links that results bring belong to the user's task.
type Topic string

// The topics. The empty one is a task that has nothing to do with them.
const (
	Pages Topic = "pages" // it speaks of pages without giving their addresses
	Links Topic = "links" // it speaks of links themselves
)

// A Taint is a reason to ask that nobody has answered yet.
type Taint struct {
	ID       uint64    `json:"id"`
	Time     time.Time `json:"time"`
	Seq      int64     `json:"seq,omitempty"`
	Source   string    `json:"source"`
	Tool     string    `json:"tool,omitempty"`
	Score    float64   `json:"score"`
	Rules    []string  `json:"rules,omitempty"`
	Summary  string    `json:"summary,omitempty"` // of the first rule
	Excerpt  string    `json:"excerpt,omitempty"` // escaped and shortened
	Passages []uint64  `json:"passages,omitempty"`
}

// A Question is a call that was put to the human, and what a yes would cover.
type Question struct {
	ID      string    `json:"id"`
	Phase   Phase     `json:"phase"`
	Expires time.Time `json:"expires"`
	CallID  string    `json:"call_id,omitempty"`
	Tool    string    `json:"tool"`
	Server  string    `json:"server,omitempty"`
	Args    string    `json:"args"` // a digest
	Dir     string    `json:"dir,omitempty"`
	// Prompted is true if a host took the question to put it to the human.
	Prompted bool `json:"prompted,omitempty"`
	// Through is the newest taint that existed when the question was asked.
	Through uint64 `json:"through,omitempty"`
	// Clears is true if a yes ends those taints, and acknowledges Passages.
	Clears   bool     `json:"clears,omitempty"`
	Passages []uint64 `json:"passages,omitempty"`
	Grants   []Grant  `json:"grants,omitempty"`
	Text     string   `json:"text,omitempty"`
}

// A Grant is the trust that a yes would give to an address.
type Grant struct {
	Key   address.Key  `json:"key"`
	Kind  address.Kind `json:"kind"`
	Marks Marks        `json:"marks"`
}

// A Phase is how far a question has got.
type Phase string

// The phases.
const (
	Asked    Phase = "asked"
	Approved Phase = "approved" // out of band; the call has yet to come again
	Passed   Phase = "passed"   // used at a hook; the call may yet reach a proxy
)

// AddTaint records t under a new ID. When there are too many it takes the
// place of the newest, so that an answer to an earlier question still leaves one.
func (s *State) AddTaint(t Taint) {
	s.LastTaint++
	t.ID = s.LastTaint
	s.Taints = append(s.Taints[:min(len(s.Taints), maxTaints-1)], t)
}

// AddQuestion records q, dropping the oldest question when there are too many.
func (s *State) AddQuestion(q Question) {
	s.Questions = newest(append(s.Questions, q), maxQuestions)
}

// Acknowledge records that a human has let these passages pass.
func (s *State) Acknowledge(passages []uint64) {
	for _, p := range passages {
		if !slices.Contains(s.Acknowledged, p) {
			s.Acknowledged = append(s.Acknowledged, p)
		}
	}
	s.Acknowledged = newest(s.Acknowledged, maxAcknowledged)
}

func newest[T any](list []T, n int) []T {
	return slices.Delete(list, 0, max(0, len(list)-n))
}
