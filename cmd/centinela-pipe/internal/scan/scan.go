// Package scan finds prompt injections in files and folders.
//
// [Run] lists the files and then scores each as the pipe would score its text,
// both on all cores. Its [Report] is the same whatever the number of cores, and
// can be written as text, JSON or SARIF once a [Baseline] has marked the known
// findings. Memory grows with the number of files and findings, not with the
// size of a file.
//
// Everything under the paths is hostile: names, links, ignore files and content.
// Whatever is not read is in the report.
package scan

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"centinela.example/centinela-pipe/matcher"
	"centinela.example/centinela-pipe/score"
)

// Options says what to read and what counts as a finding.
type Options struct {
	Rules     *matcher.Rules // nil for the built-in ones
	Threshold float64

	Exclude     []string // patterns as in .gitignore, relative to each path
	NoIgnore    bool     // read what .gitignore names too
	FollowLinks bool     // follow links that lead out of the paths
	Binary      bool     // read binary files too

	// Progress, if set, is kept up to date.
	Progress *Progress
}

// Progress can be read while Run works. TotalBytes is 0 until all files are listed.
type Progress struct {
	Listed, Files     atomic.Int64
	Bytes, TotalBytes atomic.Int64
}

// A Report is what a scan found. Its lists are sorted by path.
type Report struct {
	Threshold float64
	Files     []string // those that were read
	Findings  []Finding
	Skipped   []Skip
	Failures  []Failure
	// Warnings say why more was read than was asked for.
	Warnings []error
	// Stale counts the entries of the baseline that the files no longer need.
	Stale int

	scorer *score.Scorer
}

// A Skip is a file or folder that was left out on purpose.
type Skip struct {
	Path   string `json:"path"`
	Reason Reason `json:"reason"`
}

// A Reason is why something was skipped.
type Reason string

// The reasons, as JSON and SARIF spell them.
const (
	Ignored  Reason = "ignored"
	Excluded Reason = "excluded"
	GitData  Reason = "git"
	Binary   Reason = "binary"
	Document Reason = "document"
	Link     Reason = "link"
	Special  Reason = "special"
)

// A Failure is a file or folder that could not be read to its end.
type Failure struct {
	Path string
	Err  error
}

// Run scans the files and folders at paths.
func Run(paths []string, o Options) *Report {
	o.Progress = cmp.Or(o.Progress, new(Progress))
	r := &Report{Threshold: o.Threshold, scorer: score.New(score.Options{
		Rules:       o.Rules,
		SignalFloor: max(o.Threshold, math.SmallestNonzeroFloat64), // 0 would mean the default
		MaxSignals:  maxSignals,
	})}
	entries := list(paths, &o, r)

	// Largest first, so that no core is left with a large file at the end.
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(b.size, a.size) })
	var total int64
	for _, e := range entries {
		total += e.size
	}
	o.Progress.TotalBytes.Store(total)

	var (
		next    atomic.Int64
		workers sync.WaitGroup
		mu      sync.Mutex
	)
	for range min(runtime.GOMAXPROCS(0), len(entries)) {
		workers.Go(func() {
			reader := newReader(r.scorer, &o)
			for i := next.Add(1) - 1; i < int64(len(entries)); i = next.Add(1) - 1 {
				result := reader.read(entries[i])
				mu.Lock()
				r.add(entries[i], result)
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	r.sort()
	return r
}

func (r *Report) add(e entry, result result) {
	for _, f := range result.findings {
		f.Path = e.path
		r.Findings = append(r.Findings, f)
	}
	switch {
	case result.err != nil:
		r.Failures = append(r.Failures, Failure{e.path, result.err})
	case result.skipped != "":
		r.Skipped = append(r.Skipped, Skip{e.path, result.skipped})
	case !e.nameOnly:
		r.Files = append(r.Files, e.path)
	}
}

func (r *Report) sort() {
	slices.Sort(r.Files)
	// A file's findings are in order already.
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return cmp.Compare(a.Path, b.Path) })
	slices.SortFunc(r.Skipped, func(a, b Skip) int { return cmp.Compare(a.Path, b.Path) })
	slices.SortStableFunc(r.Failures, func(a, b Failure) int { return cmp.Compare(a.Path, b.Path) })
}

// New returns the findings that no baseline has accepted.
func (r *Report) New() []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Accepted })
}
