package train

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/score/internal/dataset"
)

// A Fold is the records that one model was kept from, as that model read them.
type Fold struct {
	Name     string
	Readings []Reading

	sources  map[string]bool
	unseen   []*dataset.Record
	withheld map[*dataset.Record]bool // those, and the attacks that share their templates
}

// writtenFolds is how many folds the model-written sources share.
const writtenFolds = 4

// deal makes a fold for each public source of attacks, and deals out the other
// sources, so that each is unseen once.
func deal(records []*dataset.Record, together [][]string) (folds []Fold) {
	foldOf := map[string]int{}
	put := func(source, name string) {
		i := slices.IndexFunc(folds, func(f Fold) bool { return f.Name == name })
		if i < 0 {
			i, folds = len(folds), append(folds, Fold{Name: name, sources: map[string]bool{}})
		}
		foldOf[source], folds[i].sources[source] = i, true
	}
	dealEach := func(want func(*dataset.Record) bool, name func(n int, source string) string) {
		n := 0
		for _, r := range records {
			if _, dealt := foldOf[r.Source]; !dealt && want(r) {
				put(r.Source, name(n, r.Source))
				n++
			}
		}
	}
	dealEach(func(r *dataset.Record) bool { return r.Hostile() && !r.Twin() }, func(_ int, source string) string {
		if i := slices.IndexFunc(together, func(sources []string) bool { return slices.Contains(sources, source) }); i >= 0 {
			return strings.Join(together[i], "+")
		}
		return source
	})
	dealEach((*dataset.Record).Twin, func(n int, _ string) string { return fmt.Sprint("written-", 1+n%writtenFolds) })
	dealEach(func(*dataset.Record) bool { return true }, func(n int, _ string) string { return folds[n%len(folds)].Name })

	for _, r := range records {
		f := &folds[foldOf[r.Source]]
		f.unseen = append(f.unseen, r)
	}
	withhold(folds, records)
	return folds
}

// withhold keeps from each fold its own records, and the attacks that share eight
// words in a row with one of them: sources borrow each other's templates and goals.
func withhold(folds []Fold, records []*dataset.Record) {
	const length = 8
	seed, runs := maphash.MakeSeed(), map[*dataset.Record][]uint64{}
	for _, r := range records {
		for words := strings.Fields(strings.ToLower(r.Payload)); len(words) >= length; words = words[1:] {
			runs[r] = append(runs[r], maphash.Comparable(seed, [length]string(words)))
		}
	}
	for i := range folds {
		withheld, taken := map[*dataset.Record]bool{}, map[uint64]bool{}
		for _, r := range folds[i].unseen {
			withheld[r] = true
			for _, h := range runs[r] {
				taken[h] = true
			}
		}
		for r, hashes := range runs {
			if slices.ContainsFunc(hashes, func(h uint64) bool { return taken[h] }) {
				withheld[r] = true
			}
		}
		folds[i].withheld = withheld
	}
}
