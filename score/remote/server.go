package remote

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"centinela.example/centinela-pipe/score/remote/internal/wire"
)

// Limits bound what clients can ask of a [Server]. The sizes must be at least
// 1,024.
type Limits struct {
	MessageBytes      int   // of one WebSocket message
	DecompressedBytes int   // of one compressed piece
	TextBytes         int64 // of all the pieces of a text
	Connections       int
	TextsPerSecond    int // from one IP address, in bursts of as many; 0 is no limit
}

// A Request is what a client says about a text.
type Request struct {
	// Tool names the tool that returned the text. Unless Vouched is set, the
	// tool's own output may have chosen the name.
	Tool    string
	Vouched bool
	// Wait is how soon the client needs the answer, or 0 if it did not say.
	Wait time.Duration
}

// A Backend scores texts for a [Server]. Its methods are called concurrently.
type Backend interface {
	// Limits returns the limits in force. It is called for every message, so a
	// change reaches open connections.
	Limits() Limits
	// Open starts on a text.
	Open(Request) Reading
	// Refused is told of every refusal.
	Refused(Failure)
}

// A Reading is one text being scored. It is written to, and then gets one call
// of Finish or Abort.
type Reading interface {
	io.Writer
	// Finish calls done once, before it returns or from another goroutine. When
	// ctx ends it should answer at once with what it has.
	Finish(ctx context.Context, done func(Verdict))
	Abort()
}

const (
	// maxInFlight is the number of unanswered texts that a connection may have.
	maxInFlight = 256
	// maxLongTexts is the number of texts that may be arriving in pieces, over
	// all connections. Each holds a Reading for as long as its client takes.
	maxLongTexts = 64
)

// A Server answers the scoring protocol. It refuses pages of other origins, but
// checks no token.
type Server struct {
	backend   Backend
	longTexts chan struct{}
	// patience bounds a write, a ping, and the gap between a text's pieces.
	patience time.Duration

	stopping context.Context
	stop     context.CancelFunc
	killed   context.Context
	kill     context.CancelFunc
	open     sync.WaitGroup

	mu          sync.Mutex
	connections int
	peers       map[string]*peer
	sweepAt     int // size of peers at which idle ones are forgotten
}

// A peer is one IP address.
type peer struct {
	limiter     *rate.Limiter
	connections int
}

// NewServer returns a server that scores with b.
func NewServer(b Backend) *Server {
	s := &Server{backend: b, longTexts: make(chan struct{}, maxLongTexts), patience: 30 * time.Second, peers: map[string]*peer{}}
	s.stopping, s.stop = context.WithCancel(context.Background())
	s.killed, s.kill = context.WithCancel(context.Background())
	return s
}

// Connections returns the number of open connections.
func (s *Server) Connections() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.connections
}

// Shutdown refuses new connections, answers the texts that have arrived whole,
// and closes each connection, whose client then sends the rest elsewhere. If
// ctx ends first, it drops the connections and returns ctx's error.
func (s *Server) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	defer context.AfterFunc(ctx, s.kill)()
	s.open.Wait()
	return ctx.Err()
}

// ServeHTTP upgrades the request to a WebSocket and serves it until it closes.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !offersVersion(r) {
		s.backend.Refused(ErrProtocol)
		http.Error(w, "this gateway speaks the WebSocket subprotocol "+wire.Subprotocol, http.StatusBadRequest)
		return
	}
	p, why := s.admit(r.RemoteAddr)
	if why != "" {
		s.backend.Refused(why)
		status := http.StatusServiceUnavailable
		if why == ErrTooManyConnections {
			status = http.StatusTooManyRequests
		}
		w.Header().Set("Retry-After", "1")
		http.Error(w, why.Error(), status)
		return
	}
	defer s.leave(p)
	// Per-message deflate stays off: it would expand data before any limit of
	// ours saw it, and costs memory on every connection.
	ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{wire.Subprotocol}})
	if err != nil {
		return // Accept has answered
	}
	(&conn{server: s, ws: ws, limiter: p.limiter}).serve()
}

// offersVersion reports whether the client named our version of the protocol,
// or named none, which means version 1.
func offersVersion(r *http.Request) bool {
	offered := strings.Join(r.Header.Values("Sec-WebSocket-Protocol"), ",")
	for name := range strings.SplitSeq(offered, ",") {
		if strings.TrimSpace(name) == wire.Subprotocol {
			return true
		}
	}
	return offered == ""
}

func (s *Server) admit(address string) (*peer, Failure) {
	limits := s.backend.Limits()
	host, _, _ := net.SplitHostPort(address)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping.Err() != nil {
		return nil, ErrNotReady
	}
	if s.connections >= limits.Connections {
		return nil, ErrTooManyConnections
	}
	if len(s.peers) >= s.sweepAt {
		// A peer outlives its connections until its bucket is full again, or
		// reconnecting would be a way round the rate.
		for host, p := range s.peers {
			if p.connections == 0 && p.limiter.Tokens() >= float64(p.limiter.Burst()) {
				delete(s.peers, host)
			}
		}
		s.sweepAt = 2*len(s.peers) + 64
	}
	p := s.peers[host]
	if p == nil {
		p = &peer{limiter: rate.NewLimiter(rate.Limit(limits.TextsPerSecond), limits.TextsPerSecond)}
		s.peers[host] = p
	}
	p.connections++
	s.connections++
	s.open.Add(1)
	return p, ""
}

func (s *Server) leave(p *peer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.connections--
	s.connections--
	s.open.Done()
}
