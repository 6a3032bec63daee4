package mcp

import (
	"fmt"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/pipeline"
)

// From revision 2026-07-28, whoever needs input ends the call with an
// input_required result, and the client calls again with the answers and the
// requestState that it was given. Both the proxy and the server may do so.

const (
	statePrefix = "centinela."
	inputName   = "centinela"
)

// A round is a question of ours that the client has yet to come back with. Its
// requestState is a random key to this record and nothing more, so it cannot be
// forged, and is spent when the record is taken.
type round struct {
	digest   string
	in       *conversation
	decision pipeline.Decision
	theirs   serverInput
}

// serverInput is what a call brings for a round of the server's, as raw JSON.
type serverInput struct{ state, responses []byte }

// askInResult answers a call with a question.
func (p *proxy) askInResult(r *request, decision pipeline.Decision, theirs serverInput, out *outbox) {
	state := statePrefix + token()
	p.rounds.put(p.now(), state, &round{digest: r.digest, in: r.conversation, decision: decision, theirs: theirs})
	out.client = append(out.client, resultFor(r.id, fmt.Appendf(nil,
		`{"resultType":"input_required","requestState":%s,"inputRequests":{"%s":{"method":"elicitation/create","params":%s}}}`,
		jsondoc.Quote(state), inputName, p.form(decision, r.terms))))
}

// resume handles a call that comes back from a round. It leaves in m only what is
// for the server, which it also returns, and sets r.approved if the human has
// said yes. A state that is unknown, spent, expired or for another call counts
// for nothing: the gate is consulted afresh.
func (p *proxy) resume(m *message, r *request) (theirs serverInput, refusal string) {
	state, responses := m.params.Get("requestState"), m.params.Get("inputResponses")
	theirs = serverInput{state.Raw(), responses.Raw()}
	if !isSet(state) && !isSet(responses) {
		return theirs, ""
	}
	if approved, ok := p.resumes.take(p.now(), resumeKey(r, state)); ok {
		r.approved = approved
		return theirs, ""
	}
	if !strings.HasPrefix(state.Text(), statePrefix) {
		return theirs, ""
	}
	theirs = serverInput{}
	if ours, ok := p.rounds.take(p.now(), state.Text()); ok && ours.digest == r.digest {
		theirs = ours.theirs
		if answer := responses.Get(inputName); answer.Exists() {
			refusal = p.conclude(ours.in, ours.decision, answer)
			r.approved = refusal == ""
		}
	}
	restore(m.params, "requestState", theirs.state)
	restore(m.params, "inputResponses", theirs.responses)
	return theirs, refusal
}

func restore(params jsondoc.Value, name string, raw []byte) {
	if raw == nil {
		params.Get(name).Remove()
	} else {
		params.Set(name, raw)
	}
}

// serverRound notes that the server wants input for a call, so that an approval
// carries over to the retry instead of being asked for in every round.
func (p *proxy) serverRound(r *request, result jsondoc.Value) {
	// A server that has learnt a state of ours could collect a yes for it under
	// a question of its own.
	for state := range result.All("requestState") {
		p.rounds.take(p.now(), state.Text())
	}
	if r.call != nil && result.Get("resultType").Text() == "input_required" {
		p.resumes.put(p.now(), resumeKey(r, result.Get("requestState")), r.approved)
	}
}

func resumeKey(r *request, state jsondoc.Value) string { return digest(r.digest, state.Text()) }
