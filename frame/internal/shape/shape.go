// Package shape knows where the tool results of each model API keep their text.
//
// A Walker reads a line once to validate it and note its top-level members.
// Only a result whose content is more than a string needs a second look.
package shape

import (
	"bytes"

	"centinela.example/centinela-pipe/frame/internal/syntax"
)

// An Op is a way to change a line.
type Op uint8

const (
	NoOp       Op = iota
	WrapString    // put markers inside the string
	WrapLabel     // the same, but only in a flagged result
	WrapJSON      // replace the value by a string: its JSON text between markers
	WrapOutput    // the same, as the member "output" of a new object

	// These make a place for a warning in a result that has no text.
	AddTextBlock  // at the start of the array
	AddInputBlock // the same, in the Responses API's spelling
	AddContent    // at the end of the line's object
)

// An Edit is one change to a line.
type Edit struct {
	syntax.Value
	Op Op
}

// A Visitor is told of a result's parts, in the order of the line.
type Visitor interface {
	// Wrap is given each text.
	Wrap(Edit)
	// Media is given each part that is not text: "image", "audio" or "file".
	Media(start int64, kind string)
}

// A Summary is what a walk found out about the line as a whole.
type Summary struct {
	// Known is set for a result in a shape that can be kept.
	Known bool
	// Ambiguous is set when the line poses as the guard's own output, or when
	// readers could disagree on which text it holds.
	Ambiguous bool
	// Fallback makes a place for a warning if there is no text to wrap.
	Fallback       Edit
	Type, ID, Tool syntax.Value
}

// A Walker finds the texts of one line at a time.
type Walker struct {
	Scanner syntax.Scanner
	Summary

	top     object
	visitor Visitor
}

// Read validates the object that starts at offset start, and returns its end.
func (w *Walker) Read(start int64) (end int64, ok bool) {
	ok = w.read(&w.top, syntax.Value{Start: start, Kind: '{'})
	return w.top.End, ok
}

// Walk visits the object that Read accepted, and fills the Summary.
func (w *Walker) Walk(visitor Visitor) {
	o := &w.top
	w.visitor = visitor
	w.Summary = Summary{}
	w.Ambiguous, w.Fallback.Op = o.reserved || o.seen.has(keyAnnotation), AddContent
	w.ID, w.Tool = o.first(keyID, keyCallID), o.first(keyTool, keyName)
	// The usual frame has nothing else to look at.
	if o.seen&^labels == 1<<keyContent && o.ambiguous == 0 && o.values[keyContent].Kind == '"' {
		w.Known = true
		visitor.Wrap(Edit{o.values[keyContent], WrapString})
		return
	}
	if !o.ambiguous.has(keyType) {
		w.Type = o.get(keyType)
	}
	carriers := keySet(1<<keyContent | 1<<keyFunctionResponse)
	native := o.present.has(keyCallID)
	switch kind := w.Scanner.Prefix(o.get(keyType)); {
	case string(kind) == "tool_result":
		w.Known = native // Anthropic's content is optional
	case bytes.HasSuffix(kind, []byte("_call_output")), string(kind) == "mcp_call":
		carriers |= 1 << keyOutput
	case string(kind) == "constructor":
		carriers |= 1 << keyKwargs
	case string(kind) == "tool":
		carriers |= 1 << keyData
	}
	if o.present.has(keyJSONRPC) {
		carriers |= 1<<keyResult | 1<<keyError
	}
	if !o.present.has(keyContent) {
		carriers |= 1<<keyContents | 1<<keyParts
	}
	for k := w.claim(o, &carriers); k != keyNone; k = o.take(&carriers) {
		w.carrier(k, o.values[k], native)
	}
}

// claim begins a visit to some members of o, and returns the first. Visit the
// rest with o.take.
func (w *Walker) claim(o *object, set *keySet) key {
	w.Ambiguous = w.Ambiguous || o.ambiguous&*set != 0
	return o.take(set)
}

// carrier visits a top-level member that may hold the result.
func (w *Walker) carrier(k key, v syntax.Value, native bool) {
	switch k {
	case keyContent:
		w.Known = true
		w.content(v, native, AddTextBlock, 0)
	case keyOutput:
		w.Known = true
		w.output(v)
	case keyFunctionResponse:
		w.functionResponse(v)
	case keyParts:
		w.parts(v)
	case keyContents:
		w.resources(v)
	case keyResult:
		w.envelope(v, 1<<keyContent|1<<keyContents|1<<keyMessages)
	case keyError:
		w.envelope(v, 1<<keyMessage|1<<keyData)
	default: // LangChain's serialised messages
		w.envelope(v, 1<<keyContent)
	}
}

