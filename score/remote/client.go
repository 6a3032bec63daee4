package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"centinela.example/centinela-pipe/score/remote/internal/spool"
)

// ClientOptions configure a [Client]. Only URL is required.
type ClientOptions struct {
	// URL is the gateway's ws:// or wss:// address. Without a path, /v1/score
	// is assumed.
	URL string
	// Token is the gateway's scoring token.
	Token string
	// TLS replaces the default settings for wss://.
	TLS *tls.Config
	// AllowPlaintext permits ws:// beyond loopback.
	AllowPlaintext bool
	// Wait is how long [Text.Send] waits for room in a full queue.
	Wait time.Duration
	// AnswerWithin asks the gateway to answer each text within this time, with
	// as much as its model has read by then. Zero leaves that to the gateway.
	AnswerWithin time.Duration
	// VouchTools says that tool names come from the agent's own program, and
	// not from tool output or a tool's server. A gateway applies a tool's laxer
	// settings only then.
	VouchTools bool
}

// tuning holds a client's bounds, which tests shrink.
type tuning struct {
	texts, memory          int
	disk                   int64
	dial, answer           time.Duration
	minBackoff, maxBackoff time.Duration
}

func defaultTuning() tuning {
	return tuning{
		texts: 8192, memory: 8 << 20, disk: 512 << 20,
		dial: 5 * time.Second, answer: 70 * time.Second,
		minBackoff: 100 * time.Millisecond, maxBackoff: 3 * time.Second,
	}
}

const (
	// redials is how often a client that lost a working connection dials again
	// before it gives up on its queue. A load balancer may take a try or two to
	// reach a live replica.
	redials = 3
	// maxSends is how many connections one text is tried on, so that a text
	// which brings a gateway down does not do so for ever.
	maxSends = 3
)

// A Client sends texts to a gateway over one connection, which it opens on first
// use. It holds at most 8,192 texts, 8 MiB of them in memory and 512 MiB in
// temporary files. While the gateway is down, texts fail at once and are not
// copied. It is safe for concurrent use.
type Client struct {
	options ClientOptions
	tuning  tuning
	dialer  *dialer
	disk    spool.Disk

	start   sync.Once
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	// down is the already failed text that Open hands out while there is no
	// hope of a connection. It changes only under mu.
	down atomic.Pointer[Text]
	work chan struct{} // wakes the connection's writer

	mu     sync.Mutex
	queue  []*request    // not yet sent, oldest first
	texts  int           // queued or in flight
	memory int           // held by those texts
	room   chan struct{} // closed when one of them ends; nil if nobody waits
	lastID uint64
}

// A request is a text between Send and its outcome. It has one owner at a time:
// the queue, or the link that is sending it.
type request struct {
	id     uint64
	tool   string
	text   *spool.Spool
	done   func(Verdict, error)
	queued time.Time
	sends  int
}

// NewClient checks the options and returns a client, without connecting.
func NewClient(o ClientOptions) (*Client, error) { return newClient(o, defaultTuning()) }

func newClient(o ClientOptions, t tuning) (*Client, error) {
	d, err := newDialer(&o)
	if err != nil {
		return nil, err
	}
	c := &Client{options: o, tuning: t, dialer: d, work: make(chan struct{}, 1)}
	c.disk.Limit = t.disk
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c, nil
}

// Close drops the connection at once and fails the texts that have no verdict
// yet with [ErrClosed]. Do not call it from a text's done function.
func (c *Client) Close() error {
	c.start.Do(func() {})
	c.cancel()
	c.running.Wait()
	c.giveUp(ErrClosed)
	return nil
}

// A Text is one text on its way to the gateway: write it, then call Send or
// Abort, once. It is not safe for concurrent use.
type Text struct {
	client *Client
	spool  *spool.Spool // nil once err is set
	err    error
}

// Open starts a text.
func (c *Client) Open() *Text {
	if failed := c.down.Load(); failed != nil {
		return failed
	}
	return &Text{client: c, spool: spool.New(&c.disk)}
}

// Write adds p to the text. It never fails: Send reports what went wrong.
func (t *Text) Write(p []byte) (int, error) {
	if t.spool == nil {
		return len(p), nil
	}
	t.client.connect()
	if err := t.spool.Append(p); errors.Is(err, spool.ErrFull) {
		t.drop(ErrQueueFull)
	} else if err != nil {
		t.drop(ErrSpool)
	}
	return len(p), nil
}

// Abort discards the text.
func (t *Text) Abort() {
	if t.spool != nil {
		t.drop(ErrClosed)
	}
}

func (t *Text) drop(why Failure) {
	t.spool.Release()
	t.spool, t.err = nil, why
}

