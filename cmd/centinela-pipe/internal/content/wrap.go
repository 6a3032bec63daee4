package content

import (
	"slices"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/frame"
	"centinela.example/centinela-pipe/pipeline"
)

// maxWrappings is how many strings of a value are wrapped one by one. Beyond
// that, markers would cost the model more than the data.
const maxWrappings = 64

// A Wrapper wraps the values of one result. The warning goes on the first.
type Wrapper struct {
	*pipeline.Wrapper
	flagged bool
}

// NewWrapper returns a Wrapper for the result that report is about.
func NewWrapper(s *pipeline.Session, report pipeline.Report) *Wrapper {
	return &Wrapper{s.NewWrapper(report), report.Warning != ""}
}

// Flagged reports whether the result came with a warning.
func (w *Wrapper) Flagged() bool { return w.flagged }

// Text wraps a string, or any other value but null as its JSON text.
func (w *Wrapper) Text(v jsondoc.Value) {
	switch v.Kind() {
	case jsondoc.Absent, jsondoc.Null:
	case jsondoc.String:
		v.SetText(w.Wrap(v.Text()))
	default:
		v.SetText(w.Wrap(v.Canonical()))
	}
}

// Members wraps every member of v that a parser could take for one of names.
func (w *Wrapper) Members(v jsondoc.Value, names ...string) {
	for member := range v.All(names...) {
		w.Text(member)
	}
}

// Blocks wraps the texts of an array of content blocks, of one block, or a bare
// string: the same ones as the pipe does.
func (w *Wrapper) Blocks(v jsondoc.Value) {
	if v.Kind() != jsondoc.Array {
		w.block(v)
	}
	for block := range v.Items() {
		w.block(block)
	}
}

func (w *Wrapper) block(v jsondoc.Value) {
	for _, text := range frame.BlockTexts(v.Raw(), w.flagged) {
		if part := v.Part(text[0], text[1]); part.Is(v) && v.Kind() == jsondoc.Object {
			v.Replace(TextBlock(w.Wrap(v.Canonical()))) // clients take nothing but a block here
		} else {
			w.Text(part)
		}
	}
}

// Data wraps each string of a value. If there are many, or a member's name could
// hold a sentence, the value becomes one wrapped text instead.
func (w *Wrapper) Data(v jsondoc.Value) {
	var texts []jsondoc.Value
	for _, s := range v.Strings() {
		text := s.Text()
		if len(texts) == maxWrappings || s.IsName() && !PlainName(text) {
			w.Text(v)
			return
		}
		if !s.IsName() && text != "" {
			texts = append(texts, s)
		}
	}
	for _, s := range texts {
		w.Text(s)
	}
}

// Result wraps an MCP result as a host hands it on: a string, content blocks, an
// object that has some, or any other data.
func (w *Wrapper) Result(v jsondoc.Value) {
	blocks, plain := v, true
	for name := range v.Members() {
		plain = plain && PlainName(name)
	}
	if v.Kind() == jsondoc.Object {
		blocks = v.Get("content")
	}
	if !plain || !IsBlocks(blocks) {
		w.Data(v)
		return
	}
	w.Blocks(blocks)
	if w.Pending() {
		blocks.Prepend(TextBlock(w.Wrap("")))
	}
	for name, member := range v.Members() {
		if !member.Is(blocks) && name != "_meta" {
			w.Data(member)
		}
	}
}

// PlainName reports whether a member's name is too plain to hold a sentence.
func PlainName(name string) bool {
	return len(name) <= 32 && !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' })
}

// IsBlocks tells an array of content blocks from data whose objects happen to
// have a type, such as a directory listing.
func IsBlocks(v jsondoc.Value) bool { return frame.IsBlocks(v.Raw()) }

// TextBlock returns an MCP text block.
func TextBlock(text string) []byte {
	return slices.Concat([]byte(`{"type":"text","text":`), jsondoc.Quote(text), []byte("}"))
}
