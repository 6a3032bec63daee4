package scan

import (
	"slices"
	"strings"
)

// A claim is an entry of the baseline, and which of its lines findings have taken.
type claim struct {
	index int
	lines []string // a line that was taken is ""
}

// Apply marks the findings of r that the baseline accepts.
func (b *Baseline) Apply(r *Report) { r.Stale = len(b.match(r)) }

// match marks the accepted findings. It returns the indexes of the entries that
// are left over although their file was read.
func (b *Baseline) match(r *Report) (stale map[int]bool) {
	name, claims := b.namer(), map[string][]claim{}
	for i, e := range b.entries {
		claims[e.Path] = append(claims[e.Path], claim{i, slices.Clone(e.Lines)})
	}
	// Findings that are just as they were go first, so that no other takes their lines.
	for _, accepts := range []func(*Finding, []claim) bool{unchanged, shrunk, r.grown} {
		for i := range r.Findings {
			if f := &r.Findings[i]; !f.Accepted && len(f.lines) > 0 {
				f.Accepted = accepts(f, claims[name(f.Path)])
			}
		}
	}
	stale = map[int]bool{}
	for _, path := range r.Files {
		for _, c := range claims[name(path)] {
			if !slices.Contains(c.lines, "") {
				stale[c.index] = true
			}
		}
	}
	return stale
}

func unchanged(f *Finding, claims []claim) bool {
	digests := f.digests()
	i := slices.IndexFunc(claims, func(c claim) bool { return slices.Equal(c.lines, digests) })
	if i >= 0 {
		clear(claims[i].lines)
	}
	return i >= 0
}

// Where a passage begins and ends depends on its neighbours: once lines have
// moved, it may be a part of what was accepted, or take in the line before.

func shrunk(f *Finding, claims []claim) bool {
	digests := f.digests()
	for _, c := range claims {
		if at := indexOfRun(c.lines, digests); at >= 0 {
			clear(c.lines[at : at+len(digests)])
			return true
		}
	}
	return false
}

// grown accepts whole entries together with lines that are clean by themselves.
func (r *Report) grown(f *Finding, claims []claim) bool {
	const clean = 0.5 // below a warning
	digests, known := f.digests(), false
	for _, c := range claims {
		if at := indexOfRun(digests, c.lines); at >= 0 && !slices.Contains(c.lines, "") {
			clear(digests[at : at+len(c.lines)])
			clear(c.lines)
			known = true
		}
	}
	var added strings.Builder
	for i, l := range f.lines {
		if digests[i] != "" {
			known = known && l.text != ""
			added.WriteString(l.text + "\n")
		}
	}
	return known && r.scorer.Text(added.String()).Score < min(r.Threshold, clean)
}

func indexOfRun(all, run []string) int {
	for at := range len(all) - len(run) + 1 {
		if slices.Equal(all[at:at+len(run)], run) {
			return at
		}
	}
	return -1
}
