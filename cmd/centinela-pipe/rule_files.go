package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/config"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/rulecache"
	"centinela.example/centinela-pipe/matcher"
	"centinela.example/centinela-pipe/pipeline"
)

// A compiler returns the built-in rules with files applied.
type compiler func(files ...matcher.File) (*matcher.Rules, error)

// compiler goes through the cache if the command keeps state anyway.
func (f *sessionFlags) compiler(o *pipeline.Options) compiler {
	if o.StateDir == "" || o.Name == "" && !f.ShortLived {
		return matcher.Builtin().With
	}
	return rulecache.Cache{StateDir: o.StateDir, Map: f.ShortLived}.Compile
}

// loadRules returns the built-in rules as amended by the configuration.
func loadRules(cfg *config.Config, compile compiler) (*matcher.Rules, error) {
	var files []matcher.File
	for _, path := range cfg.Rules {
		data, err := readRuleFile(path)
		if err != nil {
			return nil, lang.Errorf("cannot read rules: %w", "no se pueden leer las reglas: %w", err)
		}
		files = append(files, matcher.File{Name: path, Data: data})
	}
	if len(cfg.Allow) > 0 {
		data, err := json.Marshal(map[string]any{"version": 1, "allow": cfg.Allow}) // JSON is YAML
		if err != nil {
			return nil, err
		}
		files = append(files, matcher.File{Name: cfg.Path + " (allow)", Data: data})
	}
	if len(files) == 0 {
		return matcher.Builtin(), nil
	}
	return compile(files...)
}

// readRuleFile stops well past the size that the matcher refuses, so that a huge
// or endless file is refused at once.
func readRuleFile(path string) ([]byte, error) {
	const enough = 16 << 20
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Growing the buffer would cost a hook more than reading.
	var data bytes.Buffer
	if info, err := file.Stat(); err == nil {
		data.Grow(int(min(info.Size(), enough)) + bytes.MinRead)
	}
	_, err = data.ReadFrom(io.LimitReader(file, enough))
	return data.Bytes(), err
}
