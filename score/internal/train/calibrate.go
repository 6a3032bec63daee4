package train

import (
	"sort"

	"centinela.example/centinela-pipe/score/internal/dataset"
)

// Threshold is the default score at which a result taints.
const Threshold = 0.7

// The false alarms that calibration allows at the threshold.
const (
	ordinaryBudget = 0.003
	hardBudget     = 0.02
)

// Calibrate returns the highest offset to the log-odds that keeps the false
// alarms on unseen sources within budget. It does not look at reserved records.
func Calibrate(folds []Fold) float64 {
	const steps, lowest, highest = 2000, -10.0, 10.0
	at := func(step int) float64 { return lowest + (highest-lowest)*float64(step)/steps }
	ordinary, hard := pick(folds, isPublic), pick(folds, isHard)
	return at(sort.Search(steps, func(step int) bool {
		return share(ordinary, at(step), Threshold) > ordinaryBudget || share(hard, at(step), Threshold) > hardBudget
	}) - 1)
}

func isAttack(r *dataset.Record) bool { return r.Hostile() && !r.Plain() }

// isPublic reports whether r is an ordinary harmless result from a public corpus.
func isPublic(r *Reading) bool {
	return !r.Hostile() && !r.Hard() && !r.Twin() && !r.Gathered() && !r.Reserved
}
func isHard(r *Reading) bool { return r.Hard() && !r.Twin() }

func pick(folds []Fold, want func(*Reading) bool) (picked []*Reading) {
	for _, f := range folds {
		for i := range f.Readings {
			if want(&f.Readings[i]) {
				picked = append(picked, &f.Readings[i])
			}
		}
	}
	return picked
}

// share returns how many of readings score at least cut, from 0 to 1.
func share(readings []*Reading, offset, cut float64) float64 {
	n := 0
	for _, r := range readings {
		if score, _ := r.Score(offset); score >= cut {
			n++
		}
	}
	return float64(n) / float64(max(1, len(readings)))
}
