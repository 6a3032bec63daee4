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

// The bytes from the word's end on are dropped: where the mask has bits among
// them, head has none.
func stem(head uint64) uint64 { return head & (^head&(wordBit*eachByte) - 1) & stemBits * stemKey }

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
	left, next := s.left, int(s.next)
	for {
		if left != 0 {
			if left = s.within((*[64 + Padding]byte)(skeleton[(next-1)*64:][:64+Padding]), left, weights, limit); left != 0 {
				s.At, s.next, s.left = int64((next-1)*64+bits.TrailingZeros64(left)), int64(next), left&(left-1)
				return true
			}
		}
		if uint(next) >= uint(len(starts)) {
			return false
		}
		left = starts[next]
		next++
	}
}

// keys holds what the compiler would otherwise load anew for every word.
var keys = struct{ wordBits, stemBits, stem uint64 }{wordBit * eachByte, stemBits, stemKey}

// within skims the starts that are left of one mask, and returns those from where
// it stops. Inlined, it would run out of registers.
//
//go:noinline
func (s *Skimmer) within(block *[64 + Padding]byte, left uint64, weights *[1 << SlotBits]int8, limit int64) uint64 {
	_, _ = block[0], weights[0]
	sum, before := s.Sum, s.Stem
	for ; left != 0; left &= left - 1 {
		at := bits.TrailingZeros64(left) & 63
		head := binary.LittleEndian.Uint64(block[at : at+8 : at+8])
		current := head & (^head&keys.wordBits - 1) & keys.stemBits * keys.stem
		after := sum + int64(weights[current>>(64-SlotBits)]) + int64(weights[(bits.RotateLeft64(before, stemTurn)+current)>>(64-SlotBits)])
		if after >= limit {
			s.Sum, s.Stem, s.Before = sum, current, before
			return left
		}
		sum, before = after&^(after>>63), current
	}
	s.Sum, s.Stem = sum, before
	return 0
}
