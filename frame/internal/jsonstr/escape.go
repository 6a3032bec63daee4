package jsonstr

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// MaxGrowth is how many times longer escaping can make a text.
const MaxGrowth = len(`\u0000`)

// escapeLetters maps a byte to the letter of its two-byte escape, or to zero.
var escapeLetters = [256]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

// AppendEscaped appends the UTF-8 text p to dst as the inside of a JSON string.
func AppendEscaped(dst, p []byte) []byte {
	const hex = "0123456789abcdef"
	d := len(dst)
	dst = slices.Grow(dst, len(p)*MaxGrowth)
	dst = dst[:cap(dst)]
	for s := 0; s < len(p); s++ {
		for ; s+8 < len(p); d, s = d+8, s+8 {
			w := binary.LittleEndian.Uint64(p[s : s+8])
			binary.LittleEndian.PutUint64(dst[d:d+8], w)
			if found := special(w); found != 0 {
				n := bits.TrailingZeros64(found) / 8
				d, s = d+n, s+n
				break
			}
		}
		switch c := p[s]; {
		case escapeLetters[c] != 0:
			dst[d], dst[d+1] = '\\', escapeLetters[c]
			d += 2
		case c < ' ':
			*(*[6]byte)(dst[d:]) = [6]byte{'\\', 'u', '0', '0', hex[c>>4], hex[c&15]}
			d += 6
		default:
			dst[d] = c
			d++
		}
	}
	return dst[:d]
}
