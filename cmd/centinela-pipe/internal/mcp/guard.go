package mcp

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/content"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/pipeline"
)

const (
	// ruleRepeat is the silence after which a client that never read the
	// instructions is given the rule again: its process may serve many conversations.
	ruleRepeat = 10 * time.Minute
	maxNotes   = 8
	// maxTaskDepth allows for a result inside a task inside a result.
	maxTaskDepth = 2
)

// A guard edits one message of the server's, after all of it has been scanned.
//
// It goes by the members that the message has, in every spelling, and not by
// the request that it answers: the client may pair them up in another way.
type guard struct {
	*proxy
	*content.Wrapper
	report pipeline.Report
}

// inspect scans a message and defuses the markers in it.
func (p *proxy) inspect(m *message, source string, call *pipeline.Call) guard {
	var report pipeline.Report
	texts := content.Texts(m.Root())
	if slices.ContainsFunc(texts, func(t pipeline.Text) bool { return !isRoutine(t.Text) }) {
		report = p.Session.Inspect(pipeline.Result{Tool: strings.ReplaceAll(source, "/", "."), Texts: texts, Call: call})
		p.tell(report)
		content.Defuse(p.Session, m.Root())
	}
	return guard{p, content.NewWrapper(p.Session, report), report}
}

// isRoutine lists the strings of pings and progress reports, which a session
// need not count as results.
func isRoutine(text string) bool {
	switch text {
	case "jsonrpc", "2.0", "id", "method", "params", "result", "resultType", "complete", "ping",
		"notifications/progress", "progress", "progressToken", "total":
		return true
	}
	return false
}

// guardRequest guards a request or a notification.
func (p *proxy) guardRequest(m *message) {
	g := p.inspect(m, m.method, nil)
	g.request(m.method, m.params)
	g.body(m.params, &request{}, 1)
	g.finish()
}

// guardResponse guards the answer to r.
func (p *proxy) guardResponse(m *message, r *request) {
	source := r.method
	if r.call != nil {
		source = r.call.Tool
	}
	g := p.inspect(m, source, r.call)
	if isSet(m.fault) {
		g.fault(m.fault, r.call != nil || r.method == "resources/read" || r.method == "tasks/result")
		g.finish()
		return
	}
	if g.Flagged() {
		uncache(m.result)
		if m.result.Kind() != jsondoc.Object {
			g.Text(m.result)
		}
	}
	switch r.method {
	case "initialize":
		p.handshake.revision = m.result.Get("protocolVersion").Text()
		g.instructions(m.result)
	case "server/discover":
		g.instructions(m.result)
	}
	for tools := range m.result.All("tools") {
		g.catalogue(tools)
	}
	p.serverRound(r, m.result)
	g.body(m.result, r, 0)
	g.finish()
}

// finish keeps for the next result a warning that found no place in this message.
func (g guard) finish() {
	if g.Pending() {
		g.note(fmt.Sprintf(g.words.elsewhere, strings.Join(g.report.Rules[:min(len(g.report.Rules), maxNamed)], ", ")))
	}
}

func (p *proxy) note(text string) {
	if len(p.notes) < maxNotes && !slices.Contains(p.notes, text) {
		p.notes = append(p.notes, text)
	}
}

// instructions puts the rule first, where hosts that shorten them will keep it.
// The server's own are meant to be followed, so they are wrapped only if flagged.
func (g guard) instructions(result jsondoc.Value) {
	for instructions := range result.All("instructions") {
		text := g.Session.Defuse(instructions.Text())
		if g.Flagged() {
			text = g.Wrap(instructions.Text())
		}
		instructions.SetText(g.Session.Rule() + "\n\n" + text)
	}
	if !result.Get("instructions").Exists() {
		result.Set("instructions", jsondoc.Quote(g.Session.Rule()))
	}
	g.ruleGiven = true
	uncache(result)
}

// uncache keeps a flagged or wrapped result out of caches, from which another
// session would get it with no taint and the wrong markers.
func uncache(result jsondoc.Value) {
	result.Get("ttlMs").Replace([]byte("0"))
	result.Get("cacheScope").SetText("private")
}

// body guards a result, or the parameters of a notification that carries one.
func (g guard) body(v jsondoc.Value, r *request, depth int) {
	g.toolResult(v)
	if !r.app || g.Flagged() {
		g.resources(v)
	}
	if depth == 0 {
		g.messages(v)
	}
	for inputs := range v.All("inputRequests") {
		for _, input := range inputs.Members() {
			method := input.Get("method").Text()
			for params := range input.All("params") {
				g.request(method, params)
			}
		}
	}
	if depth < maxTaskDepth {
		for inner := range v.All("result", "task") {
			g.body(inner, r, depth+1)
		}
	}
	for fault := range v.All("error") {
		g.fault(fault, true)
	}
	if g.Flagged() {
		g.Members(v, "statusMessage", "description")
		g.Members(v.Get("_meta"), "io.modelcontextprotocol/model-immediate-response")
	}
}

