package scan

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/atomicfile"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

const (
	baselineVersion = 1
	maxBaseline     = 64 << 20
)

// A Baseline is the findings that someone has accepted. It holds no line
// numbers, so moving a passage changes nothing, and none of the text.
type Baseline struct {
	file    string
	folder  string // the real path of the file's folder, from which paths count
	entries []accepted
}

// An accepted entry covers one occurrence of a finding in one file.
type accepted struct {
	Path  string   `json:"path"`
	Lines []string `json:"lines"`          // their digests
	Note  string   `json:"note,omitempty"` // the user's own
}

// OpenBaseline reads the baseline in file. With create, a missing one is empty.
func OpenBaseline(file string, create bool) (*Baseline, error) {
	folder, _, err := resolve(filepath.Dir(file))
	if err != nil {
		return nil, err
	}
	b := &Baseline{file: file, folder: folder}
	in, err := os.Open(file)
	if errors.Is(err, fs.ErrNotExist) && create {
		return b, nil
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil, lang.Errorf("%s does not exist: add --update-baseline to create it", "%s no existe: añade --update-baseline para crearlo", file)
	} else if err != nil {
		return nil, err
	}
	defer in.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxBaseline+1))
	if err == nil {
		b.entries, err = parseBaseline(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return b, nil
}

// parseBaseline never quotes the file, which comes with the repository.
func parseBaseline(data []byte) ([]accepted, error) {
	if len(data) > maxBaseline {
		return nil, lang.Errorf("a baseline may take %d MiB at most", "la lista de hallazgos aceptados no puede ocupar más de %d MiB", maxBaseline>>20)
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, nil
	}
	var doc struct {
		Version  int         `json:"version"`
		Accepted *[]accepted `json:"accepted"`
	}
	err := json.Unmarshal(data, &doc)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, lang.Errorf("line %d is not JSON in UTF-8: look for a conflict marker, a comment, or a comma too many or too few",
			"la línea %d no es JSON en UTF-8: busca una marca de conflicto, un comentario o una coma que sobre o falte",
			1+bytes.Count(data[:min(syntax.ByteOffset, int64(len(data)))], []byte("\n")))
	}
	switch {
	case doc.Version > baselineVersion:
		return nil, lang.Errorf("the baseline has version %d, and this centinela-pipe reads %d: upgrade it",
			"el archivo es de la versión %d y este centinela-pipe solo lee la %d: actualízalo", doc.Version, baselineVersion)
	case err != nil || doc.Version != baselineVersion || doc.Accepted == nil:
		return nil, lang.Errorf(`this is not a baseline: want {"version": 1, "accepted": […]}, as --update-baseline writes`,
			`no es una lista de hallazgos aceptados: debe ser {"version": 1, "accepted": […]}, como la que escribe --update-baseline`)
	}
	for i, e := range *doc.Accepted {
		if e.Path == "" || len(e.Lines) == 0 || slices.ContainsFunc(e.Lines, func(digest string) bool {
			return len(digest) != 2*digestSize || strings.Trim(digest, "0123456789abcdef") != ""
		}) {
			return nil, lang.Errorf(`entry %d needs a "path", and "lines" of %d lower-case hexadecimal digits each`,
				`la entrada %d necesita "path" y "lines", con %d cifras hexadecimales en minúscula por línea`, i+1, 2*digestSize)
		}
	}
	return *doc.Accepted, nil
}

// namer returns a function that spells a path as the baseline does, whichever
// folder the scan was started from.
func (b *Baseline) namer() func(path string) string {
	folders := map[string]string{}
	return func(path string) string {
		dir := filepath.Dir(path)
		if folders[dir] == "" {
			folders[dir], _, _ = resolve(dir)
		}
		path = filepath.Join(folders[dir], filepath.Base(path))
		if relative, err := filepath.Rel(b.folder, path); err == nil {
			path = relative
		}
		return strings.ToValidUTF8(filepath.ToSlash(path), "\uFFFD")
	}
}

// Update accepts the findings of r and saves the baseline. It drops the entries
// whose passage or file is gone, and keeps those of files that r did not cover.
func (b *Baseline) Update(r *Report) error {
	stale, name := b.match(r), b.namer()
	var entries []accepted
	for i, e := range b.entries {
		_, err := os.Lstat(filepath.Join(b.folder, filepath.FromSlash(e.Path)))
		// A name that is not UTF-8 cannot be looked up by its spelling here.
		if gone := errors.Is(err, fs.ErrNotExist) && !strings.Contains(e.Path, "\uFFFD"); !stale[i] && !gone {
			entries = append(entries, e)
		}
	}
	for i := range r.Findings {
		if f := &r.Findings[i]; !f.Accepted && len(f.lines) > 0 {
			f.Accepted, entries = true, append(entries, accepted{Path: name(f.Path), Lines: f.digests()})
		}
	}
	slices.SortStableFunc(entries, func(a, b accepted) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), slices.Compare(a.Lines, b.Lines))
	})
	b.entries = entries
	return atomicfile.Replace(b.file, func(file *os.File) error {
		return errors.Join(file.Chmod(0o644), writeJSON(file, struct {
			Version  int        `json:"version"`
			Accepted []accepted `json:"accepted"`
		}{baselineVersion, entries}))
	})
}
