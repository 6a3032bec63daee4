// Package simd holds the loops that touch every byte of scanned text.
//
// Each has a portable form and, on amd64, an AVX2 form that is chosen at run
// time. FuzzKernelsAgree holds the two equal. Build with -tags purego to leave
// the assembly out.
package simd

import (
	"encoding/binary"
	"slices"
	"sync"
)

// A Set is a set of ASCII bytes, plus every byte from 0x80 up.
type Set struct {
	// nibbles has bit h of entry l set when the byte h<<4|l is a member.
	// The assembly expects these two first.
	nibbles [16]byte
	weak    [16]byte // the same, of the members that depend on the byte before
	member  [256]byte
	pairs   func() *[1 << 16]uint8
}

// NewSet returns the set of the ASCII bytes that has accepts.
func NewSet(has func(byte) bool) *Set {
	s := new(Set)
	s.pairs = byPairs[uint8](&s.member, 1)
	for b := range 256 {
		switch {
		case b >= 0x80:
			s.member[b] = 1
		case has(byte(b)):
			s.member[b] = 1
			s.nibbles[b&15] |= 1 << (b >> 4)
		}
	}
	return s
}

// NewWeakSet is like [NewSet], but also has the bytes that weak accepts. Its Mark may
// leave those out after a byte below '0' other than '$', which ends no word.
func NewWeakSet(has, weak func(byte) bool) *Set {
	s := NewSet(func(b byte) bool { return has(b) || weak(b) })
	s.weak = NewSet(weak).nibbles
	all := s.pairs
	s.pairs = sync.OnceValue(func() *[1 << 16]uint8 {
		table := all()
		for second := range byte(0x80) {
			for first := 0; first < '0' && weak(second); first++ {
				if first != '$' {
					table[int(second)<<8|first] &^= 2
				}
			}
		}
		return table
	})
	return s
}

// Has reports whether b is in the set.
func (s *Set) Has(b byte) bool { return s.member[b] != 0 }

// Mark returns one bit for each byte of src, lowest bit first, set where the
// byte is a member. The result reuses dst and always has len(src)/64+1 words,
// so at least one clear bit follows the last byte. It may read the spare
// capacity of src, so no other goroutine may be writing that.
func (s *Set) Mark(dst []uint64, src []byte) []uint64 {
	whole := len(src) / 64
	dst = slices.Grow(dst[:0], whole+1)[:whole+1]
	if size := (whole + 1) * 64; cap(src) >= size {
		mark(dst, src[:size], s)
	} else {
		var tail [64]byte
		copy(tail[:], src[whole*64:])
		mark(dst[:whole], src, s)
		mark(dst[whole:], tail[:], s)
	}
	dst[whole] &= 1<<(len(src)%64) - 1
	return dst
}

func markPortable(dst []uint64, src []byte, s *Set) {
	pairs := s.pairs()
	_ = pairs[0]
	for i := range dst {
		p := (*[64]byte)(src[i*64:])
		m := mark8(mark8(mark8(mark8(0, pairs, p, 56), pairs, p, 48), pairs, p, 40), pairs, p, 32)
		dst[i] = mark8(mark8(mark8(mark8(m, pairs, p, 24), pairs, p, 16), pairs, p, 8), pairs, p, 0)
	}
}

// mark8 shifts the bits of p[at:at+8] into m.
func mark8(m uint64, pairs *[1 << 16]uint8, p *[64]byte, at int) uint64 {
	return (((m*4+uint64(pairs[two(p, at+6)]))*4+uint64(pairs[two(p, at+4)]))*4+uint64(pairs[two(p, at+2)]))*4 + uint64(pairs[two(p, at)])
}

func two(p *[64]byte, at int) uint16 { return binary.LittleEndian.Uint16(p[at:]) }

// byPairs returns a function that, when first called, works out a table for
// every two bytes from one for every byte. It halves the look-ups of the
// portable loops, and text touches little of it.
func byPairs[T uint8 | uint16](single *[256]byte, shift int) func() *[1 << 16]T {
	return sync.OnceValue(func() *[1 << 16]T {
		table := new([1 << 16]T)
		for second, high := range single {
			row := table[second<<8:][:256]
			for first, low := range single {
				row[first] = T(low) | T(high)<<shift
			}
		}
		return table
	})
}
