package mcp

import "centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"

// The revisions that changed what the proxy does. Being dates, they compare as text.
const (
	revisionBatches     = "2025-03-26" // the only one that has them
	revisionElicitation = "2025-06-18"
	revisionStateless   = "2026-07-28"
)

// Terms are the revision and the client's capabilities under which a request is made.
type terms struct {
	revision string
	// stateless is set when the request itself stated the terms, with no handshake.
	stateless bool
	forms     bool // the client can put a form to the human
	apps      bool // the client renders ui:// resources
}

func newTerms(revision string, capabilities jsondoc.Value) terms {
	elicitation := capabilities.Get("elicitation")
	return terms{
		revision: revision,
		// An object that names no mode stands for forms.
		forms: isSet(elicitation.Get("form")) || elicitation.Kind() == jsondoc.Object && !isSet(elicitation.Get("url")),
		apps:  isSet(capabilities.Get("extensions", "io.modelcontextprotocol/ui")),
	}
}

// termsOf decides for each request, because a client whose probe is refused
// falls back to the handshake on the same connection.
func (p *proxy) termsOf(m *message) terms {
	meta := m.params.Get("_meta")
	revision := meta.Get("io.modelcontextprotocol/protocolVersion").Text()
	if revision < revisionStateless {
		return p.handshake
	}
	t := newTerms(revision, meta.Get("io.modelcontextprotocol/clientCapabilities"))
	t.stateless = true
	return t
}

func (t terms) canAsk() bool { return t.forms && t.revision >= revisionElicitation }
