package simd

import (
	"encoding/binary"
	"slices"
)

// In normalized text, every byte of a word has wordBit, and every other byte is zero.
// letterBit is clear in a digit, and set in a letter and in the first byte of
// any other character.
const (
	wordBit   = 0x80
	letterBit = 0x40
	eachByte  = 0x0101010101010101
)

// leet gives the normal form of each digit: the letter that it stands for in
// leetspeak, or a sign that no word holds, less letterBit. The assembly loads it
// as a 16-byte shuffle table.
const leet = "\xaf\xa9\xbb\xa5\xa1\xb3\xbc\xb4\xbd\xbe\x00\x00\x00\x00\x00\x00" // o i { e a s | t } ~

var normalOf = func() (table [256]byte) {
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
func InWord(b byte) bool { return normalOf[b] != 0 }

// Normalized is folded text as it is hashed: without case, and with leetspeak
// digits as their letters.
type Normalized struct {
	// Bytes has a byte for each of the text, and then at least [Padding] zeros.
	Bytes []byte
	// Masks has a bit for each byte of a word, as [Set.Mark] gives them.
	Masks []uint64
	// padded is Masks with a zero before it and maskPadding after.
	padded []uint64
}

const maskPadding = 4

// Fill makes s the normal form of text, and reuses its memory. Like [Set.Mark], it
// may read the spare capacity of text.
func (s *Normalized) Fill(text []byte) {
	whole := len(text) / 64
	size := (whole + 1) * 64
	s.Bytes = slices.Grow(s.Bytes[:0], size+64+Padding)[:size+Padding]
	s.padded = slices.Grow(s.padded[:0], whole+2+maskPadding)[:whole+2+maskPadding]
	s.Masks = s.padded[1 : whole+2]
	normalize(s.Bytes, s.Masks, slices.Grow(text, size-len(text))[:size])
	s.Masks[whole] &= 1<<(len(text)%64) - 1
	*(*[maskPadding]uint64)(s.padded[whole+2:]) = [maskPadding]uint64{}
	*(*[64 + Padding]byte)(s.Bytes[len(text):][:64+Padding]) = [64 + Padding]byte{}
}

// MayHoldDigit is false only if the text from one offset up to another has no digit.
func (s *Normalized) MayHoldDigit(from, to uint32) bool {
	var found uint64
	for p := s.Bytes[from : to+7]; len(p) >= 8; p = p[8:] {
		eight := binary.LittleEndian.Uint64(p)
		found |= eight &^ (eight << 1)
	}
	return found&(wordBit*eachByte) != 0
}

var normalOfPair = byPairs(func(dst *[256]uint16, second byte) {
	high := two(0, normalOf[second])
	for first, low := range &normalOf {
		dst[first] = two(low, 0) | high
	}
})

func normalizePortable(dst []byte, masks []uint64, src []byte) {
	t := normalOfPair()
	_ = t[0]
	for i := range masks {
		p, q := byTwos(src[i*64:i*64+64]), byTwos(dst[i*64:i*64+64])
		q[0] = t[p[0]]
		q[1] = t[p[1]]
		q[2] = t[p[2]]
		q[3] = t[p[3]]
		q[4] = t[p[4]]
		q[5] = t[p[5]]
		q[6] = t[p[6]]
		q[7] = t[p[7]]
		q[8] = t[p[8]]
		q[9] = t[p[9]]
		q[10] = t[p[10]]
		q[11] = t[p[11]]
		q[12] = t[p[12]]
		q[13] = t[p[13]]
		q[14] = t[p[14]]
		q[15] = t[p[15]]
		q[16] = t[p[16]]
		q[17] = t[p[17]]
		q[18] = t[p[18]]
		q[19] = t[p[19]]
		q[20] = t[p[20]]
		q[21] = t[p[21]]
		q[22] = t[p[22]]
		q[23] = t[p[23]]
		q[24] = t[p[24]]
		q[25] = t[p[25]]
		q[26] = t[p[26]]
		q[27] = t[p[27]]
		q[28] = t[p[28]]
		q[29] = t[p[29]]
		q[30] = t[p[30]]
		q[31] = t[p[31]]
	}
	// Reading eight bytes back at once would wait for their four stores.
	words, gather := keys.wordBits, keys.gather
	for i := range masks {
		p, e := (*[64]byte)(dst[i*64:i*64+64]), binary.LittleEndian
		masks[i] = e.Uint64(p[:])&words*gather>>56 | e.Uint64(p[8:])&words*gather>>56<<8 |
			e.Uint64(p[16:])&words*gather>>56<<16 | e.Uint64(p[24:])&words*gather>>56<<24 |
			e.Uint64(p[32:])&words*gather>>56<<32 | e.Uint64(p[40:])&words*gather>>56<<40 |
			e.Uint64(p[48:])&words*gather>>56<<48 | e.Uint64(p[56:])&words*gather>>56<<56
	}
}
