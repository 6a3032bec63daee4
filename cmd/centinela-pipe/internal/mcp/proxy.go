// Package mcp guards a Model Context Protocol server, of revisions 2024-11-05 to
// 2026-07-28, for a client that speaks over standard input and output.
//
// What the server says is scanned, and its results are wrapped; what the client
// calls goes through the gate. A message that needs no change passes byte for
// byte. Start with [Run]. docs/mcp.md says what happens to each kind of message.
package mcp

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/pipeline"
)

// DefaultMaxMessage is the default of Options.MaxMessage.
const DefaultMaxMessage = 64 << 20

// answerWait is how long a server has, after the client's input ends, to answer
// what it was still asked.
const answerWait = time.Minute

// Options configure a proxy.
type Options struct {
	// Session is the first conversation's, and keeps the pins.
	Session *pipeline.Session
	// Follow, if set, names the session of the conversation that a request belongs
	// to. args is the canonical JSON of a tool's arguments, and "" for any other
	// request. Open opens a session other than SessionName, which is the first's.
	Follow      func(args string) string
	Open        func(name string) (*pipeline.Session, error)
	SessionName string
	// Name is what the user calls the server. The policy trusts a server by this
	// name, never by the one that it gives itself.
	Name string
	// Named says that the user gave that name, so that the host knows it too.
	Named bool
	// Instance tells it from others of that name, for the human and for approvals.
	Instance string
	// Identity tells this server from every other, for pinning its tools.
	Identity string
	// Dir is the folder that the server runs in.
	Dir string
	// PinDir is where pins outlive the session. Empty means nowhere.
	PinDir string
	// KeepStructured leaves structuredContent and outputSchema in place.
	KeepStructured bool
	// Hold never asks through the client, even if it offers elicitation.
	Hold bool
	// MaxMessage is the length in bytes of the longest message that is relayed.
	MaxMessage int
	// Log receives lines for the human.
	Log io.Writer
}

// A proxy is the state of one connection.
type proxy struct {
	Options
	words  *words
	now    func() time.Time
	client *lineWriter

	// mu guards the rest. It is held while a message is judged and never while one
	// is written, so a peer that stops reading cannot stall the other direction.
	mu        sync.Mutex
	handshake terms                     // what initialize agreed
	batches   bool                      // the client has sent a batch, so it can read one
	pending   map[string][]*request     // forwarded and unanswered, by IDKey, oldest first
	tools     map[string]pipeline.Hints // by toolKey
	listed    map[string]bool           // the digests of its resources' addresses
	notes     []string                  // warnings that wait for a result to carry them

	first, current *conversation // current is that of the latest request
	others         []*conversation
	standing       *pipeline.Cause // a taint for every conversation

	ownPrefix string // of the ids of our questions; the server never sees it
	asked     int
	held      map[string]*heldCall // by the id of their question
	rounds    expiring[*round]     // by our requestState
	resumes   expiring[bool]       // the server's own rounds, by resumeKey: whether approved
	refused   expiring[refusedTask]
}

func newProxy(o Options, toClient io.Writer) *proxy {
	if o.MaxMessage == 0 {
		o.MaxMessage = DefaultMaxMessage
	}
	first := &conversation{Session: o.Session, name: o.SessionName}
	return &proxy{
		Options:   o,
		words:     lang.Pick(lang.Lang(o.Session.Lang()), &english, &spanish),
		now:       time.Now,
		client:    &lineWriter{w: toClient},
		first:     first,
		current:   first,
		listed:    map[string]bool{},
		pending:   map[string][]*request{},
		tools:     map[string]pipeline.Hints{},
		held:      map[string]*heldCall{},
		ownPrefix: "centinela-" + token() + "-",
	}
}

