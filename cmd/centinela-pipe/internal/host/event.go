package host

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/content"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/pipeline"
)

// maxEvent is far more than any host gives a model, and is read well within a timeout.
const maxEvent = 64 << 20

// An Event is one call of the hook by its host, in the guard's terms.
type Event struct {
	Kind Kind
	// Conversation is the host's id for the session. Parent is that of the agent
	// that started it, if a subagent has an id of its own.
	Conversation, Parent string
	// Project is the project's root, if the host names it. The call's folder
	// follows the agent's shell.
	Project string

	// Err says why the event is not what its host should send. The other members
	// then hold what could be read of it, and Texts all its text, unless that is Lost.
	Err  error
	Lost bool

	// Call is the call that is about to run, or that ran.
	Call pipeline.Call
	// Asking says how a question about the call would reach the human.
	Asking Asking
	// OpensTerminal is true if the call may take input that no hook will see.
	OpensTerminal bool
	// Texts is the result, as the model will get it.
	Texts []pipeline.Text
	// Entries is whatever else has entered the conversation, in order.
	Entries []Entry

	host                   *Host
	data                   []byte
	root                   jsondoc.Value
	name, subagent         string
	role                   role
	input, response, fault jsondoc.Value
	transcripts            []string
	direct                 *plan // what a transcript says of this very call
}

// Asking is how a host puts a hook's question to the human.
type Asking uint8

// The ways.
const (
	// Holds is a host that cannot ask: the call is refused, with a reason that
	// the agent reads, until the human approves it on a terminal.
	Holds Asking = iota
	// Unattended is one that would ask, but seems to have nobody there.
	Unattended
	// Asks is one that shows the reason to the human alone.
	Asks
)

// An Entry is something that entered a conversation other than as a tool's result.
type Entry struct {
	Kind EntryKind
	Text string
	// Call says where Outside text came from. Only its Tool may be known.
	Call pipeline.Call
}

// An EntryKind says whose an entry is.
type EntryKind uint8

// The kinds of entry.
const (
	Turn      EntryKind = iota // the user's message, which starts a turn
	Words                      // more words of the user
	Reasoning                  // the model's account of its own plan
	Outside                    // anyone else's text
	Unseen                     // text that the agent may have got, and the guard cannot
)

// Read reads an event from the host. It always returns one: see [Event.Err].
func (h *Host) Read(r io.Reader) *Event {
	e := &Event{host: h}
	data, err := io.ReadAll(io.LimitReader(r, maxEvent+1))
	data = bytes.TrimPrefix(data, []byte("\uFEFF")) // PowerShell adds one
	// A host may take a closed pipe for a failure, and drop the reply.
	if more, _ := io.Copy(io.Discard, r); more > 0 || len(data) > maxEvent {
		err = lang.Errorf("it is larger than %d MiB", "ocupa más de %d MiB", maxEvent>>20)
	}
	doc, syntaxErr := jsondoc.Parse(data)
	if err == nil && (syntaxErr != nil || doc.Root().Kind() != jsondoc.Object) {
		err = lang.Errorf("it is not one JSON object, or is nested too deeply", "no es un único objeto JSON, o tiene demasiados niveles")
		e.Texts = []pipeline.Text{{Text: string(data)}}
	}
	if err != nil {
		doc = salvage(data)
	}
	e.data, e.root = data, doc.Root()
	e.readShared()

	if err != nil {
		// What cannot be parsed cannot be scanned as the model will read it.
		e.Lost = e.Kind != Call && (e.Texts == nil || e.Kind != Other)
		e.Err = lang.Errorf("cannot read the event: %w", "no se puede leer el evento: %w", err)
	} else if e.Err = e.unexpected(); e.Err != nil {
		e.Texts = content.Texts(e.root)
	}
	if e.Err != nil {
		e.Entries = nil
	} else if e.role == question && e.Kind == Result {
		e.readAnswers()
	}
	return e
}

