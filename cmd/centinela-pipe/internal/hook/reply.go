package hook

import (
	"slices"
	"strings"
	"unicode/utf16"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
)

// maxMessage is the most UTF-16 units that hosts take in one message.
const maxMessage = 10_000

// A Reply is the guard's answer to an event. The zero Reply abstains. It has
// no way to allow a call, since that would skip the host's own questions.
type Reply struct {
	messages []string // for the human
	context  string   // for the agent, outside any markers
	stop     string   // the reason to ask about a call, or to hold it
	output   []byte   // JSON, in place of the tool's result
}

// Tell adds a message for the human.
func (r *Reply) Tell(message string) {
	if message != "" && !slices.Contains(r.messages, message) {
		r.messages = append(r.messages, message)
	}
}

// Encode returns what the hook prints in answer to e, which may be nothing.
func (r *Reply) Encode(e *Event) []byte {
	var top, specific object
	top.addText("systemMessage", strings.Join(r.messages, "\n"))
	switch {
	case r.stop == "":
	case e.host.flat:
		top.addText("decision", "deny")
		top.addText("reason", r.stop)
	case e.host.asks:
		specific.addText("permissionDecision", "ask")
		specific.addText("permissionDecisionReason", r.stop)
	default:
		specific.addText("permissionDecision", "deny")
		specific.addText("permissionDecisionReason", r.stop)
	}
	specific.addText("additionalContext", r.context)
	specific.add("updatedToolOutput", r.output)
	if specific != nil {
		specific.addText("hookEventName", e.name)
		top.add("hookSpecificOutput", append(specific, '}'))
	}
	switch {
	case top != nil:
		return append(top, "}\n"...)
	case e.host.flat:
		return []byte("{}\n")
	}
	return nil
}

// An object is JSON that lacks its closing brace, or nil while it has no members.
type object []byte

func (o *object) add(name string, value []byte) {
	if value == nil {
		return
	}
	separator := ","
	if *o == nil {
		separator = "{"
	}
	*o = append(append(*o, separator+`"`+name+`":`...), value...)
}

func (o *object) addText(name, text string) {
	if text != "" {
		o.add(name, jsondoc.Quote(clip(text)))
	}
}

// clip shortens a message in the middle: its end says how to approve.
func clip(text string) string {
	if len(text) <= maxMessage {
		return text
	}
	units := utf16.Encode([]rune(text))
	if len(units) <= maxMessage {
		return text
	}
	const kept = maxMessage/2 - 1
	return string(utf16.Decode(units[:kept])) + "…" + string(utf16.Decode(units[len(units)-kept:]))
}
