package host

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
)

const (
	// maxBacklog is how much is read of a transcript that is met halfway through.
	maxBacklog = 8 << 20
	// flushWait is how long a host is given to write what an event refers to.
	flushWait = 300 * time.Millisecond
	// These bound the lists of a Memo.
	maxRemembered, maxHolds = 64, 4
)

// A Memo is what the hooks of one agent or subagent remember from event to event.
type Memo struct {
	// Offsets says how far each transcript has been read.
	Offsets map[string]int64 `json:"offsets,omitempty"`
	// Seen has digests of this turn's entries, which may come by two ways.
	Seen []string `json:"seen,omitempty"`
	// Planned has the calls that a transcript has announced and not yet answered.
	Planned []plan `json:"planned,omitempty"`
	// Open has the calls whose output may come with no event.
	Open []openCall `json:"open,omitempty"`
	// Holds has the latest reasons for which calls were held, which a host may
	// give back as a tool's output.
	Holds []string `json:"holds,omitempty"`
	// Prompted is true while a prompt waits for its transcript to say who wrote it.
	Prompted bool `json:"prompted,omitempty"`
	// Note is the adapter's own.
	Note string `json:"note,omitempty"`
}

// A plan is what a transcript says of a call, and its events leave out.
type plan struct {
	ID string `json:"id"`
	// Script is true of code that makes calls, which have ids of their own.
	Script   bool   `json:"script,omitempty"`
	Terminal bool   `json:"terminal,omitempty"`
	Polls    bool   `json:"polls,omitempty"` // it reads a command that is running
	Dir      string `json:"dir,omitempty"`
	Exit     string `json:"exit,omitempty"`
}

type openCall struct {
	ID    string          `json:"id"`
	Tool  string          `json:"tool"`
	Args  json.RawMessage `json:"args,omitempty"`
	Since time.Time       `json:"since"`
	// Settled is true once its first output has been scanned.
	Settled bool `json:"settled,omitempty"`
}

func (m *Memo) plan(id string) *plan {
	if i := slices.IndexFunc(m.Planned, func(p plan) bool { return p.ID == id }); i >= 0 {
		return &m.Planned[i]
	}
	return nil
}

// answer takes a call off the plans.
func (m *Memo) answer(id string) (p plan, planned bool) {
	if found := m.plan(id); found != nil {
		p, planned = *found, true
		m.Planned = slices.DeleteFunc(m.Planned, func(p plan) bool { return p.ID == id })
	}
	return p, planned
}

// Held notes that the event's call will not run, and what the agent is told.
func (e *Event) Held(m *Memo, reason string) {
	m.Open = slices.DeleteFunc(m.Open, func(call openCall) bool { return call.ID == e.Call.ID })
	if e.Asking == Holds {
		m.Holds = append(m.Holds[max(0, len(m.Holds)-maxHolds+1):], reason)
	}
}

// remember appends to a list, and forgets its oldest item if it is full.
func remember[T any](list []T, item T) []T {
	return append(list[max(0, len(list)-maxRemembered+1):], item)
}

// MemoKey names the event's memo, or is "" if it has no use for one.
func (e *Event) MemoKey() string {
	if e.Err != nil || e.Kind == Other || e.host.follow == nil || e.Kind > Call && !e.host.recallsResults {
		return ""
	}
	if e.Parent != "" {
		return e.Family() + "/" // it shares its parent's transcript
	}
	return e.Family() + "/" + e.subagent
}

// CatchUp adds to the event what its host's transcripts have gained since m was
// last used, and what earlier events say of it.
func (e *Event) CatchUp(m *Memo) {
	var news []Entry
	for began := time.Now(); ; time.Sleep(2 * time.Millisecond) {
		for _, path := range e.transcripts {
			news = append(news, e.follow(m, path)...)
		}
		if e.host.flushed == nil || !e.transcribed() || e.host.flushed(e, m) || time.Since(began) > flushWait {
			break
		}
	}
	if e.host.recall != nil {
		e.host.recall(e, m)
	}
	own := e.Entries
	e.Entries = nil
	for i, entry := range append(news, own...) {
		for _, reason := range m.Holds {
			entry.Text = strings.ReplaceAll(entry.Text, reason, "\n")
		}
		digest := digestOf(entry.Text)
		if entry.Kind == Turn {
			// The plans of a turn that is over cannot lead anywhere.
			m.Seen, e.Entries = nil, slices.DeleteFunc(e.Entries, func(old Entry) bool { return old.Kind == Reasoning })
		}
		if i >= len(news) || !slices.Contains(m.Seen, digest) {
			m.Seen, e.Entries = remember(m.Seen, digest), append(e.Entries, entry)
		}
	}
}

func digestOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// transcribed reports whether the event has a transcript that can be read.
func (e *Event) transcribed() bool {
	return slices.ContainsFunc(e.transcripts, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Mode().IsRegular()
	})
}

// follow reads the whole lines that a transcript has gained. The user's
// messages among them clear nothing, unless an event has announced one.
func (e *Event) follow(m *Memo, path string) (entries []Entry) {
	if m.Offsets == nil {
		m.Offsets = map[string]int64{}
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	at, known := m.Offsets[path]
	if known = known && at <= info.Size(); !known {
		if at = max(0, info.Size()-maxBacklog); e.Kind < Call {
			at = info.Size() // history, which was guarded in its day or never
		}
	}
	if m.Offsets[path] = at; at == info.Size() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	lines := bufio.NewReaderSize(io.NewSectionReader(file, at, info.Size()-at), 64<<10)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return entries
		}
		m.Offsets[path] += int64(len(line))
		doc, err := jsondoc.Parse(line)
		if err != nil {
			continue
		}
		for _, entry := range e.host.follow(m, doc.Root()) {
			if entry.Kind == Turn && m.Prompted {
				m.Prompted = false
			} else if entry.Kind == Turn {
				if entry.Kind = Words; !known {
					entries = slices.DeleteFunc(entries, func(old Entry) bool { return old.Kind != Words })
				}
			}
			entries = append(entries, entry)
		}
	}
}
