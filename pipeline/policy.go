package pipeline

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/policy"
	"centinela.example/centinela-pipe/pipeline/internal/shell"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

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
	// SQLTools take SQL. A call of one only reads if it holds one query that
	// calls known pure functions.
	SQLTools []string
	// TrustedServers are the MCP servers that are believed when they say that a
	// tool only reads.
	TrustedServers []string
	// TrustedAddresses count as given by the user: hosts (with their
	// subdomains), URL prefixes, mailboxes, accounts, repositories and packages.
	TrustedAddresses []string
	// ProtectedPaths are files and folders that no call touches without asking.
	// They may start with "~/" and hold wildcards, "**" among them. The state
	// folder always is one.
	ProtectedPaths []string
	// SettingsPaths are files and folders that a call may read, but not change
	// without asking. The usual settings of agent hosts always are.
	SettingsPaths []string
	// Elsewhere says that calls run on another machine. Paths are then judged as
	// they are written: this one's files, home and variables play no part.
	Elsewhere bool
}

func (p *Policy) validate() error {
	for _, pattern := range slices.Concat(p.ReadOnlyTools, p.DestructiveTools, p.ShellTools, p.SQLTools) {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("the tool pattern %q is malformed: write a name, with * for any text", pattern)
		}
	}
	return nil
}

// compile returns the policy in the form that judges calls.
func (o *Options) compile() *policy.Policy {
	p := &policy.Policy{
		ReadOnlyTools:    o.Policy.ReadOnlyTools,
		DestructiveTools: o.Policy.DestructiveTools,
		ShellTools:       o.Policy.ShellTools,
		SQLTools:         o.Policy.SQLTools,
		Commands:         shell.Rules{ReadOnly: o.Policy.ReadOnlyCommands, Destructive: o.Policy.DestructiveCommands},
		TrustedServers:   o.Policy.TrustedServers,
		Protected:        o.Policy.ProtectedPaths,
		Settings:         o.Policy.SettingsPaths,
		Elsewhere:        o.Policy.Elsewhere,
	}
	if p.Elsewhere {
		return p
	}
	p.Home, _ = os.UserHomeDir() // without one, "~" names nothing to protect
	p.Windows = runtime.GOOS == "windows"
	protected, settings := slices.Clone(p.Protected), slices.Clone(p.Settings)
	if dir, err := DefaultStateDir(); err == nil {
		protected = append(protected, dir)
	}
	if o.StateDir != "" {
		// A folder that the user chose may hold other things as well.
		protected = append(protected, state.SessionsDir(o.StateDir), state.ProjectsDir(o.StateDir),
			filepath.Join(o.StateDir, "mcp", "tokens"), filepath.Join(o.StateDir, "compiled-rules"))
		p.StateDir, _ = filepath.Abs(o.StateDir) // failing that, nothing can be stored there
	}
	if self, err := os.Executable(); err == nil && strings.HasPrefix(filepath.Base(self), "centinela-pipe") {
		settings = append(settings, self)
	}
	p.Protected, p.Settings = policy.Locate(protected, p.Home), policy.Locate(settings, p.Home)
	return p
}

// A ToolKind is what a host's own tool does, as told by someone who knows the
// host. It takes the place of what the gate would guess from the tool's name.
// For a tool that a server named, it is ignored.
type ToolKind uint8

// The kinds of tool.
const (
	// KindByName leaves the judgement to the tool's name and arguments.
	KindByName ToolKind = iota
	// KindNotes changes nothing but the host's own plans, lists and agents.
	KindNotes
	// KindFiles reads files of this machine.
	KindFiles
	// KindEditor writes files of this machine.
	KindEditor
	// KindWeb fetches from the web.
	KindWeb
	// KindShell runs its argument "command" or "cmd" in a POSIX shell.
	KindShell
	// KindPowerShell runs that argument in PowerShell.
	KindPowerShell
)

func (s *Session) judge(c Call) policy.Action {
	p, dir := s.policy(), c.Dir
	if !p.Elsewhere {
		dir, _ = filepath.Abs(dir) // without a working folder, relative paths stay relative
	}
	return p.Judge(policy.Call{
		Tool: c.Tool, Args: c.Args, Dir: dir, Kind: policy.Kind(c.Kind),
		Server: c.Hints.Server, ReadOnly: c.Hints.ReadOnly, Destructive: c.Hints.Destructive, OpenWorld: c.Hints.OpenWorld,
	})
}
