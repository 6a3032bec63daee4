// Package rulecache keeps compiled rule files, which a hook would otherwise compile
// for every result.
//
// An entry is a digest of all that compiling depends on, and then the rules as
// package matcher encodes them. It is named for the digest, and is replaced whole or
// not at all. An entry that is in any doubt is compiled again from the rule files,
// and a cache that cannot be written costs only time.
package rulecache

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/atomicfile"
	"centinela.example/centinela-pipe/matcher"
)

const (
	version = 1
	// folder lies in the state folder. The gate protects it by this name.
	folder     = "compiled-rules"
	maxEntries = 8
	maxSize    = 64 << 20
)

// A Cache is the compiled rules under a state folder.
type Cache struct {
	StateDir string
	// Map uses an entry where it lies, for as long as the process lasts. Copying it
	// would take half of a hook's time, but a long run must not depend on the file.
	Map bool
}

// Compile returns the built-in rules with files applied, as [matcher.Rules.With] does.
func (c Cache) Compile(files ...matcher.File) (*matcher.Rules, error) {
	digest, err := digestOf(files)
	if err != nil {
		return matcher.Builtin().With(files...)
	}
	path := filepath.Join(c.StateDir, folder, hex.EncodeToString(digest))
	if rules, err := c.load(path, digest); err == nil {
		return rules, nil
	}
	rules, err := matcher.Builtin().With(files...)
	if err == nil {
		store(path, digest, rules.Encode())
	}
	return rules, err
}

// digestOf covers the program too, by its size and time: another build may compile
// the same files otherwise, and reading all of it would cost more than compiling.
func digestOf(files []matcher.File) ([]byte, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	program, err := os.Stat(self)
	if err != nil {
		return nil, err
	}
	h := sha256.New()
	fmt.Fprintln(h, version, program.Size(), program.ModTime().UnixNano())
	for _, file := range files {
		fmt.Fprintf(h, "%q %d\n", file.Name, len(file.Data))
		h.Write(file.Data)
	}
	return h.Sum(nil), nil
}

var errForeign = errors.New("not an entry of this user's for these rules")

func (c Cache) load(path string, digest []byte) (*matcher.Rules, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|openFlags, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || !private(info) || info.Size() > maxSize {
		return nil, errForeign
	}
	read := readAll
	if c.Map {
		read = mapAll
	}
	entry, err := read(file, int(info.Size()))
	if err != nil {
		return nil, err
	}
	encoded, ours := bytes.CutPrefix(entry, digest)
	if !ours {
		return nil, errForeign
	}
	return matcher.Decode(encoded)
}

func readAll(file *os.File, size int) ([]byte, error) {
	data := make([]byte, size)
	_, err := io.ReadFull(file, data)
	return data, err
}

// store does not sync: what a power cut leaves fails its checksum.
func store(path string, digest, encoded []byte) {
	if len(digest)+len(encoded) > maxSize {
		return
	}
	_ = atomicfile.Replace(path, func(file *os.File) error {
		_, err := io.Copy(file, io.MultiReader(bytes.NewReader(digest), bytes.NewReader(encoded)))
		return err
	})
	prune(filepath.Dir(path), filepath.Base(path))
}

// prune removes the oldest files, and so in time the drafts of killed processes.
func prune(dir, keep string) {
	entries, _ := os.ReadDir(dir)
	var others []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Name() != keep {
			others = append(others, info)
		}
	}
	slices.SortFunc(others, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range others[min(len(others), maxEntries-1):] {
		_ = os.Remove(filepath.Join(dir, old.Name()))
	}
}
