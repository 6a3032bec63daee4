package main

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/model/internal/encoder"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/model/internal/head"
)

type key [16]byte

func keyOf(text string) key {
	sum := sha256.Sum256([]byte(text))
	return key(sum[:])
}

// encode gives every record its windows. Vectors are appended to a file as
// they come, each after its text's key, so an interrupted run loses little.
func encode(ctx context.Context, source *encoder.Source, records []*record) error {
	if source.Config.Classifies() {
		return errors.New("that model is a classifier, which needs no head")
	}
	name := filepath.Join(*vectors, fmt.Sprintf("vectors-v1-%.12s-%d.bin", source.Digest, *layers))
	file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	known, size := map[key][]float32{}, len(key{})+4*source.Config.Width
	if _, err := file.Seek(-int64(len(data)%size), io.SeekEnd); err != nil {
		return err
	}
	for ; len(data) >= size; data = data[size:] {
		v := make([]float32, source.Config.Width)
		_, _ = binary.Decode(data[len(key{}):], binary.LittleEndian, v)
		known[key(data)] = v
	}
	var missing []encoder.Request
	for _, r := range records {
		for _, text := range r.texts {
			if _, listed := known[keyOf(text)]; !listed {
				known[keyOf(text)], missing = nil, append(missing, encoder.Request{Text: text})
			}
		}
	}
	if len(missing) > 0 {
		if err := compute(ctx, source, missing, known, file); err != nil {
			return err
		}
	}
	for _, r := range records {
		for _, text := range r.texts {
			r.example.Windows = append(r.example.Windows, head.NewWindow(text, known[keyOf(text)]))
		}
	}
	return nil
}

func compute(ctx context.Context, source *encoder.Source, missing []encoder.Request, known map[key][]float32, file io.Writer) error {
	program, err := encoder.Program(os.Getenv("CENTINELA_LLAMA_SERVER"))
	if err != nil {
		return err
	}
	e, err := encoder.Start(ctx, program, source, *layers, slog.Default())
	if err != nil {
		return err
	}
	defer e.Close()
	left := len(missing)
	for batch := range slices.Chunk(missing, 1000) {
		log.Printf("%d windows to encode", left)
		left -= len(batch)
		for i, v := range e.Encode(ctx, batch) {
			if v == nil {
				return errors.New("llama.cpp failed: run again to carry on from here")
			}
			k := keyOf(batch[i].Text)
			known[k] = v
			entry, _ := binary.Append(k[:], binary.LittleEndian, v)
			if _, err := file.Write(entry); err != nil {
				return err
			}
		}
	}
	return nil
}
