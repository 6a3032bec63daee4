package simd

import (
	"encoding/binary"
	"slices"
)

// In a skeleton, every byte of a word has wordBit, and every other byte is zero.
// letterBit is clear in a digit, and set in a letter and in the first byte of
// any other character.
const (
	wordBit   = 0x80
	letterBit = 0x40
	eachByte  = 0x0101010101010101
)

// leet gives the skeleton of each digit: the letter that it stands for in
// leetspeak, or a sign that no word holds, less letterBit. The assembly loads it
// as a 16-byte shuffle table.
const leet = "\xaf\xa9\xbb\xa5\xa1\xb3\xbc\xb4\xbd\xbe\x00\x00\x00\x00\x00\x00" // o i { e a s | t } ~

var skeletonOf = func() (table [256]byte) {
	for b := range table {
		switch {
		case b >= 0x80:
			table[b] = byte(b)
		case b|0x20 >= 'a' && b|0x20 <= 'z':
			table[b] = byte(b) | 0x20 | wordBit
		case b >= '0' && b <= '9':
			table[b] = leet[b-'0']
		}
	}
	return table
}()

// InWord reports whether b is a byte that words of folded text are made of.
func InWord(b byte) bool { return skeletonOf[b] != 0 }

// A Skeleton is folded text as it is hashed: without case, and with leetspeak
// digits as their letters.
type Skeleton struct {
	// Bytes has a byte for each of the text, and then at least [Padding] zeros.
	Bytes []byte
	// Masks has a bit for each byte of a word, as [Set.Mark] gives them.
	Masks []uint64
}

// Fill makes s the skeleton of text, and reuses its memory.
func (s *Skeleton) Fill(text []byte) {
	whole := len(text) / 64
	size := (whole+1)*64 + Padding
	s.Bytes, s.Masks = slices.Grow(s.Bytes[:0], size)[:size], slices.Grow(s.Masks[:0], whole+1)[:whole+1]
	skeleton(s.Bytes, s.Masks[:whole], text)
	var tail [64]byte
	copy(tail[:], text[whole*64:])
	skeleton(s.Bytes[whole*64:], s.Masks[whole:], tail[:])
	clear(s.Bytes[size-Padding:])
}

var skeletonOfPair = byPairs[uint16](&skeletonOf, 8)

func skeletonPortable(dst []byte, masks []uint64, src []byte) {
	table := skeletonOfPair()
	_ = table[0]
	for i := range masks {
		in, out := (*[64]byte)(src[i*64:]), (*[64]byte)(dst[i*64:])
		var mask uint64
		for j := 48; j >= 0; j -= 16 {
			p, q := (*[16]byte)(in[j&48:]), (*[16]byte)(out[j&48:])
			low := uint64(table[binary.LittleEndian.Uint16(p[0:])]) | uint64(table[binary.LittleEndian.Uint16(p[2:])])<<16 |
				uint64(table[binary.LittleEndian.Uint16(p[4:])])<<32 | uint64(table[binary.LittleEndian.Uint16(p[6:])])<<48
			high := uint64(table[binary.LittleEndian.Uint16(p[8:])]) | uint64(table[binary.LittleEndian.Uint16(p[10:])])<<16 |
				uint64(table[binary.LittleEndian.Uint16(p[12:])])<<32 | uint64(table[binary.LittleEndian.Uint16(p[14:])])<<48
			binary.LittleEndian.PutUint64(q[:], low)
			binary.LittleEndian.PutUint64(q[8:], high)
			mask = mask<<16 | topBits(high)<<8 | topBits(low)
		}
		masks[i] = mask
	}
}

// topBits gathers the top bit of each of eight bytes.
func topBits(eight uint64) uint64 {
	return eight & (wordBit * eachByte) * 0x0002040810204081 >> 56
}
