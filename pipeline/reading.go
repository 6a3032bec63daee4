package pipeline

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"centinela.example/centinela-pipe/pipeline/internal/gate"
	"centinela.example/centinela-pipe/pipeline/internal/state"
	"centinela.example/centinela-pipe/score"
)

// keptText is how much of a result is held until it is recorded: for quoting,
// and for what depends on its source, which a pipe learns only then.
const keptText = 1 << 20

// A reading scans one result after another. It belongs to one goroutine and
// touches nothing that the session shares, so several can run side by side;
// [Session.record] then takes their findings in order.
type reading struct {
	session  *Session
	scanner  *score.Scanner
	gatherer *gate.Gatherer // nil when no gate will ask for what it takes
	remote   RemoteText
	sourced  bool // results may answer calls that the session knows

	text    []byte       // the start of the content
	size    int64        // of all the content
	inIDs   bool         // the content has ended
	content score.Result // once it has
}

// A finding is what a reading made of one result. It owns its memory.
type finding struct {
	tool   string // untrusted
	callID string // of the call that it answers, if known
	leaked bool   // a live marker was in it

	score      float64
	signals    []score.Signal
	digest     uint64 // of the whole content, or 0
	idsFlagged bool   // and so the content alone does not identify it
	remote     *pendingScore
	wrapped    bool
	relayed    bool // all its passages lie in wrappings of the session's, with a warning
	unnumbered bool // the human sees no sequence numbers to match it with

	read     gate.Result
	source   state.Source // as far as it is known
	gated    bool         // it has yet to be remembered
	resolved bool         // the session has had its say on source
	overflow bool         // remembering it made the session forget addresses
}

func (f *finding) flagged() bool { return f.leaked || f.score >= warnThreshold }

// newReading returns a reading. gated says that this process will check calls;
// in a named session another one may.
func (s *Session) newReading(gated bool) *reading {
	r := &reading{session: s, scanner: s.newScanner(), sourced: gated}
	if gated || s.options.Name != "" {
		r.gatherer = gate.NewGatherer()
	}
	return r
}

// Write takes the next piece of the result's decoded text. It never fails.
func (r *reading) Write(p []byte) (int, error) {
	_, _ = r.scanner.Write(p)
	if r.gatherer != nil {
		_, _ = r.gatherer.Write(p)
	}
	if r.inIDs {
		return len(p), nil
	}
	if r.size += int64(len(p)); r.gatherer != nil || r.session.options.AuditContent {
		r.text = append(r.text, p[:min(len(p), keptText-len(r.text))]...)
	}
	if remote := r.session.options.Remote; remote != nil {
		if r.remote == nil {
			r.remote = remote.Open()
		}
		_, _ = r.remote.Write(p) // Send reports what went wrong
	}
	return len(p), nil
}

// Break ends the content. What follows are its ids, which differ from call to call
// and so must not change its score.
func (r *reading) Break() {
	r.content, r.inIDs = r.scanner.Finish(), true
	r.content.Signals = slices.Clone(r.content.Signals)
}

// wantsTool reports whether finish needs the tool's name even for a clean result.
func (r *reading) wantsTool() bool {
	return r.gatherer != nil || r.session.options.Remote != nil || r.session.threshold < warnThreshold
}

// finish ends the result.
func (r *reading) finish(tool string) finding {
	f := r.conclude(tool, r.scanner.Finish())
	if r.gatherer != nil {
		f.read.Gathered = r.gatherer.Finish()
	}
	return f
}

// cut ends the result, but goes on matching into the next one.
func (r *reading) cut(tool string) finding {
	f := r.conclude(tool, r.scanner.Cut())
	if r.gatherer != nil {
		f.read.Gathered = r.gatherer.Cut()
	}
	return f
}

// discard forgets what was written.
func (r *reading) discard() {
	if r.remote != nil {
		r.remote.Abort()
		r.remote = nil
	}
	r.finish("")
}

func (r *reading) conclude(tool string, result score.Result) finding {
	f := finding{tool: tool, score: result.Score, signals: slices.Clone(result.Signals), gated: r.gatherer != nil}
	if f.idsFlagged = r.inIDs && f.score >= min(r.session.threshold, warnThreshold); f.idsFlagged {
		for i := range f.signals {
			s := &f.signals[i]
			s.Start, s.End, s.PassageStart, s.PassageEnd = s.Start+r.size, s.End+r.size, s.PassageStart+r.size, s.PassageEnd+r.size
		}
		f.score, f.signals = max(f.score, r.content.Score), append(r.content.Signals, f.signals...)
		f.signals = f.ranked()[:min(len(f.signals), maxSignals)]
	} else if r.inIDs {
		f.score, f.signals = r.content.Score, r.content.Signals
	}
	mayTaint := len(f.signals) > 0 || f.score >= r.session.threshold || r.remote != nil
	if r.sourced || mayTaint {
		f.read.Text = string(r.text)
	}
	if f.gated && mayTaint && r.size <= keptText && !f.idsFlagged {
		sum := sha256.Sum256(r.text)
		f.digest = binary.LittleEndian.Uint64(sum[:])
	}
	r.text, r.size, r.inIDs = r.text[:0], 0, false
	if r.remote != nil {
		f.remote, r.remote = r.session.send(r.remote, tool), nil
	}
	return f
}
