// Package simd holds the kernels, the loops that touch every byte or word of scanned
// text, with the layout of the tables that they read. It decides nothing.
//
// Each has a portable form, a NEON form on arm64, and on amd64 an AVX2 form that is
// chosen at run time. FuzzKernelsAgree holds them equal. Build with -tags purego to leave
// the assembly out.
package simd

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"
	"unsafe"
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
	s.pairs = byPairs(s.pairRow)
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
	return s
}

// pairRow gives the two bits of each byte followed by second.
func (s *Set) pairRow(dst *[256]uint8, second byte) {
	bit := s.member[second] << 1
	for i := 0; i < len(dst); i += 8 {
		binary.NativeEndian.PutUint64(dst[i:], binary.NativeEndian.Uint64(s.member[i:])|uint64(bit)*eachByte)
	}
	if second < 0x80 && s.weak[second&15]>>(second>>4)&1 != 0 {
		copy(dst[:'0'], s.member[:])
		dst['$'] |= bit
	}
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

// byTwos returns the first 64 bytes of p, two at a time as they lie in memory.
func byTwos(p []byte) *[32]uint16 { return (*[32]uint16)(unsafe.Pointer((*[64]byte)(p))) }

// two returns the entry of [byTwos] for two bytes.
func two(first, second byte) uint16 { return binary.NativeEndian.Uint16([]byte{first, second}) }

// The portable loops are written out, as the compiler unrolls none, and leaves a
// no-op for each call that it inlines.
func markPortable(dst []uint64, src []byte, s *Set) {
	t := s.pairs()
	_ = t[0]
	for i := range dst {
		p := byTwos(src[i*64 : i*64+64])
		a := ((((((uint64(t[p[7]])*4+uint64(t[p[6]]))*4+uint64(t[p[5]]))*4+uint64(t[p[4]]))*4+uint64(t[p[3]]))*4+uint64(t[p[2]]))*4+uint64(t[p[1]]))*4 + uint64(t[p[0]])
		b := ((((((uint64(t[p[15]])*4+uint64(t[p[14]]))*4+uint64(t[p[13]]))*4+uint64(t[p[12]]))*4+uint64(t[p[11]]))*4+uint64(t[p[10]]))*4+uint64(t[p[9]]))*4 + uint64(t[p[8]])
		c := ((((((uint64(t[p[23]])*4+uint64(t[p[22]]))*4+uint64(t[p[21]]))*4+uint64(t[p[20]]))*4+uint64(t[p[19]]))*4+uint64(t[p[18]]))*4+uint64(t[p[17]]))*4 + uint64(t[p[16]])
		d := ((((((uint64(t[p[31]])*4+uint64(t[p[30]]))*4+uint64(t[p[29]]))*4+uint64(t[p[28]]))*4+uint64(t[p[27]]))*4+uint64(t[p[26]]))*4+uint64(t[p[25]]))*4 + uint64(t[p[24]])
		dst[i] = a | b<<16 | c<<32 | d<<48
	}
}

// byPairs returns a function that, when first called, works out a table for
// every two bytes. It halves the look-ups of the portable loops, and text touches
// little of it.
func byPairs[T uint8 | uint16](row func(dst *[256]T, second byte)) func() *[1 << 16]T {
	return sync.OnceValue(func() *[1 << 16]T {
		table := new([1 << 16]T)
		for second := range 256 {
			row((*[256]T)(table[second<<8:]), byte(second))
		}
		if two(0, 1) == 1 { // big-endian
			for i := range table {
				if j := int(bits.ReverseBytes16(uint16(i))); i < j {
					table[i], table[j] = table[j], table[i]
				}
			}
		}
		return table
	})
}
