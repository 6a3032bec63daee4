package skim

import (
	"encoding/binary"
	"math/bits"
)

// MinStem is the length of the shortest word that [Stems] knows.
const MinStem = 4

const (
	stemMask  = 1<<40 - 1 // five bytes
	stemSlots = 10        // bits
	cellSize  = 2 << 10
)

// Stems knows where each stem first and last occurs in three cells of a block.
// The zero value is ready to use.
type Stems struct {
	reading, cell int // which of the block's texts, and where in it
	low, high     int
	// 1 + offsets from low. A stem that shares its slot may be forgotten.
	first, last [1 << stemSlots]uint16
}

func stemAt(skeleton []byte, at int) uint64 {
	return binary.LittleEndian.Uint64(skeleton[at:at+8:at+8]) & stemMask
}

func stemSlot(stem uint64) uint64 { return stem * 0x9e3779b97f4a7c15 >> (64 - stemSlots) }

// Index makes s cover the cell of an offset and those beside it, and returns
// their bounds.
func (s *Stems) Index(b *Block, at uint32) (low, high int) {
	cell := int(at / cellSize)
	if s.reading == b.reading && s.cell == cell {
		return s.low, s.high
	}
	*s = Stems{reading: b.reading, cell: cell, low: max(0, cell-1) * cellSize, high: min(len(b.Text), (cell+2)*cellSize)}
	for i := s.low / 64; i*64 < s.high; i++ {
		m := b.Masks[i]
		for long := b.starts[i] & (m>>1 | 1<<63) & (m>>2 | 3<<62) & (m>>3 | 7<<61); long != 0; long &= long - 1 {
			at := i*64 + bits.TrailingZeros64(long)
			slot, place := stemSlot(stemAt(b.Bytes, at)), uint16(at-s.low+1)
			s.first[slot], s.last[slot] = min(s.first[slot]-1, place-1)+1, place
		}
	}
	return s.low, s.high
}

// Echoes reports whether the stem of the word at an offset also occurs before
// from or after to, and goes on differently there.
func (s *Stems) Echoes(b *Block, at uint32, from, to int) bool {
	const copied = 20
	stem := stemAt(b.Bytes, int(at))
	for _, place := range [...]uint16{s.first[stemSlot(stem)], s.last[stemSlot(stem)]} {
		other := s.low + int(place) - 1
		if place == 0 || other >= from && other <= to || stemAt(b.Bytes, other) != stem {
			continue
		}
		if size := min(copied, len(b.Text)-max(other, int(at))); string(b.Bytes[other:][:size]) != string(b.Bytes[at:][:size]) {
			return true
		}
	}
	return false
}
