package mcp

import (
	"errors"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/child"
)

// A Transport carries messages to and from a server. One goroutine receives, and
// the other methods are safe for concurrent use.
type Transport interface {
	// Send passes on a message or a batch, and may keep it. A failure shows in Receive.
	Send(message []byte)
	// Receive waits for the server. It returns io.EOF once the server is gone.
	Receive() (Delivery, error)
	// CloseSend says that the client will send no more.
	CloseSend()
	// Close ends the connection, and returns the exit status for the proxy. It may
	// be called again.
	Close() int
}

// A Delivery is what a peer sent as one message, or word that none will come.
type Delivery struct {
	// Data belongs to the receiver.
	Data []byte
	// TooLong is set for a message past the limit, of which Data is at most an outline.
	TooLong bool
	// Err says why the requests in Unanswered, which holds their ids as JSON, will
	// get no answer. The agent reads it, so it must not quote the server.
	Err        error
	Unanswered [][]byte
}

// ErrTooLong is the [Delivery.Err] for an answer past the limit.
var ErrTooLong = errors.New("the message is too long")

// exitWait is how long a server that owes no answer has to exit by itself.
const exitWait = 2 * time.Second

type stdio struct {
	process *child.Process
	in      *lineWriter
	out     *lineReader
}

// Stdio returns the transport to a server whose standard input and output are
// pipes. limit is [Options.MaxMessage].
func Stdio(server *child.Process, limit int) Transport {
	return &stdio{server, &lineWriter{w: server.Stdin}, newLineReader(server.Stdout, limit)}
}

// Send ignores errors: a server that has stopped reading is about to be heard ending.
func (s *stdio) Send(message []byte)        { _ = s.in.write(message) }
func (s *stdio) Receive() (Delivery, error) { return s.out.next() }
func (s *stdio) CloseSend()                 { _ = s.process.Stdin.Close() }

func (s *stdio) Close() int {
	s.CloseSend()
	select {
	case <-s.process.Done():
	case <-time.After(exitWait):
		s.process.Stop()
	}
	return s.process.Wait()
}
