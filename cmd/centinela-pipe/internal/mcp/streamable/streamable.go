// Package streamable carries MCP messages to a server over Streamable HTTP, as the
// 2025 revisions and 2026-07-28 have it. Each message decides which.
//
// The Go SDK's transport is of no use to a proxy: it decodes and encodes each
// message, needs the SDK's own client to learn the revision and the tools, and
// costs every start of the program 0.3 ms.
package streamable

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/mcp"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/mcp/origin"
)

const (
	revisionStateless = "2026-07-28"
	// acceptWait is how long a notification may hold up what comes after it.
	acceptWait = 30 * time.Second
	// closeWait bounds the farewell: the last notifications, and ending the session.
	closeWait = 2 * time.Second
)

// An Authorizer provides bearer tokens. Its errors are read by the agent.
type Authorizer interface {
	// Token returns the token to send, or "".
	Token(ctx context.Context) (string, error)
	// Renew tries to get a better one than the server has refused, and reports
	// whether it did. attempt counts the refusals of one request, from 0.
	Renew(ctx context.Context, refused string, answer *http.Response, attempt int) (bool, error)
}

// Options configure a Transport.
type Options struct {
	// URL is from [ParseURL].
	URL *url.URL
	// Header goes with every request.
	Header http.Header
	// Auth may be nil.
	Auth Authorizer
	// MaxMessage is the length in bytes of the longest message that is read.
	MaxMessage int
	// Log takes the detail of a failure, which may quote the server.
	Log func(error)
}

// A Transport is an [mcp.Transport].
type Transport struct {
	Options
	client *http.Client
	ctx    context.Context
	stop   context.CancelFunc
	queue  chan *outgoing
	inbox  chan mcp.Delivery
	// Close waits for a place in the queue: a nil message, which closes drained.
	drained chan struct{}
	closing sync.Once

	renewing sync.Mutex // held while a new session is begun

	mu         sync.Mutex
	open       map[string][]*outgoing // the unanswered requests, by mcp.IDKey
	session    session
	handshake  string // the parameters of the client's initialize
	stateless  string // the revision of the latest request, if it had no handshake
	params     map[string][]param
	stopListen context.CancelFunc
}

// A session is what a handshake agreed. The server may give it no id.
type session struct{ id, revision string }

// An outgoing is one message or batch on its way, and then the wait for its answers.
type outgoing struct {
	body     []byte
	method   string // "" for a response or a batch
	params   jsondoc.Value
	revision string // set if it is stateless
	requests bool   // it has any

	ctx context.Context
	// finish ends ctx, once no answer is awaited any more.
	finish   context.CancelFunc
	answered atomic.Bool
	// Guarded by the transport's mu.
	unanswered [][]byte
	sessionID  string // that the response to an initialize gave
	// answer, if set, takes the answer instead of the client.
	answer chan jsondoc.Value
}

// ParseURL checks a server's address. credentials says that some will go with it.
// Its errors do not repeat the address, which may hold a key.
func ParseURL(text string, credentials bool) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, lang.Errorf("want an address such as https://mcp.example/mcp", "debe ser una dirección como https://mcp.example/mcp")
	case u.User != nil:
		return nil, lang.Errorf("take the user and password out of the address, and give them in a header",
			"quita el usuario y la contraseña de la dirección, y ponlos en una cabecera")
	case !origin.IsSecure(u) && (credentials || u.RawQuery != ""):
		return nil, lang.Errorf("headers, tokens and queries may hold a credential, and would travel unencrypted: use https",
			"las cabeceras, los tokens y los parámetros pueden llevar una credencial, y viajarían sin cifrar: usa https")
	}
	u.Fragment = ""
	return u, nil
}

// New returns a Transport. It connects when it has something to send.
func New(o Options) *Transport {
	t := &Transport{
		Options: o, client: origin.NewClient(), queue: make(chan *outgoing, 256), inbox: make(chan mcp.Delivery), drained: make(chan struct{}),
		open: map[string][]*outgoing{}, params: map[string][]param{}, stopListen: func() {},
	}
	t.ctx, t.stop = context.WithCancel(context.Background())
	go t.dispatch()
	return t
}

// Send implements [mcp.Transport].
func (t *Transport) Send(message []byte) {
	m := t.register(t.ctx, message, nil)
	if m.method == "" && !m.requests {
		go t.exchange(m) // a response: what is ahead in the queue may be waiting for it
		return
	}
	select {
	case t.queue <- m:
	case <-t.ctx.Done():
	}
}

// dispatch starts requests side by side, but none before the handshake and the
// notifications that the client sent earlier have arrived.
func (t *Transport) dispatch() {
	for {
		select {
		case <-t.ctx.Done():
			return
		case m := <-t.queue:
			switch {
			case m == nil:
				close(t.drained)
			case m.method == "notifications/cancelled":
				t.cancel(m)
			case m.requests && m.method != "initialize":
				go t.exchange(m)
			default:
				go t.exchange(m)
				<-m.ctx.Done()
			}
		}
	}
}

// cancel gives up on a request. With no session, closing its stream says so.
func (t *Transport) cancel(m *outgoing) {
	if m.revision == "" {
		t.exchange(m)
	}
	m.finish()
	if request, last := t.settle(m.params.Get("requestId")); last {
		request.finish()
	}
}

