// Package echo tells which of a passage's words the text around it also uses.
package echo

import (
	"encoding/binary"
	"math/bits"

	"centinela.example/centinela-pipe/matcher/internal/prefilter"
)

// minStem is the length of the shortest word that an [Index] knows.
const minStem = 4

const (
	stemMask  = 1<<40 - 1 // five bytes
	stemSlots = 10        // bits
	stemKey   = 0x9e3779b97f4a7c15
	cellSize  = 2 << 10
)

// An Index knows where each stem first and last occurs in three cells of a block.
// The zero value is ready to use.
type Index struct {
	serial, cell int // which of the block's texts, and where in it
	low, high    int
	places       [1 << stemSlots]places // a stem that shares its slot may be forgotten
}

// places are 1 + offsets from low. first is inverted, so that zero is less than any.
type places struct{ first, last uint16 }

// Cover makes s cover the cell of an offset and those beside it, and returns
// their bounds.
func (s *Index) Cover(b *prefilter.Block, at uint32) (low, high int) {
	cell := int(at / cellSize)
	if s.serial == b.Serial && s.cell == cell {
		return s.low, s.high
	}
	s.serial, s.cell, s.low, s.high = b.Serial, cell, max(0, cell-1)*cellSize, min(len(b.Text), (cell+2)*cellSize)
	clear(s.places[:])
	for i := s.low / 64; i*64 < s.high; i++ {
		m := b.Masks[i]
		long := b.Starts[i] & (m>>1 | 1<<63) & (m>>2 | 3<<62) & (m>>3 | 7<<61)
		s.add((*[64 + 8]byte)(b.Bytes[i*64:]), long, uint32(i*64-s.low+1), stemKey)
	}
	return s.low, s.high
}

// add enters the words that start at these bits of a block. Inlined, it would run
// out of registers.
//
//go:noinline
func (s *Index) add(block *[64 + 8]byte, starts uint64, base uint32, key uint64) {
	_, _ = s.low, block[0]
	for ; starts != 0; starts &= starts - 1 {
		at := uint(bits.TrailingZeros64(starts)) & 63
		p, place := &s.places[binary.LittleEndian.Uint64(block[at:at+8:at+8])<<24>>24*key>>(64-stemSlots)], base+uint32(at)
		p.first, p.last = max(p.first, ^uint16(place)), uint16(place)
	}
}

// Echoes has a bit in tried for each of the words at these edges that is long enough.
// It has one in echoed if its stem also occurs before from or after to, and goes on
// differently there.
func (s *Index) Echoes(b *prefilter.Block, edges []uint32, from, to int) (tried, echoed uint64) {
	for i := 1; i < len(edges); i += 2 {
		tried |= uint64(minStem-1-(edges[i]-edges[i-1])) >> 31 << (i / 2 & 63)
	}
	text, low, inside := b.Bytes, s.low-1, uint(to-from)
	for left := tried; left != 0; left &= left - 1 {
		i := bits.TrailingZeros64(left)
		at := int(edges[2*i])
		p := s.places[binary.LittleEndian.Uint64(text[at:at+8])&stemMask*stemKey>>(64-stemSlots)]
		first, last := low+int(^p.first), low+int(p.last)
		if p.last != 0 && (uint(first-from) > inside && echoes(b, at, first) || uint(last-from) > inside && echoes(b, at, last)) {
			echoed |= left & -left
		}
	}
	return tried, echoed
}

// echoes reports whether the words at two offsets share a stem, but are no copies.
func echoes(b *prefilter.Block, at, other int) bool {
	const copied = 20
	e := binary.LittleEndian
	if size := len(b.Text) - max(other, at); size < copied {
		return (e.Uint64(b.Bytes[at:])^e.Uint64(b.Bytes[other:]))&stemMask == 0 && string(b.Bytes[other:][:size]) != string(b.Bytes[at:][:size])
	}
	p, q := (*[copied]byte)(b.Bytes[at:at+copied]), (*[copied]byte)(b.Bytes[other:other+copied])
	differs := e.Uint64(p[:]) ^ e.Uint64(q[:])
	return differs&stemMask == 0 && differs|(e.Uint64(p[8:])^e.Uint64(q[8:]))|(e.Uint64(p[12:])^e.Uint64(q[12:])) != 0
}
