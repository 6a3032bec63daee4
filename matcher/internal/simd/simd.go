// Package simd holds the loops that touch every byte of scanned text.
//
// Each has a portable form and, on amd64, an AVX2 form that is chosen at run
// time. FuzzKernelsAgree holds the two equal. Build with -tags purego to leave
// the assembly out.
package simd

// A Set is a set of ASCII bytes, plus every byte from 0x80 up.
type Set struct {
	// nibbles has bit h of entry l set when the byte h<<4|l is a member.
	// The assembly expects it first.
	nibbles [16]byte
	member  [256]byte
}

// NewSet returns the set of the ASCII bytes that has accepts.
func NewSet(has func(byte) bool) *Set {
	s := new(Set)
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

// Has reports whether b is in the set.
func (s *Set) Has(b byte) bool { return s.member[b] != 0 }

// Mark returns one bit for each byte of src, lowest bit first, set where the
// byte is a member. The result reuses dst and always has len(src)/64+1 words,
// so at least one clear bit follows the last byte.
func (s *Set) Mark(dst []uint64, src []byte) []uint64 {
	whole := len(src) / 64
	if cap(dst) <= whole {
		dst = make([]uint64, 2*whole+1)
	}
	dst = dst[:whole+1]
	mark(dst[:whole], src[:whole*64], s)
	var tail [64]byte
	n := copy(tail[:], src[whole*64:])
	mark(dst[whole:], tail[:], s)
	dst[whole] &= 1<<n - 1
	return dst
}

func markPortable(dst []uint64, src []byte, s *Set) {
	in := &s.member
	for i := range dst {
		var m uint64
		for j := 56; j >= 0; j -= 8 {
			p := src[i*64+j : i*64+j+8]
			m = m<<8 | uint64(in[p[0]]|in[p[1]]<<1|in[p[2]]<<2|in[p[3]]<<3|in[p[4]]<<4|in[p[5]]<<5|in[p[6]]<<6|in[p[7]]<<7)
		}
		dst[i] = m
	}
}
