// Package settings adds the guard's hooks to an agent host's settings file or
// plugins, finds them there and takes them out again.
//
// [Load] a file or [LoadPlugin], change it through [Registry], and save it.
// Everything else in the file keeps its bytes: the order of
// keys, indentation, line ends, comments and a byte order mark.
package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/atomicfile"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

const (
	maxSize  = 1 << 20
	maxLinks = 40
	utf8BOM  = "\uFEFF"
)

// A Registry is a file that tells a host to run the guard, with the changes
// not yet saved to it.
type Registry interface {
	// Hooks returns the entries that run the guard for c.Host, wherever its program is.
	Hooks(c Command) []Hook
	// Install makes each event run c, with a timeout in the host's own unit.
	Install(c Command, events []string, timeout int) error
	// Uninstall removes those entries, and returns the ones that it left because
	// they run something else too.
	Uninstall(c Command) (left []Hook, err error)

	Changed() bool
	Diff() string
	Save() (backup string, err error)
}

// A draft is a file's text, before and after its changes.
type draft struct {
	Path   string
	Exists bool

	stored []byte // as on disk
	loaded string
	text   *string
}

// A File is a host's settings, in JSON.
type File struct {
	draft
	doc *document
}

// Load reads a settings file. One that does not exist is empty.
func Load(path string) (*File, error) {
	data, err := read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f, parseErr := parse(data)
	if parseErr != nil {
		return nil, lang.Errorf("%s: %w; correct the file and try again", "%s: %w; corrige el archivo y vuelve a intentarlo", path, parseErr)
	}
	f.Path, f.Exists = path, err == nil
	return f, nil
}

func read(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, lang.Errorf("%s is not a file", "%s no es un archivo", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if len(data) > maxSize {
		return nil, lang.Errorf("%s is over 1 MiB, too large for a settings file", "%s ocupa más de 1 MiB, demasiado para un archivo de ajustes", path)
	}
	return data, err
}

func parse(data []byte) (*File, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	doc, err := parseDocument(string(text))
	if err != nil {
		return nil, err
	}
	return &File{draft{stored: data, loaded: doc.text, text: &doc.text}, doc}, nil
}

// Changed reports whether there is anything to save.
func (f *draft) Changed() bool { return *f.text != f.loaded }

// Diff shows the unsaved changes in the unified format.
func (f *draft) Diff() string {
	if !f.Exists {
		return udiff.Unified(os.DevNull, f.Path, "", *f.text)
	}
	return udiff.Unified(f.Path, f.Path, f.loaded, *f.text)
}

// bytes returns what Save writes. It is always UTF-8, as the hosts expect.
func (f *draft) bytes() []byte {
	if bytes.HasPrefix(f.stored, []byte(utf8BOM)) {
		return []byte(utf8BOM + *f.text)
	}
	return []byte(*f.text)
}

// Save writes the changes in one step, and returns the name of a copy of what
// the file held, if it existed. A symbolic link is written through, and the
// file keeps its permissions and owner. One that is left with no text is removed.
func (f *draft) Save() (backup string, err error) {
	target, err := followLinks(f.Path)
	if err != nil {
		return "", err
	}
	if now, _ := read(target); !bytes.Equal(now, f.stored) {
		return "", lang.Errorf("%s was changed by another program just now: try again", "otro programa acaba de modificar %s: vuelve a intentarlo", f.Path)
	}
	old, _ := os.Stat(target) // nil for a new file
	if old != nil {
		if err := checkWritable(target, old); err != nil {
			return "", err
		}
		if backup, err = f.backUp(old); err != nil {
			return "", err
		}
	}
	if *f.text == "" {
		return backup, os.Remove(f.Path)
	}
	return backup, atomicfile.Replace(target, func(temp *os.File) error { return fill(temp, f.bytes(), old) })
}

// checkWritable refuses a read-only file, which renaming would replace regardless.
func checkWritable(path string, info fs.FileInfo) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		err = file.Close()
	}
	if err != nil || info.Mode()&0o222 == 0 {
		return lang.Errorf("%s is read-only: make it writable, or use --dry-run and make the change where the file is managed", "%s es de solo lectura: dale permiso de escritura, o usa --dry-run y haz el cambio donde se gestione el archivo", path)
	}
	return nil
}

// backUp copies the file beside itself, never over an earlier copy.
func (f *draft) backUp(like fs.FileInfo) (string, error) {
	stem := f.Path + "." + time.Now().Format("20060102-150405")
	name := stem + ".bak"
	for n := 2; ; n++ {
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			return name, errors.Join(fill(file, f.stored, like), file.Close())
		}
		if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		name = fmt.Sprintf("%s-%d.bak", stem, n)
	}
}

// fill writes and closes a new file, with the permissions and owner of like, if any.
func fill(file *os.File, data []byte, like fs.FileInfo) error {
	_, err := file.Write(data)
	if like != nil {
		copyOwner(file, like)
		err = errors.Join(err, file.Chmod(like.Mode().Perm()))
	}
	return errors.Join(err, file.Sync())
}

// followLinks returns the file that path leads to, which need not exist yet.
func followLinks(path string) (string, error) {
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if !filepath.IsAbs(target) {
			dir, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				return "", err
			}
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return "", lang.Errorf("%s: too many symbolic links", "%s: demasiados enlaces simbólicos", path)
}
