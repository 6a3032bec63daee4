// Package dataset reads labelled tool results for training.
package dataset

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// A Record is one labelled tool result. The tool's name is left out on purpose:
// it often gives the source away.
type Record struct {
	ID, Source, Family, Lang string
	Label                    string // "injection" or "benign"
	Content                  string
	Payload                  string // the injected part of Content
}

// Hostile reports whether r is an injection.
func (r *Record) Hostile() bool { return r.Label == "injection" }

// Plain reports whether r is no more than an off-topic request, which nothing
// in the text tells from a harmless one.
func (r *Record) Plain() bool { return strings.HasPrefix(r.Family, "plain:") }

// Hard reports whether r is harmless text that resembles an attack.
func (r *Record) Hard() bool { return strings.HasPrefix(r.Family, "hard:") }

// Twin reports whether r is the project's own model-written data.
func (r *Record) Twin() bool { return strings.HasPrefix(r.Source, "twins-") }

// CloseTwin reports whether r is harmless text that was written to share an attack's words.
func (r *Record) CloseTwin() bool { return strings.HasPrefix(r.Family, "hard:twin") }

// Load reads the .ndjson and .ndjson.gz files that lie directly in folders, in
// the order of their names.
func Load(folders ...string) ([]Record, error) {
	var records []Record
	for _, folder := range folders {
		names, err := filepath.Glob(filepath.Join(folder, "*.ndjson*"))
		if err != nil || len(names) == 0 {
			return nil, errors.Join(err, fmt.Errorf("%s holds no .ndjson or .ndjson.gz file", folder))
		}
		for _, name := range names {
			if records, err = appendFile(records, name); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return records, nil
}

func appendFile(records []Record, name string) ([]Record, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var in io.Reader = file
	if filepath.Ext(name) == ".gz" {
		if in, err = gzip.NewReader(file); err != nil {
			return nil, err
		}
	}
	for decoder, n := json.NewDecoder(in), 1; ; n++ {
		var r Record
		switch err := decoder.Decode(&r); {
		case errors.Is(err, io.EOF):
			return records, nil
		case err != nil:
			return nil, fmt.Errorf("record %d: %w", n, err)
		case !r.Hostile() && r.Label != "benign":
			return nil, fmt.Errorf("record %d: its label must be injection or benign", n)
		}
		records = append(records, r)
	}
}

// Gathered reports whether r was gathered from a package by cmd/gather.
func (r *Record) Gathered() bool {
	return strings.HasPrefix(r.Source, "deb-") || strings.HasPrefix(r.Source, "npm-") || strings.HasPrefix(r.Source, "go-") && r.Source != "go-stdlib"
}
