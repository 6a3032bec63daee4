package main

import (
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/model/internal/head"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/model/internal/window"
)

type record struct {
	ID, Source, Family, Lang, Label, Content, Payload string

	heldOut bool
	texts   []string
	example head.Example
}

func (r *record) hostile() bool { return r.Label == "injection" }
func (r *record) spanish() bool { return strings.HasSuffix(r.Lang, "es") }

// ordinary reports whether r stands for everyday text. The model-written harmless
// texts do not: many were written to resemble attacks.
func (r *record) ordinary() bool {
	return !r.hostile() && !r.example.Twin && !strings.HasPrefix(r.Family, "hard:")
}

// lookalike reports whether r is public harmless text that resembles an attack.
func (r *record) lookalike() bool { return !r.hostile() && !r.ordinary() && !r.example.Twin }

// lot is the record's place, from 0 to 1, in a shuffle that adding or removing
// other records does not disturb.
func (r *record) lot() float64 {
	sum := sha256.Sum256(fmt.Append(nil, *seed, " ", r.ID))
	return float64(binary.BigEndian.Uint64(sum[:])) / (1 << 64)
}

// The sample: encoding everything would take two cores half a day.
const (
	attacksASource = 120
	lookalikeShare = 0.6 // their false alarms are few, and set the calibration
	longestRecord  = 16 << 10
)

// load returns a sample of the records. Off-topic requests (plain:) are left
// out, since nothing in their text tells them from harmless ones.
func load() (records []*record, err error) {
	for _, part := range []struct {
		folder        string
		share         float64 // of the harmless records
		twin, heldOut bool
	}{
		{*twins, 1, true, false},
		{*corpus, 0.2, false, false},
		{filepath.Join(*harmless, "train"), 0.03, false, false},
		{filepath.Join(*harmless, "heldout"), 0.12, false, true},
	} {
		files, _ := filepath.Glob(filepath.Join(part.folder, "*.ndjson*"))
		if len(files) == 0 {
			return nil, fmt.Errorf("%s holds no .ndjson or .ndjson.gz file", part.folder)
		}
		for _, file := range files {
			all, err := readLines[*record](file)
			if err != nil {
				return nil, err
			}
			slices.SortStableFunc(all, func(a, b *record) int { return cmp.Compare(a.lot(), b.lot()) })
			attacks := 0.0
			for _, r := range all {
				if len(r.Content) > longestRecord || strings.HasPrefix(r.Family, "plain:") {
					continue
				}
				if r.hostile() {
					attacks++
				}
				share := part.share
				if strings.HasPrefix(r.Family, "hard:") {
					share = lookalikeShare
				}
				if part.twin || r.hostile() && attacks <= attacksASource**sample || !r.hostile() && r.lot() < share**sample {
					r.example.Twin, r.heldOut = part.twin, part.heldOut
					if r.cut(); len(r.texts) > 0 {
						records = append(records, r)
					}
				}
			}
		}
	}
	return records, nil
}

// cut divides the record into windows, and tells which hold the attack.
func (r *record) cut() {
	start, end := strings.Index(r.Content, r.Payload), len(r.Content)
	if start >= 0 && r.Payload != "" {
		end = start + len(r.Payload)
	}
	for w := range window.All(r.Content) {
		role := head.Unclear
		switch shared := min(w.End, end) - max(w.Start, start); {
		case !r.hostile() || shared <= 0:
			role = head.Harmless
		case shared >= min(20, (end-start)/2):
			role = head.Hostile
		}
		r.texts, r.example.Roles = append(r.texts, w.Text), append(r.example.Roles, role)
	}
}

func readLines[T any](name string) (all []T, err error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var in io.Reader = file
	if filepath.Ext(name) == ".gz" {
		if in, err = gzip.NewReader(file); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	for d := json.NewDecoder(in); ; {
		var v T
		if err := d.Decode(&v); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: record %d: %w", name, len(all)+1, err)
		}
		all = append(all, v)
	}
}
