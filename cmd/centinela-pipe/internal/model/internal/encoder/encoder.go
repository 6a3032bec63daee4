// Package encoder turns short texts into vectors for many callers at once.
//
// [Find] a checkpoint, [Source.Complete] it and [Start] it. The [Encoder]
// batches across callers, encodes a text once however many ask for it, and
// keeps a bounded queue in which the most urgent texts go first.
package encoder

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"runtime"
	"sync"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/model/internal/llama"
)

// Program returns the path of llama-server, which is looked for in PATH unless named.
func Program(named string) (string, error) {
	if named == "" {
		named = "llama-server"
	}
	path, err := exec.LookPath(named)
	if err != nil {
		return "", fmt.Errorf("it runs on llama.cpp's llama-server (%w): install it with `conda install -c conda-forge llama.cpp`, `brew install llama.cpp` or `winget install llama.cpp`, or give its path in CENTINELA_LLAMA_SERVER", err)
	}
	return path, nil
}

// Start runs the first layers of s on program. An encoder's vector is the mean
// over its tokens, and a classifier's that of its first token.
func Start(ctx context.Context, program string, s *Source, layers int, log *slog.Logger) (*Encoder, error) {
	file, err := s.convert(layers)
	if err != nil {
		return nil, err
	}
	// Batches are too small to share well between threads, so several
	// processes do better. They share the weights, which are mapped.
	cores := runtime.GOMAXPROCS(0)
	children := min(cores, 4)
	o := llama.Options{Program: program, File: file, Pooling: "mean", Width: s.Config.Width, Threads: min(cores/children, 4), Log: log}
	if s.Config.Classifies() {
		o.Pooling = "cls"
	}
	log.Info("starting the model", "name", s.Name, "layers", layers, "file", file, "processes", children)
	var (
		wg       sync.WaitGroup
		runtimes = make([]Runtime, children)
		errs     = make([]error, children)
	)
	for i := range children {
		wg.Go(func() { runtimes[i], errs[i] = llama.Start(ctx, o) })
	}
	wg.Wait()
	if errors.Join(errs...) == nil {
		return New(runtimes, log), nil
	}
	for i := range children {
		if errs[i] == nil {
			runtimes[i].Close()
		} else {
			err = errs[i]
		}
	}
	return nil, err
}
