package pipeline

import (
	"encoding/json"
	"os"
	"strings"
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
	Instance string
	// Named is true if the user chose Server, and so it is the name that a host
	// knows. A yes at a hook for a server of another name then does not hold.
	Named                            bool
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
	ReasonRule       = "rule"       // another of [GateRules] applies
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
	// Rule is one of [GateRules].
	Rule string `json:"rule,omitempty"`
	// Address is the sort of address, such as "email", and Why is what makes
	// it suspect: "flagged", "prose", "secrets", "data" or "overflow". For
	// other rules, Why tells their cases apart.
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

// dir returns the folder that a call with the given Dir runs in.
func (s *Session) dir(dir string) string {
	if dir == "" && !s.options.Policy.Elsewhere {
		dir, _ = os.Getwd() // without one, relative paths stay relative
	}
	return dir
}

// localDir is dir, but empty if that is on another machine.
func (s *Session) localDir(dir string) string {
	if s.options.Policy.Elsewhere {
		return ""
	}
	return s.dir(dir)
}

// server identifies the server that a proxy would send the call to.
func (c *Call) server() string { return strings.TrimSpace(c.Hints.Server + " " + c.Hints.Instance) }

const maxCallID = 256

// awaited reports whether the call's result may come under its id alone. Hooks and
// proxies give the call again with its result.
func (c *Call) awaited() bool { return c.Stage == Direct && c.ID != "" && len(c.ID) <= maxCallID }
