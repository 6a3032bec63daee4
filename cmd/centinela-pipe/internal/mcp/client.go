package mcp

import (
	"slices"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/pipeline"
)

// A request is what the proxy remembers of one that the client made.
type request struct {
	id           []byte
	method       string
	terms        terms
	conversation *conversation
	// app is set for a read of a page that the client renders itself.
	app bool

	// For what went through the gate.
	call     *pipeline.Call
	digest   string // of the tool's name and arguments
	tool     bool   // it is a tools/call
	task     bool   // the client expects a task, not a result
	approved bool   // by the human
}

// fromClient judges a line that the client sent.
func (p *proxy) fromClient(l Delivery) (out outbox) {
	messages, batch, readable := parseLine(l)
	p.batches = p.batches || batch && readable
	if !readable {
		// The server's parser might make a call out of what ours cannot read.
		why, code := p.words.clientNotJSON, codeParse
		if l.TooLong {
			why, code = p.words.tooLong(p.MaxMessage), codeInvalidRequest
		}
		if len(messages) == 0 {
			messages = []*message{{}}
		}
		for _, m := range messages {
			p.reject(m, code, why, &out)
		}
		return out
	}
	var forward, answers [][]byte
	for _, m := range messages {
		var step outbox
		if p.clientMessage(m, &step) {
			forward = append(forward, m.Bytes())
		}
		out.server = append(out.server, step.server...)
		for _, reply := range step.client {
			if batch && m.kind != isResponse && isAnswer(reply) {
				answers = append(answers, reply)
			} else {
				out.client = append(out.client, reply)
			}
		}
	}
	if len(answers) > 0 {
		out.client = append(out.client, array(answers...))
	}
	out.server = append(out.server, repack(l, batch, messages, forward)...)
	return out
}

func isAnswer(own []byte) bool {
	doc, err := jsondoc.Parse(own)
	return err == nil && !doc.Root().Get("method").Exists()
}

// reject tells whoever is waiting that a client's message goes no further.
func (p *proxy) reject(m *message, code int, why string, out *outbox) {
	p.logf(p.words.fromClientDropped, why)
	refusal := "centinela-pipe: " + why
	switch {
	case m.kind == isNotification:
	case m.kind == isResponse && p.isOwnID(m.id):
		p.answered(&message{id: m.id}, out)
	case m.kind == isResponse:
		if m.hasID() {
			out.server = append(out.server, errorFor(m.id.Raw(), codeInternal, refusal))
		}
	case m.hasID():
		out.client = append(out.client, errorFor(m.id.Raw(), code, refusal))
	default:
		out.client = append(out.client, errorFor([]byte("null"), code, refusal))
	}
}

// clientMessage reports whether m, with any edits, goes on to the server.
func (p *proxy) clientMessage(m *message, out *outbox) (forward bool) {
	switch {
	case m.kind == invalid:
		p.reject(m, codeInvalidRequest, p.words.notJSONRPC, out)
		return false
	case m.kind == isResponse && p.isOwnID(m.id):
		p.answered(m, out)
		return false
	case m.kind == isResponse:
		return true
	case m.kind == isNotification && m.method == "notifications/cancelled":
		return p.cancelled(m.params.Get("requestId"), out)
	}

	r := &request{id: slices.Clone(m.id.Raw()), method: m.method, terms: p.termsOf(m)}
	if !p.admit(m, r, out) {
		return false
	}
	switch {
	case m.method == "initialize":
		p.handshake = newTerms(m.params.Get("protocolVersion").Text(), m.params.Get("capabilities"))
	case m.method == "resources/read":
		r.app = r.terms.apps && strings.HasPrefix(m.params.Get("uri").Text(), "ui://")
	case m.kind == isRequest && p.answerForTask(m, out):
		return false
	}
	if m.kind == isRequest {
		p.await(IDKey(m.id), r)
	}
	return true
}

// await notes that the server owes an answer. A client may reuse an id too
// early, so each has a queue.
func (p *proxy) await(key string, r *request) { p.pending[key] = append(p.pending[key], r) }

// settle returns the request that an id refers to, and forgets it. An id spelt
// in the very same way wins over one that only converts to the same number.
func (p *proxy) settle(id jsondoc.Value) *request {
	key := IDKey(id)
	queue := p.pending[key]
	if !isSet(id) || len(queue) == 0 {
		return nil
	}
	at := max(0, slices.IndexFunc(queue, func(r *request) bool { return slices.Equal(r.id, id.Raw()) }))
	r := queue[at]
	if p.pending[key] = slices.Delete(queue, at, at+1); len(queue) == 1 {
		delete(p.pending, key)
	}
	return r
}

// cancelled handles the client's giving up on a request, and reports whether the
// server should hear of it.
func (p *proxy) cancelled(id jsondoc.Value, out *outbox) (forward bool) {
	wasHeld := p.abandon(IDKey(id), out)
	return p.settle(id) != nil || !wasHeld
}
