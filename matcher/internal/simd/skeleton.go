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

func skeletonPortable(dst []byte, masks []uint64, src []byte) {
	t := &skeletonOf
	for i := range masks {
		in, out := (*[64]byte)(src[i*64:]), (*[64]byte)(dst[i*64:])
		for j := 0; j < 64; j += 8 {
			out[j], out[j+1], out[j+2], out[j+3] = t[in[j]], t[in[j+1]], t[in[j+2]], t[in[j+3]]
			out[j+4], out[j+5], out[j+6], out[j+7] = t[in[j+4]], t[in[j+5]], t[in[j+6]], t[in[j+7]]
		}
	}
	// A loop of its own, or each load would wait for eight stores.
	for i := range masks {
		out := (*[64]byte)(dst[i*64:])
		masks[i] = topBits(out[:]) | topBits(out[8:])<<8 | topBits(out[16:])<<16 | topBits(out[24:])<<24 |
			topBits(out[32:])<<32 | topBits(out[40:])<<40 | topBits(out[48:])<<48 | topBits(out[56:])<<56
	}
}

// topBits gathers the top bit of each of eight bytes.
func topBits(p []byte) uint64 {
	return binary.LittleEndian.Uint64(p) & (wordBit * eachByte) * 0x0002040810204081 >> 56
}
