package pipeline

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"centinela.example/centinela-pipe/pipeline/internal/state"
	"centinela.example/centinela-pipe/score"
)

// DefaultThreshold is the score at which a result taints the turn.
const DefaultThreshold = 0.7

// warnThreshold is the score at which a result gets a warning.
const warnThreshold = 0.5

// Options configure a [Session]. The zero value is a guarded session in
// memory, in English, with the built-in rules and policy.
type Options struct {
	// Threshold is the score, from 0 to 1, at which a result taints the turn.
	// Nil means [DefaultThreshold].
	Threshold *float64
	// Lang is the language of warnings and questions: "en" (the default) or "es".
	Lang string
	// Scorer judges results. Nil means the built-in one.
	Scorer *score.Scorer
	// Disabled turns the guard off: text is left as it is and every call passes.
	Disabled bool

	// Name, if set, keeps the session in files, where other processes that
	// give the same name find it.
	Name string
	// StateDir is the folder for those files. Empty means [DefaultStateDir].
	StateDir string
	// Store, if set, keeps the named session instead of those files.
	Store Store
	// Admit, if set, is called when the named session does not exist yet. If it
	// fails, nothing is stored and [New] returns its error.
	Admit func() error
	// MarkerKey, if set, is a secret from which a new session's markers are
	// derived with its name, so that they stay the same while the Store is down.
	MarkerKey []byte

	// Policy extends the built-in judgement of calls.
	Policy Policy
	// WholeTurn makes a taint last until the user's next message, instead of
	// until one approval.
	WholeTurn bool
	// NoProvenance turns off the questions about addresses that came from results.
	NoProvenance bool
	// RulesOff names those of [GateRules] that are not to ask.
	RulesOff []string
	// SharedFalseAlarms, if set, returns the keys of false alarms that hold in
	// every project, as the audit lines of [Session.MarkFalseAlarm] give them. It
	// is called only when there is a ground to ask.
	SharedFalseAlarms func() []string
	// Observe lets every call pass, and marks those that would have asked.
	Observe bool

	// Remote, if set, gives a second opinion on every result.
	Remote Remote
	// RemoteWait is how long a result waits for that opinion. One that comes
	// later can still taint the turn.
	RemoteWait time.Duration

	// Audit receives one line of JSON, in one Write, for each detection,
	// question and answer.
	Audit io.Writer
	// AuditContent adds excerpts and the text of questions to those lines.
	AuditContent bool

	// OnEvent receives the events that belong to no [Report], such as a late
	// remote taint. It may be called from any goroutine.
	OnEvent func(Event)
	// OnReport, if set, receives the report of each result of [Session.Pipe] or
	// [Exchange], in order, before the result is written.
	OnReport func(Report)
}

// ParseThreshold reads a threshold as people type it, with a decimal point or comma.
func ParseThreshold(text string) (float64, error) {
	t, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(text), ",", ".", 1), 64)
	if err != nil || !validThreshold(t) {
		return 0, fmt.Errorf("%q is not a number from 0 to 1, such as 0.7 (lower asks for more confirmations)", text)
	}
	return t, nil
}

// validThreshold also refuses NaN, which no score would ever reach.
func validThreshold(t float64) bool { return t >= 0 && t <= 1 }

// DefaultStateDir returns centinela-pipe's folder under the XDG state folder.
func DefaultStateDir() (string, error) { return state.DefaultDir() }

func (o *Options) validate() error {
	if o.Threshold != nil && !validThreshold(*o.Threshold) {
		return fmt.Errorf("the threshold is %v: want a number from 0 to 1", *o.Threshold)
	}
	if o.Lang != "" && o.Lang != "en" && o.Lang != "es" {
		return fmt.Errorf(`the language is %q: want "en" or "es"`, o.Lang)
	}
	if len(o.Name) > 1024 || !utf8.ValidString(o.Name) {
		return errors.New("the session's name must be UTF-8 of at most 1024 bytes")
	}
	for _, name := range o.RulesOff {
		if !slices.Contains(GateRules(), name) {
			return fmt.Errorf("the gate has no rule %q: want one of %s", name, strings.Join(GateRules(), ", "))
		}
	}
	return o.Policy.validate()
}
