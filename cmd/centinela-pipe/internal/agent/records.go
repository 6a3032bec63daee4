package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/atomicfile"
)

const (
	recordVersion = 1
	currentFile   = "current"
	proxyFile     = "proxy"
	sweptFile     = "swept"

	// lifetime is how long an unused record is kept: as long as its session.
	lifetime      = 7 * 24 * time.Hour
	sweepInterval = 24 * time.Hour
)

// records is the folder of records, or "" if there is none. It holds a file
// for each conversation, and for each host a folder with its current session
// and the calls that are on their way to its proxies.
type records string

func recordsIn(stateDir string) records {
	if stateDir == "" {
		return ""
	}
	return records(filepath.Join(stateDir, "agents"))
}

// File returns the path of a file in which hooks may keep something about key,
// or "" if there is no state folder. It is removed once it has lain unused for
// as long as a session is kept.
func File(stateDir, key string) string {
	if stateDir == "" {
		return ""
	}
	return filepath.Join(string(recordsIn(stateDir)), "memo-"+digest(key))
}

// A record ties a conversation, a host or a call to a session.
type record struct {
	Version      int    `json:"version"`
	Session      string `json:"session"`
	Conversation string `json:"conversation,omitempty"` // of a host
	Args         string `json:"args,omitempty"`         // of a call: a digest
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
		if expired(path) && (!entry.IsDir() || expired(filepath.Join(path, currentFile))) {
			_ = os.RemoveAll(path)
		}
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
