// Package host holds all that is known of the agent programs that the guard has
// hooks for, in one adapter for each: its events, tools, replies, transcript
// and settings. Package hook decides, and sees only [Event] and [Reply].
//
// A new host is a file with one [Host], a place in [Hosts], and a driver in
// package hosttest, which checks every claim here against the real program.
package host

import (
	"runtime"
	"slices"
	"strings"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/pipeline"
)

// Hosts lists the hosts that the guard has hooks for.
var Hosts = []*Host{&claude, &gemini, &codex, &copilot, &opencode}

// A Host is an agent's program, with its own contract for hooks. Functions that
// it has no use for are nil.
type Host struct {
	// Name is the word on the command line, and Title the product's name.
	Name, Title string

	// events are those that the guard needs, the start of a conversation first.
	events []eventName
	// tools lists the host's own tools by role, in words.
	tools [roles]string
	// captions are the arguments of its shell that change nothing of what runs.
	// An approval is bound to the others, since a model seldom repeats these.
	captions string

	// read completes an event, once the members that hosts share have been read.
	read func(*Event)
	// follow says what one line of a transcript adds to the events.
	follow func(*Memo, jsondoc.Value) []Entry
	// flushed reports whether the transcript has caught up with an event.
	flushed func(*Event, *Memo) bool
	// recall completes an event from earlier ones, and notes it for later ones.
	recall func(*Event, *Memo)
	// recallsResults says that those are needed for a result too.
	recallsResults bool
	// wrap puts a result between markers, as far as that does no harm.
	wrap   func(*Event, *wrapper, *Reply)
	encode func(*Event, *Reply) []byte

	setup
}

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

type eventName struct {
	name string
	kind Kind
}

// Timeout is what an installed hook is given. When it runs out, hosts go ahead
// unguarded, so a hook keeps a deadline of its own.
const Timeout = 30 * time.Second

// A role is what one of a host's own tools does.
type role uint8

const (
	unknown    role = iota // the gate goes by its name, and its result is wrapped
	shell                  // runs a command
	powerShell             // the same, in PowerShell
	files                  // reads the disk
	web                    // fetches pages
	relay                  // changes nothing, and returns what a command or an agent said
	// The host writes the results of the rest, so they are not wrapped.
	editor   // writes to the disk
	notes    // keeps the host's own plans and lists
	question // asks the user
	receipt  // does something else: the gate goes by its name
	roles
)

var kindOfRole = [roles]pipeline.ToolKind{
	shell: pipeline.KindShell, powerShell: pipeline.KindPowerShell, files: pipeline.KindFiles, web: pipeline.KindWeb,
	relay: pipeline.KindNotes, editor: pipeline.KindEditor, notes: pipeline.KindNotes, question: pipeline.KindNotes,
}

func (h *Host) roleOf(tool string) role {
	r := role(max(0, slices.IndexFunc(h.tools[:], func(list string) bool { return among(tool, list) })))
	if r == shell && h.powerShellOnWindows && runtime.GOOS == "windows" {
		return powerShell
	}
	return r
}

// Named returns the host of that name, or nil.
func Named(name string) *Host {
	if i := slices.IndexFunc(Hosts, func(h *Host) bool { return h.Name == name }); i >= 0 {
		return Hosts[i]
	}
	return nil
}

// Names returns the hosts' names.
func Names() (names []string) {
	for _, h := range Hosts {
		names = append(names, h.Name)
	}
	return names
}

// Events returns the names of the events that the guard needs to be called for.
func (h *Host) Events() (names []string) {
	for _, e := range h.events {
		names = append(names, e.name)
	}
	return names
}

func (h *Host) kindOf(name string) Kind {
	if i := slices.IndexFunc(h.events, func(e eventName) bool { return e.name == name }); i >= 0 {
		return h.events[i].kind
	}
	return Other
}

func among(word, list string) bool {
	for candidate := range strings.FieldsSeq(list) {
		if candidate == word {
			return true
		}
	}
	return false
}