// envelope visits an object that holds the result in the given members.
func (w *Walker) envelope(v syntax.Value, members keySet) {
	var o object
	if !w.read(&o, v) {
		return
	}
	for k := w.claim(&o, &members); k != keyNone; k = o.take(&members) {
		switch v := o.values[k]; k {
		case keyContent:
			w.Known = true
			w.content(v, true, AddTextBlock, 0)
		case keyContents:
			w.resources(v)
		case keyMessages:
			w.promptMessages(v)
		default:
			w.Known = true
			w.wrap(v)
		}
	}
}

// wrap visits v as one text.
func (w *Walker) wrap(v syntax.Value) {
	if v.Kind == '"' {
		w.visitor.Wrap(Edit{v, WrapString})
	} else {
		w.visitor.Wrap(Edit{v, WrapJSON})
	}
}

// every reports whether v is an array of objects, at least one, that each have
// all the members of one of the given sets.
func (w *Walker) every(v syntax.Value, sets ...keySet) bool {
	if v.Kind != '[' {
		return false
	}
	var (
		it      syntax.Items
		o       object
		matches bool
	)
	for it.Enter(v); w.element(&it, &o); {
		matches = false
		for _, set := range sets {
			matches = matches || o.present&set == set
		}
		if !matches {
			break
		}
	}
	return matches
}

// resources visits the contents of an MCP resources/read result.
func (w *Walker) resources(v syntax.Value) {
	if !w.every(v, 1<<keyURI|1<<keyText, 1<<keyURI|1<<keyBlob) {
		return
	}
	w.Known = true
	var it syntax.Items
	for it.Enter(v); w.Scanner.Next(&it); {
		w.resource(it.Value, 0)
	}
}

// promptMessages visits the messages of an MCP prompts/get result.
func (w *Walker) promptMessages(v syntax.Value) {
	if !w.every(v, 1<<keyContent) {
		return
	}
	w.Known = true
	var (
		it syntax.Items
		o  object
	)
	for it.Enter(v); w.element(&it, &o); {
		set := keySet(1 << keyContent)
		if content := o.get(w.claim(&o, &set)); w.read(&o, content) {
			w.block(&o, 0)
		} else {
			w.content(content, true, AddTextBlock, 0)
		}
	}
}

// output visits the output of a Responses API item.
func (w *Walker) output(v syntax.Value) {
	var o object
	switch {
	case w.every(v, 1<<keyStdout, 1<<keyStderr):
		var it syntax.Items
		for it.Enter(v); w.Scanner.Next(&it); {
			w.envelope(it.Value, 1<<keyStdout|1<<keyStderr)
		}
	case w.read(&o, v) && string(w.Scanner.Prefix(o.get(keyType))) == "computer_screenshot":
		w.visitor.Media(v.Start, "image")
	default:
		w.content(v, true, AddInputBlock, 0)
	}
}

// parts visits a Gemini turn that is made of function responses.
func (w *Walker) parts(v syntax.Value) {
	if !w.every(v, 1<<keyFunctionResponse) {
		return
	}
	var (
		it syntax.Items
		o  object
	)
	for it.Enter(v); w.element(&it, &o); {
		set := keySet(1<<keyFunctionResponse | 1<<keyText)
		for k := w.claim(&o, &set); k != keyNone; k = o.take(&set) {
			if k == keyText {
				w.wrap(o.values[k])
			} else {
				w.functionResponse(o.values[k])
			}
		}
	}
}

// functionResponse visits one of Gemini's.
func (w *Walker) functionResponse(v syntax.Value) {
	var o object
	if !w.read(&o, v) || !o.present.has(keyResponse) {
		w.Ambiguous = true
		return
	}
	w.Known = true
	if w.Tool.Kind == 0 {
		w.Tool = o.get(keyName)
	}
	if w.ID.Kind == 0 {
		w.ID = o.get(keyID)
	}
	set := keySet(1<<keyResponse | 1<<keyParts)
	for k := w.claim(&o, &set); k != keyNone; k = o.take(&set) {
		if k == keyResponse {
			w.response(o.values[k])
		} else if o.values[k].Kind == '[' {
			var it syntax.Items
			for it.Enter(o.values[k]); w.Scanner.Next(&it); {
				w.visitor.Media(it.Value.Start, "file")
			}
		}
	}
}

// response visits a Gemini response, which has to stay an object. Its members
// are wrapped one by one, unless their names could themselves carry a message.
func (w *Walker) response(v syntax.Value) {
	if v.Kind != '{' {
		w.wrap(v)
		return
	}
	w.Fallback = Edit{v, WrapOutput}
	var it syntax.Items
	for it.Enter(v); w.Scanner.Next(&it); {
		if !it.Key.Plain() {
			w.visitor.Wrap(w.Fallback)
			return
		}
	}
	for it.Enter(v); w.Scanner.Next(&it); {
		if kind := it.Value.Kind; kind == '"' || kind == '{' || kind == '[' {
			w.wrap(it.Value)
		}
	}
}
