package agent

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
)

// maxAncestors bounds the search, since a reused process id can make a cycle.
const maxAncestors = 32

// A process is what the system tells of one. Only pid is always known.
type process struct {
	pid, parent int
	started     uint64 // in the system's own unit; tells apart the users of one id
	args        []string
	// streams identifies standard input and output where they are pipes or
	// sockets, and is "" where they are not. Valid only with streamsKnown.
	streams      [2]string
	streamsKnown bool
}

// findHost returns the running agent.
var findHost = sync.OnceValue(func() process {
	self, err := lookUp(os.Getpid())
	if err != nil {
		self = process{pid: os.Getpid(), parent: os.Getppid()}
	}
	return hostOf(self, lookUp)
})

func (p process) name() string {
	return fmt.Sprintf("agent-%d-%.8s", p.pid, digest(fmt.Sprint(p.started, systemID())))
}

// hostOf returns the nearest ancestor of self that is not a launcher or,
// failing that, the furthest that can be seen.
func hostOf(self process, lookUp func(pid int) (process, error)) process {
	host, child := process{pid: self.parent}, self
	for range maxAncestors {
		p, err := lookUp(child.parent)
		// A parent younger than its child has taken over a dead one's id.
		if err != nil || p.started > child.started {
			break
		}
		host, child = p, p
		// Process 1 adopts the orphans of every agent, but in a container it
		// may be the agent itself. Either way the search ends there.
		if p.pid == 1 || !launches(p, self) {
			break
		}
	}
	return host
}

// launches reports whether p only stands between the agent and self.
func launches(p, self process) bool {
	// The agent is at the far end of our pipes. Whatever holds the same ends
	// as we do has only handed them on, under any name.
	sameInput := self.streams[0] != "" && p.streams[0] == self.streams[0]
	sameOutput := self.streams[1] != "" && p.streams[1] == self.streams[1]
	if sameInput && sameOutput {
		return true
	}
	if len(p.args) == 0 {
		return false
	}
	// npm and its like overwrite their arguments with a title: "npm exec …".
	title, _, _ := strings.Cut(p.args[0], " ")
	name := programName(p.args[0])
	switch {
	case among(name, launchers) || among(title, launchers):
		return true
	case among(name, "node nodejs"):
		return len(p.args) > 1 && among(programName(p.args[1]), nodeLaunchers)
	case name == "bun":
		return len(p.args) > 1 && p.args[1] == "x"
	case !among(name, shells):
		return false
	case slices.ContainsFunc(p.args[1:], isCommandFlag):
		return true
	}
	// A shell that runs a script is a wrapper if it shares a stream with us,
	// and otherwise an agent. One with no script has a person typing at it.
	hasScript := slices.ContainsFunc(p.args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	return hasScript && (sameInput || sameOutput || !p.streamsKnown)
}

const (
	shells    = "sh bash dash ash zsh ksh mksh fish csh tcsh nu busybox cmd powershell pwsh"
	launchers = "centinela-pipe env sudo doas nice nohup setsid stdbuf time timeout caffeinate disclaimer " +
		"npm npx pnpm pnpx yarn bunx corepack volta uv uvx pipx mise asdf direnv go bwrap sandbox-exec codex-linux-sandbox"
	nodeLaunchers = "npm npx npm-cli npx-cli pnpm pnpx yarn corepack cross-env dotenv"
)

// isCommandFlag reports whether arg tells a shell to run a command and leave:
// -c, alone or as in -lc, cmd's /c or PowerShell's -Command.
func isCommandFlag(arg string) bool {
	if among(strings.ToLower(arg), "/c -command --command -encodedcommand") {
		return true
	}
	return len(arg) <= 5 && strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "c")
}

// programName returns the last element of a path of any system, in lower case
// and without an extension.
func programName(path string) string {
	name, _, _ := strings.Cut(path[strings.LastIndexAny(path, `/\`)+1:], ".")
	return strings.ToLower(name)
}

func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }
