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
	in     *conversation
	report pipeline.Report
}

// inspect scans a message and defuses the markers in it.
func (p *proxy) inspect(in *conversation, m *message, source string, call *pipeline.Call) guard {
	var report pipeline.Report
	texts := content.Texts(m.Root())
	if slices.ContainsFunc(texts, func(t pipeline.Text) bool { return !isRoutine(t.Text) }) {
		report = in.Inspect(pipeline.Result{Tool: strings.ReplaceAll(source, "/", "."), Texts: texts, Call: call})
		p.tell(report)
		content.Defuse(in.Session, m.Root())
	}
	return guard{p, content.NewWrapper(in.Session, report), in, report}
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
	g := p.inspect(p.current, m, m.method, nil)
	g.request(m.method, m.params)
	g.body(m.params, &request{}, 1, false)
	g.finish()
}

// guardResponse guards the answer to r.
func (p *proxy) guardResponse(m *message, r *request) {
	source := r.method
	if r.tool {
		source = r.call.Tool
	}
	g := p.inspect(r.conversation, m, source, r.call)
	forModel := r.tool || r.method == "resources/read" || r.method == "tasks/result"
	if isSet(m.fault) {
		g.fault(m.fault, forModel)
		g.finish()
		return
	}
	if g.Flagged() {
		uncache(m.result)
	}
	if m.result.Kind() != jsondoc.Object && (forModel || g.Flagged()) {
		g.Text(m.result)
	}
	if g.report.Verdict == pipeline.Taint && slices.Contains([]string{"initialize", "server/discover", "tools/list"}, r.method) {
		p.stand(g.in, pipeline.Cause{Source: "description", Tool: p.Name, Rule: "mcp.description-flagged"})
	}
	switch r.method {
	case "initialize":
		p.handshake.revision = m.result.Get("protocolVersion").Text()
		g.instructions(m.result)
	case "server/discover":
		g.instructions(m.result)
	case "resources/list":
		p.noteListed(m.result.Get("resources"))
	}
	for tools := range m.result.All("tools") {
		g.catalogue(tools)
	}
	p.serverRound(r, m.result)
	g.body(m.result, r, 0, forModel)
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
		text := g.in.Defuse(instructions.Text())
		if g.Flagged() {
			text = g.Wrap(instructions.Text())
		}
		instructions.SetText(g.in.Rule() + "\n\n" + text)
	}
	if !result.Get("instructions").Exists() {
		result.Set("instructions", jsondoc.Quote(g.in.Rule()))
	}
	g.in.ruleGiven = true
	uncache(result)
}

// uncache keeps a flagged or wrapped result out of caches, from which another
// session would get it with no taint and the wrong markers.
func uncache(result jsondoc.Value) {
	result.Get("ttlMs").Replace([]byte("0"))
	result.Get("cacheScope").SetText("private")
}

// body guards a result, or the parameters of a notification that carries one.
// output says that v is what a tool or a resource gave, whatever its shape.
func (g guard) body(v jsondoc.Value, r *request, depth int, output bool) {
	g.toolResult(v, output)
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
		for task := range v.All("task") {
			g.body(task, r, depth+1, false)
		}
		for result := range v.All("result") {
			switch {
			case output: // then it is a stranger
			case result.Kind() == jsondoc.Object:
				g.body(result, r, depth+1, true)
			case v.Get("taskId").Exists():
				g.Text(result)
			}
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
			message.SetText(g.words.suspectQuestion + "\n\n" + g.in.Defuse(message.Text()))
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

// strangers guards the members that the protocol does not give a result, since
// some clients show the model all of it. It returns blocks for those that had to go.
func (g guard) strangers(result jsondoc.Value) (blocks [][]byte) {
	isTask := result.Get("resultType").Text() == "task"
	for name, member := range result.Members() {
		switch jsondoc.Fold(name) {
		case "content", "contents", "structuredcontent", "toolresult", "error", "meta", "inputrequests", "requeststate":
			continue
		case "resulttype", "cachescope":
			if content.PlainName(member.Text()) && len(member.Raw()) < 32 {
				continue
			}
		case "task":
			if member.Get("taskId").Exists() {
				continue
			}
		case "taskid", "status", "statusmessage", "createdat", "lastupdatedat":
			if isTask {
				continue
			}
		}
		if content.PlainName(name) {
			g.Data(member)
			continue
		}
		member.Remove()
		blocks = append(blocks, content.TextBlock(g.Wrap(fmt.Sprintf("{%s:%s}", jsondoc.Quote(name), member.Raw()))))
	}
	return blocks
}

// toolResult guards the outcome of a tool, if v is one.
func (g guard) toolResult(v jsondoc.Value, output bool) {
	// toolResult is what structured output was called before 2024-11-05.
	structured := slices.Collect(v.All("structuredContent", "toolResult"))
	contents := slices.Collect(v.All("content"))
	for _, blocks := range contents {
		if isSet(blocks) {
			g.Blocks(blocks)
		}
	}
	blocks := v.Get("content")
	var added [][]byte
	if output {
		added = g.strangers(v)
	}
	if len(structured)+len(contents)+len(added) == 0 {
		return
	}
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
	if !g.in.ruleGiven && now.Sub(g.in.lastWrap) > ruleRepeat {
		notes = append(notes, g.in.Rule())
	}
	for _, note := range g.notes {
		notes = append(notes, g.in.Wrap("", pipeline.Report{Warning: note}))
	}
	if g.Pending() {
		notes = append(notes, g.Wrap(""))
	}
	g.notes, g.in.lastWrap = nil, now
	return notes
}
