package jsonstr

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// Valid reports whether p is valid UTF-8.
func Valid(p []byte) bool {
	if useAVX512 {
		return validAVX512(p)
	}
	if !useVectors || len(p) < 64 {
		return utf8.Valid(p)
	}
	blocks := len(p) &^ 31
	if !validBlocks(p[:blocks]) {
		return false
	}
	// The kernel takes a character cut short by its last block on trust.
	rest := blocks - 1
	for rest > blocks-utf8.UTFMax && !utf8.RuneStart(p[rest]) {
		rest--
	}
	return utf8.Valid(p[rest:])
}

// Whole returns the length of p without a last character that is cut short.
func Whole(p []byte) int {
	for i := len(p) - 1; i >= 0 && i > len(p)-utf8.UTFMax; i-- {
		if utf8.RuneStart(p[i]) {
			if !utf8.FullRune(p[i:]) {
				return i
			}
			break
		}
	}
	return len(p)
}

// alone gives the repair of a byte that starts no longer character, and its length
// in the top byte.
var alone = func() (table [256]uint32) {
	for b := range table {
		if table[b] = 1<<24 | uint32(b); b >= utf8.RuneSelf {
			table[b] = binary.LittleEndian.Uint32([]byte("\uFFFD\x03"))
		}
	}
	return table
}()

// AppendRepaired appends p to dst with U+FFFD for each byte that is not UTF-8.
// Whether a byte is ASCII makes no branch, as in binary data that cannot be predicted.
func AppendRepaired(dst, p []byte) []byte {
	for len(p) > 0 {
		const piece = 1 << 10
		d, s, end := len(dst), 0, min(len(p), piece)
		dst = slices.Grow(dst, 3*end+utf8.UTFMax)
		for out := dst[:cap(dst)]; s < end; s++ {
			if s+1 < len(p) && binary.LittleEndian.Uint16(p[s:s+2])&0xc0c0 == 0x80c0 {
				if _, n := utf8.DecodeRune(p[s:]); n > 1 {
					d, s = d+copy(out[d:], p[s:s+n]), s+n-1
					continue
				}
			}
			binary.LittleEndian.PutUint32(out[d:d+4], alone[p[s]])
			d += int(alone[p[s]] >> 24)
		}
		dst, p = dst[:d], p[s:]
	}
	return dst
}
