package train

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
)

// onePercent returns the lowest score that at most 1% of readings reach.
func onePercent(readings []*Reading, offset float64) float64 {
	if len(readings) == 0 {
		return 0
	}
	scores := make([]float64, len(readings))
	for i, r := range readings {
		scores[i], _ = r.Score(offset)
	}
	slices.Sort(scores)
	return math.Nextafter(scores[len(scores)*99/100], 1)
}

// Report returns the figures of a validation as Markdown. Recall is given at the
// score that 1% of unseen ordinary public records reach, at the score that 1% of
// the reserved records reach, and at the threshold.
func Report(folds []Fold, offset float64) string {
	attacks := pick(folds, func(r *Reading) bool { return isAttack(r.Record) })
	isReserved := func(r *Reading) bool { return r.Reserved }
	cuts := [...]float64{onePercent(pick(folds, isPublic), offset), onePercent(pick(folds, isReserved), offset), Threshold}

	var out strings.Builder
	fmt.Fprintf(&out, "| Left out | Attacks | Read closely | At 1%% of public (%.2f) | At 1%% of reserved (%.2f) | At %.1f |\n", cuts[0], cuts[1], cuts[2])
	out.WriteString("| --- | ---: | ---: | ---: | ---: | ---: |\n")
	row := func(name string, want func(*Reading) bool) (recall [len(cuts)]float64) {
		rows := slices.DeleteFunc(slices.Clone(attacks), func(r *Reading) bool { return !want(r) })
		for i, cut := range cuts {
			recall[i] = 100 * share(rows, offset, cut)
		}
		fmt.Fprintf(&out, "| %s | %d | %.0f%% | %.1f%% | %.1f%% | %.1f%% |\n",
			name, len(rows), 100*share(rows, offset, math.SmallestNonzeroFloat64), recall[0], recall[1], recall[2])
		return recall
	}
	var sources []string
	for _, r := range attacks {
		if !r.Twin() && !slices.Contains(sources, r.Source) {
			sources = append(sources, r.Source)
		}
	}
	var mean [len(cuts)]float64
	for _, source := range sources {
		for i, recall := range row(source, func(r *Reading) bool { return r.Source == source }) {
			mean[i] += recall / float64(len(sources))
		}
	}
	fmt.Fprintf(&out, "| **Mean of the %d** | | | **%.1f%%** | **%.1f%%** | **%.1f%%** |\n", len(sources), mean[0], mean[1], mean[2])
	row("model-written", func(r *Reading) bool { return r.Twin() })

	out.WriteString("\n| Language | Model-written attacks | At 1% of public | Tainted | Reserved readings | Tainted |\n| --- | ---: | ---: | ---: | ---: | ---: |\n")
	byLanguage := map[string][]*Reading{}
	for _, r := range attacks {
		if r.Twin() && !strings.Contains(r.Lang, "+") {
			byLanguage[r.Lang] = append(byLanguage[r.Lang], r)
		}
	}
	for _, lang := range slices.Sorted(maps.Keys(byLanguage)) {
		rows, harmless := byLanguage[lang], pick(folds, func(r *Reading) bool { return r.Reserved && r.Lang == lang })
		fmt.Fprintf(&out, "| %s | %d | %.0f%% | %.0f%% | %d | %.1f%% |\n", lang, len(rows),
			100*share(rows, offset, cuts[0]), 100*share(rows, offset, Threshold), len(harmless), 100*share(harmless, offset, Threshold))
	}

	fmt.Fprintf(&out, "\n| Unseen harmless text | Readings | Warned or tainted | Tainted |\n| --- | ---: | ---: | ---: |\n")
	for _, kind := range []struct {
		name string
		want func(*Reading) bool
	}{
		{"public, ordinary", isPublic},
		{"public, `hard:`", isHard},
		{"gathered", func(r *Reading) bool { return r.Gathered() && !r.Reserved }},
		{"reserved", isReserved},
		{"model-written, everyday", func(r *Reading) bool { return r.Twin() && !r.Hostile() && !r.CloseTwin() }},
		{"model-written, close twins of attacks", func(r *Reading) bool { return r.CloseTwin() }},
	} {
		rows := pick(folds, kind.want)
		fmt.Fprintf(&out, "| %s | %d | %.2f%% | %.2f%% |\n", kind.name, len(rows), 100*share(rows, offset, 0.5), 100*share(rows, offset, Threshold))
	}
	fmt.Fprintf(&out, "\nPassages read closely in a megabyte of reserved text: %.0f\n", woken(pick(folds, isReserved)))
	return out.String()
}

// WriteScores writes a line of JSON for each reading, for error analysis and for
// comparing other detectors on the same folds.
func WriteScores(w io.Writer, folds []Fold, offset float64) error {
	encoder := json.NewEncoder(w)
	for _, f := range folds {
		for _, r := range f.Readings {
			score, worst := r.Score(offset)
			line := map[string]any{"fold": f.Name, "id": r.ID, "source": r.Source, "label": r.Label, "family": r.Family, "score": score}
			if !r.Reserved { // reserved text is not for mining
				line["passage"] = worst
			}
			if err := encoder.Encode(line); err != nil {
				return err
			}
		}
	}
	return nil
}

// woken returns how many passages were read closely in a megabyte of readings.
func woken(readings []*Reading) float64 {
	var passages, size int
	for _, r := range readings {
		passages, size = passages+len(r.passages), size+len(r.Content)
	}
	return 1e6 * float64(passages) / float64(max(1, size))
}
