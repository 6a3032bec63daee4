package remote

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"

	"centinela.example/centinela-pipe/score/remote/internal/wire"
)

// pieceSize is the most text that a client puts in one message.
const pieceSize = 64 << 10

// A link is one connection of a client. One goroutine writes, one reads, and
// one watches for silence.
type link struct {
	client *Client
	ws     *websocket.Conn
	ctx    context.Context
	end    context.CancelCauseFunc
	scored bool // a verdict has come; the reader's until run returns

	mu      sync.Mutex
	limits  wire.Limits
	flights map[uint64]*flight
	heard   time.Time // when the server last answered a text

	text, packed, message []byte // the writer's buffers
}

// A flight is a request that is being sent or awaits its answer. It stays in
// link.flights until it is answered, and the writer reads its text only while
// it is there and under link.mu.
type flight struct {
	*request
	sent  int64     // bytes of text
	moved time.Time // when the latest piece was made
}

func newLink(c *Client, ws *websocket.Conn, limits wire.Limits) *link {
	l := &link{client: c, ws: ws, limits: limits, flights: map[uint64]*flight{}, text: make([]byte, pieceSize)}
	l.ctx, l.end = context.WithCancelCause(c.ctx)
	return l
}

// run returns once the connection has ended, with the reason if one is known.
func (l *link) run() Failure {
	var group sync.WaitGroup
	group.Go(func() { l.end(l.read()) })
	group.Go(l.write)
	l.watch()
	_ = l.ws.CloseNow() // Close would wait for a peer that may be silent
	group.Wait()
	why, _ := errors.AsType[Failure](context.Cause(l.ctx))
	return why
}

// unanswered returns the requests that an ended link still holds, oldest first.
func (l *link) unanswered() []*request {
	var lost []*request
	for _, f := range l.flights {
		lost = append(lost, f.request)
	}
	slices.SortFunc(lost, func(a, b *request) int { return cmp.Compare(a.id, b.id) })
	return lost
}

// watch fails the texts whose answers are overdue, and ends the link if the
// server has answered nothing else in that time.
func (l *link) watch() {
	patience := l.client.tuning.answer
	if within := l.client.options.AnswerWithin; within > 0 {
		patience = within + patience/5
	}
	ticker := time.NewTicker(patience / 8)
	defer ticker.Stop()
	for {
		select {
		case <-l.ctx.Done():
			return
		case <-ticker.C:
		}
		var overdue []*flight
		l.mu.Lock()
		silent := time.Since(l.heard) > patience
		for id, f := range l.flights {
			if time.Since(f.moved) > patience {
				overdue = append(overdue, f)
				delete(l.flights, id)
			}
		}
		l.mu.Unlock()
		if silent && len(overdue) > 0 {
			l.end(ErrTimeout)
		}
		for _, f := range overdue {
			l.client.finish(f.request, Verdict{}, ErrTimeout)
		}
		l.client.wake()
	}
}

func (l *link) read() error {
	for {
		_, message, err := l.ws.Read(context.Background()) // run closes the connection
		if errors.Is(err, websocket.ErrMessageTooBig) {
			return ErrProtocol
		} else if err != nil {
			return err
		}
		reply, err := wire.ParseReply(message)
		switch {
		case err != nil:
			return ErrProtocol
		case reply.Type == wire.TypeHello:
			l.mu.Lock()
			l.limits = *reply.Limits
			l.mu.Unlock()
		case reply.Type == wire.TypeScore:
			l.scored = true
			l.answer(reply.ID, verdictOf(&reply), nil)
		case reply.Type == wire.TypeError && reply.ID == 0:
			return refusal(reply.Code)
		case reply.Type == wire.TypeError:
			l.answer(reply.ID, Verdict{}, refusal(reply.Code))
		}
	}
}

// answer ends the flight with that id. Any other id is one that has timed out
// or was never sent.
func (l *link) answer(id uint64, v Verdict, err error) {
	l.mu.Lock()
	f := l.flights[id]
	if f != nil {
		full := len(l.flights) >= l.limits.InFlight
		delete(l.flights, id)
		l.heard = time.Now()
		if full {
			l.client.wake()
		}
	}
	l.mu.Unlock()
	if f != nil {
		l.client.finish(f.request, v, err)
	}
}

// write sends the queue. The protocol allows one text in pieces at a time, and
// short texts take turns with its pieces so that they do not wait for all of it.
//
// A failed write is left for the reader to notice, which first gets the answers
// and the reason that the server sent before it hung up.
func (l *link) write() {
	var long *flight
	for l.ctx.Err() == nil {
		f := l.next(long != nil)
		if f == nil && long == nil {
			select {
			case <-l.client.work:
			case <-l.ctx.Done():
			}
			continue
		}
		if f != nil {
			more, err := l.send(f, long != nil)
			if err != nil {
				return
			}
			if more {
				long = f
			}
		}
		if long != nil {
			more, err := l.send(long, false)
			if err != nil {
				return
			}
			if !more {
				long = nil
			}
		}
	}
}

// room is the most text that fits one message. The caller holds l.mu.
func (l *link) room() int {
	return min(pieceSize, l.limits.Decompressed, l.limits.Message-wire.MaxHeader)
}

// next turns the oldest queued request into a flight, if the server has room
// for it. With short set, it takes only one that fits a single message.
func (l *link) next(short bool) *flight {
	for {
		l.mu.Lock()
		var r *request
		if len(l.flights) < l.limits.InFlight {
			size := int64(math.MaxInt64)
			if short {
				size = int64(l.room())
			}
			r = l.client.take(size)
		}
		if r != nil && r.text.Size() > l.limits.Text {
			l.mu.Unlock()
			l.client.finish(r, Verdict{}, ErrTextTooLarge)
			continue
		}
		var f *flight
		if r != nil {
			r.sends++
			f = &flight{request: r, moved: time.Now()}
			l.flights[r.id] = f
		}
		l.mu.Unlock()
		return f
	}
}

// send writes the next piece of f and reports whether more remain. With whole
// set, f goes in one message even if the limits have just shrunk.
func (l *link) send(f *flight, whole bool) (more bool, err error) {
	piece, ok, err := l.cut(f, whole)
	if err != nil {
		l.answer(f.id, Verdict{}, ErrSpool)
	}
	if !ok {
		return false, nil
	}
	l.packed = piece.Compress(l.packed)
	l.message = piece.Append(l.message[:0])
	return !piece.Last, l.ws.Write(context.Background(), websocket.MessageBinary, l.message)
}

// cut copies the next piece of f into the writer's buffer, unless f has ended.
func (l *link) cut(f *flight, whole bool) (p wire.Piece, ok bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.flights[f.id] != f {
		return p, false, nil
	}
	buffer := l.text
	if !whole {
		buffer = buffer[:l.room()]
	}
	data, err := f.text.Piece(f.sent, buffer)
	if err != nil {
		return p, false, err
	}
	options := &l.client.options
	p = wire.Piece{ID: f.id, First: f.sent == 0, Tool: f.tool, Vouched: options.VouchTools, Data: buffer[:copy(buffer, data)]}
	f.sent += int64(len(data))
	f.moved = time.Now()
	p.Last = f.sent == f.text.Size()
	if options.AnswerWithin > 0 {
		p.Wait = max(options.AnswerWithin-f.moved.Sub(f.queued), time.Millisecond)
	}
	return p, true, nil
}