// resources guards the contents of a resource, if v has any. Notes go last, since
// clients often read only the first entry.
func (g guard) resources(v jsondoc.Value) {
	for contents := range v.All("contents") {
		g.Blocks(contents)
	}
	if contents := v.Get("contents"); contents.Kind() == jsondoc.Array {
		uncache(v)
		for _, note := range g.takeNotes() {
			contents.Append(fmt.Appendf(nil, `{"uri":"centinela:notice","mimeType":"text/plain","text":%s}`, jsondoc.Quote(note)))
		}
	}
}

// messages guards those of a prompt or of a request for sampling. They are meant
// to be followed, so unless they are flagged only embedded resources are wrapped.
func (g guard) messages(v jsondoc.Value) {
	for messages := range v.All("messages") {
		for message := range messages.Items() {
			for block := range message.All("content") {
				if g.Flagged() || block.Get("type").Text() == "resource" {
					g.Blocks(block)
				}
			}
		}
	}
}

// request guards the parameters of something that the server asks or announces.
func (g guard) request(method string, params jsondoc.Value) {
	g.messages(params)
	switch {
	case !g.Flagged():
	case method == "elicitation/create":
		// This one is read by the human.
		for message := range params.All("message") {
			message.SetText(g.words.suspectQuestion + "\n\n" + g.Session.Defuse(message.Text()))
		}
	default:
		g.Members(params, "systemPrompt", "message", "data", "reason")
	}
}

// fault guards a JSON-RPC error. Clients act on the data of some, so data that is
// not plain text keeps its shape unless it is flagged.
func (g guard) fault(fault jsondoc.Value, forModel bool) {
	if !forModel && !g.Flagged() {
		return
	}
	g.Members(fault, "message")
	for data := range fault.All("data") {
		if data.Kind() == jsondoc.String || g.Flagged() {
			g.Text(data)
		}
	}
}

// toolResult guards the outcome of a tool, if v is one.
func (g guard) toolResult(v jsondoc.Value) {
	// toolResult is what structured output was called before 2024-11-05.
	structured := slices.Collect(v.All("structuredContent", "toolResult"))
	contents := slices.Collect(v.All("content"))
	if len(structured)+len(contents) == 0 {
		return
	}
	for _, blocks := range contents {
		if isSet(blocks) {
			g.Blocks(blocks)
		}
	}
	blocks := v.Get("content")
	var added [][]byte
	for _, data := range structured {
		if g.KeepStructured {
			continue
		}
		// Some hosts show the model this in place of the content. Its schema may
		// forbid any change, so it goes, as outputSchema did from the tool's listing.
		data.Remove()
		if isSet(data) && (len(structured) > 1 || !repeats(data, blocks)) {
			added = append(added, content.TextBlock(g.Wrap(data.Canonical())))
		}
	}
	if isSet(blocks) && blocks.Kind() != jsondoc.Array && len(added) == 0 {
		return // an extension's own idea of content, whose type must not change
	}
	var notes [][]byte
	for _, note := range g.takeNotes() {
		notes = append(notes, content.TextBlock(note))
	}
	if blocks.Kind() == jsondoc.Array {
		for _, block := range notes {
			blocks.Prepend(block)
		}
		for _, block := range added {
			blocks.Append(block)
		}
	} else if len(notes)+len(added) > 0 {
		if isSet(blocks) {
			added = slices.Insert(added, 0, content.TextBlock(g.Wrap(blocks.Canonical())))
		}
		v.Set("content", array(append(notes, added...)...))
	}
}

// repeats reports whether structured output says nothing that blocks do not: it
// is their JSON text, or an object with just one text, or all of them, inside.
func repeats(structured, blocks jsondoc.Value) bool {
	var members []jsondoc.Value
	for _, member := range structured.Members() {
		members = append(members, member)
	}
	same := []string{structured.Canonical()}
	if len(members) == 1 {
		same = append(same, members[0].Canonical())
	}
	if slices.Contains(same, blocks.Canonical()) {
		return true
	}
	for block := range blocks.Items() {
		text := block.Get("text")
		if block.Get("type").Text() != "text" {
			continue
		}
		if slices.Contains(same, text.Canonical()) {
			return true
		}
		if doc, err := jsondoc.Parse([]byte(text.Text())); err == nil && slices.Contains(same, doc.Root().Canonical()) {
			return true
		}
	}
	return false
}

// takeNotes returns what the agent must be told beside a result whose texts have
// been wrapped. A warning goes before an empty pair of markers, by which a hook
// further on knows it for the guard's own.
func (g guard) takeNotes() (notes []string) {
	now := g.now()
	if !g.ruleGiven && now.Sub(g.lastWrap) > ruleRepeat {
		notes = append(notes, g.Session.Rule())
	}
	for _, note := range g.notes {
		notes = append(notes, g.Session.Wrap("", pipeline.Report{Warning: note}))
	}
	if g.Pending() {
		notes = append(notes, g.Wrap(""))
	}
	g.notes, g.lastWrap = nil, now
	return notes
}
