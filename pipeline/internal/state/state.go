// Package state keeps what a session remembers, in memory or in files that
// several processes share.
//
// A session has a small [State], replaced atomically when it changes, and a
// [Book] of digests, which grows by appends. Both are reached only inside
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
	maxCalls        = 256
	maxAlarms       = 24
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
	// Topic is what earlier releases kept of the user's last message, in the place of Wants.
	Topic Topic `json:"topic,omitempty"`

	// Turn counts the user's messages, and Wants holds what the last few ask for.
	Turn  uint32  `json:"turn,omitempty"`
	Wants []Wants `json:"wants,omitempty"`
	// Read has the labels of every result so far.
	Read Label `json:"read,omitempty"`
	// Calls are the last few, and any others whose results have yet to come.
	Calls []Call `json:"calls,omitempty"`
	// Alarms are the grounds of recent questions, answered or not.
	Alarms []Alarm `json:"alarms,omitempty"`
}

// A Topic says how far links that results bring belong to the user's task.
type Topic string

// The topics.
const (
	Pages Topic = "pages"
	Links Topic = "links"
)

// Wants is a set of things that a user's message asks for or speaks of. Package
// gate names its bits.
type Wants uint32

// A Label says what sort of content a result is. Labels combine as a set.
type Label uint8

// The labels. They are stored: never renumber them.
const (
	Workbench    Label = 1 << iota // what commands and files of this machine give
	ProjectFile                    // the project's own files
	Instructions                   // those that are there to instruct an agent
	Outside                        // what strangers can write: pages, mail, tickets, servers' results
	Private                        // not for the public, unless the user points to it
	Credentials                    // a place that keeps secrets
)

// A Source is what a call says about the result that will answer it. A result's
// own word is never taken, or it could choose how it is treated.
type Source struct {
	// Name is the file, URL or server, for the human.
	Name   string `json:"name,omitempty"`
	Server string `json:"server,omitempty"`
	Repo   string `json:"repo,omitempty"`
	Dir    string `json:"dir,omitempty"`
	Label  Label  `json:"label,omitempty"`
	// Quotes says that Name holds some of the call's arguments.
	Quotes bool `json:"quotes,omitempty"`
	// Marks are given to the addresses in the result.
	Marks Marks `json:"marks,omitempty"`
	// The user has pointed to the source by speaking of its Sort, or by one of Words.
	Sort  Wants         `json:"sort,omitempty"`
	Words []address.Key `json:"words,omitempty"`
	// Files are the files and folders read, and Echo the addresses in the call.
	Files []address.Key `json:"files,omitempty"`
	Echo  []address.Key `json:"echo,omitempty"`
	// Receipt is in the book once the result has come. Noting it there spares
	// the result a rewrite of the State.
	Receipt address.Key `json:"receipt,omitempty"`
}

// A Call is a checked call, under the host's id for it.
type Call struct {
	ID    string `json:"id"`
	Asked bool   `json:"asked,omitempty"`
	Source
}

// A Taint is a reason to ask that nobody has answered yet.
type Taint struct {
	ID       uint64    `json:"id"`
	Time     time.Time `json:"time"`
	Seq      int64     `json:"seq,omitempty"`
	Source   string    `json:"source"`
	Tool     string    `json:"tool,omitempty"`
	Origin   string    `json:"origin,omitempty"` // the name of the result's Source
	Dir      string    `json:"dir,omitempty"`    // and its folder
	Place    string    `json:"place,omitempty"`  // Origin as the audit log may have it
	Score    float64   `json:"score"`
	Rules    []string  `json:"rules,omitempty"`
	Summary  string    `json:"summary,omitempty"` // of the first rule
	Excerpt  string    `json:"excerpt,omitempty"` // escaped and shortened
	Passages []uint64  `json:"passages,omitempty"`
	// Summaries has Summary in the other languages, by their codes.
	Summaries map[string]string `json:"summaries,omitempty"`
}

// A Question is a call that was put to the human, and what a yes would cover.
type Question struct {
	ID      string    `json:"id"`
	Phase   Phase     `json:"phase"`
	Expires time.Time `json:"expires"`
	CallID  string    `json:"call_id,omitempty"`
	Tool    string    `json:"tool"`
	Args    string    `json:"args"` // a digest
	Dir     string    `json:"dir,omitempty"`
	// Server is nil in a question of the first release, which named none and so
	// holds for any.
	Server *string `json:"server,omitempty"`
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

// About reports whether q is about that call. args is a digest.
func (q *Question) About(tool, server, args, dir string) bool {
	return q.Tool == tool && (q.Server == nil || *q.Server == server) && q.Args == args && q.Dir == dir
}

// A Grant is an entry that a yes would add to the book. One without marks only
// says that the question showed that ground.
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

// Burst is how long the newest taint of a full list stands for those after it.
const Burst = time.Second

// Flooded reports whether a taint at that time would add nothing: the list is
// full, and its newest is from the same burst and has been in no question. So a
// stream of attacks costs one write to disk a second, and not one each.
func (s *State) Flooded(now time.Time) bool {
	if len(s.Taints) < maxTaints {
		return false
	}
	newest := s.Taints[maxTaints-1]
	return now.Sub(newest.Time).Abs() < Burst && !slices.ContainsFunc(s.Questions, func(q Question) bool { return q.Through >= newest.ID })
}

// AddQuestion records q, dropping the oldest question when there are too many.
func (s *State) AddQuestion(q Question) {
	s.Questions = newest(append(s.Questions, q), maxQuestions)
}

// AddCall records c, last, in the place of any call with its ID.
func (s *State) AddCall(c Call) {
	s.Calls = newest(append(slices.DeleteFunc(s.Calls, func(old Call) bool { return old.ID == c.ID }), c), maxCalls)
}

// SetAlarms records the grounds of a question.
func (s *State) SetAlarms(approval string, alarms []Alarm) {
	s.Alarms = slices.DeleteFunc(s.Alarms, func(a Alarm) bool { return a.ID == approval })
	for _, a := range alarms {
		a.ID = approval
		s.Alarms = append(s.Alarms, a)
	}
	s.Alarms = newest(s.Alarms, maxAlarms)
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
