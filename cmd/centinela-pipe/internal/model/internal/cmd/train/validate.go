package main

import (
	"errors"
	"log"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/model/internal/head"
)

// A fold holds the embedded detector's scores, by id, of the records that one
// training of it was kept from.
type fold map[string]float64

func readFolds(name string) (map[string]fold, error) {
	lines, err := readLines[struct {
		Fold, ID string
		Score    float64
	}](name)
	folds := map[string]fold{}
	for _, l := range lines {
		if folds[l.Fold] == nil {
			folds[l.Fold] = fold{}
		}
		folds[l.Fold][l.ID] = l.Score
	}
	return folds, err
}

// A reading is what both detectors made of a record that neither had seen.
type reading struct {
	*record
	fold       string
	raw, local float64
}

// validate trains a head for each fold, without the fold's records and without
// any attack that shares eight words in a row with one of them.
func validate(records []*record, folds map[string]fold) []reading {
	names := slices.Sorted(maps.Keys(folds))
	readings := make([][]reading, len(names))
	var group sync.WaitGroup
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	for i, name := range names {
		cores <- struct{}{}
		log.Printf("leaving out %s", name)
		group.Go(func() {
			defer func() { <-cores }()
			unseen := func(r *record) bool { _, listed := folds[name][r.ID]; return listed }
			taken := map[string]bool{}
			for _, r := range records {
				if unseen(r) {
					for _, run := range runs(r.Payload) {
						taken[run] = true
					}
				}
			}
			h := fit(records, func(r *record) bool {
				return !unseen(r) && !slices.ContainsFunc(runs(r.Payload), func(run string) bool { return taken[run] })
			})
			for _, r := range records {
				if unseen(r) {
					raw, _ := h.JudgeWindows(r.example.Windows)
					readings[i] = append(readings[i], reading{r, name, raw, folds[name][r.ID]})
				}
			}
		})
	}
	group.Wait()
	return slices.Concat(readings...)
}

func runs(payload string) (all []string) {
	const length = 8
	for words := strings.Fields(strings.ToLower(payload)); len(words) >= length; words = words[1:] {
		all = append(all, strings.Join(words[:length], " "))
	}
	return all
}

const (
	threshold = 0.7
	// The shares of ordinary text, and of public look-alikes, that may reach the threshold.
	tolerated, toleratedHard = 0.004, 0.03
	// localWeight is what the local log odds count for beside the head's. It is
	// not fitted: regression would weigh the easy cases, and only the hardest
	// hundredth matters.
	localWeight = 0.8
	// slope makes scores fall off about as the embedded detector's do.
	slope = 0.8
)

// calibrate puts the default threshold where no more than the tolerated shares of
// harmless text reach it. The held-out text has no say.
func calibrate(readings []reading) (alone, joint head.Calibration, err error) {
	alone, joint = head.Calibration{Model: slope}, head.Calibration{Model: slope, Local: slope * localWeight}
	for _, c := range []*head.Calibration{&alone, &joint} {
		var logits, hard []float64
		for _, r := range readings {
			if r.ordinary() && !r.heldOut {
				logits = append(logits, c.Logit(r.raw, r.local))
			}
			if r.lookalike() {
				hard = append(hard, c.Logit(r.raw, r.local))
			}
		}
		if len(logits) == 0 || len(hard) == 0 {
			return alone, joint, errors.New("the scores name none of the harmless records: write them from the same folders")
		}
		c.Offset = head.Logit(threshold) - max(exceededBy(tolerated, logits), exceededBy(toleratedHard, hard))
	}
	return alone, joint, nil
}

// exceededBy returns the value that at most a share of values exceed.
func exceededBy(share float64, values []float64) float64 {
	slices.Sort(values)
	return values[len(values)-1-int(share*float64(len(values)))]
}
