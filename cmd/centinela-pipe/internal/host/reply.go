package host

import (
	"slices"
	"strings"
	"unicode/utf16"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/content"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/pipeline"
)

// maxMessage is the most UTF-16 units that hosts take in one message.
const maxMessage = 10_000

// A Reply is the guard's answer to an event. The zero Reply abstains. It has
// no way to allow a call, since that would skip the host's own questions.
type Reply struct {
	// Context is for the agent, outside any markers.
	Context string
	// Stop is the reason to ask about a call, or to hold it.
	Stop string

	messages []string // for the human
	output   []byte   // JSON, in place of the tool's result
}

// Tell adds a message for the human.
func (r *Reply) Tell(message string) {
	if message != "" && !slices.Contains(r.messages, message) {
		r.messages = append(r.messages, message)
	}
}

func (r *Reply) message() string { return strings.Join(r.messages, "\n") }

// Encode returns what the hook prints in answer to e, which may be nothing.
func (e *Event) Encode(r *Reply) []byte { return e.host.encode(e, r) }

// maxWrapped is the size past which a result is scanned but not replaced. No
// host gives a model that much, and each copy of it would cost memory.
const maxWrapped = 4 << 20

// A wrapper wraps the texts of one result.
type wrapper struct {
	*content.Wrapper
	session *pipeline.Session
	report  pipeline.Report
	lang    lang.Lang
}

// Wrap has r put e's result between markers, as far as the host allows.
func (e *Event) Wrap(s *pipeline.Session, report pipeline.Report, r *Reply) {
	if e.role < editor && len(e.root.Raw()) <= maxWrapped {
		e.host.wrap(e, &wrapper{content.NewWrapper(s, report), s, report, lang.Lang(s.Lang())}, r)
	}
}

// ReadsFiles reports whether the call is to a tool that only reads the disk.
func (e *Event) ReadsFiles() bool { return e.role == files }

// replaceText has text take the place of a result that is plain text, unless
// it is there already.
func (r *Reply) replaceText(old, text string) {
	if text != old {
		r.output = jsondoc.Quote(text)
	}
}

// replaceJSON has an edited copy take the place of a result, unless that changes
// nothing: the last of several hooks' replacements wins, so an idle one could
// undo another's.
func (r *Reply) replaceJSON(w *wrapper, result jsondoc.Value, edit func(jsondoc.Value)) {
	doc, err := jsondoc.Parse(result.Raw())
	if err != nil {
		return
	}
	if w.Flagged() {
		content.Defuse(w.session, doc.Root())
	}
	edit(doc.Root())
	if output := doc.Bytes(); !slices.Equal(output, result.Raw()) {
		r.output = output
	}
}

// specific returns the part of a reply that goes under the event's name, with
// decision as the word for a stop.
func (r *Reply) specific(decision string) (o object) {
	if r.Stop != "" {
		o.addText("permissionDecision", decision)
		o.addText("permissionDecisionReason", r.Stop)
	}
	o.addText("additionalContext", r.Context)
	return o
}

// nested returns a reply in the form that Claude Code began.
func (r *Reply) nested(e *Event, top, specific object) []byte {
	top.addText("systemMessage", r.message())
	if specific != nil {
		specific.addText("hookEventName", e.name)
		top.add("hookSpecificOutput", specific.orEmpty())
	}
	return top.line()
}

// An object is JSON that lacks its closing brace, or nil while it has no members.
type object []byte

func (o *object) add(name string, value []byte) {
	if value == nil {
		return
	}
	separator := byte(',')
	if *o == nil {
		separator = '{'
	}
	*o = append(append(append(append(*o, separator), jsondoc.Quote(name)...), ':'), value...)
}

func (o *object) addText(name, text string) {
	if text != "" {
		o.add(name, jsondoc.Quote(clip(text)))
	}
}

func (o object) orEmpty() []byte {
	if o == nil {
		return []byte("{}")
	}
	return append(o, '}')
}

// line returns the object on a line, or nothing if it has no members.
func (o object) line() []byte {
	if o == nil {
		return nil
	}
	return append(o, "}\n"...)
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
