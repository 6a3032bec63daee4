package marker

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode"
)

// A Secret is ready to be searched for.
type Secret struct {
	// quads are four bytes from each of its first four, with bit 0x20 set. The
	// assembly expects them first.
	quads [4]uint32
	// For each byte, at has a bit for every position where it may stand, and
	// after for the positions before those.
	at, after [256]uint32
}

// NewSecret prepares s, which is Len ASCII letters and digits.
func NewSecret(s string) *Secret {
	secret := new(Secret)
	for i, r := range s {
		for _, b := range []rune{unicode.ToLower(r), unicode.ToUpper(r)} {
			secret.at[b] |= 1 << i
			secret.after[b] = secret.at[b] >> 1
		}
	}
	for i := range secret.quads {
		secret.quads[i] = binary.LittleEndian.Uint32([]byte(strings.ToLower(s[i:])))
	}
	return secret
}

const stride = Len - 1

// index returns where the secret first occurs in p, or -1. Every occurrence
// covers two neighbouring bytes at a multiple of stride, so the rest is looked
// at only when those two could be part of it.
func (s *Secret) index(p []byte) int {
	if !s.mayBeIn(p) {
		return -1
	}
	for i := s.skip(p, 0); i+1 < len(p); i = s.skip(p, i+stride) {
		// Where the secret would start, for each place that these two have in it.
		for places := s.at[p[i]] & s.after[p[i+1]]; places != 0; places &^= 1 << (bits.Len32(places) - 1) {
			if start := i + 1 - bits.Len32(places); start >= 0 && s.starts(p[start:]) {
				return start
			}
		}
	}
	return -1
}

// skip passes over pairs that are not in the secret, four for the price of one branch.
func (s *Secret) skip(p []byte, i int) int {
	for ; i >= 0 && i < len(p)-4*stride; i += 4 * stride {
		q := (*[4 * stride]byte)(p[i : i+4*stride])
		if s.at[q[0]]&s.after[q[1]]|s.at[q[15]]&s.after[q[16]]|s.at[q[30]]&s.after[q[31]]|s.at[q[45]]&s.after[q[46]] != 0 {
			break
		}
	}
	return i
}

func (s *Secret) starts(p []byte) bool {
	for i := range Len {
		if i == len(p) || s.at[p[i]]>>i&1 == 0 {
			return false
		}
	}
	return true
}

// step advances a shift-and search, in which bit i of the state means that the
// last i+1 bytes begin the secret.
func (s *Secret) step(state uint16, c byte) uint16 { return (state<<1 | 1) & uint16(s.at[c]) }
