package hook

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A Kind is what an event means, whatever its host calls it.
type Kind uint8

// The kinds of event. The guard has nothing to say to an Other.
const (
	Other   Kind = iota
	Start        // of a conversation or a subagent
	Prompt       // a turn is about to start
	Call         // a tool is about to run
	Result       // it ran
	Failure      // it ran and failed
)

// A Host is an agent's program, with its own contract for hooks.
type Host struct {
	// Name is the word on the command line, and Title the product's name.
	Name, Title string
	// Timeout is what an installed hook is given, in the host's own unit.
	Timeout int

	events []eventName
	// asks and replaces say whether a hook can safely put a question to the
	// human, and whether it can change a result.
	asks, replaces bool
	// flat is the form of reply that has its decision at the top level and is
	// never empty, because the host would then parse standard error.
	flat bool

	folder, file, localFile string
	// folderVariable moves the user's folder, and homeVariable the one above it.
	folderVariable, homeVariable string
}

type eventName struct {
	name string
	kind Kind
}

// timeout is ample for the largest event. When it runs out, hosts go ahead unguarded.
const timeout = 30 * time.Second

// Hosts lists the hosts that the guard has hooks for.
var Hosts = []*Host{
	{
		Name: "claude", Title: "Claude Code", Timeout: int(timeout / time.Second), asks: true, replaces: true,
		events: []eventName{
			{"SessionStart", Start}, {"SubagentStart", Start}, {"UserPromptSubmit", Prompt},
			{"PreToolUse", Call}, {"PostToolUse", Result}, {"PostToolUseFailure", Failure},
		},
		folder: ".claude", file: "settings.json", localFile: "settings.local.json", folderVariable: "CLAUDE_CONFIG_DIR",
	},
	{
		// Its "ask" is undocumented, and overrides a denial by the user's policy.
		Name: "gemini", Title: "Gemini CLI", Timeout: int(timeout / time.Millisecond), flat: true,
		events: []eventName{{"SessionStart", Start}, {"BeforeAgent", Prompt}, {"BeforeTool", Call}, {"AfterTool", Result}},
		folder: ".gemini", file: "settings.json", homeVariable: "GEMINI_CLI_HOME",
	},
	{
		// It rejects "ask", and then runs the tool.
		Name: "codex", Title: "Codex CLI", Timeout: int(timeout / time.Second),
		events: []eventName{{"SessionStart", Start}, {"UserPromptSubmit", Prompt}, {"PreToolUse", Call}, {"PostToolUse", Result}},
		folder: ".codex", file: "hooks.json", folderVariable: "CODEX_HOME",
	},
}

// Named returns the host of that name, or nil.
func Named(name string) *Host {
	if i := slices.IndexFunc(Hosts, func(h *Host) bool { return h.Name == name }); i >= 0 {
		return Hosts[i]
	}
	return nil
}

// Events returns the names of the events that the guard needs to be called for.
func (h *Host) Events() (names []string) {
	for _, e := range h.events {
		names = append(names, e.name)
	}
	return names
}

// kindOf also knows the names of hosts with the same form of reply, which tend
// to adopt each other's events.
func (h *Host) kindOf(name string) (kind Kind, elsewhere *Host) {
	for _, other := range Hosts {
		for _, e := range other.events {
			if e.name == name && other.flat == h.flat {
				return e.kind, nil
			} else if e.name == name {
				elsewhere = other
			}
		}
	}
	return Other, elsewhere
}

// UserSettings returns the path of the settings that hold in all the user's projects.
func (h *Host) UserSettings() (string, error) {
	if dir := os.Getenv(h.folderVariable); dir != "" {
		return filepath.Join(dir, h.file), nil
	}
	home, err := os.UserHomeDir()
	if home = cmp.Or(os.Getenv(h.homeVariable), home); home == "" {
		return "", err
	}
	return filepath.Join(home, h.folder, h.file), nil
}

// ProjectSettings returns the paths of a project's settings: those that its
// team shares, and those of one person, or "" if the host has no such file.
func (h *Host) ProjectSettings(dir string) (shared, local string) {
	if h.localFile != "" {
		local = filepath.Join(dir, h.folder, h.localFile)
	}
	return filepath.Join(dir, h.folder, h.file), local
}
