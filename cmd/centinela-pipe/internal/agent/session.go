// Package agent names the session that the hooks, proxies and commands of one
// conversation share, with no set-up.
//
// A hook knows the id of its conversation, and each conversation has a session
// of its own. A proxy or a command knows only which process started it: the
// agent is the nearest ancestor that is not a mere launcher. One agent may hold
// several conversations, at once or in turn, so hooks leave small records in
// the state folder for the others to follow:
//
//   - A conversation keeps its session, whichever process carries it on.
//   - A call to a proxy belongs to the conversation whose hook saw it.
//   - Anything else belongs to the one that the agent was last seen in.
//
// Nothing here fails. Without records, the name comes from the process alone,
// and it is for the session to report a state folder that does not work.
package agent

import (
	"path/filepath"
	"slices"
)

// ProxySession returns the first session of a process that serves the agent
// for as long as it runs, and has hooks record calls for [CallSession] from
// then on. stateDir is the state folder.
func ProxySession(stateDir string) string {
	return recordsIn(stateDir).proxy(findHost().name())
}

// CallSession returns the session for a request that has reached a proxy. args
// is the canonical JSON of a tool's arguments, or "" for any other request.
func CallSession(stateDir, args string) string {
	return recordsIn(stateDir).call(findHost().name(), args)
}

// CommandSession returns the session for a short-lived command of the agent.
func CommandSession(stateDir string) string { return CallSession(stateDir, "") }

// A Visit is what a hook event says about its place in an agent.
type Visit struct {
	// Conversation is "" if the event names none. Parent is that of the agent
	// that started it, if the host gives a subagent an id of its own.
	Conversation, Parent string
	// ServerArgs is as for [CallSession], if an MCP tool is about to be called.
	ServerArgs string
}

// HookSession returns the session for a hook event.
func HookSession(stateDir string, v Visit) string {
	return recordsIn(stateDir).hook(findHost().name(), v)
}

// KnownParent reports whether this process was started by one person's agent,
// as opposed to a server that may act for many.
func KnownParent(stateDir string) bool {
	host := findHost()
	return recordsIn(stateDir).current(host.name()).Conversation != "" ||
		slices.ContainsFunc(host.args[:min(2, len(host.args))], func(arg string) bool { return among(programName(arg), personalAgents) })
}

const personalAgents = "claude gemini codex copilot opencode qwen cursor cursor-agent code windsurf zed goose"

// current returns the record of the session that host was last seen in.
func (r records) current(host string) record {
	if rec, ok := r.read(filepath.Join(host, currentFile)); ok {
		return rec
	}
	// Processes that start together must agree without having met.
	return record{Session: host}
}

func (r records) proxy(host string) string {
	session := r.current(host).Session
	r.write(filepath.Join(host, proxyFile), record{Session: session})
	return session
}

// callFile has 256 values, which bounds the records of calls.
func callFile(host, args string) string { return filepath.Join(host, "call-"+digest(args)[:2]) }

func (r records) call(host, args string) string {
	if rec, ok := r.read(callFile(host, args)); ok && rec.Args == digest(args) {
		return rec.Session
	}
	return r.current(host).Session
}

func (r records) hook(host string, v Visit) string {
	current := r.current(host)
	if v.Conversation == "" {
		return current.Session
	}
	id := "chat-" + digest(v.Conversation)
	own, known := r.read(id)
	if !known {
		switch {
		case v.Parent != "":
			own.Session = r.hook(host, Visit{Conversation: v.Parent})
		case current.Conversation == "" || current.Conversation == id:
			// The first conversation takes over what the proxies have begun.
			own.Session = current.Session
		default:
			own.Session = id
		}
		r.write(id, own)
	}
	if current.Session != own.Session || current.Conversation == "" {
		r.write(filepath.Join(host, currentFile), record{Session: own.Session, Conversation: id})
	}
	if v.ServerArgs != "" {
		if _, proxied := r.read(filepath.Join(host, proxyFile)); proxied {
			r.write(callFile(host, v.ServerArgs), record{Session: own.Session, Args: digest(v.ServerArgs)})
		}
	}
	return own.Session
}
