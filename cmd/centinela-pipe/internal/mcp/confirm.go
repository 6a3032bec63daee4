package mcp

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/content"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/pipeline"
)

const (
	// maxHeld is how many questions may be open at once. Further calls are held
	// for approval out of band.
	maxHeld = 64
	// progressEvery is well within the 60 s after which clients give up on a call.
	progressEvery = 15 * time.Second
)

func digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// hold shows the human the question, and returns what the agent is told.
func (p *proxy) hold(decision pipeline.Decision) string {
	_, _ = fmt.Fprintf(p.Log, "%s\n%s\n", decision.Question, decision.Hold)
	return decision.Hold
}

// refuse answers a call that does not run. One sent as a notification can get
// no answer.
func (p *proxy) refuse(kind messageKind, r *request, text string, out *outbox) {
	switch {
	case kind != isRequest:
		p.logf(p.words.fromClientDropped, p.words.callWithoutID)
	case !r.tool:
		out.client = append(out.client, errorFor(r.id, codeRefused, text))
	case r.task:
		out.client = append(out.client, resultFor(r.id, p.failedTask(text)))
	default:
		out.client = append(out.client, resultFor(r.id, toolError(text, r.terms.stateless)))
	}
}

func toolError(text string, stateless bool) []byte {
	resultType := ""
	if stateless {
		resultType = `,"resultType":"complete"`
	}
	return fmt.Appendf(nil, `{"content":[%s],"isError":true%s}`, content.TextBlock(text), resultType)
}

// form returns the parameters of the elicitation that asks a decision's question.
func (p *proxy) form(decision pipeline.Decision, t terms) []byte {
	mode := ""
	if t.revision > revisionElicitation {
		mode = `"mode":"form",`
	}
	return fmt.Appendf(nil, `{%s"message":%s,"requestedSchema":{"type":"object",`+
		`"properties":{"confirm":{"type":"boolean","title":%s,"default":false}},"required":["confirm"]}}`,
		mode, jsondoc.Quote(decision.Question), jsondoc.Quote(p.words.confirmTitle))
}

// conclude records what the human answered. It returns why the call does not
// run, or "" if it does.
//
// Only an explicit yes or no counts. A client that accepts an empty form by
// itself, dismisses it or fails has asked nobody, so the approval stays open.
func (p *proxy) conclude(in *conversation, decision pipeline.Decision, answer jsondoc.Value) (refusal string) {
	action, fields := answer.Get("action").Text(), answer.Get("content")
	confirm := fields.Get("confirm").Kind()
	yes := action == "accept" && confirm == jsondoc.True
	no := action == "decline" || action == "accept" && confirm == jsondoc.False
	if !yes && !no || answer.Ambiguous("action", "content") || fields.Ambiguous("confirm") {
		return p.hold(decision)
	}
	// The answer is about this very call, so it stands even if the session has
	// forgotten the question. The taint then stays.
	if err := in.Answer(decision.Approval, yes); err != nil {
		p.logf(p.words.answerNotRecorded, err)
	}
	if no {
		return p.words.declined
	}
	return ""
}

// A heldCall waits for the answer to an elicitation request.
type heldCall struct {
	*request
	key      string // of the call's id
	message  []byte
	decision pipeline.Decision
	done     chan struct{}
}

// askByRequest keeps a call back and asks about it, as the 2025 revisions do.
func (p *proxy) askByRequest(m *message, r *request, decision pipeline.Decision, out *outbox) {
	p.asked++
	id := p.ownPrefix + strconv.Itoa(p.asked)
	h := &heldCall{request: r, key: IDKey(m.id), message: m.Bytes(), decision: decision, done: make(chan struct{})}
	p.held[id] = h
	out.client = append(out.client, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"method":"elicitation/create","params":%s}`,
		jsondoc.Quote(id), p.form(decision, r.terms)))
	if progress := m.params.Get("_meta", "progressToken"); isSet(progress) {
		go p.reportProgress(progress.Raw(), h.done)
	}
}

// reportProgress keeps a client from timing out while the human thinks. The
// steps are tiny, so that the server's own progress still rises from them.
func (p *proxy) reportProgress(progressToken []byte, done <-chan struct{}) {
	ticker := time.NewTicker(progressEvery)
	defer ticker.Stop()
	for step := 1; step <= int(answerLife/progressEvery); step++ {
		select {
		case <-done:
			return
		case <-ticker.C:
			_ = p.client.write(notification("notifications/progress", fmt.Appendf(nil,
				`{"progressToken":%s,"progress":%de-6,"message":%s}`, progressToken, step, jsondoc.Quote(p.words.waiting))))
		}
	}
}

func (p *proxy) isOwnID(id jsondoc.Value) bool { return strings.HasPrefix(id.Text(), p.ownPrefix) }

func (p *proxy) release(id string) *heldCall {
	h := p.held[id]
	if h != nil {
		delete(p.held, id)
		close(h.done)
	}
	return h
}

// answered consumes the client's response to one of our questions. A late or
// repeated one finds no call.
func (p *proxy) answered(m *message, out *outbox) {
	h := p.release(m.id.Text())
	if h == nil {
		return
	}
	if refusal := p.conclude(h.conversation, h.decision, m.result); refusal != "" {
		p.refuse(isRequest, h.request, refusal, out)
		return
	}
	p.await(h.key, h.request)
	out.server = append(out.server, h.message)
}

// abandon discards the held calls with an id and withdraws their questions. It
// reports whether there were any.
func (p *proxy) abandon(key string, out *outbox) (found bool) {
	for id, h := range p.held {
		if h.key == key {
			p.release(id)
			found = true
			out.client = append(out.client, notification("notifications/cancelled", fmt.Appendf(nil, `{"requestId":%s}`, jsondoc.Quote(id))))
		}
	}
	return found
}
