// Package train fits the embedded model and measures it on sources that it has
// not seen. Everything in it follows from its input and one seed.
package train

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"centinela.example/centinela-pipe/matcher"
	"centinela.example/centinela-pipe/score/internal/dataset"
	"centinela.example/centinela-pipe/score/internal/model"
)

// Mining lowers the sum at which a sieve wakes to these shares, so that the second
// stage learns from about three times the text that it will see in use.
const harmlessMining, attackMining = 0.55, 0.3

// A run is the first stage of every fold, and what they give the second.
type run struct {
	seed  uint64
	folds []Fold
	sieve *model.Model // of all the records
	bags  []bag
}

// Train returns a model fitted to records, not yet calibrated, and the folds that
// validate it. together names sources to be left out as one.
func Train(records, reserved []*dataset.Record, together [][]string, seed uint64) (*model.Model, []Fold) {
	r := firstStage(records, reserved, together, seed)
	r.validate()
	fitPassages(r.sieve, r.bags, r.random())
	return r.sieve, r.folds
}

func (r *run) random() *rand.Rand { return rand.New(rand.NewPCG(r.seed, 0)) }

// firstStage fits a sieve for each fold, and mines each source for passages with
// the one that has not seen it. A sieve has learned to sleep through its own harmless
// text, so it would show the second stage none of what wakes it in use.
func firstStage(records, reserved []*dataset.Record, together [][]string, seed uint64) *run {
	r := &run{seed: seed, folds: deal(records, together), sieve: new(model.Model)}
	rules, all := matcher.Builtin(), examples(records, r.random())
	text := stretches(rules, all)
	mined := make([][]bag, len(r.folds))
	r.eachFold(func(i int, f *Fold) {
		m := new(model.Model)
		fitSieve(m, rules, slices.DeleteFunc(slices.Clone(text), func(s stretch) bool { return f.withheld[s.from] }), r.random())
		f.Readings = append(read(m, f.unseen, false), read(m, reserved, true)...)
		m.Wake = int(float64(m.Wake) * harmlessMining)
		mined[i] = gatherBags(m, rules, slices.DeleteFunc(slices.Clone(all), func(e example) bool { return e.hostile || !f.sources[e.from.Source] }))
	})
	fitSieve(r.sieve, rules, text, r.random())
	low := *r.sieve
	low.Wake = int(float64(low.Wake) * attackMining)
	attacks := gatherBags(&low, rules, slices.DeleteFunc(all, func(e example) bool { return !e.hostile }))
	r.bags = append(slices.Concat(mined...), attacks...)
	return r
}

// validate fits the second stage of each fold, and has it weigh the fold's readings.
func (r *run) validate() {
	r.eachFold(func(_ int, f *Fold) {
		m := new(model.Model)
		fitPassages(m, slices.DeleteFunc(slices.Clone(r.bags), func(b bag) bool { return f.withheld[b.from] }), r.random())
		weigh(m, f.Readings)
	})
}

func (r *run) eachFold(do func(int, *Fold)) {
	var group sync.WaitGroup
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	for i := range r.folds {
		cores <- struct{}{}
		group.Go(func() {
			do(i, &r.folds[i])
			<-cores
		})
	}
	group.Wait()
}
