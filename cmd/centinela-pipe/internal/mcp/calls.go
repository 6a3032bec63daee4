package mcp

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/pipeline"
)

const (
	// maxListed is how many of a server's resources are remembered.
	maxListed = 8192
	// readResource is the tool that stands for the requests which name a resource.
	readResource = "read_resource"
)

// staysWithServer reports whether a method only runs the protocol, or carries what
// the human is typing. Any other may make the server act on the agent's words.
func staysWithServer(method string) bool {
	switch method {
	case "initialize", "server/discover", "ping", "logging/setLevel", "completion/complete", "resources/unsubscribe",
		"tools/list", "prompts/list", "resources/list", "resources/templates/list",
		"tasks/get", "tasks/list", "tasks/result", "tasks/update", "tasks/cancel":
		return true
	}
	return false
}

// callIn returns what the gate must judge of a client's message, if anything: a
// tool's name, or one that stands for the method, and arguments. plain is false if
// parsers could disagree about them.
func (p *proxy) callIn(m *message) (tool string, args jsondoc.Value, plain bool) {
	if staysWithServer(m.method) {
		return "", args, true
	}
	name := m.params.Get("name")
	plain = !m.params.Ambiguous("name", "arguments", "uri", "notifications", "requestState", "inputResponses")
	switch jsondoc.Fold(m.method) {
	case "tools/call":
		return name.Text(), m.params.Get("arguments"), plain && name.Text() != ""
	case "prompts/get":
		return "get_prompt", paramsOf(m), plain
	case "resources/read", "resources/subscribe":
		// An address that the server chose tells it nothing.
		if !plain || !p.listed[digest(m.params.Get("uri").Text())] {
			return readResource, paramsOf(m), plain
		}
	case "subscriptions/listen":
		notifications := m.params.Get("notifications")
		for uris := range notifications.All("resourceSubscriptions") {
			for uri := range uris.Items() {
				if !p.listed[digest(uri.Text())] {
					return readResource, paramsOf(m), plain
				}
			}
		}
	default:
		if m.kind != isRequest {
			return "", args, true
		}
		return m.method, paramsOf(m), plain
	}
	return "", args, plain
}

// reachesOut reports whether some address among params names a machine, or holds
// another address. A server may well fetch it, whatever its scheme.
func reachesOut(params jsondoc.Value) bool {
	for _, v := range params.Strings() {
		address, _ := url.PathUnescape(v.Text())
		_, rest, _ := strings.Cut(cmp.Or(address, v.Text()), "//")
		host, _, _ := strings.Cut(rest, "/")
		if strings.ContainsAny(host, ".:") || strings.Contains(rest, "://") {
			return true
		}
	}
	return false
}

// paramsOf returns a request's parameters without those of the protocol, which
// change when it comes again.
func paramsOf(m *message) jsondoc.Value {
	doc, err := jsondoc.Parse(m.params.Raw())
	if err != nil {
		return jsondoc.Value{}
	}
	for member := range doc.Root().All("_meta", "requestState", "inputResponses") {
		member.Remove()
	}
	if doc, err = jsondoc.Parse(doc.Bytes()); err != nil {
		return m.params
	}
	return doc.Root()
}

// noteListed remembers the addresses in a page of resources.
func (p *proxy) noteListed(resources jsondoc.Value) {
	for resource := range resources.Items() {
		if len(p.listed) < maxListed {
			p.listed[digest(resource.Get("uri").Text())] = true
		}
	}
}

// admit puts a client's message through the gate and reports whether it goes on now.
func (p *proxy) admit(m *message, r *request, out *outbox) bool {
	tool, args, plain := p.callIn(m)
	if !plain {
		p.reject(m, codeInvalidParams, p.words.unclearCall, out)
		return false
	}
	raw, canonical := []byte("{}"), "{}"
	if isSet(args) {
		raw, canonical = args.Raw(), args.Canonical()
	}
	var hints pipeline.Hints
	if r.tool = jsondoc.Fold(m.method) == "tools/call"; r.tool {
		r.conversation, hints = p.follow(canonical), p.tools[p.toolKey(tool)]
		r.task = !r.terms.stateless && isSet(m.params.Get("task"))
	} else {
		r.conversation = p.follow("")
	}
	if tool == "" {
		return true
	}
	if tool == readResource && !r.tool && reachesOut(args) {
		hints.ReadOnly = new(false)
	}
	hints.Server, hints.Named, hints.Instance = p.Name, p.Named, p.Instance
	r.call = &pipeline.Call{Tool: tool, Args: raw, Dir: p.Dir, Hints: hints, Stage: pipeline.Proxy}
	r.digest = digest(m.method, tool, canonical)

	theirs, refusal := p.resume(m, r)
	if refusal != "" {
		p.refuse(m.kind, r, refusal, out)
		return false
	}
	if r.approved {
		return true
	}
	decision := r.conversation.Check(*r.call)
	if decision.Observed {
		_, _ = fmt.Fprintln(p.Log, decision.Question)
	}
	hasRounds := r.tool || m.method == "resources/read" || m.method == "prompts/get"
	switch {
	case !decision.Confirm:
		r.approved = decision.Approved
		return true
	case m.kind != isRequest || p.Hold || !r.terms.canAsk() || len(p.held) >= maxHeld || r.terms.stateless && !hasRounds:
		p.refuse(m.kind, r, p.hold(decision), out)
	case r.terms.stateless:
		p.askInResult(r, decision, theirs, out)
	default:
		p.askByRequest(m, r, decision, out)
	}
	return false
}
