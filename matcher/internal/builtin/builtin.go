// Package builtin holds the lexicon and the rules that ship with the program.
//
// After changing anything under lexicon/ or rules/, run go generate here.
package builtin

import (
	"embed"
	"errors"
	"io/fs"
	"path"

	"centinela.example/centinela-pipe/matcher/internal/lexicon"
	"centinela.example/centinela-pipe/matcher/internal/ruleset"
)

//go:generate go run ./gen

//go:embed lexicon/*.txt rules/*.yaml
var sources embed.FS

//go:embed compiled.bin
var compiled []byte

// Load returns the built-in rules as they were compiled ahead of time.
func Load() (*ruleset.Set, error) {
	set, err := ruleset.Decode(compiled)
	if errors.Is(err, ruleset.ErrByteOrder) {
		return Compile()
	}
	return set, err
}

// Stamp tells these built-in rules, and their encoding, from those of other builds.
func Stamp() []byte { return ruleset.Stamp(compiled) }

// Compile compiles the built-in rules from their sources.
func Compile() (*ruleset.Set, error) {
	b := lexicon.NewBuilder(nil)
	var rules []ruleset.Source
	err := fs.WalkDir(sources, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := sources.ReadFile(name)
		if err != nil {
			return err
		}
		if path.Ext(name) == ".txt" {
			return b.Read(name, string(data))
		}
		rules = append(rules, ruleset.Source{Name: ruleset.BuiltIn + path.Base(name), Data: data})
		return nil
	})
	if err != nil {
		return nil, err
	}
	return ruleset.Compile(b, new(ruleset.Set), rules)
}
