package model

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/model/internal/encoder"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/model/internal/head"
)

// builtinHead is written by internal/cmd/train, for the default encoder.
//
//go:embed head.json
var builtinHead string

const (
	headFile = "centinela-head.json"
	needHead = `use "default", or train a head for this encoder (see docs/model.md) and name it with --model-head`
)

// findHead returns the head to put on source, or nil if that is a classifier.
func findHead(source *encoder.Source, file string) (*head.Head, error) {
	if source.Config.Classifies() {
		if file != "" {
			return nil, errors.New("it is a classifier, which takes no head: leave out --model-head")
		}
		_, err := head.HarmlessLabel(source.Config)
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(source.Dir, headFile)); file == "" && err == nil {
		file = filepath.Join(source.Dir, headFile)
	}
	if file == "" {
		if source.OnHub() && source.Name != encoder.DefaultName {
			return nil, errors.New("it is an encoder, which needs a trained head to score: " + needHead)
		}
		return head.Read(strings.NewReader(builtinHead))
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	h, err := head.Read(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return h, nil
}

// checkHead refuses a head trained on other weights: its scores would be noise.
func checkHead(h *head.Head, source *encoder.Source) error {
	if h.Digest != source.Digest || len(h.Mean) != source.Config.Width {
		return fmt.Errorf("its weights or tokenizer differ from those that the head was trained on (%q): if it is a copy, copy it again; otherwise %s", h.Encoder, needHead)
	}
	return nil
}
