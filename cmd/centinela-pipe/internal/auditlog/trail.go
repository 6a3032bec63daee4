package auditlog

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
)

// A Trail takes a session's audit lines, adds an id and who they are about, and
// passes them on. It is safe for concurrent use.
type Trail struct {
	Sinks []Sink
	// Who is called once, and only if there is a line: most hooks have none.
	Who func() Who
	// Off is for [Trail.Begin] to record, if it is not nil.
	Off *Off

	once sync.Once
	who  Who
}

// A Sink gets each line in one Write, without what it quotes unless Content is set.
type Sink struct {
	io.Writer
	Content bool
}

// Who is whose guard writes a trail, and where.
type Who struct{ User, Machine, Project, Agent string }

// Here returns this process's user and machine.
func Here() (who Who) {
	who.Machine, _ = os.Hostname() // then the line goes without
	if u, err := user.Current(); err == nil {
		who.User = u.Username
	} else if who.User = os.Getenv("USER"); who.User == "" {
		who.User = strconv.Itoa(os.Getuid())
	}
	return who
}

func (t *Trail) Write(line []byte) (int, error) {
	t.once.Do(func() { t.who = t.Who() })
	id := strings.ToLower(rand.Text())
	var failures error
	for _, sink := range t.Sinks {
		doc, err := jsondoc.Parse(bytes.TrimSpace(line))
		if err != nil {
			return 0, err
		}
		record := doc.Root()
		for _, name := range []string{"excerpt", "question"} {
			if quoted := record.Get(name); quoted.Exists() && !sink.Content {
				quoted.Remove()
			}
		}
		for _, member := range [][2]string{{"id", id}, {"user", t.who.User}, {"machine", t.who.Machine}, {"project", t.who.Project}, {"agent", t.who.Agent}} {
			if name, text := member[0], member[1]; text != "" && !record.Get(name).Exists() {
				record.Set(name, jsondoc.Quote(text))
			}
		}
		_, err = sink.Write(append(doc.Bytes(), '\n'))
		failures = errors.Join(failures, err)
	}
	if failures != nil {
		return 0, failures
	}
	return len(line), nil
}

// Off says that the guard was switched off, or would have been.
type Off struct {
	By string `json:"by"`
	// Refused says that the managed policy kept it on.
	Refused bool `json:"refused,omitempty"`
	// Session is the name that the session would have had.
	Session string `json:"-"`
	// A hook starts for every event, so a Conversation gets one line an hour.
	// Stamps is the folder that remembers which have had theirs.
	Conversation string `json:"-"`
	Stamps       string `json:"-"`
}

const stampLife = time.Hour

// Begin writes what is known as a session starts.
func (t *Trail) Begin(session string) error {
	if t.Off == nil || t.Off.stamped() {
		return nil
	}
	line, err := json.Marshal(struct {
		Version int       `json:"v"`
		Time    time.Time `json:"time"`
		Session string    `json:"session,omitempty"`
		Type    string    `json:"type"`
		*Off
	}{1, time.Now().UTC().Truncate(time.Millisecond), cmp.Or(session, t.Off.Session), "guard_off", t.Off})
	if err == nil {
		_, err = t.Write(line)
	}
	if err == nil && t.Off.Stamps != "" {
		t.Off.stamp()
	}
	return err
}

func (o *Off) stampFile() string {
	return filepath.Join(o.Stamps, fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, *o))))
}

func fresh(stamp string) bool {
	info, err := os.Stat(stamp)
	return err == nil && time.Since(info.ModTime()).Abs() < stampLife
}

func (o *Off) stamped() bool { return o.Stamps != "" && fresh(o.stampFile()) }

// stamp ignores failures, which only cost another line.
func (o *Off) stamp() {
	_ = os.MkdirAll(o.Stamps, 0o700)
	entries, _ := os.ReadDir(o.Stamps)
	for _, entry := range entries {
		if old := filepath.Join(o.Stamps, entry.Name()); !fresh(old) {
			_ = os.Remove(old)
		}
	}
	_ = os.WriteFile(o.stampFile(), nil, 0o600)
}
