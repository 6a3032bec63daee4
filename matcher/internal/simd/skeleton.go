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
	// padded is Masks with a zero before it and maskPadding after.
	padded []uint64
}

const maskPadding = 4

// Fill makes s the skeleton of text, and reuses its memory. Like [Set.Mark], it
// may read the spare capacity of text.
func (s *Skeleton) Fill(text []byte) {
	whole := len(text) / 64
	size := (whole + 1) * 64
	s.Bytes = slices.Grow(s.Bytes[:0], size+64+Padding)[:size+Padding]
	s.padded = slices.Grow(s.padded[:0], whole+2+maskPadding)[:whole+2+maskPadding]
	s.Masks = s.padded[1 : whole+2]
	skeleton(s.Bytes, s.Masks, slices.Grow(text, size-len(text))[:size])
	s.Masks[whole] &= 1<<(len(text)%64) - 1
	*(*[maskPadding]uint64)(s.padded[whole+2:]) = [maskPadding]uint64{}
	*(*[64 + Padding]byte)(s.Bytes[len(text):][:64+Padding]) = [64 + Padding]byte{}
}

var skeletonOfPair = byPairs[uint16](&skeletonOf, 8)

func skeletonPortable(dst []byte, masks []uint64, src []byte) {
	table := skeletonOfPair()
	_ = table[0]
	for i := range masks {
		in, out := (*[64]byte)(src[i*64:]), (*[64]byte)(dst[i*64:])
		m := bones(out, 0, spell(table, in, 0)|spell(table, in, 4)<<32)
		m |= bones(out, 8, spell(table, in, 8)|spell(table, in, 12)<<32)
		m |= bones(out, 16, spell(table, in, 16)|spell(table, in, 20)<<32)
		m |= bones(out, 24, spell(table, in, 24)|spell(table, in, 28)<<32)
		m |= bones(out, 32, spell(table, in, 32)|spell(table, in, 36)<<32)
		m |= bones(out, 40, spell(table, in, 40)|spell(table, in, 44)<<32)
		m |= bones(out, 48, spell(table, in, 48)|spell(table, in, 52)<<32)
		masks[i] = m | bones(out, 56, spell(table, in, 56)|spell(table, in, 60)<<32)
	}
}

// spell returns the skeleton of p[at:at+4].
func spell(table *[1 << 16]uint16, p *[64]byte, at int) uint64 {
	return uint64(table[two(p, at)]) | uint64(table[two(p, at+2)])<<16
}

// bones stores eight bytes of skeleton, and returns their bits of the mask.
func bones(out *[64]byte, at int, eight uint64) uint64 {
	binary.LittleEndian.PutUint64(out[at:], eight)
	return eight & (wordBit * eachByte) * 0x0002040810204081 >> 56 << at
}