// readShared reads the members that every host has taken from Claude Code, and
// has the adapter do the rest.
func (e *Event) readShared() {
	for name, v := range e.root.Members() {
		switch name {
		case "hook_event_name":
			e.name = v.Text()
		case "session_id":
			e.Conversation = v.Text()
		case "agent_id":
			e.subagent = v.Text()
		case "transcript_path":
			if v.Text() != "" {
				e.transcripts = []string{v.Text()}
			}
		case "cwd":
			e.Call.Dir = v.Text()
		case "tool_name":
			e.Call.Tool = v.Text()
		case "tool_use_id":
			e.Call.ID = v.Text()
		case "tool_input":
			e.input, e.Call.Args = v, v.Raw()
		case "tool_response":
			e.response = v
		case "error":
			e.fault = v
		}
	}
	e.Kind, e.role, e.Call.Stage = e.host.kindOf(e.name), e.host.roleOf(e.Call.Tool), pipeline.HookHolds
	e.host.read(e)
	if e.Call.Kind = kindOfRole[e.role]; e.role == shell || e.role == powerShell {
		e.dropArgs(e.host.captions)
	}
	if e.Kind == Failure && e.Texts == nil {
		e.Texts = content.Texts(e.fault)
	}
}

// unexpected reports an event that its host should not have sent, as happens
// when a host changes or a hook names the wrong one.
func (e *Event) unexpected() error {
	lacks := ""
	switch {
	case e.name == "":
		lacks = "hook_event_name"
	case e.Kind == Other:
		if i := slices.IndexFunc(Hosts, func(h *Host) bool { return h.kindOf(e.name) != Other }); i >= 0 {
			return lang.Errorf(`%s has no event %s: its hook must name the host that calls it, such as "hook %s"`,
				`%s no tiene el evento %s: el hook debe nombrar al agente que lo llama, por ejemplo "hook %s"`, e.host.Title, e.name, Hosts[i].Name)
		}
		if e.response.Exists() {
			return lang.Errorf("a result came in an event that is not known of %s", "ha llegado un resultado en un evento desconocido de %s", e.host.Title)
		}
	case e.Kind == Prompt && e.root.Get("prompt").Kind() != jsondoc.String:
		lacks = "prompt"
	case e.Kind >= Call && e.Call.Tool == "":
		lacks = "tool_name"
	case e.Kind == Call && !e.input.Exists():
		lacks = "tool_input"
	case e.Kind == Result && !e.response.Exists():
		lacks = "tool_response"
	case e.Kind == Failure && !e.fault.Exists():
		lacks = "error"
	}
	if lacks == "" {
		return nil
	}
	return lang.Errorf("the event has no %s; %s may have changed, so look for a newer centinela-pipe",
		"al evento le falta %s; puede que %s haya cambiado, así que busca una versión más reciente de centinela-pipe", lacks, e.host.Title)
}

// salvage returns the short strings that come before the fault. Hosts put their
// own first, so a tool cannot hide which session to taint by returning
// something unreadable.
func salvage(data []byte) *jsondoc.Doc {
	var found object
	d := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	first, err := d.ReadToken()
	for inObject := first.Kind() == '{'; inObject && err == nil && d.PeekKind() == '"'; {
		name, _ := d.ReadToken()
		key := name.String()
		var value jsontext.Value
		if value, err = d.ReadValue(); err == nil && value.Kind() == '"' && len(value) <= 4096 {
			found.add(key, value)
		}
	}
	doc, _ := jsondoc.Parse(found.orEmpty()) // its parts have been validated
	return doc
}

// nameServer gives the call the one spelling from which the gate can tell an
// MCP server from its tool.
func (e *Event) nameServer(server, tool string) {
	if server != "" && tool != "" {
		e.Call.Tool, e.role = "mcp__"+server+"__"+tool, unknown
	}
}

func (e *Event) served() bool { return strings.HasPrefix(e.Call.Tool, "mcp_") }

// ServerArgs returns the canonical arguments of an MCP tool that is about to be
// called, and otherwise "".
func (e *Event) ServerArgs() string {
	if doc, err := jsondoc.Parse(e.Call.Args); err == nil && e.Kind == Call && e.served() {
		return doc.Root().Canonical()
	}
	return ""
}

// Family names the conversation, or the one that it is a subagent of.
func (e *Event) Family() string { return e.host.Name + "/" + cmp.Or(e.Parent, e.Conversation) }

