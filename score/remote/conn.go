package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"centinela.example/centinela-pipe/score/remote/internal/wire"
)

// A conn is one connection of a server.
type conn struct {
	server  *Server
	ws      *websocket.Conn
	limiter *rate.Limiter

	inFlight atomic.Int32
	answers  sync.WaitGroup // the texts that Finish has been called on
	// wanted ends when answers are needed at once, or not at all.
	wanted context.Context

	// mu is held while a message is handled, so that drain can wait for it.
	mu       sync.Mutex
	draining bool
	limits   Limits // as last announced
	long     *text  // the text that is arriving in pieces
}

// A text is a request whose last piece has not been handled yet.
type text struct {
	id      uint64
	reading Reading
	size    int64
}

// buffers are held only while a message is handled, so idle connections are cheap.
type buffers struct {
	message bytes.Buffer
	text    []byte
}

var bufferPool = sync.Pool{New: func() any { return new(buffers) }}

func (c *conn) serve() {
	wanted, hurry := context.WithCancel(c.server.stopping)
	c.wanted = wanted
	gone := make(chan struct{})
	var keeper sync.WaitGroup
	defer func() {
		hurry()
		close(gone)
		_ = c.ws.CloseNow()
		keeper.Wait()
		c.abandon()
		c.answers.Wait()
	}()
	defer context.AfterFunc(c.server.killed, func() { _ = c.ws.CloseNow() })()
	keeper.Go(func() { c.keep(gone) })

	c.ws.SetReadLimit(-1) // receive has the limit, and can say what it is
	c.announce()
	for {
		err := c.receive()
		if why, ok := errors.AsType[Failure](err); ok {
			c.refuse(0, why)
			status := websocket.StatusProtocolError
			if why == ErrMessageTooLarge {
				status = websocket.StatusMessageTooBig
			}
			_ = c.ws.Close(status, string(why))
		}
		if err != nil {
			return
		}
	}
}

// keep pings the client, which finds dead peers and keeps load balancers from
// closing an idle connection, and drains the connection when the server stops.
func (c *conn) keep(gone <-chan struct{}) {
	ticker := time.NewTicker(c.server.patience)
	defer ticker.Stop()
	for {
		select {
		case <-gone:
			return
		case <-c.server.stopping.Done():
			c.drain()
			return
		case <-ticker.C:
			ctx, cancel := context.WithTimeout(c.wanted, c.server.patience)
			err := c.ws.Ping(ctx)
			cancel()
			if err != nil && c.wanted.Err() == nil {
				_ = c.ws.CloseNow()
			}
		}
	}
}

func (c *conn) drain() {
	c.mu.Lock()
	c.draining = true
	c.mu.Unlock()
	c.answers.Wait()
	_ = c.ws.Close(websocket.StatusGoingAway, "shutting down")
}

// announce sends a hello if the limits have changed since the last one.
func (c *conn) announce() {
	limits := c.server.backend.Limits()
	if limits == c.limits {
		return
	}
	c.limits = limits
	c.reply(&wire.Reply{Type: wire.TypeHello, Version: wire.Version, Limits: &wire.Limits{
		Message: limits.MessageBytes, Decompressed: limits.DecompressedBytes, Text: limits.TextBytes, InFlight: maxInFlight,
	}})
}

// receive reads and handles one message. Any error ends the connection, and a
// Failure is told to the client first.
func (c *conn) receive() error {
	ctx := context.Background()
	if c.long != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.server.patience)
		defer cancel()
	}
	kind, reader, err := c.ws.Reader(ctx)
	if err != nil {
		return err
	}
	c.announce()
	b := bufferPool.Get().(*buffers)
	defer bufferPool.Put(b)
	b.message.Reset()
	if _, err := b.message.ReadFrom(io.LimitReader(reader, int64(c.limits.MessageBytes)+1)); err != nil {
		return err
	}
	if b.message.Len() > c.limits.MessageBytes {
		return ErrMessageTooLarge
	}
	parse := wire.ParseBinary
	if kind == websocket.MessageText {
		parse = wire.ParseJSON
	}
	piece, err := parse(b.message.Bytes())
	if err != nil {
		return ErrProtocol
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.draining {
		c.handle(&piece, b)
	}
	return nil
}

// handle feeds a piece to its text, or refuses the text.
func (c *conn) handle(p *wire.Piece, b *buffers) {
	t := c.long
	if p.First {
		var why Failure
		if t, why = c.begin(p); why != "" {
			c.refuse(p.ID, why)
			return
		}
	} else if t == nil || t.id != p.ID {
		return // the rest of a text that was refused
	}
	why := c.feed(t, p, b)
	if t == c.long && (p.Last || why != "") {
		c.long = nil
		<-c.server.longTexts
	}
	switch {
	case why != "":
		t.reading.Abort()
		c.refuse(t.id, why)
	case p.Last:
		c.inFlight.Add(1)
		c.answers.Add(1)
		t.reading.Finish(c.wanted, func(v Verdict) {
			defer c.answers.Done()
			c.inFlight.Add(-1)
			c.reply(v.reply(t.id))
		})
	}
}

func (c *conn) begin(p *wire.Piece) (*text, Failure) {
	if !p.Last {
		c.abandon()
	}
	if c.inFlight.Load() >= maxInFlight {
		return nil, ErrBusy
	}
	if !c.withinRate() {
		return nil, ErrRateLimited
	}
	t := &text{id: p.ID}
	if !p.Last {
		select {
		case c.server.longTexts <- struct{}{}:
			c.long = t
		default:
			return nil, ErrBusy
		}
	}
	t.reading = c.server.backend.Open(Request{Tool: p.Tool, Vouched: p.Vouched, Wait: p.Wait})
	return t, ""
}

func (c *conn) withinRate() bool {
	n := c.limits.TextsPerSecond
	if n == 0 {
		return true
	}
	if c.limiter.Burst() != n {
		c.limiter.SetLimit(rate.Limit(n))
		c.limiter.SetBurst(n)
	}
	return c.limiter.Allow()
}

func (c *conn) feed(t *text, p *wire.Piece, b *buffers) Failure {
	var err error
	if b.text, err = p.Decompress(b.text, c.limits.DecompressedBytes); errors.Is(err, wire.ErrTooLarge) {
		return ErrDecompressedTooLarge
	} else if err != nil {
		return ErrProtocol
	}
	if t.size += int64(len(p.Data)); t.size > c.limits.TextBytes {
		return ErrTextTooLarge
	}
	if _, err := t.reading.Write(p.Data); err != nil {
		return ErrBusy
	}
	return ""
}

// abandon forgets the text that was arriving in pieces, if there is one.
func (c *conn) abandon() {
	if c.long != nil {
		c.long.reading.Abort()
		c.long = nil
		<-c.server.longTexts
	}
}

// refuse tells the client why a text, or with id 0 the connection, is refused.
func (c *conn) refuse(id uint64, why Failure) {
	c.server.backend.Refused(why)
	message := why.Error()
	if why == ErrProtocol {
		message = "the message does not follow " + wire.Subprotocol
	}
	c.reply(&wire.Reply{Type: wire.TypeError, ID: id, Code: string(why), Message: message})
}

// reply may be called from any goroutine. A client that does not read its
// answers loses its connection.
func (c *conn) reply(r *wire.Reply) {
	message, err := r.Encode()
	if err == nil {
		ctx, cancel := context.WithTimeout(context.Background(), c.server.patience)
		defer cancel()
		err = c.ws.Write(ctx, websocket.MessageText, message)
	}
	if err != nil {
		_ = c.ws.CloseNow()
	}
}
