package simd

import (
	"encoding/binary"
	"math/bits"
)

// SlotBits is how many bits index the table that a [Skimmer] reads.
const SlotBits = 18

// The assembly repeats these.
const (
	stemKey  = 0x9e3779b97f4a7c15
	stemBits = 0xbfbfbfbfbfbfbfff // a digit counts as its letter, except in first place
	stemTurn = 23
)

// Stem hashes the first eight bytes of the word that a padded skeleton starts with.
func Stem(skeleton []byte) uint64 { return stem(binary.LittleEndian.Uint64(skeleton)) }

func stem(head uint64) uint64 {
	ends := ^head & (wordBit * eachByte)
	return head & (ends ^ (ends - 1)) & stemBits * stemKey
}

// A Cue stands for a word, or for two in a row, as far as their stems tell.
type Cue = uint32

// WordCue returns the cue of a word with this stem.
func WordCue(stem uint64) Cue { return Cue(stem >> 32) }

// PairCue returns the cue of two words in a row.
func PairCue(first, second uint64) Cue { return WordCue(bits.RotateLeft64(first, stemTurn) + second) }

// Slot returns where a [Skimmer] finds the weight of a cue.
func Slot(c Cue) uint32 { return c >> (32 - SlotBits) }

// A Skimmer walks the words of a skeleton, and adds up the weights of each word
// and of each pair of words in a sum that never falls below zero. The assembly
// knows its layout.
type Skimmer struct {
	Sum int64 // before the current word
	// Stem is that of the current word, Before that of the word before, and
	// At is where the current word starts.
	Stem, Before uint64
	At           int64

	next int64  // the mask after the current one
	left uint64 // the starts in the current mask that are still to come
}

// Next advances to the next word that would take the sum to limit, and reports
// whether there is one. starts has a bit for the first byte of each word.
func (s *Skimmer) Next(skeleton []byte, starts []uint64, weights *[1 << SlotBits]int8, limit int64) bool {
	return skim(s, skeleton[:len(starts)*64+Padding], starts, weights, limit)
}

func skimPortable(s *Skimmer, skeleton []byte, starts []uint64, weights *[1 << SlotBits]int8, limit int64) bool {
	for {
		if s.left != 0 && s.within((*[64 + Padding]byte)(skeleton[(s.next-1)*64:]), weights, limit) {
			return true
		}
		if s.next >= int64(len(starts)) {
			return false
		}
		s.left = starts[s.next]
		s.next++
	}
}

// within skims what is left of one mask. Inlined, it would run out of registers.
//
//go:noinline
func (s *Skimmer) within(block *[64 + Padding]byte, weights *[1 << SlotBits]int8, limit int64) bool {
	_, _ = block[0], weights[0]
	sum, current := s.Sum, s.Stem
	for left := s.left; left != 0; left &= left - 1 {
		at, turned := bits.TrailingZeros64(left)&63, bits.RotateLeft64(current, stemTurn)
		current = stem(binary.LittleEndian.Uint64(block[at : at+8 : at+8]))
		after := sum + int64(weights[current>>(64-SlotBits)]) + int64(weights[(turned+current)>>(64-SlotBits)])
		if after >= limit {
			s.Sum, s.Stem, s.Before = sum, current, bits.RotateLeft64(turned, -stemTurn)
			s.At, s.left = (s.next-1)*64+int64(at), left&(left-1)
			return true
		}
		sum = after &^ (after >> 63)
	}
	s.Sum, s.Stem, s.left = sum, current, 0
	return false
}
