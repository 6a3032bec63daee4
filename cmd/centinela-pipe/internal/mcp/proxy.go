// Package mcp guards a Model Context Protocol server that speaks over standard
// input and output, for revisions 2024-11-05 to 2026-07-28.
//
// What the server says is scanned, and its results are wrapped; what the client
// calls goes through the gate. A message that needs no change passes byte for
// byte. Start with [Run]. docs/mcp.md says what happens to each kind of message.
package mcp

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/child"
	"centinela.example/centinela-pipe/pipeline"
)

// DefaultMaxMessage is the default of Options.MaxMessage.
const DefaultMaxMessage = 64 << 20

// How long a server has, after the client's input ends, to exit by itself, and to
// answer what it was still asked.
const (
	exitWait   = 2 * time.Second
	answerWait = time.Minute
)

// Options configure a proxy.
type Options struct {
	Session *pipeline.Session
	// Name is what the user calls the server. The policy trusts a server by this
	// name, never by the one that it gives itself.
	Name string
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
	server *lineWriter

	// mu guards the rest. It is held while a message is judged and never while one
	// is written, so a peer that stops reading cannot stall the other direction.
	mu        sync.Mutex
	handshake terms                     // what initialize agreed
	batches   bool                      // the client has sent a batch, so it can read one
	pending   map[string][]*request     // forwarded and unanswered, by idKey, oldest first
	tools     map[string]pipeline.Hints // by toolKey
	ruleGiven bool                      // in the server's instructions
	lastWrap  time.Time                 // of the latest wrapped result
	notes     []string                  // warnings that wait for a result to carry them

	ownPrefix string // of the ids of our questions; the server never sees it
	asked     int
	held      map[string]*heldCall // by the id of their question
	rounds    expiring[*round]     // by our requestState
	resumes   expiring[bool]       // the server's own rounds, by resumeKey: whether approved
	refused   expiring[refusedTask]
}

func newProxy(o Options, toClient, toServer io.Writer) *proxy {
	if o.MaxMessage == 0 {
		o.MaxMessage = DefaultMaxMessage
	}
	return &proxy{
		Options:   o,
		words:     wordsIn(o.Session.Lang()),
		now:       time.Now,
		client:    &lineWriter{w: toClient},
		server:    &lineWriter{w: toServer},
		pending:   map[string][]*request{},
		tools:     map[string]pipeline.Hints{},
		held:      map[string]*heldCall{},
		ownPrefix: "centinela-" + token() + "-",
	}
}

// Run relays between a client, at in and out, and a server whose standard input
// and output are pipes. It returns once the server has ended, with its status.
func Run(server *child.Process, in io.Reader, out io.Writer, o Options) (status int, err error) {
	p := newProxy(o, out, server.Stdin)
	failed := make(chan error, 2)
	go func() {
		err := p.relayClient(in)
		failed <- err
		_ = server.Stdin.Close()
		for deadline := time.Now().Add(answerWait); ; {
			idle := p.idle()
			select {
			case <-server.Done():
				return
			case <-time.After(exitWait):
			}
			if idle || err != nil || time.Now().After(deadline) {
				server.Stop()
				return
			}
		}
	}()
	err = p.relayServer(server.Stdout)
	_ = server.Stdin.Close()
	select {
	case <-server.Done():
	case <-time.After(exitWait):
		server.Stop()
	}
	status = server.Wait()
	p.client.close()
	select {
	case other := <-failed:
		err = errors.Join(err, other)
	default:
	}
	return status, err
}

func (p *proxy) idle() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.pending) == 0
}

// An outbox holds the messages that one incoming line gives rise to.
type outbox struct{ client, server [][]byte }

func (p *proxy) relayClient(in io.Reader) error {
	return p.relay(in, p.fromClient, func(message []byte) {
		// A server that has stopped reading is about to be heard ending.
		_ = p.server.write(message)
	})
}

func (p *proxy) relayServer(in io.Reader) error {
	// The server may be writing and not reading, so replies to it must not block
	// this side. One that floods us with bad requests loses some of the refusals.
	replies := make(chan []byte, 64)
	defer close(replies)
	go func() {
		for message := range replies {
			_ = p.server.write(message)
		}
	}()
	return p.relay(in, p.fromServer, func(message []byte) {
		select {
		case replies <- message:
		default:
		}
	})
}

func (p *proxy) relay(in io.Reader, handle func(line) outbox, toServer func([]byte)) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error, please report it: %v", cause)
		}
	}()
	for lines := newLineReader(in, p.MaxMessage); ; {
		l, err := lines.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		out := p.locked(handle, l)
		for _, message := range out.client {
			if err := p.client.write(message); err != nil {
				return fmt.Errorf("writing to the client: %w", err)
			}
		}
		for _, message := range out.server {
			toServer(message)
		}
	}
}

func (p *proxy) locked(handle func(line) outbox, l line) outbox {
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
