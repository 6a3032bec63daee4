// Package agent names the session that the proxies and hooks of one running
// agent share, with no set-up.
//
// A proxy knows only which process started it, so the agent is the nearest
// ancestor that is not a mere launcher. A hook also knows the id of its
// conversation, which outlasts the process when a conversation is resumed and
// changes within it when one is cleared. Small records in the state folder
// tie the two together:
//
//   - A conversation keeps its session, whichever process carries it on.
//   - A proxy joins the conversation that its agent was last seen in.
//   - A new conversation gets a session of its own, unless its agent has
//     proxies running. They cannot tell conversations apart, so it joins them.
//
// Nothing here fails. Without records, the name comes from the process alone,
// and it is for the session to report a state folder that does not work.
package agent

import (
	"fmt"
	"os"
	"path/filepath"
)

// ProxySession returns the session for a process that serves the agent for as
// long as it runs. stateDir is the state folder.
func ProxySession(stateDir string) string {
	self, _ := lookUp(os.Getpid())
	return recordsIn(stateDir).proxy(findHost(), self)
}

// CommandSession returns the session for a short-lived command of the agent.
func CommandSession(stateDir string) string {
	return recordsIn(stateDir).current(findHost()).Session
}

// HookSession returns the session for a hook event of the given conversation,
// which may be "" if the event names none.
func HookSession(stateDir, conversation string) string {
	return recordsIn(stateDir).hook(findHost(), conversation)
}

// current returns the record of the session that host was last seen in.
func (r records) current(host string) record {
	if rec, ok := r.read(filepath.Join(host, currentFile)); ok {
		return rec
	}
	// Processes that start together must agree without having met.
	return record{Session: host}
}

func (r records) proxy(host string, self process) string {
	session := r.current(host).Session
	r.write(filepath.Join(host, fmt.Sprintf("%s%d", proxyPrefix, self.pid)), record{Session: session, PID: self.pid, Started: self.started})
	return session
}

func (r records) hook(host, conversation string) string {
	current := r.current(host)
	if conversation == "" {
		return current.Session
	}
	id := "chat-" + digest(conversation)
	before, known := r.read(id)
	if known && before.Host == host && before.Session == current.Session && current.Conversation != "" {
		return before.Session
	}

	session := id
	served, hasProxy := r.runningProxy(host)
	switch {
	case known && (before.Host == host || !hasProxy):
		session = before.Session
	case hasProxy:
		session = served
	case current.Conversation == "" || current.Conversation == id:
		session = current.Session
	}
	r.write(id, record{Session: session, Host: host})
	if !hasProxy || session == served {
		r.write(filepath.Join(host, currentFile), record{Session: session, Conversation: id})
	}
	return session
}
