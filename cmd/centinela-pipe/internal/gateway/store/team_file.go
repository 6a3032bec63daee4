package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	// incidentsDir holds the log in segments: files of NDJSON, named by their first
	// position, that are dropped whole. One spans a day at most, and a tenth of the log.
	incidentsDir = "incidents"
	maxSegment   = 1000
	segmentSpan  = 24 * time.Hour
)

// folderTeam's maps are guarded by the folder's lock.
type folderTeam struct {
	folder    *folder
	segments  map[string]*segment
	documents map[string]seenDocument
}

// A segment is what is remembered of a file while it has the same size.
type segment struct {
	name        string
	size        int64
	first, last int64
	keys        map[string]bool
}

func (s *segment) note(e Entry) {
	if len(s.keys) == 0 {
		s.first = e.Position
	}
	s.keys[e.Key], s.last = true, e.Position
}

// read returns a segment's entries. It passes over a line that a crash has cut.
func (t *folderTeam) read(name string) (entries []Entry, err error) {
	data, err := os.ReadFile(t.folder.path(incidentsDir, name))
	for line := range bytes.Lines(data) {
		var e Entry
		if json.Unmarshal(line, &e) == nil && e.Position > 0 {
			entries = append(entries, e)
		}
	}
	return entries, err
}

// survey returns the segments, the oldest first.
func (t *folderTeam) survey() (all []*segment, err error) {
	names, err := fs.Glob(os.DirFS(t.folder.path(incidentsDir)), strings.Repeat("[0-9]", 16)+".ndjson")
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(t.segments, func(name string, _ *segment) bool { return !slices.Contains(names, name) })
	for _, name := range names {
		info, err := os.Stat(t.folder.path(incidentsDir, name))
		if err != nil {
			return nil, err
		}
		if known := t.segments[name]; known == nil || known.size != info.Size() {
			entries, err := t.read(name)
			if err != nil {
				return nil, err
			}
			t.segments[name] = &segment{name: name, size: info.Size(), keys: map[string]bool{}}
			for _, e := range entries {
				t.segments[name].note(e)
			}
		}
		all = append(all, t.segments[name])
	}
	return all, nil
}

func (t *folderTeam) Record(ctx context.Context, entries []Entry, keep Retention) (added int, err error) {
	err = t.folder.locked(ctx, func() error {
		all, err := t.survey()
		if err != nil {
			return err
		}
		position, total := time.Now().UnixMicro(), 0
		for _, s := range all {
			position, total = max(position, s.last), total+len(s.keys)
		}
		var (
			lines   = map[*segment][]byte{}
			touched []*segment
		)
		for _, e := range entries {
			if slices.ContainsFunc(all, func(s *segment) bool { return s.keys[e.Key] }) {
				continue
			}
			position++
			e.Position = position
			line, err := json.Marshal(e)
			if err != nil {
				clear(t.segments)
				return err
			}
			if n := len(all) - 1; n < 0 || len(all[n].keys) >= min(max(keep.Max/10, 1), maxSegment) || position-all[n].first > segmentSpan.Microseconds() {
				all = append(all, &segment{name: fmt.Sprintf("%016d.ndjson", position), keys: map[string]bool{}})
			}
			s := all[len(all)-1]
			if s.note(e); lines[s] == nil {
				touched = append(touched, s)
			}
			lines[s], added = append(append(lines[s], line...), '\n'), added+1
		}
		for _, s := range touched {
			if err := t.extend(s, lines[s]); err != nil {
				clear(t.segments) // they know of entries that were not written
				return err
			}
		}
		for total += added; len(all) > 0 && (total > keep.Max || all[0].last < time.Now().Add(-keep.Age()).UnixMicro()); all = all[1:] {
			if err := os.Remove(t.folder.path(incidentsDir, all[0].name)); err != nil {
				return err
			}
			total -= len(all[0].keys)
		}
		return nil
	})
	return added, err
}

// extend appends lines, after ending one that a crash has cut. It syncs them, since
// the client then forgets them.
func (t *folderTeam) extend(s *segment, lines []byte) error {
	if err := os.MkdirAll(t.folder.path(incidentsDir), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(t.folder.path(incidentsDir, s.name), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	last := []byte{'\n'}
	if _, _ = file.ReadAt(last, s.size-1); last[0] != '\n' { // an empty file has none
		lines = append([]byte{'\n'}, lines...)
	}
	_, err = file.Write(lines)
	s.size += int64(len(lines))
	t.segments[s.name] = s
	return errors.Join(err, file.Sync(), file.Close())
}

func (t *folderTeam) Before(ctx context.Context, position int64, n int) ([]Entry, error) {
	return t.scan(ctx, n, true, func(p int64) bool { return p < position })
}

func (t *folderTeam) After(ctx context.Context, position int64, n int) ([]Entry, error) {
	return t.scan(ctx, n, false, func(p int64) bool { return p > position })
}

// scan returns the wanted entries of the first segment that has any.
func (t *folderTeam) scan(ctx context.Context, n int, backwards bool, wanted func(position int64) bool) (entries []Entry, err error) {
	err = t.folder.locked(ctx, func() error {
		all, err := t.survey()
		if backwards {
			slices.Reverse(all)
		}
		if i := slices.IndexFunc(all, func(s *segment) bool { return len(s.keys) > 0 && (wanted(s.first) || wanted(s.last)) }); i >= 0 {
			entries, err = t.read(all[i].name)
		}
		return err
	})
	if entries = slices.DeleteFunc(entries, func(e Entry) bool { return !wanted(e.Position) }); backwards {
		slices.Reverse(entries)
	}
	return entries[:min(n, len(entries))], err
}

// A seenDocument spares reading a file that has not changed.
type seenDocument struct {
	info   fs.FileInfo
	digest string
}

func (t *folderTeam) Document(ctx context.Context, name, known string) (digest string, data []byte, err error) {
	err = t.folder.locked(ctx, func() error {
		info, err := os.Stat(t.folder.path(name + ".json"))
		seen := t.documents[name]
		// Times are coarse, so only an old one vouches for the content.
		if err == nil && seen.digest == known && os.SameFile(info, seen.info) && info.ModTime().Equal(seen.info.ModTime()) && time.Since(info.ModTime()) > 2*time.Second {
			digest = known
			return nil
		}
		digest, data, err = t.readDocument(name)
		t.documents[name] = seenDocument{info, digest}
		return err
	})
	return digest, data, err
}

func (t *folderTeam) readDocument(name string) (digest string, data []byte, err error) {
	if data, err = os.ReadFile(t.folder.path(name + ".json")); errors.Is(err, fs.ErrNotExist) {
		return "", nil, nil
	}
	return DocumentDigest(data), data, err
}

func (t *folderTeam) Replace(ctx context.Context, name, was string, data []byte) error {
	return t.folder.locked(ctx, func() error {
		delete(t.documents, name)
		if digest, _, err := t.readDocument(name); err != nil {
			return err
		} else if digest != was {
			return ErrConflict
		}
		return replaceFile(t.folder.path(name+".json"), data)
	})
}
