package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A header is the first line of a manifest, and names the weights that it is about.
type header struct {
	Version int    `json:"v"`
	Weights string `json:"weights_sha256"`
	Seed    uint64 `json:"seed"`
}

// An input is a file that training read, and each further line of a manifest.
type input struct {
	File     string `json:"file"`
	Reserved bool   `json:"reserved,omitempty"`
	SHA256   string `json:"sha256"`
	origin
}

// An origin is where a file's text comes from. The project's own has none.
type origin struct {
	Upstream string `json:"upstream,omitempty"`
	Commit   string `json:"commit,omitempty"`  // or a package's version
	Archive  string `json:"archive,omitempty"` // a package's checksum
}

func checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// readOrigins reads lists of public sources and of gathered packages, by the name
// that each has as a source.
func readOrigins(lists []string) (map[string]origin, error) {
	origins := map[string]origin{}
	for _, list := range lists {
		text, err := os.ReadFile(list)
		if err != nil {
			return nil, err
		}
		for n, line := range strings.Split(strings.TrimPrefix(string(text), "\uFEFF"), "\n") {
			switch f := strings.Fields(line); {
			case len(f) == 0 || f[0][0] == '#':
			case len(f) == 3:
				origins[f[0]] = origin{Upstream: f[1], Commit: f[2]}
			case len(f) == 5:
				origins[f[1]+"-"+strings.ReplaceAll(strings.TrimPrefix(f[2], "@"), "/", "-")] = origin{f[1] + ":" + f[2], f[3], f[4]}
			default:
				return nil, fmt.Errorf("%s:%d: want a source, upstream and commit, or a package as in packages.txt", list, n+1)
			}
		}
	}
	return origins, nil
}

// inputs lists the files of the command's folders.
func (c *command) inputs() (all []input, err error) {
	origins, err := readOrigins(c.Origins)
	if err != nil {
		return nil, err
	}
	for i, folders := range [][]string{c.Folders, c.Reserved} {
		for _, folder := range folders {
			names, _ := filepath.Glob(filepath.Join(folder, "*.ndjson*")) // loading reports a bad folder
			for _, name := range names {
				data, err := os.ReadFile(name)
				if err != nil {
					return nil, err
				}
				source, _, _ := strings.Cut(filepath.Base(name), ".ndjson")
				all = append(all, input{filepath.Base(name), i == 1, checksum(data), origins[source]})
			}
		}
	}
	return all, nil
}

// manifest returns, as NDJSON, what weights were made from.
func manifest(weights []byte, seed uint64, inputs []input) []byte {
	var out bytes.Buffer
	e := json.NewEncoder(&out)
	_ = e.Encode(header{1, checksum(weights), seed}) // strings and numbers always encode
	for _, in := range inputs {
		_ = e.Encode(in)
	}
	return out.Bytes()
}