// register notes the requests in a message.
func (t *Transport) register(ctx context.Context, message []byte, answer chan jsondoc.Value) *outgoing {
	m := &outgoing{body: message, answer: answer}
	m.ctx, m.finish = context.WithCancel(ctx)
	root, all := parse(message)
	m.method, m.params = root.Get("method").Text(), root.Get("params")
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, one := range all {
		if id := one.Get("id"); one.Get("method").Text() != "" && isID(id) {
			m.requests, m.unanswered = true, append(m.unanswered, id.Raw())
			t.open[mcp.IDKey(id)] = append(t.open[mcp.IDKey(id)], m)
		}
	}
	if revision := m.params.Get("_meta", "io.modelcontextprotocol/protocolVersion").Text(); revision >= revisionStateless && m.method != "initialize" {
		t.stateless = revision
	} else if m.requests {
		t.stateless = ""
	}
	if m.revision = t.stateless; m.method == "initialize" {
		t.handshake = string(m.params.Raw())
	}
	return m
}

// parse returns some JSON, and the messages in it.
func parse(data []byte) (root jsondoc.Value, messages []jsondoc.Value) {
	doc, err := jsondoc.Parse(data)
	if err != nil {
		return root, nil
	}
	if root = doc.Root(); root.Kind() == jsondoc.Array {
		return root, slices.Collect(root.Items())
	}
	return root, []jsondoc.Value{root}
}

func isID(v jsondoc.Value) bool { return v.Kind() == jsondoc.String || v.Kind() == jsondoc.Number }

// settle stops waiting for the answer to id. It returns what asked, if anything
// did, and whether that now waits for nothing.
func (t *Transport) settle(id jsondoc.Value) (m *outgoing, last bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := mcp.IDKey(id)
	if !isID(id) || len(t.open[key]) == 0 {
		return nil, false
	}
	m = t.open[key][0]
	t.forget(m, key)
	return m, len(m.unanswered) == 0
}

// forget takes one request of m off the books. The caller holds mu.
func (t *Transport) forget(m *outgoing, key string) {
	at := slices.Index(t.open[key], m)
	if t.open[key] = slices.Delete(t.open[key], at, at+1); len(t.open[key]) == 0 {
		delete(t.open, key)
	}
	at = slices.IndexFunc(m.unanswered, func(id []byte) bool { return keyOf(id) == key })
	m.unanswered = slices.Delete(m.unanswered, at, at+1)
}

func keyOf(id []byte) string {
	root, _ := parse(id)
	return mcp.IDKey(root)
}

// abandon stops waiting for the answers that m still lacks, and returns their ids.
func (t *Transport) abandon(m *outgoing) [][]byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	ids := slices.Clone(m.unanswered)
	for _, id := range ids {
		t.forget(m, keyOf(id))
	}
	return ids
}

// received passes on what the server sent, on whichever stream, and notes the
// answers in it.
func (t *Transport) received(data []byte) {
	var finished []*outgoing
	forClient := true
	_, messages := parse(data)
	for _, message := range messages {
		result := message.Get("result")
		if message.Get("jsonrpc").Text() != "2.0" || !result.Exists() && !message.Get("error").Exists() {
			continue
		}
		m, last := t.settle(message.Get("id"))
		switch {
		case m == nil:
			continue
		case m.method == "initialize" && result.Kind() == jsondoc.Object:
			t.mu.Lock()
			t.session = session{m.sessionID, result.Get("protocolVersion").Text()}
			t.mu.Unlock()
		case m.method == "tools/list":
			t.learn(result.Get("tools"))
		}
		if m.answer != nil {
			m.answer <- result
			forClient = false
		}
		if last {
			finished = append(finished, m)
		}
	}
	if forClient {
		t.deliver(mcp.Delivery{Data: data})
	}
	for _, m := range finished {
		m.answered.Store(true)
		m.finish()
	}
}

func (t *Transport) deliver(d mcp.Delivery) {
	select {
	case t.inbox <- d:
	case <-t.ctx.Done():
	}
}

// ask makes a request of the transport's own, and returns its result.
func (t *Transport) ask(ctx context.Context, method, params string) (jsondoc.Value, error) {
	id := strconv.Quote("centinela-http-" + rand.Text())
	m := t.register(ctx, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"method":%q,"params":%s}`, id, method, params), make(chan jsondoc.Value, 1))
	t.exchange(m)
	select {
	case result := <-m.answer:
		if result.Kind() == jsondoc.Object {
			return result, nil
		}
	default:
	}
	return jsondoc.Value{}, lang.Errorf("the server refused %s", "el servidor rechazó %s", method)
}

// Receive implements [mcp.Transport].
func (t *Transport) Receive() (mcp.Delivery, error) {
	select {
	case d := <-t.inbox:
		return d, nil
	case <-t.ctx.Done():
		return mcp.Delivery{}, io.EOF
	}
}

// CloseSend implements [mcp.Transport]. HTTP has no way to say so.
func (*Transport) CloseSend() {}

// Close implements [mcp.Transport], and tells the server that the session is over.
func (t *Transport) Close() int {
	t.closing.Do(func() {
		defer t.client.CloseIdleConnections()
		defer t.stop()
		ctx, cancel := context.WithTimeout(t.ctx, closeWait)
		defer cancel()
		select {
		case t.queue <- nil:
			select {
			case <-t.drained:
			case <-time.After(closeWait / 2):
			}
		default:
		}
		t.mu.Lock()
		s := t.session
		t.stopListen()
		t.mu.Unlock()
		if s.id != "" {
			if answer, _, err := t.try(ctx, http.MethodDelete, s.header(), nil); err == nil {
				_ = answer.Body.Close() // a server may refuse, and let it expire
			}
		}
	})
	return 0
}
