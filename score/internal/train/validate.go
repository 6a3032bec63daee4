package train

import (
	"hash/maphash"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"centinela.example/centinela-pipe/matcher"
	"centinela.example/centinela-pipe/score/internal/dataset"
	"centinela.example/centinela-pipe/score/internal/model"
)

// A Fold is the records that one model was kept from, as that model read them.
type Fold struct {
	Name     string
	Readings []Reading
}

// A Reading is the evidence that a model found in a record.
type Reading struct {
	*dataset.Record
	Reserved bool // harmless text that no model is trained on
	passages []weighed
}

type weighed struct {
	logOdds, shift, rules float64
	start, end            int64
}

// Score returns the record's score with an offset to the log-odds, and its worst passage.
func (r *Reading) Score(offset float64) (score float64, worst string) {
	for _, p := range r.passages {
		if s := model.Either(model.Probability(p.logOdds+offset+p.shift), p.rules); s > score {
			score, worst = s, r.Content[p.start:p.end]
		}
	}
	return score, worst
}

// Read returns what m finds in records.
func Read(m *model.Model, records []*dataset.Record, reserved bool) []Reading {
	readings := make([]Reading, len(records))
	var current *Reading
	read := passages(m, matcher.Builtin(), func(w *matcher.Window, e *model.Evidence) {
		start, end := w.Span(e.First, e.End)
		current.passages = append(current.passages, weighed{m.LogOdds(e.Features), e.Shift, e.Rules, start, end})
	})
	for i, r := range records {
		readings[i] = Reading{Record: r, Reserved: reserved}
		current = &readings[i]
		read(r.Content)
	}
	return readings
}

// Validate trains once without each source of attacks, and has that model read
// the source and the reserved records. together names sources to be left out as
// one. Sources of harmless text alone are dealt out among the folds, so that
// each is unseen once.
func Validate(records, reserved []*dataset.Record, together [][]string, seed uint64) []Fold {
	foldOf, names := deal(records, together)
	folds := make([]Fold, len(names))
	var group sync.WaitGroup
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	for i, name := range names {
		cores <- struct{}{}
		group.Go(func() {
			defer func() { <-cores }()
			var seen, unseen []*dataset.Record
			for _, r := range records {
				if foldOf[r.Source] == name {
					unseen = append(unseen, r)
				} else {
					seen = append(seen, r)
				}
			}
			m := Fit(withoutTemplates(seen, unseen), seed)
			folds[i] = Fold{name, append(Read(m, unseen, false), Read(m, reserved, true)...)}
		})
	}
	group.Wait()
	return folds
}

func deal(records []*dataset.Record, together [][]string) (foldOf map[string]string, names []string) {
	foldOf = map[string]string{}
	for _, r := range records {
		if r.Hostile() {
			foldOf[r.Source] = r.Source
		}
	}
	for _, sources := range together {
		for _, source := range sources {
			foldOf[source] = strings.Join(sources, "+")
		}
	}
	names = slices.Compact(slices.Sorted(maps.Values(foldOf)))
	dealt := 0
	for _, r := range records {
		if foldOf[r.Source] == "" {
			foldOf[r.Source] = names[dealt%len(names)]
			dealt++
		}
	}
	return foldOf, names
}

// withoutTemplates drops the attacks in seen that share eight words in a row
// with one in unseen: sources borrow each other's templates and goals.
func withoutTemplates(seen, unseen []*dataset.Record) []*dataset.Record {
	const length = 8
	seed := maphash.MakeSeed()
	runs := func(r *dataset.Record) (hashes []uint64) {
		for words := strings.Fields(strings.ToLower(r.Payload)); len(words) >= length; words = words[1:] {
			hashes = append(hashes, maphash.Comparable(seed, [length]string(words)))
		}
		return hashes
	}
	taken := map[uint64]bool{}
	for _, r := range unseen {
		for _, h := range runs(r) {
			taken[h] = true
		}
	}
	return slices.DeleteFunc(seen, func(r *dataset.Record) bool {
		return slices.ContainsFunc(runs(r), func(h uint64) bool { return taken[h] })
	})
}
