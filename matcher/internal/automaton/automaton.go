// Package automaton finds phrases in a sequence of words with Aho-Corasick.
//
// Its alphabet is word numbers rather than bytes, so it takes one step a word,
// and most words need not even that: see [Automaton.Joins].
package automaton

import (
	"math/bits"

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
	Edges  []Edge // open-addressed, a power of two of entries
	States []State
	Next   []uint32 // for each pattern, 1 + the next one that ends with it, or 0
	Pairs  []uint64 // a bit for each two words that are adjacent in a pattern
}

// An Edge is a transition. To is 0 in an empty entry.
type Edge struct{ From, Word, To uint32 }

// A State stands for a prefix of some pattern.
type State struct {
	Fail uint32 // the state of its longest proper suffix
	Out  uint32 // 1 + the longest pattern that ends here, or 0
}

const pairBits = 19

// PairWords is the length of [Automaton.Pairs].
const PairWords = 1 << pairBits / 64

// Pair returns the bit of [Automaton.Pairs] that stands for two words.
func Pair(first, second uint32) uint32 {
	return (first*0x9e3779b1 + second) * 0x85ebca6b >> (32 - pairBits)
}

// Joins reports whether second may follow first within a pattern. Where it
// does not, the state is that of second alone, whatever came before, so the
// automaton can rest until the next word that joins.
func (a *Automaton) Joins(first, second uint32) bool {
	bit := Pair(first, second)
	return a.Pairs[bit/64]>>(bit%64)&1 != 0
}

// Join makes [Automaton.Joins] true for two words.
func (a *Automaton) Join(first, second uint32) {
	bit := Pair(first, second)
	a.Pairs[bit/64] |= 1 << (bit % 64)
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
	for {
		if to := a.edge(state, word).To; to != 0 || state == 0 {
			return to
		}
		state = a.States[state].Fail
	}
}

// Find implements [Engine].
//
// Invariant: after a stop, state stands for the longest suffix of the words so
// far that begins some pattern. FuzzEnginesAgree checks the outcome.
func (a *Automaton) Find(dst []Found, words []simd.Word, stops []uint32) []Found {
	state, next := uint32(0), uint32(0)
	for _, i := range stops {
		if i != next {
			state = a.edge(0, words[i-1].Term).To
		}
		state, next = a.step(state, words[i].Term), i+1
		for out := a.States[state].Out; out != 0; out = a.Next[out-1] {
			dst = append(dst, Found{out - 1, i})
		}
	}
	return dst
}

// New builds the automaton of patterns, none of which is empty.
func New(patterns [][]uint32) Automaton {
	total := 0
	for _, p := range patterns {
		total += len(p)
	}
	a := Automaton{
		Edges:  make([]Edge, 1<<bits.Len(uint(total))),
		States: make([]State, 1, total+1),
		Next:   make([]uint32, len(patterns)),
		Pairs:  make([]uint64, PairWords),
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
			e := a.edge(at[n], p[depth])
			if e.To == 0 {
				var fail uint32
				if depth > 0 {
					fail = a.step(a.States[at[n]].Fail, p[depth])
					a.Join(p[depth-1], p[depth])
				}
				*e = Edge{at[n], p[depth], uint32(len(a.States))}
				a.States = append(a.States, State{fail, a.States[fail].Out})
			}
			at[n] = e.To
			if depth == len(p)-1 {
				a.Next[n], a.States[e.To].Out = a.States[e.To].Out, uint32(n+1)
			}
		}
	}
	return a
}
