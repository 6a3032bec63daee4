package ruleset

import (
	"slices"

	"centinela.example/centinela-pipe/matcher/internal/lexicon"
	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// Trials is how a skimmer looks out for users' rules whose steps list their words.
// There may be hundreds, with "the" in every step, so [Alerts] would rule out
// nothing. A trial passes only where the cue of a rule's anchor has two needs met:
// a word of each of the nearest steps, at a distance that the rule allows. All of a
// cue's trials run at once, so their number costs nothing.
//
// They know each word by one stem. Key words have more spellings, so if a rule has
// any, the skimmer looks for misspellings at and around every key word.
type Trials struct {
	// Cues gives each cue an entry: [NearKey], and above that bit 1 + its index in
	// groups, or 0 if it has no trials.
	Cues   simd.Table
	groups []group
	met    *filter
}

// NearKey is set for the cues of key words.
const NearKey = 1

// needs has a bit in each half for each trial of a cue. Past sixteen, they share bits.
type needs = uint32

// A group is the trials of one cue.
type group struct {
	count, before int
	allowed       []needs // at each word, from so many before the cue
}

// A filter gives each pair at least the needs that it meets. It has two places for each.
type filter [1 << 15]needs

func (f *filter) places(pair uint64) (first, second *needs) {
	return &f[pair>>49], &f[pair>>34%(1<<15)]
}

// Any reports whether there are trials. Without, Cues must not be read.
func (t *Trials) Any() bool { return len(t.groups) > 0 }

// Pass reports whether a rule may hold around stems[at], whose cue has this entry in Cues.
func (t *Trials) Pass(entry uint32, stems []uint64, at int) bool {
	if entry < 2 {
		return false
	}
	g := &t.groups[entry/2-1]
	skipped := max(0, g.before-at)
	stems, allowed := stems[at-g.before+skipped:], g.allowed[skipped:]
	met := t.met.among(stems[:min(len(stems), len(allowed))], allowed, key(entry))
	return met&(met>>16) != 0
}

// among returns the allowed needs that any of stems meets.
func (f *filter) among(stems []uint64, allowed []needs, key uint64) (met needs) {
	_, allowed = f[0], allowed[:len(stems)]
	for i, stem := range stems {
		first, second := f.places(stem * key)
		met |= *first & *second & allowed[i]
	}
	return met
}

// key makes a pair of a cue, by its entry, with the stem that it multiplies.
func key(entry uint32) uint64 { return uint64(entry|1) * 0xc2b2ae3d27d4eb4f }

// A step or a rule that would take more pairs than these is left to alerts.
const maxStepPairs, maxPairs = 1 << 10, 1 << 15

// A trier builds [Trials].
type trier struct {
	*Set
	entries map[simd.Cue]uint32
	pairs   int
	keyed   bool
}

// add reports whether r is one for trials, and if so adds it.
func (t *trier) add(r *Rule) bool {
	listed := func(i int) bool { return i >= 0 && i < len(r.Steps) && !r.Steps[i].Any && r.Steps[i].Concepts.Empty() }
	if !r.user || !listed(r.Anchor) || t.pairs > maxPairs {
		return false
	}
	anchor := r.Steps[r.Anchor].Terms
	var steps []int
	for distance := 1; distance < len(r.Steps); distance++ {
		for _, i := range []int{r.Anchor - distance, r.Anchor + distance} {
			if listed(i) && len(anchor)*len(r.Steps[i].Terms) <= maxStepPairs {
				steps = append(steps, i)
			}
		}
	}
	if len(steps) == 0 {
		return false
	}
	trials := &t.Watch.Trials
	if trials.met == nil {
		trials.met = new(filter)
	}
	for _, term := range anchor {
		cue := t.Lex.Cue(term)
		if t.entries[cue] == 0 {
			trials.groups = append(trials.groups, group{count: len(trials.groups)}) // so that all bits are used alike
			t.entries[cue] = 2 * uint32(len(trials.groups))
		}
		entry := t.entries[cue]
		if stem := t.Lex.Stems[term]; stem != 0 && t.entries[simd.WordCue(simd.WithDigit(stem))] == 0 {
			t.entries[simd.WordCue(simd.WithDigit(stem))] = entry
		}
		g := &trials.groups[entry/2-1]
		t.need(entry, g, 1<<(g.count%16), r, steps[0])
		t.need(entry, g, 1<<(g.count%16+16), r, steps[min(1, len(steps)-1)])
		g.count++
	}
	for i := range r.Steps {
		t.keyed = t.keyed || slices.ContainsFunc(r.Steps[i].Terms, t.hasKey)
	}
	return true
}

// hasKey may be true of any phrase, for a key word among its words.
func (t *trier) hasKey(term uint32) bool {
	return t.Lex.Stems[term] == 0 || t.Lex.Flags[term]&lexicon.Key != 0
}

// need lets the terms of a step of r meet a need, at the distances that r allows.
func (t *trier) need(entry uint32, g *group, need needs, r *Rule, step int) {
	nearest, farthest := 0, r.Steps[r.Anchor].Longest-1
	for i := min(r.Anchor+1, step); i <= max(r.Anchor-1, step); i++ {
		nearest, farthest = nearest+1, farthest+r.MaxGap+r.Steps[i].Longest
	}
	if step < r.Anchor {
		nearest, farthest = -farthest, -nearest
	}
	if more := -nearest - g.before; more > 0 {
		g.before, g.allowed = -nearest, append(make([]needs, more), g.allowed...)
	}
	g.allowed = append(g.allowed, make([]needs, max(0, g.before+max(0, farthest)+1-len(g.allowed)))...)
	for distance := nearest; distance <= farthest; distance++ {
		g.allowed[g.before+distance] |= need
	}
	for _, term := range r.Steps[step].Terms {
		stem := t.Lex.Stems[t.Lex.Witness(term)]
		for _, stem := range []uint64{stem, simd.WithDigit(stem)} {
			first, second := t.Watch.Trials.met.places(stem * key(entry))
			*first |= need
			*second |= need
		}
		t.pairs++
	}
}

func (t *trier) finish() {
	if t.keyed {
		for stem, term := range t.Lex.Spellings {
			if t.Lex.Flags[term]&lexicon.Key != 0 {
				t.entries[simd.WordCue(stem)] |= NearKey
			}
		}
	}
	if trials := &t.Watch.Trials; trials.Any() {
		trials.Cues = simd.NewTable(t.entries)
	}
}
