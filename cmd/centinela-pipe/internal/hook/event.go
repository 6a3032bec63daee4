package hook

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
)

// maxEvent is far more than any host gives a model, and is read well within a timeout.
const maxEvent = 64 << 20

// An Event is one call of the hook by its host.
type Event struct {
	Kind Kind
	// Conversation is the host's id for the session, and Dir its working folder.
	Conversation, Dir string
	// Err says why the event could not be read. The other members then hold
	// what came before the fault.
	Err error

	host                   *Host
	name, mode, subagent   string
	prompt, source         string
	tool, callID           string
	input, response, fault jsondoc.Value
	interrupted            bool
}

// Read reads an event from the host. It always returns one: see [Event.Err].
func (h *Host) Read(r io.Reader) *Event {
	e := &Event{host: h}
	data, err := io.ReadAll(io.LimitReader(r, maxEvent+1))
	data = bytes.TrimPrefix(data, []byte("\uFEFF")) // PowerShell adds one
	// A host may take a closed pipe for a failure, and drop the reply.
	if more, _ := io.Copy(io.Discard, r); more > 0 || len(data) > maxEvent {
		err = fmt.Errorf("it is larger than %d MiB", maxEvent>>20)
	}
	if err == nil {
		err = e.parse(data)
	}
	if err != nil {
		e.salvage(data)
		e.Err = fmt.Errorf("cannot read the event: %w", err)
	}

	var elsewhere *Host
	e.Kind, elsewhere = h.kindOf(e.name)
	switch {
	case e.Err != nil:
	case e.name == "":
		e.Err = errors.New("the event has no hook_event_name")
	case elsewhere != nil:
		e.Err = fmt.Errorf("%s has no event %s: its hook must name the host that calls it, such as \"hook %s\"", h.Title, e.name, elsewhere.Name)
	}
	return e
}

func (e *Event) parse(data []byte) error {
	doc, err := jsondoc.Parse(data)
	if err != nil || doc.Root().Kind() != jsondoc.Object {
		return errors.New("it is not one JSON object, or is nested too deeply")
	}
	var server, serversTool string
	for name, v := range doc.Root().Members() {
		switch name {
		case "tool_input":
			e.input = v
		case "tool_response":
			e.response = v
		case "error":
			e.fault = v
		case "is_interrupt":
			e.interrupted = v.Kind() == jsondoc.True
		case "mcp_context":
			server, serversTool = v.Get("server_name").Text(), v.Get("tool_name").Text()
		default:
			e.setText(name, v.Text())
		}
	}
	// The one spelling from which the policy can tell a server from its tool.
	if server != "" && serversTool != "" {
		e.tool = "mcp__" + server + "__" + serversTool
	}
	return nil
}

func (e *Event) setText(name, text string) {
	switch name {
	case "hook_event_name":
		e.name = text
	case "session_id":
		e.Conversation = text
	case "cwd":
		e.Dir = text
	case "permission_mode":
		e.mode = text
	case "agent_id":
		e.subagent = text
	case "prompt":
		e.prompt = text
	case "source":
		e.source = text
	case "tool_name":
		e.tool = text
	case "tool_use_id":
		e.callID = text
	}
}

// salvage reads the members before the fault. Hosts put their own first, so a
// tool cannot hide which session to taint by returning something unreadable.
func (e *Event) salvage(data []byte) {
	d := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if first, err := d.ReadToken(); err != nil || first.Kind() != '{' {
		return
	}
	for d.PeekKind() == '"' {
		token, err := d.ReadToken()
		if err != nil {
			return
		}
		name := token.String()
		if d.PeekKind() != '"' {
			err = d.SkipValue()
		} else if token, err = d.ReadToken(); err == nil {
			e.setText(name, token.String())
		}
		if err != nil {
			return
		}
	}
}

// prompts reports whether the host is known to put an "ask" to the human in the
// event's permission mode, and to run the call only on a yes.
func (e *Event) prompts() bool {
	return e.host.asks && (e.mode == "default" || e.mode == "acceptEdits" || e.mode == "plan")
}

// typed reports whether a prompt is the user's own. Hosts that do not give its
// source still put what they relay inside a tag, such as <task-notification>.
func (e *Event) typed() bool {
	if e.subagent != "" || e.source != "" {
		return e.subagent == "" && e.source == "user"
	}
	rest, tagged := strings.CutPrefix(strings.TrimSpace(e.prompt), "<")
	end := strings.IndexAny(rest, "> \n")
	return !tagged || end <= 0 || !strings.Contains(rest, "</"+rest[:end]+">")
}

// relayed reports whether a prompt carries someone else's text: that of a
// background task, another agent or a channel.
func (e *Event) relayed() bool {
	return !e.typed() && e.subagent == "" && e.source != "sdk" && !strings.HasSuffix(e.source, "_wakeup")
}
