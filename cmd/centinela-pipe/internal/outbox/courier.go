package outbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"time"

	"github.com/gofrs/flock"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/atomicfile"
	"centinela.example/centinela-pipe/score/remote"
)

const (
	batchLines, batchBytes = 200, 512 << 10
	callTimeout            = 20 * time.Second
	// A courier tries a gateway that is away for patience, with pauses that double.
	patience           = 10 * time.Minute
	minPause, maxPause = 250 * time.Millisecond, 10 * time.Second
	// linger is how long it waits for more: a question tends to follow a detection.
	linger = 2 * time.Second
)

// A Gateway is the other end, as [remote.Client] reaches it.
type Gateway interface {
	Call(ctx context.Context, method, route string, body []byte) ([]byte, error)
}

func call(ctx context.Context, g Gateway, method, route string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return g.Call(ctx, method, route, body)
}

// Serve is a courier's whole life. It returns at once if there is another.
func (o *Outbox) Serve(ctx context.Context, g Gateway) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		l := flock.New(o.path(courierLock))
		if alone, err := l.TryLock(); !alone {
			return err
		}
		err := o.serve(ctx, g)
		// A guard that queued a line just now has found the lock taken, and left.
		if _ = l.Close(); err != nil || !o.waiting() {
			return err
		}
	}
}

func (o *Outbox) serve(ctx context.Context, g Gateway) error {
	var fetched time.Time
	for pause, lastWork := minPause, time.Now(); time.Since(lastWork) < linger || pause > minPause; {
		var err error
		if o.waiting() {
			_, err = o.Send(ctx, g)
			lastWork = time.Now()
		}
		if o.Fetch && time.Since(fetched) > Interval {
			fetchErr := o.Refresh(ctx, g)
			if err = errors.Join(err, fetchErr); fetchErr == nil {
				fetched = time.Now()
			}
		}
		switch {
		case err == nil:
			pause = minPause
		case !o.waiting() || !passing(err):
			return err
		default:
			pause = min(2*pause, maxPause)
		}
		select {
		case <-ctx.Done():
			return errors.Join(err, ctx.Err())
		case <-time.After(pause):
		}
	}
	return nil
}

// passing reports whether a failure may end by itself. Any other needs new
// settings, and so a new courier.
func passing(err error) bool {
	for _, failure := range []error{remote.ErrUnreachable, remote.ErrTimeout, remote.ErrNotReady, remote.ErrBusy} {
		if errors.Is(err, failure) {
			return true
		}
	}
	return false
}

// Send empties the outbox as far as it can, and returns how many lines the gateway took.
func (o *Outbox) Send(ctx context.Context, g Gateway) (sent int, err error) {
	l, err := o.lock(ctx, sendingLock)
	if err != nil {
		return 0, err
	}
	defer l.Close()
	for {
		rest, err := o.take(ctx)
		if missing(err) {
			return sent, nil
		}
		all := len(rest)
		for err == nil && len(rest) > 0 {
			batch, lines := firstBatch(rest)
			if err = post(ctx, g, batch); err == nil {
				rest, sent = rest[len(batch):], sent+lines
			}
		}
		switch {
		case err == nil:
			err = os.Remove(o.path(sendingFile))
		case len(rest) < all:
			// Were we killed before this, the gateway would know the rest by their ids.
			err = errors.Join(err, o.replace(sendingFile, rest))
		}
		if err != nil {
			return sent, err
		}
	}
}

// take returns what was being sent or, failing that, what has been queued since.
func (o *Outbox) take(ctx context.Context) ([]byte, error) {
	if data, err := os.ReadFile(o.path(sendingFile)); !missing(err) {
		return data, err
	}
	l, err := o.lock(ctx, queueLock)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.Rename(o.path(queueFile), o.path(sendingFile)), l.Close()); err != nil {
		return nil, err
	}
	return os.ReadFile(o.path(sendingFile))
}

func firstBatch(data []byte) (batch []byte, lines int) {
	end := 0
	for line := range bytes.Lines(data) {
		if lines == batchLines || end > 0 && end+len(line) > batchBytes {
			break
		}
		if end += len(line); len(line) > 1 {
			lines++
		}
	}
	return data[:end], lines
}

func post(ctx context.Context, g Gateway, batch []byte) error {
	if len(batch) > batchBytes {
		return nil // no line of ours, but what a crash has left of a file
	}
	reply, err := call(ctx, g, http.MethodPost, "reports", batch)
	var receipt struct{ Stored *int }
	// A captive portal also answers 200.
	if err == nil && (json.Unmarshal(reply, &receipt) != nil || receipt.Stored == nil) {
		return remote.ErrProtocol
	}
	return err
}

// Probe sends an empty report, to learn whether the gateway takes them.
func Probe(ctx context.Context, g Gateway) error { return post(ctx, g, []byte{}) }

// Refresh replaces the accepted false alarms with the gateway's.
func (o *Outbox) Refresh(ctx context.Context, g Gateway) error {
	reply, err := call(ctx, g, http.MethodGet, "false_alarms/accepted", nil)
	if err != nil {
		return err
	}
	if _, ok := parseAccepted(reply); !ok {
		return remote.ErrProtocol
	}
	return o.replace(acceptedFile, reply)
}

func (o *Outbox) replace(name string, data []byte) error {
	return atomicfile.Replace(o.path(name), func(file *os.File) error {
		_, err := file.Write(data)
		return err
	})
}
