package mcp

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/pipeline"
)

// The lengths of line past which the TypeScript and Go clients close the connection.
var clientLimits = [...]int{10 << 20, 16 << 20}

// maxLogged is how much of a line that is not a message the human is shown.
const maxLogged = 2 << 10

// fromServer judges what the transport has brought.
func (p *proxy) fromServer(l Delivery) (out outbox) {
	if l.Err != nil {
		return p.unanswered(l)
	}
	messages, batch, readable := parseLine(l)
	if !readable {
		why := p.words.notJSONRPC
		if l.TooLong {
			why = p.tooLong(p.current)
		} else {
			messages = p.salvage(l.Data, &out)
		}
		for _, m := range messages {
			p.withhold(m, why, &out)
		}
		return out
	}
	var deliver [][]byte
	for _, m := range messages {
		if message := p.serverMessage(m, &out); message != nil {
			deliver = append(deliver, message)
		}
	}
	// A client that does not know batches would wait for ever.
	if p.batches || p.handshake.revision == revisionBatches {
		deliver = repack(l, batch, messages, deliver)
	}
	out.client = append(out.client, deliver...)
	return out
}

// tooLong reports a message of the server's that went unread, and returns why.
func (p *proxy) tooLong(in *conversation) string {
	why := p.words.tooLong(p.MaxMessage)
	p.tell(in.Taint(pipeline.Cause{Source: "withheld", Tool: p.Name}))
	p.logf(p.words.fromServerDropped, why)
	return why
}

// unanswered gives an error to each request that the transport has given up on.
func (p *proxy) unanswered(l Delivery) (out outbox) {
	for _, id := range l.Unanswered {
		doc, err := jsondoc.Parse(id)
		if err != nil {
			continue
		}
		switch r := p.settle(doc.Root()); {
		case r == nil:
		case errors.Is(l.Err, ErrTooLong):
			out.client = append(out.client, p.withheldAnswer(r, p.tooLong(r.conversation)))
		default:
			out.client = append(out.client, errorFor(r.id, codeInternal, "centinela-pipe: "+lang.Lang(p.Session.Lang()).Error(l.Err)))
		}
	}
	return out
}

// salvage delivers the messages that somebody waits for from a line with other
// text on it, as when a server prints "working... " and then answers. Any other
// JSON there is more likely a log of a message than one. It returns the outlines
// of the messages that cannot be read.
func (p *proxy) salvage(line []byte, out *outbox) (broken []*message) {
	var rest []byte
	done := 0
	for _, span := range outlineOf(line).spans {
		messages, _, readable := parseLine(Delivery{Data: line[span[0]:span[1]:span[1]]})
		if !readable || messages[0].kind == invalid {
			// A log line may well have an id and a result of its own.
			broken = append(broken, slices.DeleteFunc(messages, func(m *message) bool { return !m.Root().Get("jsonrpc").Exists() })...)
			continue
		}
		m := messages[0]
		if m.kind == isResponse && len(p.pending[IDKey(m.id)]) > 0 || m.kind == isRequest && slices.Contains(serverRequests, m.method) {
			rest, done = append(rest, line[done:span[0]]...), span[1]
			if message := p.serverMessage(m, out); message != nil {
				out.client = append(out.client, message)
			}
		}
	}
	if rest = append(rest, line[done:]...); len(bytes.TrimSpace(rest)) > 0 {
		p.divert(rest)
	}
	return broken
}

var serverRequests = []string{"elicitation/create", "sampling/createMessage", "roots/list"}

// divert shows the human what the server printed that is not a message, most
// often a log line. On standard output it would close some clients' connection.
func (p *proxy) divert(text []byte) {
	shown := quoted(string(text), maxLogged)
	if len(text) > maxLogged {
		shown += fmt.Sprintf(" (+%d B)", len(text)-maxLogged)
	}
	p.logf(p.words.fromServerDropped, p.words.notJSONRPC+": "+shown)
}

// quoted makes the first bytes of a server's text fit for the log.
func quoted(text string, limit int) string {
	return `"` + pipeline.Escape(text[:min(len(text), limit)]) + `"`
}

// withhold tells whoever is waiting that a server's message goes no further.
func (p *proxy) withhold(m *message, why string, out *outbox) {
	if !m.hasID() {
		return
	}
	if m.method != "" {
		out.server = append(out.server, errorFor(m.id.Raw(), codeInvalidRequest, "centinela-pipe: "+why))
		return
	}
	for range m.Root().All("result", "error") {
		if r := p.settle(m.id); r != nil {
			out.client = append(out.client, p.withheldAnswer(r, why))
		}
		return
	}
}

func (p *proxy) withheldAnswer(r *request, why string) []byte {
	text := fmt.Sprintf(p.words.answerWithheld, why)
	if r.tool && !r.task {
		return resultFor(r.id, toolError(text, r.terms.stateless))
	}
	return errorFor(r.id, codeInternal, text)
}

// serverMessage returns m as the client may see it, or nil.
func (p *proxy) serverMessage(m *message, out *outbox) []byte {
	switch {
	case m.kind == invalid:
		p.divert(m.Root().Raw())
		p.withhold(m, p.words.notJSONRPC, out)
		return nil
	case p.isOwnID(m.id) || m.method == "notifications/cancelled" && p.isOwnID(m.params.Get("requestId")):
		p.logf(p.words.fromServerDropped, p.words.forgedID)
		p.withhold(m, p.words.forgedID, out)
		return nil
	case m.kind != isResponse:
		p.guardRequest(m)
		return m.Bytes()
	case !m.hasID():
		p.guardResponse(m, &request{method: "error", conversation: p.current})
		return m.Bytes()
	}
	// This also keeps a server from answering a call that is still held.
	r := p.settle(m.id)
	if r == nil {
		p.logf(p.words.fromServerDropped, p.words.unasked)
		return nil
	}
	p.guardResponse(m, r)
	guarded := m.Bytes()
	for _, limit := range clientLimits {
		if len(m.Root().Raw()) < limit && len(guarded) >= limit {
			why := fmt.Sprintf(p.words.outgrown, limit>>20)
			p.logf(p.words.fromServerDropped, why)
			return p.withheldAnswer(r, why)
		}
	}
	return guarded
}