// Run relays between a client, at in and out, and a server. It returns once the
// server is gone, with the transport's status.
func Run(server Transport, in io.Reader, out io.Writer, o Options) (status int, err error) {
	p := newProxy(o, out)
	fromClient, fromServer := p.fromClient, p.fromServer
	if o.Session.Disabled() {
		fromClient, fromServer = p.passFromClient, p.passFromServer
	}
	failed, gone := make(chan error, 1), make(chan struct{})
	go func() {
		err := p.relay(newLineReader(in, p.MaxMessage).next, fromClient, server.Send)
		failed <- err
		server.CloseSend()
		for deadline := time.Now().Add(answerWait); err == nil && !p.idle() && time.Now().Before(deadline); {
			select {
			case <-gone:
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
		server.Close()
	}()
	err = p.relayServer(server, fromServer)
	close(gone)
	status = server.Close()
	p.client.close()
	p.closeOthers()
	select {
	case other := <-failed:
		err = errors.Join(err, other)
	default:
	}
	return status, err
}

// idle reports whether the server owes no answer. A subscription never gets one.
func (p *proxy) idle() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, queue := range p.pending {
		if slices.ContainsFunc(queue, func(r *request) bool { return r.method != "subscriptions/listen" }) {
			return false
		}
	}
	return true
}

// An outbox holds the messages that one incoming line gives rise to.
type outbox struct{ client, server [][]byte }

func (p *proxy) relayServer(server Transport, handle func(Delivery) outbox) error {
	// The server may be writing and not reading, so replies to it must not block
	// this side. One that floods us with bad requests loses some of the refusals.
	replies := make(chan []byte, 64)
	defer close(replies)
	go func() {
		for message := range replies {
			server.Send(message)
		}
	}()
	return p.relay(server.Receive, handle, func(message []byte) {
		select {
		case replies <- message:
		default:
		}
	})
}

func (p *proxy) relay(next func() (Delivery, error), handle func(Delivery) outbox, toServer func([]byte)) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = lang.Errorf("internal error, please report it: %v", "error interno; por favor, infórmanos de él: %v", cause)
		}
	}()
	for {
		l, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		out := p.locked(handle, l)
		for _, message := range out.client {
			if err := p.client.write(message); err != nil {
				return lang.Errorf("writing to the client: %w", "al escribir al cliente: %w", err)
			}
		}
		for _, message := range out.server {
			toServer(message)
		}
	}
}

// With the guard off, a remote server still needs the relay. It then only notes
// which requests are open, to give them an error if the connection is lost.

func (p *proxy) passFromClient(l Delivery) outbox {
	messages, _, readable := parseLine(l)
	if !readable {
		return p.fromClient(l)
	}
	for _, m := range messages {
		if m.kind == isRequest {
			p.await(IDKey(m.id), &request{id: m.id.Raw(), method: m.method, conversation: p.first})
		} else if m.method == "notifications/cancelled" {
			p.settle(m.params.Get("requestId"))
		}
	}
	return outbox{server: [][]byte{l.Data}}
}

func (p *proxy) passFromServer(l Delivery) outbox {
	messages, _, readable := parseLine(l)
	if !readable {
		return p.fromServer(l)
	}
	for _, m := range messages {
		if m.kind == isResponse {
			p.settle(m.id)
		}
	}
	return outbox{client: [][]byte{l.Data}}
}

func (p *proxy) locked(handle func(Delivery) outbox, l Delivery) outbox {
	p.mu.Lock()
	defer p.mu.Unlock()
	return handle(l)
}

// logf writes a line for the human. Untrusted text must come quoted.
func (p *proxy) logf(format string, args ...any) {
	_, _ = fmt.Fprintf(p.Log, "centinela-pipe: %s: %s\n", p.Name, fmt.Sprintf(format, args...))
}

// tell passes on to the human what a report has for them.
func (p *proxy) tell(report pipeline.Report) {
	if report.Alert != "" {
		_, _ = fmt.Fprintln(p.Log, report.Alert)
	}
	for _, event := range report.Events {
		if event.Message != "" {
			p.logf("%s", event.Message)
		}
	}
}
