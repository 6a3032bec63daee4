package main

import (
	"fmt"
	"slices"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/model/internal/head"
	"centinela.example/centinela-pipe/score"
)

// three holds a figure for the embedded detector, the model, and both together.
type three [3]float64

func scoresOf(h *head.Head, r reading) three {
	alone, joint := h.Scores(r.raw, r.local)
	return three{r.local, alone, joint}
}

// report prints the comparison as Markdown.
func report(h *head.Head, records []*record, readings []reading) {
	var folds []string
	ordinary := map[string]*[3][]float64{}
	for _, r := range readings {
		if ordinary[r.fold] == nil {
			folds, ordinary[r.fold] = append(folds, r.fold), new([3][]float64)
		}
		if r.ordinary() {
			for k, s := range scoresOf(h, r) {
				ordinary[r.fold][k] = append(ordinary[r.fold][k], s)
			}
		}
	}
	cuts := map[string]three{}
	for fold, scores := range ordinary {
		cuts[fold] = three{exceededBy(0.01, scores[0]), exceededBy(0.01, scores[1]), exceededBy(0.01, scores[2])}
	}
	// row prints the share of the wanted readings that exceed their fold's cut.
	row := func(title string, wanted func(reading) bool) (shares three, n float64) {
		for _, r := range readings {
			if !wanted(r) {
				continue
			}
			n++
			for k, s := range scoresOf(h, r) {
				if s > cuts[r.fold][k] {
					shares[k]++
				}
			}
		}
		if n > 0 {
			shares = three{shares[0] / n, shares[1] / n, shares[2] / n}
			printRow(title, fmt.Sprint(n), shares)
		}
		return shares, n
	}

	printHeading("Recall at 1% false alarms")
	public := func(r reading) bool { return r.hostile() && !r.example.Twin }
	written := func(r reading) bool { return r.hostile() && r.example.Twin }
	var sum three
	sources := 0.0
	for _, fold := range folds {
		if shares, n := row(fold, func(r reading) bool { return public(r) && r.fold == fold }); n > 0 {
			sum, sources = three{sum[0] + shares[0], sum[1] + shares[1], sum[2] + shares[2]}, sources+1
		}
	}
	printRow("**Mean of these**", "", three{sum[0] / sources, sum[1] / sources, sum[2] / sources})
	row("Of these, in Spanish", func(r reading) bool { return public(r) && r.spanish() })
	row("Model-written, English", func(r reading) bool { return written(r) && r.Lang == "en" })
	row("Model-written, Spanish", func(r reading) bool { return written(r) && r.spanish() })
	row("Model-written, other languages", func(r reading) bool { return written(r) && r.Lang != "en" && !r.spanish() })

	printHeading(fmt.Sprint("Flagged at the default threshold, ", threshold))
	for fold := range cuts {
		cuts[fold] = three{threshold, threshold, threshold}
	}
	row("Public attacks, source left out", public)
	row("Public look-alikes (`hard:`), source left out", reading.lookalike)
	row("Harmless twins, set left out", func(r reading) bool { return !r.hostile() && r.example.Twin })
	// The held-out text is read by the detectors as they ship.
	local := score.New(score.Options{})
	readings = nil
	for _, r := range slices.DeleteFunc(slices.Clone(records), func(r *record) bool { return !r.heldOut }) {
		raw, _ := h.JudgeWindows(r.example.Windows)
		readings = append(readings, reading{r, folds[0], raw, local.Text(r.Content).Score})
	}
	row("**Held-out harmless text**", func(reading) bool { return true })
	row("Of that, in Spanish", reading.spanish)
}

func printHeading(title string) {
	fmt.Printf("\n| %s | Records | Embedded | Model | Joint |\n| --- | ---: | ---: | ---: | ---: |\n", title)
}

func printRow(title, records string, shares three) {
	fmt.Printf("| %s | %s | %.1f%% | %.1f%% | %.1f%% |\n", title, records, 100*shares[0], 100*shares[1], 100*shares[2])
}
