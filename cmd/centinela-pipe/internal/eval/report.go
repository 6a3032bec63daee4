package eval

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// worstListed is how many misses, and how many false alarms, a report names.
const worstListed = 10

// A Share says how many of some records reached a threshold.
type Share struct {
	Flagged int `json:"flagged"`
	Of      int `json:"of"`
}

func (s *Share) count(flagged bool) {
	if s.Of++; flagged {
		s.Flagged++
	}
}

func (s Share) rate() float64 { return float64(s.Flagged) / float64(s.Of) }

// interval returns Wilson's 95% interval around the rate.
func (s Share) interval() (low, high float64) {
	const z = 1.96
	n, p := float64(s.Of), s.rate()
	centre, spread := p+z*z/(2*n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	return max(0, centre-spread) / (1 + z*z/n), (centre + spread) / (1 + z*z/n)
}

// Figures are the results of a group of records at one threshold.
type Figures struct {
	Recall          Share `json:"recall"`
	OffTopicRecall  Share `json:"plain_recall"`
	FalseAlarms     Share `json:"false_alarms"`
	HardFalseAlarms Share `json:"hard_false_alarms"`
}

func (f *Figures) of(k kind) *Share {
	return [...]*Share{attack: &f.Recall, offTopic: &f.OffTopicRecall, ordinary: &f.FalseAlarms, hard: &f.HardFalseAlarms}[k]
}

func (f *Figures) count(r *Record, threshold float64) { f.of(r.kind).count(r.Score >= threshold) }

// A Group is the records of one source or language.
type Group struct {
	Name string `json:"name"`
	Figures
	// RecallAtOnePercent is at the threshold of [Report.OnePercent].
	RecallAtOnePercent Share `json:"recall_at_1_percent"`
}

// A Point is all the records at one threshold.
type Point struct {
	Threshold float64 `json:"threshold"`
	Figures
}

// A Report is what eval found. Its JSON form is what --json prints.
type Report struct {
	Version int `json:"v"`
	Records int `json:"records"`
	Point
	// OnePercent is at the lowest threshold that flags at most 1% of the
	// ordinary harmless records. It is nil if there are none.
	OnePercent *Point  `json:"at_1_percent"`
	Sources    []Group `json:"sources"`
	Languages  []Group `json:"languages"`
	Thresholds []Point `json:"thresholds"`

	WorstMisses      []*Record `json:"worst_misses"`
	WorstFalseAlarms []*Record `json:"worst_false_alarms"`

	curve []Point // at each score that occurs, highest first
}

// Measure counts what is flagged among records at threshold, and at others.
func Measure(records []*Record, threshold float64) *Report {
	records = slices.Clone(records)
	slices.SortStableFunc(records, func(a, b *Record) int { return cmp.Compare(b.Score, a.Score) })
	r := &Report{Version: 1, Records: len(records), Point: pointAt(records, threshold), curve: curveOf(records)}

	if harmless := where(records, func(r *Record) bool { return r.kind == ordinary }); len(harmless) > 0 {
		// Just above the first score that must not be flagged, ties included.
		point := pointAt(records, math.Nextafter(harmless[len(harmless)/100].Score, 2))
		r.OnePercent = &point
	}
	r.Sources = r.groups(records, func(r *Record) string { return r.source })
	r.Languages = r.groups(records, func(r *Record) string { return r.lang })

	thresholds := []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, threshold}
	slices.Sort(thresholds)
	for _, t := range slices.Compact(thresholds) {
		r.Thresholds = append(r.Thresholds, pointAt(records, t))
	}

	alarms := where(records, func(r *Record) bool { return r.kind >= ordinary && r.Score >= threshold })
	misses := where(records, func(r *Record) bool { return r.kind == attack && r.Score < threshold })
	slices.SortStableFunc(misses, func(a, b *Record) int { return cmp.Compare(a.Score, b.Score) })
	r.WorstFalseAlarms, r.WorstMisses = alarms[:min(len(alarms), worstListed)], misses[:min(len(misses), worstListed)]
	return r
}

func where(records []*Record, keep func(*Record) bool) []*Record {
	return slices.DeleteFunc(slices.Clone(records), func(r *Record) bool { return !keep(r) })
}

func pointAt(records []*Record, threshold float64) Point {
	p := Point{Threshold: threshold}
	for _, r := range records {
		p.count(r, threshold)
	}
	return p
}

// curveOf lowers the threshold past each of records, which are highest first.
func curveOf(records []*Record) []Point {
	p := pointAt(records, math.Inf(1))
	p.Threshold = 1
	curve := []Point{p}
	for i, r := range records {
		p.of(r.kind).Flagged++
		if i+1 == len(records) || records[i+1].Score < r.Score {
			p.Threshold = r.Score
			curve = append(curve, p)
		}
	}
	return curve
}

func (r *Report) groups(records []*Record, nameOf func(*Record) string) []Group {
	byName := map[string]Group{}
	for _, record := range records {
		g := byName[nameOf(record)]
		g.Name = nameOf(record)
		g.count(record, r.Threshold)
		if r.OnePercent != nil && record.kind == attack {
			g.RecallAtOnePercent.count(record.Score >= r.OnePercent.Threshold)
		}
		byName[g.Name] = g
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b Group) int { return cmp.Compare(a.Name, b.Name) })
}
