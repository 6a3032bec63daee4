package pipeline

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/pipeline/internal/policy"
	"centinela.example/centinela-pipe/pipeline/internal/shell"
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

	// Policy extends the built-in judgement of calls.
	Policy Policy
	// WholeTurn makes a taint last until the user's next message, instead of
	// until one approval.
	WholeTurn bool
	// NoProvenance turns off the questions about addresses that came from results.
	NoProvenance bool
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
}

// A Policy adds to what the gate knows. Tools are named by patterns as in
// [path.Match], with or without a host's "mcp__server__" prefix; commands by
// their first words, such as "make lint". Where lists disagree, destructive wins.
type Policy struct {
	ReadOnlyTools       []string
	DestructiveTools    []string
	ReadOnlyCommands    []string
	DestructiveCommands []string
	// ShellTools take a shell command in an argument named "command" or "cmd".
	ShellTools []string
	// TrustedServers are the MCP servers that are believed when they say that a
	// tool only reads.
	TrustedServers []string
	// TrustedAddresses count as given by the user: hosts (with their
	// subdomains), URL prefixes, mailboxes, accounts, repositories and packages.
	TrustedAddresses []string
	// ProtectedPaths are files and folders that no call touches without asking.
	// The state folder always is one.
	ProtectedPaths []string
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
	for _, pattern := range slices.Concat(o.Policy.ReadOnlyTools, o.Policy.DestructiveTools, o.Policy.ShellTools) {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("the tool pattern %q is malformed: write a name, with * for any text", pattern)
		}
	}
	return nil
}

// compile returns the policy in the form that judges calls.
func (o *Options) compile() *policy.Policy {
	home, _ := os.UserHomeDir() // without one, "~" names nothing to protect
	p := &policy.Policy{
		ReadOnlyTools:    o.Policy.ReadOnlyTools,
		DestructiveTools: o.Policy.DestructiveTools,
		ShellTools:       o.Policy.ShellTools,
		Commands:         shell.Rules{ReadOnly: o.Policy.ReadOnlyCommands, Destructive: o.Policy.DestructiveCommands},
		TrustedServers:   o.Policy.TrustedServers,
		Home:             home,
	}
	protected := slices.Clone(o.Policy.ProtectedPaths)
	if dir, err := DefaultStateDir(); err == nil {
		protected = append(protected, dir)
	}
	if o.StateDir != "" {
		// A folder that the user chose may hold other things as well.
		protected = append(protected, state.SessionsDir(o.StateDir))
		p.StateDir, _ = filepath.Abs(o.StateDir) // failing that, nothing can be stored there
	}
	for _, name := range protected {
		if abs, err := filepath.Abs(name); err == nil {
			p.Protected = append(p.Protected, abs)
			if target, err := filepath.EvalSymlinks(abs); err == nil && target != abs {
				p.Protected = append(p.Protected, target)
			}
		}
	}
	return p
}

// trusts reports whether the user's list covers an address.
func (p *Policy) trusts(a address.Address) bool {
	owner, _ := a.Owner()
	return slices.ContainsFunc(p.TrustedAddresses, func(entry string) bool {
		if found := address.Find(entry); len(found) == 1 && found[0].Kind != address.URL {
			return found[0].Address == a
		}
		if pkg, ok := address.ParsePackage(entry); ok && pkg == a || address.Repository(entry) == a || address.Repository(entry) == owner {
			return true
		}
		site, ok := address.Parse(strings.TrimLeft(entry, "*.@"))
		if ok && site.Name == site.Host() {
			return a.Host() == site.Name || strings.HasSuffix(a.Host(), "."+site.Name)
		}
		return ok && a.Kind == address.URL && strings.HasPrefix(a.Name+"/", site.Name+"/")
	})
}
