package hook

import (
	"bytes"
	"path/filepath"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/content"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/pipeline"
)

// A shape says where the text is in a tool's result. A host ignores a
// replacement for a built-in tool unless every member keeps its type, so only
// strings change, and only those that the host does not act on.
type shape uint8

const (
	builtIn shape = iota // text is in members with the usual names
	files                // the same, from a tool that reads the disk
	receipt              // the agent's or the user's own words, from which the host writes the result
	server               // an MCP result: a string, content blocks or any object
)

const (
	shellTools   = "Bash PowerShell run_shell_command"
	fileTools    = "Read Grep Glob LS LSP NotebookRead"
	receiptTools = "Edit MultiEdit Write NotebookEdit TodoWrite TaskCreate TaskGet TaskList TaskUpdate TaskStop " +
		"AskUserQuestion EnterPlanMode ExitPlanMode EnterWorktree ExitWorktree Skill ToolSearch CronCreate CronDelete CronList"

	// textMembers hold a tool's text, as a string or an array of strings.
	textMembers = "stdout stderr content text result results output error snippet title body source filenames json"
	// labelMembers usually hold the host's own words, and are wrapped once the
	// result is flagged.
	labelMembers = "name description message summary codeText"

	// maxWrappings is how many strings of a server's object are wrapped one by
	// one. Beyond that, markers would cost the model more than the data.
	maxWrappings = 64
)

func shapeOf(e *Event) shape {
	switch {
	case strings.HasPrefix(e.tool, "mcp_"):
		return server
	case among(e.tool, fileTools):
		return files
	case among(e.tool, receiptTools):
		return receipt
	}
	return builtIn
}

// resultTexts returns the strings of a result, but for two sorts that are no
// outside text on its way to the agent: Gemini CLI's rendering for the screen,
// and the host's own copy of the call's arguments, such as a subagent's prompt.
func resultTexts(e *Event, s shape) (texts []pipeline.Text) {
	rendered := e.host.flat && e.response.Get("llmContent").Exists()
	if e.response.Kind() != jsondoc.Object || s == server && !rendered {
		return content.Texts(e.response)
	}
	given := map[string]bool{}
	for _, v := range e.input.Strings() {
		given[v.Text()] = true
	}
	for name, v := range e.response.Members() {
		copied := v.Kind() == jsondoc.String && (s == receipt || name == "prompt" || name == "query") && given[v.Text()]
		if !copied && (!rendered || name != "returnDisplay") {
			texts = append(append(texts, pipeline.Text{Text: name}), content.Texts(v)...)
		}
	}
	return texts
}

// wrapResult returns a result with its text between markers, or nil if that
// changes nothing: hooks run side by side and the last replacement wins, so an
// idle one could undo another's.
func wrapResult(s *pipeline.Session, report pipeline.Report, shape shape, response jsondoc.Value) []byte {
	doc, err := jsondoc.Parse(response.Raw())
	if err != nil || shape == receipt {
		return nil
	}
	w := content.NewWrapper(s, report)
	if w.Flagged() {
		content.Defuse(s, doc.Root())
	}
	if shape == server {
		wrapServers(w, doc.Root())
	} else {
		wrapBuiltIn(w, doc.Root(), "result", 0)
	}
	if output := doc.Bytes(); !bytes.Equal(output, response.Raw()) {
		return output
	}
	return nil
}

// maxDepth is deeper than the text of any built-in tool lies.
const maxDepth = 12

func wrapBuiltIn(w *content.Wrapper, v jsondoc.Value, name string, depth int) {
	if depth > maxDepth {
		return
	}
	switch v.Kind() {
	case jsondoc.String:
		// Hosts tell "no output" from the empty string.
		if v.Text() != "" && (among(name, textMembers) || w.Flagged() && among(name, labelMembers)) {
			w.Text(v)
		}
	case jsondoc.Array:
		for item := range v.Items() {
			wrapBuiltIn(w, item, name, depth+1)
		}
	case jsondoc.Object:
		image := v.Get("isImage").Kind() == jsondoc.True
		for name, member := range v.Members() {
			if !image || name != "stdout" {
				wrapBuiltIn(w, member, name, depth+1)
			}
		}
	}
}

func wrapServers(w *content.Wrapper, v jsondoc.Value) {
	blocks := v
	if v.Kind() == jsondoc.Object {
		blocks = v.Get("content")
	}
	if !content.IsBlocks(blocks) {
		wrapData(w, v)
		return
	}
	w.Blocks(blocks)
	if w.Pending() {
		blocks.Prepend(content.TextBlock(w.Wrap("")))
	}
	for name, member := range v.Members() {
		if !bytes.Equal(member.Raw(), blocks.Raw()) && name != "_meta" {
			wrapData(w, member)
		}
	}
}

// wrapData wraps each string of a value. If there are many, or a member's name
// could hold a sentence, the value becomes one wrapped text instead.
func wrapData(w *content.Wrapper, v jsondoc.Value) {
	var texts []jsondoc.Value
	for _, s := range v.Strings() {
		text := s.Text()
		if len(texts) == maxWrappings || s.IsName() && !plainName(text) {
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

func plainName(name string) bool {
	return len(name) <= 32 && !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' })
}

// within reports whether path is dir or lies under it.
func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return dir != "" && err == nil && filepath.IsLocal(rel)
}

func among(word, list string) bool {
	for candidate := range strings.FieldsSeq(list) {
		if candidate == word {
			return true
		}
	}
	return false
}