// StandIn returns a call that takes no time to check, always asks because of
// doubt, and has the same approval only as the same call would.
func (e *Event) StandIn(doubt string) pipeline.Call {
	args := e.Call.Args
	if args == nil {
		// Times and ids, which stand around the call, differ on a second try.
		_, args, _ = bytes.Cut(e.data, []byte(`"tool_name"`))
		args, _, _ = bytes.Cut(args, []byte(`"tool_use_id"`))
	}
	var shown object
	shown.addText("start", strings.ToValidUTF8(string(args[:min(len(args), 200)]), ""))
	shown.addText("sha256", fmt.Sprintf("%x", sha256.Sum256(args)))
	return pipeline.Call{Tool: cmp.Or(e.Call.Tool, e.name), Args: shown.orEmpty(), Dir: e.Call.Dir, Kind: pipeline.KindNotes, Stage: pipeline.HookHolds, Doubt: doubt}
}

// editArgs changes the arguments that the gate sees.
func (e *Event) editArgs(edit func(jsondoc.Value)) {
	if doc, err := jsondoc.Parse(e.Call.Args); err == nil {
		edit(doc.Root())
		e.Call.Args = doc.Bytes()
	}
}

func (e *Event) dropArgs(names string) {
	e.editArgs(func(args jsondoc.Value) {
		for name, v := range args.Members() {
			if among(name, names) {
				v.Remove()
			}
		}
	})
}

func (e *Event) add(kind EntryKind, text string) { e.Entries = appendEntry(e.Entries, kind, text) }

func appendEntry(entries []Entry, kind EntryKind, text string) []Entry {
	if text == "" && kind != Turn {
		return entries
	}
	return append(entries, Entry{Kind: kind, Text: text})
}

// attached is the content of files that a host put into a message by itself.
func attached(text string, paths ...string) Entry {
	var list []string
	for _, path := range paths {
		list = append(list, string(jsondoc.Quote(path)))
	}
	args := `{"paths":[` + strings.Join(list, ",") + `]}`
	return Entry{Outside, text, pipeline.Call{Tool: "read_many_files", Kind: pipeline.KindFiles, Args: []byte(args)}}
}

// relayed is text that came from a task, another agent or a channel.
func relayed(text, through string) Entry {
	return Entry{Outside, text, pipeline.Call{Tool: through}}
}

// readPrompt takes the prompt as the user's own unless it is inside an element
// such as <task-notification>, as what hosts relay is. A subagent's prompt is
// its parent's writing, and counts for nothing.
func (e *Event) readPrompt() {
	switch prompt := e.root.Get("prompt").Text(); {
	case e.Kind != Prompt || e.subagent != "":
	case elementOf(prompt) != "":
		e.Entries = append(e.Entries, relayed(prompt, e.name))
	default:
		e.add(Turn, prompt)
	}
}

// elementOf returns the name of the element that text opens with, or "".
func elementOf(text string) string {
	rest, tagged := strings.CutPrefix(strings.TrimSpace(text), "<")
	if end := strings.IndexAny(rest, "> \n"); tagged && end > 0 && strings.Contains(rest, "</"+rest[:end]+">") {
		return rest[:end]
	}
	return ""
}

// readAnswers takes the user's answers out of the result of a question.
func (e *Event) readAnswers() {
	result := e.response
	if doc, err := jsondoc.Parse([]byte(cmp.Or(result.Text(), result.Get("llmContent").Text()))); err == nil {
		result = doc.Root()
	}
	for _, v := range result.Get("answers").Strings() {
		if !v.IsName() {
			e.add(Words, v.Text())
		}
	}
}

// firstOf returns the first of the values that exists.
func firstOf(values ...jsondoc.Value) jsondoc.Value {
	return values[max(0, slices.IndexFunc(values, jsondoc.Value.Exists))]
}

// textOf returns a string, or the texts of an array of blocks.
func textOf(v jsondoc.Value) string {
	var texts []string
	for block := range v.Items() {
		if text := block.Get("text").Text(); text != "" {
			texts = append(texts, text)
		}
	}
	return v.Text() + strings.Join(texts, "\n")
}
