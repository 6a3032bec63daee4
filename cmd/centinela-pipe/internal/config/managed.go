package config

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// ManagedPath returns where the managed file is looked for. No variable or flag
// may move it, so tests replace this function.
var ManagedPath = func() string { return filepath.Join(systemFolder(), "centinela-pipe", "managed.yaml") }

var errEmptyPolicy = lang.Errorf("the managed policy is empty, and binds nothing", "la política de la organización está vacía y no fija nada")

// ManagedWarnings returns those of the warnings that the managed policy caused.
func (c *Config) ManagedWarnings() []error {
	return slices.DeleteFunc(slices.Clone(c.Warnings), func(w error) bool {
		return !errors.Is(w, errEmptyPolicy) && !errors.Is(w, c.ManagedFault) && (c.managed == nil || !errors.Is(w, c.managed.why))
	})
}

// loadManaged returns the managed file's settings, as the floor for all others.
//
// What a broken file meant cannot be known, so it counts for as much as it could
// have: the entries that can be read hold if they are no laxer than the defaults,
// and then nothing may be loosened at all.
func loadManaged() *Config {
	path := ManagedPath()
	c := &Config{}
	data, err := readFile(path, true)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		if _, linkErr := os.Lstat(path); linkErr != nil {
			if err = misnamed(path); err == nil {
				return c
			}
		}
	} else if err == nil {
		if err = checkOwner(path); err != nil {
			data = nil
		}
	}
	c.Managed = path
	if err == nil && len(bytes.TrimSpace(data)) == 0 {
		// As a failed deployment leaves it. One that is meant to be has a comment.
		c.Warnings = []error{lang.Errorf("%s: %w", "%s: %w", path, errEmptyPolicy)}
		return c
	}
	r := newReader(path, Managed, nil)
	if err == nil {
		err = r.parse(c, data)
	}
	why := lang.Errorf("the managed policy (%s) does not allow it", "la política de la organización (%s) no lo permite", path)
	if err != nil {
		why = lang.Errorf("the managed policy (%s) is faulty", "la política de la organización (%s) tiene un error", path)
		r = newReader(path, Managed, &floor{&Config{}, func(k *key) bool { return !k.fixed && k.name != "rules" }, why})
		r.salvage(c, data)
		c.ManagedFault = lang.Errorf("the managed policy is faulty, so no setting may be laxer than its default until an administrator corrects it: %w",
			"la política de la organización tiene un error, así que ningún ajuste puede ser más permisivo que el predeterminado hasta que se corrija: %w", err)
		c.Warnings = []error{c.ManagedFault}
	}
	var bound []string
	for _, k := range keys() {
		// An empty "allow:" forbids, but an empty "file:" fixes no place.
		if _, named := r.lines[k.name]; named && !k.fixed || len(originsOf(c.given, k.name)) > 0 {
			bound = append(bound, k.name)
			if k.undoneBy != nil {
				bound = append(bound, k.undoneBy(c)...)
			}
		}
	}
	c.managed = &floor{new(*c), func(k *key) bool { return err != nil && !k.fixed || slices.Contains(bound, k.name) }, why}
	return c
}
