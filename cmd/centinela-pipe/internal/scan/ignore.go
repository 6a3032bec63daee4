package scan

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/git-pkgs/gitignore"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// maxIgnoreFile bounds what matching can cost. A larger file ignores nothing.
const maxIgnoreFile = 1 << 20

// ignoreRules are the patterns in force in one folder. They never change, so
// goroutines can share them.
//
// The user's global excludes are left out, so that a scan gives the same report
// on every machine.
type ignoreRules struct {
	top     string // the repository, or the folder where the scan began
	files   []ignoreFile
	matcher *gitignore.Matcher
	// tracked returns the sorted paths in git's index, and whether they are known.
	tracked func() ([]string, bool)
	warn    func(error)
}

type ignoreFile struct {
	folder   string // from top
	patterns []byte
}

func newRules(top string, warn func(error)) *ignoreRules {
	return &ignoreRules{top: top, matcher: gitignore.New(""), warn: warn, tracked: func() ([]string, bool) { return nil, true }}
}

// rulesAbove returns the rules that the folders above dir lay on it. If they
// ignore dir itself there are none, since it was asked for.
func rulesAbove(dir string, warn func(error)) *ignoreRules {
	var above []string
	for at := dir; !isRepository(at); {
		if at == filepath.Dir(at) {
			return newRules(dir, warn)
		}
		at = filepath.Dir(at)
		above = append(above, at)
	}
	rules := newRules(dir, warn)
	for _, folder := range slices.Backward(above) {
		rules = rules.enter(folder)
	}
	if len(above) > 0 && rules.matcher.MatchPath(rules.relative(dir), true) {
		alone := newRules(rules.top, warn)
		alone.tracked = rules.tracked
		return alone
	}
	return rules
}

func isRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// enter returns the rules for what is in dir. A repository starts afresh.
func (r *ignoreRules) enter(dir string) *ignoreRules {
	if isRepository(dir) {
		r = newRules(dir, r.warn)
		warn := r.warn
		r.tracked = sync.OnceValues(func() ([]string, bool) {
			paths, err := trackedFiles(dir)
			if err != nil {
				warn(lang.Errorf("git cannot list the files of %s (%w), so the ignored ones were scanned too",
					"git no puede enumerar los archivos de %s (%w), así que se han analizado también los ignorados", dir, err))
			}
			return paths, err == nil
		})
		r = r.with(filepath.Join(dir, ".git", "info", "exclude"), "")
	}
	return r.with(filepath.Join(dir, ".gitignore"), r.relative(dir))
}

// with adds the patterns of the file at path, if there is one. As in git, a
// link is not followed.
func (r *ignoreRules) with(path, folder string) *ignoreRules {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxIgnoreFile {
		return r
	}
	patterns, _ := os.ReadFile(path) // the scan of that file reports the error
	next := *r
	next.files, next.matcher = append(slices.Clip(r.files), ignoreFile{folder, patterns}), gitignore.New("")
	for _, file := range next.files {
		next.matcher.AddPatterns(file.patterns, file.folder)
	}
	return &next
}

func (r *ignoreRules) relative(path string) string {
	return strings.TrimPrefix(filepath.ToSlash(path[len(r.top):]), "/")
}

// ignores reports whether git would ignore path. It ignores nothing that it
// tracks, and neither may we: a repository could hide an attack by naming it in
// its own .gitignore.
func (r *ignoreRules) ignores(path string, isDir bool) bool {
	path = r.relative(path)
	if !r.matcher.MatchPath(path, isDir) {
		return false
	}
	tracked, known := r.tracked()
	_, isTracked := slices.BinarySearch(tracked, path)
	i, _ := slices.BinarySearch(tracked, path+"/")
	holdsTracked := i < len(tracked) && strings.HasPrefix(tracked[i], path+"/")
	return known && !isTracked && !holdsTracked
}

// trackedFiles asks git for the paths in a repository's index.
func trackedFiles(dir string) ([]string, error) {
	if _, err := os.Stat(filepath.Join(dir, ".git", "index")); os.IsNotExist(err) && isFolder(filepath.Join(dir, ".git")) {
		return nil, nil
	}
	// A repository that came in an archive brings its own configuration. Of the
	// programs that it can name, listing would run the file system's monitor
	// and, to fetch a missing tree, a transport.
	cmd := exec.Command("git", "-C", dir, "-c", "core.fsmonitor=", "ls-files", "--cached", "-z")
	// In a hook, these variables point at the repository that is being committed.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_") && !strings.HasPrefix(v, "GIT_CONFIG")
	}), "GIT_ALLOW_PROTOCOL=none", "GIT_CEILING_DIRECTORIES="+filepath.Dir(dir))
	out, err := cmd.Output()
	return slices.Sorted(strings.SplitSeq(string(out), "\x00")), err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