// Send queues the text as a result of tool. It blocks only when the queue is
// full, for [ClientOptions.Wait] at most. Done is called exactly once, with a
// verdict or a [Failure]: maybe before Send returns, maybe from another
// goroutine. No other answer is read while it runs.
func (t *Text) Send(tool string, done func(Verdict, error)) {
	if t.spool == nil {
		done(Verdict{}, t.err)
		return
	}
	r := &request{tool: tool, text: t.spool, done: done, queued: time.Now()}
	t.spool, t.err = nil, ErrClosed
	t.client.connect()
	if err := t.client.enqueue(r); err != nil {
		r.text.Release()
		done(Verdict{}, err)
	}
}

func (c *Client) connect() { c.start.Do(func() { c.running.Go(c.run) }) }

func (c *Client) enqueue(r *request) error {
	var expired <-chan time.Time
	for {
		room, err := c.offer(r)
		if room == nil {
			return err
		}
		if expired == nil {
			expired = time.After(c.options.Wait)
		}
		select {
		case <-room:
		case <-expired:
			return ErrTimeout
		}
	}
}

// offer queues r, fails, or returns a channel to wait on before trying again.
func (c *Client) offer(r *request) (<-chan struct{}, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if failed := c.down.Load(); failed != nil {
		return nil, failed.err
	}
	if c.texts >= c.tuning.texts || c.texts > 0 && c.memory+r.text.Memory() > c.tuning.memory {
		if c.options.Wait <= 0 {
			return nil, ErrQueueFull
		}
		if c.room == nil {
			c.room = make(chan struct{})
		}
		return c.room, nil
	}
	c.lastID++
	r.id = c.lastID
	c.texts++
	c.memory += r.text.Memory()
	c.queue = append(c.queue, r)
	c.wake()
	return nil, nil
}

func (c *Client) wake() {
	select {
	case c.work <- struct{}{}:
	default:
	}
}

// take removes the oldest queued request if it is at most size bytes long.
func (c *Client) take(size int64) *request {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.queue) == 0 || c.queue[0].text.Size() > size {
		return nil
	}
	r := c.queue[0]
	c.queue[0], c.queue = nil, c.queue[1:]
	return r
}

// finish ends a request that the caller owns.
func (c *Client) finish(r *request, v Verdict, err error) {
	memory := r.text.Memory()
	r.text.Release()
	c.mu.Lock()
	c.texts--
	c.memory -= memory
	if c.room != nil {
		close(c.room)
		c.room = nil
	}
	c.mu.Unlock()
	r.done(v, err)
}

// giveUp fails the queue, and every new text until the next connection.
func (c *Client) giveUp(why Failure) {
	c.mu.Lock()
	c.down.Store(&Text{err: why})
	queue := c.queue
	c.queue = nil
	c.mu.Unlock()
	for _, r := range queue {
		c.finish(r, Verdict{}, why)
	}
}

// retry puts the requests of a lost connection back at the head of the queue.
func (c *Client) retry(lost []*request, why Failure) {
	var again []*request
	for _, r := range lost {
		if r.sends < maxSends {
			again = append(again, r)
		} else {
			c.finish(r, Verdict{}, why)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queue = append(again, c.queue...)
}

// run keeps a connection up until the client is closed.
func (c *Client) run() {
	// Only a connection that proves itself resets the backoff. Otherwise a peer
	// that accepts and hangs up would be dialled in a tight loop.
	backoff, chances := c.tuning.minBackoff, 0
	for {
		worked, why := c.converse()
		if c.ctx.Err() != nil {
			return
		}
		if worked {
			backoff, chances = c.tuning.minBackoff, redials
		}
		var pause time.Duration
		if chances > 0 && why != ErrTimeout {
			pause = time.Duration(redials-chances) * c.tuning.minBackoff / 2
			chances--
		} else {
			c.giveUp(why)
			pause = backoff/2 + rand.N(backoff/2) //nolint:gosec // jitter
			backoff, chances = min(2*backoff, c.tuning.maxBackoff), 0
		}
		select {
		case <-time.After(pause):
		case <-c.ctx.Done():
			return
		}
	}
}

// converse makes one connection and uses it until it ends. It reports whether
// the connection was a sound one, and why it ended.
func (c *Client) converse() (worked bool, why Failure) {
	ctx, cancel := context.WithTimeout(c.ctx, c.tuning.dial)
	ws, limits, why := c.dialer.dial(ctx)
	cancel()
	if why != "" {
		return false, why
	}
	c.mu.Lock()
	c.down.Store(nil)
	c.mu.Unlock()

	began := time.Now()
	l := newLink(c, ws, limits)
	why = cmp.Or(l.run(), ErrUnreachable)
	c.retry(l.unanswered(), why)
	return why != ErrProtocol && (l.scored || time.Since(began) > c.tuning.maxBackoff), why
}
