package hook

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/agent"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/host"
)

// Nothing here fails: a state folder that does not work is the session's to
// report, and without a memo a transcript is only read again.

const memoVersion = 1

type storedMemo struct {
	Version int `json:"version"`
	host.Memo
}

// Recall brings an event up to date with its conversation. Call done with the
// reply once the event has been handled. Until then the conversation's other
// hooks wait, so that no call is checked before what preceded it is scanned.
func Recall(stateDir string, e *host.Event) (done func(*host.Reply)) {
	path := agent.File(stateDir, e.MemoKey())
	if e.MemoKey() == "" || path == "" {
		return func(*host.Reply) {}
	}
	lock := flock.New(path + ".lock")
	_ = lock.Lock()
	var memo storedMemo
	before, _ := os.ReadFile(path)
	if json.Unmarshal(before, &memo) != nil || memo.Version != memoVersion {
		memo = storedMemo{Version: memoVersion}
	}
	e.CatchUp(&memo.Memo)
	return func(r *host.Reply) {
		defer lock.Close()
		if r.Stop != "" {
			e.Held(&memo.Memo, r.Stop)
		}
		if after, err := json.Marshal(memo); err == nil && !bytes.Equal(after, before) {
			_ = os.WriteFile(path, after, 0o600)
		}
	}
}

func debtFile(stateDir string, e *host.Event) string {
	return agent.File(stateDir, "unscanned/"+e.Family())
}

// Owe notes, with no need of the session's lock, that text went unscanned.
func Owe(stateDir string, e *host.Event) { touch(debtFile(stateDir, e)) }

// Collect reports, once, whether a taint is owed to the event's conversation.
func Collect(stateDir string, e *host.Event) bool { return os.Remove(debtFile(stateDir, e)) == nil }

func arrivalFile(stateDir string, h *host.Host) string {
	return filepath.Join(stateDir, "hosts", h.Name)
}

// Arrived notes that a host has sent an event.
func Arrived(stateDir string, h *host.Host) {
	if stateDir != "" {
		touch(arrivalFile(stateDir, h))
	}
}

// LastArrival returns when a host last sent an event, or the zero time.
func LastArrival(stateDir string, h *host.Host) time.Time {
	if info, err := os.Stat(arrivalFile(stateDir, h)); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// touch makes an empty file, or renews its time.
func touch(path string) {
	if now := time.Now(); path != "" && os.Chtimes(path, now, now) != nil && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = os.WriteFile(path, nil, 0o600)
	}
}
