package pipeline

import (
	"encoding/json"
	"os"
	"strings"
	"sync"

	"centinela.example/centinela-pipe/pipeline/internal/policy"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

// A Call is a tool call that is about to run.
type Call struct {
	// ID is the host's id for the call. It is optional.
	ID   string
	Tool string
	Args json.RawMessage
	// Dir is the project's folder, in which the call runs. Empty means the
	// working directory of this process.
	Dir   string
	Kind  ToolKind
	Hints Hints
	Stage Stage
	// Doubt, if set, is a sentence for the human on why the caller cannot vouch
	// for the call, which then asks even in a clean turn.
	Doubt string
}

// Hints are an MCP server's claims about a tool; nil means no claim. They can
// make a call destructive. They make one harmless only if
// [Policy.TrustedServers] lists the server.
type Hints struct {
	Server string
	// Instance tells the server from others of its name. It is shown to the
	// human, and a yes holds for that instance alone.
	Instance                         string
	ReadOnly, Destructive, OpenWorld *bool
}

// A Stage is the place from which a call is checked. A call that passes a hook
// and then a proxy of the same session asks only once.
type Stage uint8

// The stages.
const (
	// Direct is a caller that is the call's only checkpoint.
	Direct Stage = iota
	// HookAsks is a hook whose host will put the question to the human, and
	// will run the call only on a yes.
	HookAsks
	// HookHolds is a hook whose host cannot be relied on to ask.
	HookHolds
	// Proxy stands between the host and the tool, after any hook.
	Proxy
)

// A Decision is the gate's answer to a call. There is no refusal: the human
// always has a way to say yes.
type Decision struct {
	// ID is the call's. RawID, if the caller sets it, stands in for it in JSON.
	ID    string
	RawID json.RawMessage
	// Confirm is true if the call must not run without a human's yes.
	Confirm bool
	// Observed is true if it would have been, but for [Options.Observe].
	Observed bool
	// Approved is true if the call passes by using up a yes that it had been given.
	Approved bool
	Reasons  []Reason
	// Approval names the question for [Session.Answer] and [Session.Approve].
	Approval string
	// Question is for the human alone: it quotes untrusted text, escaped.
	Question string
	// Action and Explanations are the parts of Question, for a caller that draws
	// its own dialog. They too are for the human alone.
	Action       string
	Explanations []Explanation
	// Hold tells the agent that the call is held and how the human can release
	// it. It quotes nothing.
	Hold string
}

// MarshalJSON returns the decision's line in the pipe's output. The line
// leaves out the question, since it may reach the agent.
func (d Decision) MarshalJSON() ([]byte, error) {
	line := struct {
		Type     string   `json:"type"`
		ID       any      `json:"id,omitempty"`
		Decision string   `json:"decision"`
		Observed bool     `json:"would_confirm,omitempty"`
		Reasons  []Reason `json:"reasons"`
		Approval string   `json:"approval,omitempty"`
	}{"centinela.decision", nil, "pass", d.Observed, append([]Reason{}, d.Reasons...), d.Approval}
	if d.Confirm {
		line.Decision = "confirm"
	}
	if len(d.RawID) > 0 {
		line.ID = d.RawID
	} else if d.ID != "" {
		line.ID = d.ID
	}
	return json.Marshal(line)
}

// The kinds of [Reason].
const (
	ReasonTaint      = "taint"      // the turn is tainted
	ReasonProvenance = "provenance" // the call carries an address that a result brought
	ReasonMarker     = "marker"     // it would write out a live marker
	ReasonGuard      = "guard"      // it touches the guard itself
	ReasonState      = "state"      // the session's state cannot be used
	ReasonUnchecked  = "unchecked"  // the caller gave a [Call.Doubt]
)

// A Reason is one ground for asking. It repeats no untrusted text.
type Reason struct {
	Kind string `json:"kind"`
	// Seq, Source and Rules are those of a taint's event.
	Seq    int64    `json:"seq,omitempty"`
	Source string   `json:"source,omitempty"`
	Rules  []string `json:"rules,omitempty"`
	// Address is the sort of address, such as "email", and Why is what makes
	// it suspect: "flagged", "prose", "secrets", "data" or "overflow".
	Address string `json:"address,omitempty"`
	Why     string `json:"why,omitempty"`
	// Message says what is wrong with the state, or gives the caller's doubt.
	Message string `json:"message,omitempty"`
}

// An Explanation is one ground for asking, in words. Untrusted text in it is
// escaped and shortened.
type Explanation struct {
	// Kind is that of the [Reason].
	Kind string `json:"kind"`
	Text string `json:"text"`
	// Source is the file, URL, server or tool that the text in question came
	// from, and Passage quotes that text. Either may be empty.
	Source  string `json:"source,omitempty"`
	Passage string `json:"passage,omitempty"`
}

func (c *Call) dir() string {
	if c.Dir != "" {
		return c.Dir
	}
	dir, _ := os.Getwd() // without one, relative paths stay relative
	return dir
}

// server identifies the server that a proxy would send the call to.
func (c *Call) server() string { return strings.TrimSpace(c.Hints.Server + " " + c.Hints.Instance) }

// An origin is what a call says about the result that answers it.
type origin struct {
	args  string // the start of its strings, in lower case
	local bool
	// source comes from the call and never from the result's own "tool", with
	// which a result could choose how it is treated.
	source state.Marks
}

const maxOriginArgs = 4096

func originOf(action policy.Action) *origin {
	var args strings.Builder
	for _, text := range action.Texts {
		if args.Len() < maxOriginArgs {
			args.WriteString(strings.ToLower(text[:min(len(text), maxOriginArgs/4)]))
			args.WriteByte('\n')
		}
	}
	o := &origin{args: args.String(), local: action.Local}
	switch action.Source {
	case policy.Service:
		o.source = state.Message
	case policy.Web:
		o.source = state.Page
	}
	return o
}

// recentCalls ties the host's ids to the calls that this process has checked.
type recentCalls struct {
	mu    sync.Mutex
	byID  map[string]recentCall
	order []string
}

type recentCall struct {
	origin   *origin
	approval string
}

const (
	maxRecentCalls = 256
	maxCallID      = 256
)

// put replaces any earlier call of that id, so that an answer to a call that
// passed can never reach an older question.
func (r *recentCalls) put(id string, call recentCall) {
	if id == "" || len(id) > maxCallID {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byID == nil {
		r.byID = map[string]recentCall{}
	}
	if _, known := r.byID[id]; !known {
		if r.order = append(r.order, id); len(r.order) > maxRecentCalls {
			delete(r.byID, r.order[0])
			r.order = r.order[1:]
		}
	}
	r.byID[id] = call
}

func (r *recentCalls) get(id string) recentCall {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byID[id]
}

func (r *recentCalls) origin(id string) *origin {
	if o := r.get(id).origin; o != nil {
		return o
	}
	return &origin{}
}
