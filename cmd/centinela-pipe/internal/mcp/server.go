package mcp

import (
	"fmt"

	"centinela.example/centinela-pipe/pipeline"
)

// The lengths of line past which the TypeScript and Go clients close the connection.
var clientLimits = [...]int{10 << 20, 16 << 20}

// maxLogged is how much of a line that is not a message the human is shown.
const maxLogged = 2 << 10

// fromServer judges a line that the server sent.
func (p *proxy) fromServer(l line) (out outbox) {
	messages, batch, readable := parseLine(l)
	if !readable {
		why := p.words.tooLong(p.MaxMessage)
		if l.tooLong {
			p.tell(p.Session.Taint(pipeline.Cause{Source: "withheld", Tool: p.Name}))
			p.logf(p.words.fromServerDropped, why)
		} else {
			why = p.words.notJSONRPC
			p.divert(l.data)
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

// divert shows the human what the server printed that is not a message, most
// often a log line. On standard output it would close some clients' connection.
func (p *proxy) divert(text []byte) {
	shown := fmt.Sprintf("%q", text[:min(len(text), maxLogged)])
	if len(text) > maxLogged {
		shown += fmt.Sprintf(" (+%d B)", len(text)-maxLogged)
	}
	p.logf(p.words.fromServerDropped, p.words.notJSONRPC+": "+shown)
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
	if r.call != nil && !r.task {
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
		p.guardResponse(m, &request{method: "error"})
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
