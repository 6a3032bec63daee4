package gateway

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"centinela.example/centinela-pipe/frame"
)

const (
	// maxLines bounds the reply, in which a short call may get a long question.
	maxLines = 10_000
	// maxRunning is how many requests are worked on at once, at about 1 MiB each.
	maxRunning = 64
	// maxHeld bounds the bodies in memory, unless a few of the largest are more.
	maxHeld = 64 << 20
	// requestOverhead is what a request counts for without its body.
	requestOverhead = 16 << 10
	zstdWindow      = 8 << 20
	// maxQueueTime is how long a request waits for its turn.
	maxQueueTime = time.Minute
)

// An admission bounds what conversations take of a replica.
type admission struct {
	running chan struct{}
	held    atomic.Int64
	maxHeld int64

	mu      sync.Mutex
	turns   map[string]*turn         // by session, while it has requests
	rates   map[string]*rate.Limiter // by IP address
	sweepAt int                      // size of rates at which idle ones are forgotten
}

type turn struct {
	taken    chan struct{}
	requests int
}

func (a *admission) init(maxBody int64) {
	a.running, a.maxHeld = make(chan struct{}, maxRunning), max(maxHeld, 4*maxBody)
	a.turns, a.rates = map[string]*turn{}, map[string]*rate.Limiter{}
}

func busy() error {
	return refuse(http.StatusServiceUnavailable, "busy", "the gateway has too much in hand: try again, or add a replica",
		"la pasarela está saturada: vuelve a intentarlo o añade una réplica")
}

// inTurn runs work once the session's earlier requests to this replica are done,
// as lines on one input would be, and there is room.
func (q *request) inTurn(work func() error) error {
	a, name := &q.admission, q.options.Name
	a.mu.Lock()
	t := a.turns[name]
	if t == nil {
		t = &turn{taken: make(chan struct{}, 1)}
		a.turns[name] = t
	}
	t.requests++
	a.mu.Unlock()
	defer func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		if t.requests--; t.requests == 0 {
			delete(a.turns, name)
		}
	}()

	ctx, cancel := context.WithTimeout(q.http.Context(), maxQueueTime)
	defer cancel()
	for _, places := range []chan struct{}{t.taken, a.running} {
		select {
		case places <- struct{}{}:
			defer func() { <-places }()
		case <-ctx.Done():
			return busy()
		}
	}
	return work()
}

// admitRate counts lines against guard_config's rate for the client's address.
func (q *request) admitRate(lines int) error {
	limit := q.guard.Config.Limits.TextsPerSecond
	if limit == 0 {
		return nil
	}
	host, _, _ := net.SplitHostPort(q.http.RemoteAddr)
	a := &q.admission
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.rates) >= a.sweepAt {
		for host, limiter := range a.rates {
			if limiter.Tokens() >= float64(limiter.Burst()) {
				delete(a.rates, host)
			}
		}
		a.sweepAt = 2*len(a.rates) + 64
	}
	if a.rates[host] == nil || a.rates[host].Burst() != limit {
		a.rates[host] = rate.NewLimiter(rate.Limit(limit), limit)
	}
	if a.rates[host].AllowN(time.Now(), lines) {
		return nil
	}
	return refuse(http.StatusTooManyRequests, "rate_limited",
		"more than %d lines a second from one address: slow down, or raise limits.texts_per_second in guard_config",
		"más de %d líneas por segundo desde una dirección: reduce el ritmo o aumenta limits.texts_per_second en guard_config", limit)
}

// A heldBody is a body that counts against the replica's memory as it arrives.
type heldBody struct {
	admission *admission
	src       *frame.Reader
	limit     int64
	read      int64
	size      int64
}

func (b *heldBody) hold(n int64) error {
	if b.size += n; b.admission.held.Add(n) > b.admission.maxHeld {
		return busy()
	}
	return nil
}

func (b *heldBody) Read(p []byte) (int, error) {
	if b.read > b.limit {
		return 0, io.EOF
	}
	n, err := b.src.Read(p)
	cost := int64(n)
	if b.read == 0 && b.src.Compression() == frame.Zstd {
		cost += zstdWindow
	}
	b.read += int64(n)
	if err := b.hold(cost); err != nil {
		return n, err
	}
	return n, err
}

// readLines returns the whole body, so that a refusal means that none of it was
// acted on. The limit holds both before and after any decompression.
func (q *request) readLines(w http.ResponseWriter) (lines []byte, release func(), err error) {
	decoded := frame.NewReader(http.MaxBytesReader(w, q.http.Body, q.MaxBody))
	body := &heldBody{admission: &q.admission, src: decoded, limit: q.MaxBody}
	release = func() { q.admission.held.Add(-body.size) }
	switch q.http.Header.Get("Content-Encoding") {
	case "", "identity", "gzip", "zstd":
	default:
		return nil, release, refuse(http.StatusUnsupportedMediaType, "invalid", "send the body uncompressed, or in gzip or zstd",
			"envía el cuerpo sin comprimir, o con gzip o zstd")
	}
	var buf bytes.Buffer
	if err = body.hold(requestOverhead); err == nil && q.http.ContentLength <= q.MaxBody {
		buf.Grow(int(min(q.http.ContentLength, requestOverhead)) + bytes.MinRead)
		_, err = buf.ReadFrom(body)
	}
	count, most := bytes.Count(bytes.TrimRight(buf.Bytes(), "\r\n"), []byte{'\n'})+1, maxLines
	if perSecond := q.guard.Config.Limits.TextsPerSecond; perSecond > 0 {
		most = min(most, perSecond)
	}
	switch {
	case max(q.http.ContentLength, int64(buf.Len())) > q.MaxBody || errors.As(err, new(*http.MaxBytesError)):
		err = refuse(http.StatusRequestEntityTooLarge, "too_large", "the body is over %d bytes: send less at once, or raise --max-body",
			"el cuerpo supera los %d bytes: divídelo en varias peticiones o aumenta --max-body", q.MaxBody)
	case errors.As(err, new(refusal)):
	case err != nil:
		err = refuse(http.StatusBadRequest, "invalid", "the body is cut short, or its compression is damaged",
			"el cuerpo está incompleto o su compresión está dañada")
	case count > most:
		err = refuse(http.StatusRequestEntityTooLarge, "too_large", "the body has over %d lines: send fewer at once",
			"el cuerpo tiene más de %d líneas: divídelo en varias peticiones", most)
	case isEncoded(buf.Bytes()):
		err = refuse(http.StatusBadRequest, "invalid", "the body is encoded twice", "el cuerpo está codificado dos veces")
	default:
		err = q.admitRate(count - 1) // the request has counted as one
	}
	return buf.Bytes(), release, err
}

// isEncoded reports whether a pipe would take data for compressed, or for UTF-16.
func isEncoded(data []byte) bool {
	r := frame.NewReader(bytes.NewReader(data[:min(len(data), 16)]))
	_, _ = r.Read(make([]byte, 1)) // only to have it look
	return r.Compression() != "" || r.UTF16()
}
