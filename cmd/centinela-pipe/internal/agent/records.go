package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/atomicfile"
)

const (
	recordVersion = 1
	currentFile   = "current"
	proxyPrefix   = "proxy-"
	sweptFile     = "swept"

	// lifetime is how long an unused record is kept: as long as its session.
	lifetime      = 7 * 24 * time.Hour
	sweepInterval = 24 * time.Hour
)

// records is the folder of records, or "" if there is none. It holds a file
// for each conversation, and for each host a folder with its current session
// and a file for each of its proxies.
type records string

func recordsIn(stateDir string) records {
	if stateDir == "" {
		return ""
	}
	return records(filepath.Join(stateDir, "agents"))
}

// A record ties a conversation, a host or a proxy to a session.
type record struct {
	Version      int    `json:"version"`
	Session      string `json:"session"`
	Host         string `json:"host,omitempty"`         // of a conversation
	Conversation string `json:"conversation,omitempty"` // of a host
	PID          int    `json:"pid,omitempty"`          // of a proxy
	Started      uint64 `json:"started,omitempty"`      // of a proxy
}

// read returns a record and marks it as used.
func (r records) read(name string) (rec record, ok bool) {
	if r == "" {
		return record{}, false
	}
	path := filepath.Join(string(r), name)
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &rec) != nil || rec.Version != recordVersion || rec.Session == "" {
		return record{}, false
	}
	now := time.Now()
	_ = os.Chtimes(path, now, now)
	return rec, true
}

// write replaces a record in one step, so that readers need no lock.
func (r records) write(name string, rec record) {
	if r == "" {
		return
	}
	rec.Version = recordVersion
	// Without the record, hooks and proxies only keep to sessions of their own.
	_ = atomicfile.Replace(filepath.Join(string(r), name), func(f *os.File) error { return json.NewEncoder(f).Encode(rec) })
	r.sweep()
}

// runningProxy returns the session of a proxy of host that is still running.
func (r records) runningProxy(host string) (session string, ok bool) {
	if r == "" {
		return "", false
	}
	files, _ := os.ReadDir(filepath.Join(string(r), host))
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), proxyPrefix) {
			continue
		}
		rec, ok := r.read(filepath.Join(host, file.Name()))
		if !ok {
			continue
		}
		if p, err := lookUp(rec.PID); err == nil && p.started == rec.Started {
			return rec.Session, true
		}
		_ = os.Remove(filepath.Join(string(r), host, file.Name()))
	}
	return "", false
}

// sweep removes expired records, at most once in a sweepInterval.
func (r records) sweep() {
	stamp := filepath.Join(string(r), sweptFile)
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()) < sweepInterval {
		return
	}
	if os.WriteFile(stamp, nil, 0o600) != nil {
		return
	}
	entries, _ := os.ReadDir(string(r))
	for _, entry := range entries {
		path := filepath.Join(string(r), entry.Name())
		if !expired(path) {
			continue
		}
		if entry.IsDir() {
			if _, running := r.runningProxy(entry.Name()); running || !expired(filepath.Join(path, currentFile)) {
				continue
			}
		}
		_ = os.RemoveAll(path)
	}
}

func expired(path string) bool {
	info, err := os.Stat(path)
	return err != nil || time.Since(info.ModTime()) > lifetime
}

// digest shortens any text to something that is safe in a file name.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
