package content

import (
	"slices"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/pipeline"
)

// maxBlockDepth is how far blocks nest in real messages. Deeper ones are wrapped
// as JSON text.
const maxBlockDepth = 3

// A Wrapper wraps the texts of one result. The warning goes on the first.
type Wrapper struct {
	session *pipeline.Session
	report  pipeline.Report
	flagged bool
}

// NewWrapper returns a Wrapper for the result that report is about.
func NewWrapper(s *pipeline.Session, report pipeline.Report) *Wrapper {
	return &Wrapper{session: s, report: report, flagged: report.Warning != ""}
}

// Flagged reports whether the result came with a warning.
func (w *Wrapper) Flagged() bool { return w.flagged }

// Pending reports whether there is a warning that no text has carried yet.
func (w *Wrapper) Pending() bool { return w.report.Warning != "" }

// Wrap returns text between markers.
func (w *Wrapper) Wrap(text string) string {
	report := w.report
	w.report = pipeline.Report{}
	return w.session.Wrap(text, report)
}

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

// Blocks wraps the texts of an array of MCP content blocks, of one block, or a
// bare string. It goes by members, not by the type that a block claims. Blobs,
// media and addresses stay as they are: a client decodes or follows those.
func (w *Wrapper) Blocks(v jsondoc.Value) { w.blocks(v, 0) }

func (w *Wrapper) blocks(v jsondoc.Value, depth int) {
	switch kind := v.Kind(); {
	case depth > 2*maxBlockDepth || kind != jsondoc.Array && kind != jsondoc.Object:
		w.Text(v)
	case kind == jsondoc.Array:
		for block := range v.Items() {
			w.blocks(block, depth+1)
		}
	default:
		w.Members(v, "text", "description")
		if w.flagged && v.Get("type").Text() == "resource_link" {
			w.Members(v, "name", "title")
		}
		for inner := range v.All("resource", "content") {
			w.blocks(inner, depth+1)
		}
	}
}

// IsBlocks tells an array of MCP content blocks from data whose objects happen
// to have a type, such as a directory listing.
func IsBlocks(v jsondoc.Value) bool {
	found := false
	for block := range v.Items() {
		var payload []string
		switch block.Get("type").Text() {
		case "text":
			payload = []string{"text"}
		case "image", "audio":
			payload = []string{"data", "source"}
		case "resource":
			payload = []string{"resource"}
		case "resource_link":
			payload = []string{"uri"}
		}
		if found = slices.ContainsFunc(payload, func(name string) bool { return block.Get(name).Exists() }); !found {
			break
		}
	}
	return found
}

// TextBlock returns an MCP text block.
func TextBlock(text string) []byte {
	return slices.Concat([]byte(`{"type":"text","text":`), jsondoc.Quote(text), []byte("}"))
}
