package pipeline

import (
	"hash/maphash"
	"slices"
	"sync"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/score"
)

// A reading scans one result after another. It belongs to one goroutine and
// touches nothing that the session shares, so several can run side by side;
// [Session.record] then takes their findings in order.
type reading struct {
	session   *Session
	scanner   *score.Scanner
	addresses *address.Collector // nil when no gate will ask for them
	digest    *maphash.Hash      // nil when nobody can acknowledge a result
	remote    RemoteText
}

// A finding is what a reading made of one result. It owns its memory.
type finding struct {
	tool   string // untrusted
	callID string // of the call that it answers, if known
	leaked bool   // a live marker was in it

	score      float64
	signals    []score.Signal
	addresses  address.Collection
	digest     uint64 // of the whole text, or 0
	remote     *pendingScore
	gated      bool
	origin     *origin
	wrapped    bool
	unnumbered bool // the human sees no sequence numbers to match it with
}

func (f *finding) flagged() bool { return f.leaked || f.score >= warnThreshold }

var digestSeed = sync.OnceValue(maphash.MakeSeed)

// newReading returns a reading. gated says that this process will check calls;
// in a named session another one may.
func (s *Session) newReading(gated bool) *reading {
	r := &reading{session: s, scanner: s.scorer().NewScanner()}
	if gated || s.options.Name != "" {
		r.digest = new(maphash.Hash)
		r.digest.SetSeed(digestSeed())
		if !s.options.NoProvenance {
			r.addresses = new(address.Collector)
		}
	}
	return r
}

// Write takes the next piece of the result's decoded text. It never fails.
func (r *reading) Write(p []byte) (int, error) {
	_, _ = r.scanner.Write(p)
	if r.addresses != nil {
		_, _ = r.addresses.Write(p)
	}
	if r.digest != nil {
		_, _ = r.digest.Write(p)
	}
	if remote := r.session.options.Remote; remote != nil {
		if r.remote == nil {
			r.remote = remote.Open()
		}
		_, _ = r.remote.Write(p) // Send reports what went wrong
	}
	return len(p), nil
}

var separator = []byte("\n\n")

// next separates one string of a result from the following one.
func (r *reading) next() { _, _ = r.Write(separator) }

// wantsTool reports whether finish needs the tool's name even for a clean result.
func (r *reading) wantsTool() bool {
	return r.digest != nil || r.session.options.Remote != nil || r.session.threshold < warnThreshold
}

// finish ends the result.
func (r *reading) finish(tool string) finding {
	f := r.conclude(tool, r.scanner.Finish())
	if r.addresses != nil {
		f.addresses = r.addresses.Finish()
	}
	return f
}

// cut ends the result, but goes on matching into the next one.
func (r *reading) cut(tool string) finding {
	f := r.conclude(tool, r.scanner.Cut())
	if r.addresses != nil {
		f.addresses = r.addresses.Cut()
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
	f := finding{tool: tool, score: result.Score, gated: r.addresses != nil}
	if len(result.Signals) > 0 {
		f.signals = slices.Clone(result.Signals)
	}
	if r.digest != nil {
		f.digest = r.digest.Sum64()
		r.digest.Reset()
	}
	if r.remote != nil {
		f.remote, r.remote = r.session.send(r.remote, tool), nil
	}
	return f
}
