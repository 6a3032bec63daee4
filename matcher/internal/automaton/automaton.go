// Package automaton finds phrases in a sequence of words with Aho-Corasick.
//
// Its alphabet is word numbers rather than bytes, so it takes one step a word,
// and most words need not even that. Unless a word can follow the one before it
// in some pattern, the state after it is that of the word alone, so the
// automaton rests until the next word that can.
package automaton

import (
	"math/bits"
	"slices"

	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// A Found is one occurrence of a pattern.
type Found struct {
	Pattern uint32
	Last    uint32 // index of its last word
}

// An Engine finds patterns.
type Engine interface {
	// Find appends every occurrence in words, ordered by last word, then
	// longest first, then by pattern. stops lists, in order, at least every
	// word that joins the one before it or is a pattern by itself.
	Find(dst []Found, words []simd.Word, stops []uint32) []Found
}

// Automaton is the default [Engine]. Its fields are flat so that it can be
// built ahead of time. State 0 is the root.
type Automaton struct {
	Root   []uint32 // the state of each word alone
	Edges  []Edge   // open-addressed, a power of two of entries
	States []State
	Next   []uint32 // for each pattern, 1 + the next one that ends with it, or 0
}

// An Edge is a transition. To is 0 in an empty entry.
type Edge struct{ From, Word, To uint32 }

// A State stands for a prefix of some pattern.
type State struct {
	Fail uint32 // the state of its longest proper suffix
	Out  uint32 // 1 + the longest pattern that ends here, or 0
}

func (a *Automaton) edge(from, word uint32) *Edge {
	mask := uint32(len(a.Edges) - 1)
	for i := (from*0x9e3779b1 + word) * 0x85ebca6b >> 8; ; i++ {
		if e := &a.Edges[i&mask]; e.To == 0 || e.From == from && e.Word == word {
			return e
		}
	}
}

func (a *Automaton) step(state, word uint32) uint32 {
	for ; state != 0; state = a.States[state].Fail {
		if to := a.edge(state, word).To; to != 0 {
			return to
		}
	}
	return a.Root[word]
}

// Find implements [Engine].
//
// Invariant: after a stop, state stands for the longest suffix of the words so
// far that begins some pattern. FuzzEnginesAgree checks the outcome.
func (a *Automaton) Find(dst []Found, words []simd.Word, stops []uint32) []Found {
	state, next := uint32(0), uint32(0)
	for _, i := range stops {
		if i != next {
			state = a.Root[words[i-1].Term]
		}
		state, next = a.step(state, words[i].Term), i+1
		for out := a.States[state].Out; out != 0; out = a.Next[out-1] {
			dst = append(dst, Found{out - 1, i})
		}
	}
	return dst
}

// New builds the automaton of patterns, none of which is empty, over words
// numbered below terms.
func New(patterns [][]uint32, terms int) Automaton {
	total := 0 // of the edges, at most
	for _, p := range patterns {
		total += len(p) - 1
	}
	a := Automaton{
		Root:   make([]uint32, terms),
		Edges:  make([]Edge, 1<<bits.Len(uint(total+total/4))),
		States: make([]State, 1),
		Next:   make([]uint32, len(patterns)),
	}
	// Grow all patterns a word at a time. A state's suffixes are shorter
	// than it is, so they are complete by the time it is made.
	at := make([]uint32, len(patterns))
	for depth, growing := 0, true; growing; depth++ {
		growing = false
		for n := len(patterns) - 1; n >= 0; n-- {
			p := patterns[n]
			if depth >= len(p) {
				continue
			}
			growing = true
			to, fail := &a.Root[p[0]], uint32(0)
			if depth > 0 {
				e := a.edge(at[n], p[depth])
				e.From, e.Word = at[n], p[depth]
				to, fail = &e.To, a.step(a.States[at[n]].Fail, p[depth])
			}
			if *to == 0 {
				*to = uint32(len(a.States))
				a.States = append(a.States, State{fail, a.States[fail].Out})
			}
			at[n] = *to
			if depth == len(p)-1 {
				a.Next[n], a.States[*to].Out = a.States[*to].Out, uint32(n+1)
			}
		}
	}
	a.fit()
	return a
}

// fit makes the table of edges no larger than it need be: patterns share many.
func (a *Automaton) fit() {
	edges := slices.DeleteFunc(a.Edges, func(e Edge) bool { return e.To == 0 })
	a.Edges = make([]Edge, 1<<bits.Len(uint(len(edges)+len(edges)/4)))
	for _, e := range edges {
		*a.edge(e.From, e.Word) = e
	}
}
