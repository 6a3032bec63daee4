// Package outbox carries a guard's reports to its gateway, and brings back the
// false alarms that the administrator has accepted.
//
// A guard only ever touches files here, so it never waits for the network. The
// exchange is a courier's job: a process of its own, which outlives the hook that
// started it. A line stays in the outbox until the gateway has confirmed it.
package outbox

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// The files of an outbox. Guards append to the queue, and a courier renames it
// before sending. The time of the courier's lock is when one was last started.
const (
	queueFile, queueLock     = "queue.ndjson", "queue.lock"
	sendingFile, sendingLock = "sending.ndjson", "sending.lock"
	courierLock              = "courier.lock"
	acceptedFile             = "accepted.json"
)

const (
	maxQueue = 8 << 20
	maxLine  = 256 << 10
	// lockWait is how long a guard waits for the queue before it appends regardless.
	lockWait = 100 * time.Millisecond
	// Interval is how often a guard that has nothing new to report sends for a courier.
	Interval = time.Minute
	// acceptedLife is how long the list holds without word from the gateway, which
	// may have withdrawn some of it.
	acceptedLife = 7 * 24 * time.Hour
)

// An Outbox is safe for concurrent use, also by several processes.
type Outbox struct {
	Dir string
	// Report and Fetch say whether to send the lines, and to ask for the false alarms.
	Report, Fetch bool
	// StartCourier starts a process that runs [Outbox.Serve].
	StartCourier func() error

	started atomic.Int64 // when this process last did, in nanoseconds
}

// Root returns the folder of all outboxes.
func Root(stateDir string) string { return filepath.Join(stateDir, "team") }

// Dir returns the folder for one gateway, so that no other gets its reports.
func Dir(stateDir, url string) string {
	return filepath.Join(Root(stateDir), fmt.Sprintf("%.8x", sha256.Sum256([]byte(url))))
}

func (o *Outbox) path(name string) string { return filepath.Join(o.Dir, name) }

func (o *Outbox) size(name string) int64 {
	if info, err := os.Stat(o.path(name)); err == nil {
		return info.Size()
	}
	return 0
}

func (o *Outbox) waiting() bool { return o.Report && o.size(queueFile)+o.size(sendingFile) > 0 }

func (o *Outbox) lock(ctx context.Context, name string) (*flock.Flock, error) {
	l := flock.New(o.path(name))
	_, err := l.TryLockContext(ctx, 2*time.Millisecond)
	return l, err
}

// Write queues one line, and sees that a courier is about.
func (o *Outbox) Write(line []byte) (int, error) {
	if err := os.MkdirAll(o.Dir, 0o700); err != nil {
		return 0, err
	}
	defer o.summon()
	if len(line) > maxLine || o.size(queueFile)+o.size(sendingFile) >= maxQueue {
		return 0, lang.Errorf(`%d MiB of reports are waiting for the gateway; "centinela-pipe sync" says why`,
			"hay %d MiB de informes a la espera de la pasarela; «centinela-pipe sync» dice por qué", maxQueue>>20)
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	l, _ := o.lock(ctx, queueLock)
	defer l.Close()
	file, err := os.OpenFile(o.path(queueFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	// The newline ends any line that a full disk has cut.
	_, err = file.Write(append([]byte{'\n'}, line...))
	if err = errors.Join(err, file.Close()); err != nil {
		return 0, err
	}
	return len(line), nil
}

// Remind sends for a courier if there is work and none has come for a while.
func (o *Outbox) Remind() {
	if info, err := os.Stat(o.path(courierLock)); err == nil && time.Since(info.ModTime()).Abs() < Interval {
		return
	}
	if (o.Fetch || o.waiting()) && os.MkdirAll(o.Dir, 0o700) == nil {
		o.summon()
	}
}

// summon starts a courier unless one is at work. If that fails, so be it: the
// lines wait for the next attempt.
func (o *Outbox) summon() {
	// One that was started a moment ago may not have its lock yet, but will linger.
	if last, now := o.started.Load(), time.Now().UnixNano(); time.Duration(now-last).Abs() < linger/2 {
		return
	}
	l := flock.New(o.path(courierLock))
	free, _ := l.TryLock()
	if _ = l.Close(); free {
		o.started.Store(time.Now().UnixNano())
		_ = os.Chtimes(l.Path(), time.Time{}, time.Now())
		_ = o.StartCourier()
	}
}

type acceptedList struct {
	Version int      `json:"v"`
	Keys    []string `json:"keys"`
}

func parseAccepted(data []byte) (keys []string, ok bool) {
	var list acceptedList
	if json.Unmarshal(data, &list) != nil || list.Version != 1 {
		return nil, false
	}
	return list.Keys, true
}

// Accepted returns the keys of the accepted false alarms. If the list is missing,
// old or damaged there are none, and the gate asks.
func (o *Outbox) Accepted() []string {
	info, err := os.Stat(o.path(acceptedFile))
	if err != nil || time.Since(info.ModTime()).Abs() > acceptedLife {
		return nil
	}
	data, _ := os.ReadFile(o.path(acceptedFile))
	keys, _ := parseAccepted(data)
	return keys
}

func missing(err error) bool { return errors.Is(err, fs.ErrNotExist) }
