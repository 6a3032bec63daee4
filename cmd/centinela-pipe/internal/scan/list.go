package scan

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/git-pkgs/gitignore"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// An entry is something to score: a file, or the name of anything else.
type entry struct {
	path     string
	size     int64
	nameOnly bool
}

// A place is a file or folder on the way.
type place struct {
	path     string // as it is reported
	real     string // absolute, and with no links
	fromRoot string // with slashes, from the path that the user gave
}

func (p place) child(name string) place {
	return place{filepath.Join(p.path, name), filepath.Join(p.real, name), strings.TrimPrefix(p.fromRoot+"/"+name, "/")}
}

// A lister lists each file once, however many paths and links lead to it.
type lister struct {
	*Options
	exclude *gitignore.Matcher
	cores   chan struct{} // holds a token for each core in use
	busy    sync.WaitGroup

	mu      sync.Mutex
	seen    map[string]bool // by real path
	entries []entry
	links   []place
	skipped map[string]Skip // by real path
	report  *Report
}

// list returns what there is to score under paths, and reports the rest to r.
//
// Paths and links are taken one by one, links last and in order, so that the
// name under which a file is reported never depends on timing.
func list(paths []string, o *Options, r *Report) []entry {
	l := &lister{
		Options: o, report: r, exclude: gitignore.New(""), cores: make(chan struct{}, runtime.GOMAXPROCS(0)),
		seen: map[string]bool{}, skipped: map[string]Skip{},
	}
	l.exclude.AddPatterns([]byte(strings.Join(o.Exclude, "\n")), "")

	var roots []string
	for _, path := range paths {
		real, info, err := resolve(path)
		if err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			err = errNotAFile()
		}
		if err != nil {
			l.fail(path, err)
			continue
		}
		roots = append(roots, real)
		// Cleaning would change the meaning of "link/..".
		if cleaned, _, _ := resolve(filepath.Clean(path)); cleaned == real {
			path = filepath.Clean(path)
		} else {
			path = real
		}
		l.start(place{path: path, real: real}, info)
	}
	for len(l.links) > 0 {
		links := l.links
		l.links = nil
		slices.SortFunc(links, func(a, b place) int { return cmp.Compare(a.path, b.path) })
		for _, link := range links {
			l.follow(link, roots)
		}
	}
	for real, skip := range l.skipped {
		if !l.seen[real] {
			r.Skipped = append(r.Skipped, skip)
		}
	}
	return l.entries
}

func errNotAFile() error {
	return lang.Errorf("it is neither a file nor a folder; for a stream, use explain", "no es un archivo ni una carpeta; para un flujo de datos, usa explain")
}

func resolve(path string) (real string, info fs.FileInfo, err error) {
	if info, err = os.Stat(path); err != nil {
		return "", nil, err
	}
	if real, err = filepath.EvalSymlinks(path); err != nil || filepath.IsAbs(real) {
		return real, info, err
	}
	// The working directory may itself be named through a link.
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	return filepath.Join(dir, real), info, err
}

// follow lists what a link leads to, even if that is ignored: an agent that
// opens the link reads it all the same.
func (l *lister) follow(link place, roots []string) {
	real, info, err := resolve(link.path)
	// Go does not resolve a junction, so nothing would notice a loop of them.
	if err != nil || real == link.real || !l.FollowLinks && !slices.ContainsFunc(roots, func(root string) bool { return within(root, real) }) {
		l.skip(link, Link)
	} else if !l.seen[real] {
		l.start(place{link.path, real, link.fromRoot}, info)
		return
	}
	l.entries = append(l.entries, entry{path: link.path, nameOnly: true})
}

func within(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// start lists a file or folder that is wanted whatever the ignore files say of it.
func (l *lister) start(p place, info fs.FileInfo) {
	var rules *ignoreRules
	if info.IsDir() && !l.NoIgnore {
		rules = rulesAbove(p.real, l.warn)
	}
	l.visit(p, info, rules)
	l.busy.Wait()
}

func (l *lister) visit(p place, info fs.FileInfo, rules *ignoreRules) {
	switch {
	case info.Mode().IsRegular():
		l.claim(p, entry{path: p.path, size: info.Size()})
	case !info.IsDir():
		l.skip(p, Special)
	case l.claim(p, entry{path: p.path, nameOnly: true}):
		select {
		case l.cores <- struct{}{}:
			l.busy.Go(func() {
				l.folder(p, rules)
				<-l.cores
			})
		default:
			l.folder(p, rules)
		}
	}
}

func (l *lister) folder(p place, rules *ignoreRules) {
	children, err := os.ReadDir(p.path)
	if err != nil {
		l.fail(p.path, err) // and go on with those that were read
	}
	if rules != nil {
		rules = rules.enter(p.real)
	}
	for _, child := range children {
		at := p.child(child.Name())
		switch {
		case child.Name() == ".git":
			l.skip(at, GitData)
		case l.exclude.MatchPath(at.fromRoot, child.IsDir()):
			l.skip(at, Excluded)
		case rules != nil && rules.ignores(at.real, child.IsDir()):
			l.skip(at, Ignored)
		// Windows calls a junction irregular.
		case child.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0:
			l.mu.Lock()
			l.links = append(l.links, at)
			l.mu.Unlock()
		default:
			if info, err := child.Info(); err != nil {
				l.fail(at.path, err)
			} else {
				l.visit(at, info, rules)
			}
		}
	}
}

// claim adds e, and reports whether p is new.
func (l *lister) claim(p place, e entry) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.seen[p.real] {
		return false
	}
	l.seen[p.real], l.entries = true, append(l.entries, e)
	if !e.nameOnly {
		l.Progress.Listed.Add(1)
	}
	return true
}

func (l *lister) skip(p place, why Reason) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.skipped[p.real] = Skip{p.path, why}
}

func (l *lister) fail(path string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.report.Failures = append(l.report.Failures, Failure{path, err})
}

func (l *lister) warn(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.report.Warnings = append(l.report.Warnings, err)
}
