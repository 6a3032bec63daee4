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
	Cues   simd.Table // gives each cue twice 1 + its index in groups, plus [NearKey]
	groups []group
	met    simd.Table // gives each pair its needs
}

// NearKey is set for the cues of key words.
const NearKey = 1

// needs has a bit in each half for each trial of a cue, the low one for the nearer
// step. Past sixteen, trials share bits.
type needs = uint32

// A group is the trials of one cue.
type group struct {
	count  int
	probes []probe // those for nearer steps first
}

// A probe says which needs may be met by the word at a distance from the cue.
type probe struct {
	distance int32
	allowed  needs
}

// Pass reports whether a rule may hold around stems[at], whose cue has this entry in Cues.
func (t *Trials) Pass(entry uint32, stems []uint64, at int) bool {
	if entry < 2 {
		return false
	}
	var met needs
	for _, p := range t.groups[entry/2-1].probes {
		if uint16(p.allowed|met) == 0 {
			return false
		}
		if i := uint(at + int(p.distance)); i < uint(len(stems)) {
			met |= t.met.Term(pair(entry, stems[i])) & p.allowed
		}
	}
	return met&(met>>16) != 0
}

// pair stands for a cue, by its entry, with a word near it.
func pair(entry uint32, stem uint64) uint32 { return simd.WordCue(stem) + entry/2*0x2545f491 }

// A step or a rule that would take more pairs than these is left to alerts.
const maxStepPairs, maxPairs = 1 << 10, 1 << 16

// A trier builds [Trials].
type trier struct {
	*Set
	cueOf, witnessOf []uint32 // by term
	entries          map[simd.Cue]uint32
	pairs            map[uint32]needs
	keyed            bool
}

// add reports whether r is one for trials, and if so adds it.
func (t *trier) add(r *Rule) bool {
	listed := func(i int) bool { return i >= 0 && i < len(r.Steps) && !r.Steps[i].Any && r.Steps[i].Concepts.Empty() }
	anchor := r.Steps[r.Anchor].Terms
	var steps []int
	for distance := 1; distance < len(r.Steps); distance++ {
		for _, i := range []int{r.Anchor - distance, r.Anchor + distance} {
			if listed(i) && len(anchor)*len(r.Steps[i].Terms) <= maxStepPairs {
				steps = append(steps, i)
			}
		}
	}
	if !r.user || !listed(r.Anchor) || len(steps) == 0 || len(t.pairs) > maxPairs {
		return false
	}
	for _, term := range anchor {
		cue, trials := t.cueOf[term], &t.Watch.Trials
		if t.entries[cue] == 0 {
			trials.groups = append(trials.groups, group{})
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
	return t.witnessOf[term] != term || t.Lex.Flags[term]&lexicon.Key != 0
}

func (t *trier) need(entry uint32, g *group, need needs, r *Rule, step int) {
	nearest, farthest := 0, r.Steps[r.Anchor].Longest-1
	for i := min(r.Anchor+1, step); i <= max(r.Anchor-1, step); i++ {
		nearest, farthest = nearest+1, farthest+r.MaxGap+r.Steps[i].Longest
	}
	if step < r.Anchor {
		nearest, farthest = -farthest, -nearest
	}
	for distance := int32(nearest); distance <= int32(farthest); distance++ {
		i := slices.IndexFunc(g.probes, func(p probe) bool { return p.distance == distance })
		if i < 0 {
			i, g.probes = len(g.probes), append(g.probes, probe{distance: distance})
		}
		g.probes[i].allowed |= need
	}
	for _, term := range r.Steps[step].Terms {
		stem := t.Lex.Stems[t.witnessOf[term]]
		t.pairs[pair(entry, stem)] |= need
		t.pairs[pair(entry, simd.WithDigit(stem))] |= need
	}
}

func (t *trier) finish() {
	if len(t.pairs) == 0 {
		return
	}
	for _, g := range t.Watch.Trials.groups {
		slices.SortFunc(g.probes, func(p, q probe) int { return int(uint16(q.allowed)) - int(uint16(p.allowed)) })
	}
	for stem, term := range t.Lex.Spellings {
		if t.keyed && t.Lex.Flags[term]&lexicon.Key != 0 {
			t.entries[simd.WordCue(stem)] |= NearKey
		}
	}
	t.Watch.Trials.Cues, t.Watch.Trials.met = simd.NewTable(t.entries), simd.NewTable(t.pairs)
}
