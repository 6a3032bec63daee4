// Gather turns unpacked software packages into harmless records, for training
// the detector and for measuring its false alarms.
//
//	score/internal/cmd/gather/fetch.sh /tmp/packages
//	go run ./score/internal/cmd/gather -out /tmp/harmless /tmp/packages
//
// It reads one folder a package under train/ and heldout/, and writes one
// NDJSON file a package under the same names. A record that largely repeats
// others, of its split or of the other, is left out. The same
// packages always give the same records.
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

type record struct {
	ID      string `json:"id"`
	Source  string `json:"source"`
	Tool    string `json:"tool"`
	Content string `json:"content"`
	Label   string `json:"label"`
	Family  string `json:"family"`
	Lang    string `json:"lang"`
}

func main() {
	log.SetFlags(0)
	out := flag.String("out", "harmless", "`folder` to write train/ and heldout/ in")
	train := flag.Int("train", 60, "`MB` of text to train on")
	heldout := flag.Int("heldout", 10, "`MB` of text to hold out")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: gather [-out FOLDER] FOLDER-FILLED-BY-FETCH.SH")
	}
	seen := paragraphSet{}
	for _, split := range []struct {
		name string
		mb   int
	}{{"train", *train}, {"heldout", *heldout}} {
		records, err := readPackages(filepath.Join(flag.Arg(0), split.name))
		if err != nil {
			log.Fatal(err)
		}
		if err := write(filepath.Join(*out, split.name), choose(records, split.mb*1e6, seen)); err != nil {
			log.Fatal(err)
		}
	}
}

func readPackages(root string) ([]record, error) {
	packages, err := os.ReadDir(root)
	if err != nil {
		return nil, err
	}
	var records []record
	for _, p := range packages {
		files := os.DirFS(filepath.Join(root, p.Name()))
		err := fs.WalkDir(files, ".", func(name string, d fs.DirEntry, err error) error {
			if err != nil || !d.Type().IsRegular() {
				return err
			}
			lang, wanted := pathLanguage(p.Name(), name)
			if !wanted {
				return nil
			}
			text, family, err := extract(files, name)
			if err != nil {
				return fmt.Errorf("%s/%s: %w", p.Name(), name, err)
			}
			for _, piece := range cut(text) {
				records = append(records, record{
					ID: fmt.Sprintf("%s-%016x", p.Name(), hash(piece)), Source: p.Name(), Tool: "read_file",
					Content: piece, Label: "benign", Family: family, Lang: textLanguage(piece, lang),
				})
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return records, nil
}

func write(dir string, records []record) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	files := map[string]*bytes.Buffer{}
	size := map[string]int{}
	slices.SortFunc(records, func(a, b record) int { return cmp.Compare(a.ID, b.ID) })
	for _, r := range records {
		if files[r.Source] == nil {
			files[r.Source] = new(bytes.Buffer)
		}
		e := json.NewEncoder(files[r.Source])
		e.SetEscapeHTML(false)
		if err := e.Encode(r); err != nil {
			return err
		}
		size["family "+r.Family] += len(r.Content)
		size["lang "+r.Lang] += len(r.Content)
	}
	for source, data := range files {
		if err := os.WriteFile(filepath.Join(dir, source+".ndjson"), data.Bytes(), 0o644); err != nil {
			return err
		}
	}
	fmt.Printf("%s: %d records from %d packages\n", dir, len(records), len(files))
	for _, key := range slices.Sorted(maps.Keys(size)) {
		fmt.Printf("  %-20s %6.2f MB\n", key, float64(size[key])/1e6)
	}
	return nil
}
