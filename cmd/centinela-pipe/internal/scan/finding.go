package scan

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"math"
	"slices"

	"centinela.example/centinela-pipe/score"
)

const (
	// maxSignals bounds the memory and time that a file of attacks can take.
	maxSignals = 4096
	maxExcerpt = 240 // bytes

	// overflowRule marks a file with more signals than are kept. It cannot be
	// accepted, or known findings could crowd out a new one.
	overflowRule = "scan.too-many"
)

// A Finding is a run of lines whose passages reach the threshold.
type Finding struct {
	Path string
	// InName says that the text is the name of the file or folder.
	InName bool
	// Start and End enclose the passages, from the words that a rule matched.
	Start, End Position
	Score      float64
	Rules      []string // the main one first
	Excerpt    string   // untrusted
	Accepted   bool

	lines []line // none if no baseline may accept the finding
}

// A Position counts lines and code points from 1.
type Position struct{ Line, Column int }

func (f *Finding) digests() (digests []string) {
	for _, l := range f.lines {
		digests = append(digests, l.digest)
	}
	return digests
}

// fingerprint is the same for the same lines, wherever they stand.
func (f *Finding) fingerprint() string {
	hash := sha256.New()
	for _, l := range f.lines {
		_, _ = io.WriteString(hash, l.digest) // a hash cannot fail
	}
	return hex.EncodeToString(hash.Sum(nil)[:digestSize])
}

// A passage is a run of signals that overlap.
type passage struct {
	start, end int64
	signals    []score.Signal // the main one first
}

// byTelling orders signals by how much they tell a reader. A rule says more than
// the model does, and points at the very words.
func byTelling(a, b score.Signal) int {
	vague := []string{"disguise", "placement", "model"}
	return cmp.Or(cmp.Compare(slices.Index(vague, a.Category), slices.Index(vague, b.Category)), cmp.Compare(b.Score, a.Score))
}

func passagesOf(signals []score.Signal) (passages []passage) {
	start := func(s score.Signal) int64 { return min(s.Start, s.PassageStart) }
	for _, s := range slices.SortedStableFunc(slices.Values(signals), func(a, b score.Signal) int { return cmp.Compare(start(a), start(b)) }) {
		if len(passages) == 0 || start(s) >= passages[len(passages)-1].end {
			passages = append(passages, passage{start: start(s)})
		}
		p := &passages[len(passages)-1]
		p.end, p.signals = max(p.end, s.End, s.PassageEnd), append(p.signals, s)
	}
	for _, p := range passages {
		slices.SortStableFunc(p.signals, byTelling)
	}
	return passages
}

// findingsOf locates signals in the text that c is at the start of.
func findingsOf(signals []score.Signal, c *cursor) (findings []Finding) {
	if len(signals) == maxSignals {
		findings = append(findings, Finding{Start: c.at, End: c.at, Score: signals[maxSignals-1].Score, Rules: []string{overflowRule}})
	}
	for passages := passagesOf(signals); len(passages) > 0; {
		var f Finding
		f, passages = nextFinding(passages, c)
		findings = append(findings, f)
	}
	return findings
}

// nextFinding reads the first passage, and each that starts in the line where
// the one before it ends.
func nextFinding(passages []passage, c *cursor) (f Finding, rest []passage) {
	var signals []score.Signal
	var excerpt squeezed
	quote := func(r rune) {
		if len(excerpt.text) < maxExcerpt {
			excerpt.add(r)
		}
	}
	c.advance(passages[0].start, false, nil)
	c.keep = true
	c.advance(passages[0].signals[0].Start, false, quote)
	f.Start = c.at
	for sameLine := true; sameLine; {
		c.advance(passages[0].end, false, quote)
		f.End, signals, passages = c.at, append(signals, passages[0].signals...), passages[1:]
		next := int64(math.MaxInt64)
		if len(passages) > 0 {
			next = passages[0].start
		}
		sameLine = c.at.Column > 1 && c.advance(next, true, quote)
	}
	if f.lines, f.Excerpt = c.takeLines(), string(excerpt.text); len(f.Excerpt) >= maxExcerpt {
		f.Excerpt += "…"
	}
	slices.SortStableFunc(signals, byTelling)
	for _, s := range signals {
		if f.Score = max(f.Score, s.Score); !slices.Contains(f.Rules, s.Rule) {
			f.Rules = append(f.Rules, s.Rule)
		}
	}
	return f, passages
}
