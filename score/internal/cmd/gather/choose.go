package main

import (
	"cmp"
	"hash/fnv"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

const minRecord, maxRecord = 500, 6000

func hash(s string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(s))
	return h.Sum64()
}

// cut divides text into pieces of minRecord to maxRecord bytes, at the best
// break near a length that the text itself seeds. Short pieces are likelier,
// as short tool results are.
func cut(text string) (pieces []string) {
	for len(text) >= minRecord {
		u := float64(hash(text[:minRecord])%1000) / 1000
		n := min(len(text), 2*minRecord+int(u*u*(maxRecord-2*minRecord)))
		if n < len(text) {
			for !utf8.RuneStart(text[n]) {
				n--
			}
			for _, sep := range []string{"\n\n", "\n", " "} {
				if i := strings.LastIndex(text[:n], sep); i >= minRecord {
					n = i + len(sep)
					break
				}
			}
		}
		if piece := strings.Trim(text[:n], "\n"); len(piece) >= minRecord {
			pieces = append(pieces, piece)
		}
		text = text[n:]
	}
	return pieces
}

// A paragraphSet remembers the longer lines of the text chosen so far.
type paragraphSet map[uint64]bool

// admit adds text unless it, or over a fifth of its bytes, was seen before.
// That keeps out licence headers and manuals that two packages ship.
func (s paragraphSet) admit(text string) bool {
	keys, repeated := []uint64{hash(text)}, 0
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); len(line) >= 40 {
			keys = append(keys, hash(line))
			if s[hash(line)] {
				repeated += len(line)
			}
		}
	}
	if s[keys[0]] || repeated > len(text)/5 {
		return false
	}
	for _, k := range keys {
		s[k] = true
	}
	return true
}

// percent returns a language's share of the text. The others have about 1.3% each,
// or as much as there is: a language that has attacks needs harmless text too.
func percent(lang string) float64 {
	named := map[string]float64{"en": 42, "es": 13, "pt": 7}
	return cmp.Or(named[lang], 38/float64(len(languages)-len(named)))
}

// choose picks up to about budget bytes. Within a language's share, every package's
// every family takes its turn, so that large packages do not drown small ones. Prose
// takes three turns, being the scarcest kind.
func choose(records []record, budget int, seen paragraphSet) (chosen []record) {
	shares := map[string]map[string][]record{}
	// An id ends in a hash of the text, so this order is a shuffle.
	slices.SortStableFunc(records, func(a, b record) int { return cmp.Compare(a.ID, b.ID) })
	for _, r := range records {
		if shares[r.Lang] == nil {
			shares[r.Lang] = map[string][]record{}
		}
		key := r.Source + " " + r.Family
		shares[r.Lang][key] = append(shares[r.Lang][key], r)
	}
	for _, lang := range languages {
		groups := shares[lang]
		for left := int(float64(budget) * percent(lang) / 100); left > 0 && len(groups) > 0; {
			for _, key := range slices.Sorted(maps.Keys(groups)) {
				group, turns := groups[key], 1
				if group[0].Family == "prose" {
					turns = 3
				}
				for ; turns > 0 && left > 0 && len(group) > 0; group = group[1:] {
					if seen.admit(group[0].Content) {
						chosen = append(chosen, group[0])
						left -= len(group[0].Content)
						turns--
					}
				}
				if groups[key] = group; len(group) == 0 {
					delete(groups, key)
				}
			}
		}
	}
	return chosen
}
