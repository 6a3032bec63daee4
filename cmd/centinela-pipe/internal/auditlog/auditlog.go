// Package auditlog appends records to a file that several processes share.
package auditlog

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// Open opens a private log for appending. Each Write reaches the file at once
// and in one piece, so the log needs no closing and survives a kill.
//
// If the name ends in .zst or .zstd, each Write becomes a zstd frame of its
// own. Concatenated frames are one valid stream, whoever wrote them.
func Open(path string) (io.Writer, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if ext := strings.ToLower(filepath.Ext(path)); ext != ".zst" && ext != ".zstd" {
		return f, nil
	}
	// Most processes never write a record, and should not pay for an encoder.
	return &compressed{f, sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest),
			zstd.WithWindowSize(32<<10), zstd.WithLowerEncoderMem(true), zstd.WithAllLitEntropyCompression(true))
	})}, nil
}

type compressed struct {
	file    *os.File
	encoder func() (*zstd.Encoder, error)
}

func (c *compressed) Write(record []byte) (int, error) {
	encoder, err := c.encoder()
	if err == nil {
		_, err = c.file.Write(encoder.EncodeAll(record, nil))
	}
	if err != nil {
		return 0, err
	}
	return len(record), nil
}
