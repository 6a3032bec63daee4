package encoder

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/atomicfile"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/display"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/model/internal/hub"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/model/internal/llama"
)

// The model that "default" stands for.
const (
	DefaultName     = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
	defaultRevision = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
)

// A Source is a checkpoint of a supported architecture.
type Source struct {
	Name   string
	Dir    string
	Config llama.Config
	// Digest identifies the weights and the tokenizer. Complete sets it.
	Digest string
	repo   *hub.Repo
}

// Find looks up "default", a folder or a hub name. It reads only the
// configuration, so that an unsupported model costs no long download.
func Find(ctx context.Context, name string, progress io.Writer) (*Source, error) {
	s := &Source{Name: name, Dir: name}
	info, err := os.Stat(name)
	if name == "default" || err != nil {
		if name == "default" || name == DefaultName {
			name = DefaultName + "@" + defaultRevision
		}
		var ok bool
		if s.repo, ok = hub.Parse(name); !ok {
			return nil, errors.New(`no such folder: want "default", a folder, or a hub name such as owner/model or owner/model@revision`)
		}
		s.Name, s.repo.Progress = s.repo.Name, progressBar(progress)
		if s.Dir, err = s.repo.Fetch(ctx, llama.ConfigFile); err != nil {
			return nil, err
		}
	} else if !info.IsDir() {
		return nil, errors.New("that is a file: name the folder that holds " + needed)
	}
	s.Config, err = llama.ReadConfig(s.Dir)
	return s, explainMissing(err)
}

const needed = llama.ConfigFile + ", " + llama.TokenizerFile + " and " + llama.WeightsFile

func explainMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: a model's folder holds %s", err, needed)
	}
	return err
}

// OnHub reports whether Complete may have to download.
func (s *Source) OnHub() bool { return s.repo != nil }

// Complete fetches the rest of the checkpoint, and sets Digest.
func (s *Source) Complete(ctx context.Context) error {
	digest := sha256.New()
	for _, file := range []string{llama.TokenizerFile, llama.WeightsFile} {
		if s.OnHub() {
			if _, err := s.repo.Fetch(ctx, file); err != nil {
				return err
			}
		}
		f, err := os.Open(filepath.Join(s.Dir, file))
		if err != nil {
			return explainMissing(err)
		}
		_, err = io.Copy(digest, f)
		if err = errors.Join(err, f.Close()); err != nil {
			return err
		}
	}
	s.Digest = hex.EncodeToString(digest.Sum(nil))
	return nil
}

// convert returns the checkpoint's first layers as a file for llama.cpp, which
// is kept for the next start.
func (s *Source) convert(layers int) (string, error) {
	const formatVersion = 1
	cache := os.Getenv("CENTINELA_CACHE_DIR")
	if cache == "" {
		caches, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("%w: set CENTINELA_CACHE_DIR to a folder for the converted model", err)
		}
		cache = filepath.Join(caches, "centinela-pipe")
	}
	key := sha256.Sum256(fmt.Append(nil, formatVersion, s.Digest, s.Config, layers))
	file := filepath.Join(cache, fmt.Sprintf("model-%x.gguf", key[:12]))
	if _, err := os.Stat(file); err == nil {
		return file, nil
	}
	opened := false
	err := atomicfile.Replace(file, func(part *os.File) error {
		opened = true
		return errors.Join(llama.Convert(part, s.Dir, layers), part.Sync())
	})
	if err != nil && !opened {
		err = fmt.Errorf("%w: set CENTINELA_CACHE_DIR to a folder for the converted model", err)
	}
	return file, err
}

// progressBar draws a bar on a terminal. A log gets a line for each large file.
func progressBar(w io.Writer) func(file string, done, total int64) {
	if w == nil {
		return nil
	}
	columns, announced := display.Columns(w), ""
	bar := display.NewBar(w, columns)
	return func(file string, done, total int64) {
		switch {
		case done == total:
			bar.Clear()
		case columns > 0:
			bar.Show(done, total, fmt.Sprintf("%s, %d MB", file, done/1e6))
		case file != announced && total > 1e6:
			announced = file
			fmt.Fprintf(w, "downloading %s (%d MB)\n", file, total/1e6)
		}
	}
}
