package gate

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/address"
)

const maxManifest = 256 << 10

// declared reports whether a manifest in dir, or at the root of its repository,
// already names the package or repository. Whatever else has recommended it,
// the project did first.
func declared(dir string, a address.Address) bool {
	if dir == "" {
		return false
	}
	root := Project(dir)
	return declaredIn(dir, a) || root != dir && declaredIn(root, a)
}

// Project returns the root of the repository that dir lies in, or else dir.
func Project(dir string) string {
	for root := dir; root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, ".git")); err == nil {
			return root
		}
	}
	return dir
}

func declaredIn(dir string, a address.Address) bool {
	for name := range strings.FieldsSeq("package.json go.mod pyproject.toml requirements.txt requirements-dev.txt Pipfile Cargo.toml Gemfile composer.json .git/config .gitmodules") {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		f, err := os.Open(path)
		if err != nil {
			continue
		}
		data, _ := io.ReadAll(io.LimitReader(f, maxManifest)) // what could be read still counts
		_ = f.Close()
		for word := range strings.FieldsFuncSeq(string(data), func(r rune) bool { return r <= ' ' || strings.ContainsRune(`"',[]()`, r) }) {
			if a.Kind == address.Package {
				if p, ok := address.ParsePackage(word); ok && p == a {
					return true
				}
			} else if url, ok := address.Parse(word); ok {
				if owner, _ := url.Owner(); url == a || owner == a {
					return true
				}
			}
		}
	}
	return false
}
