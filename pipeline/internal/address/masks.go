package address

import (
	"encoding/binary"
	"strings"
)

// blockSize is how many bytes a block describes.
const blockSize = 64

// A block has a bit for each of its bytes, the first lowest, in each of four sets.
// The kernels depend on the order of the fields.
type block struct {
	token, digit, dot uint64
	sign              uint64 // what follows a name, or begins a host or an escape
}

// A byteSet holds ASCII characters: bit h of its byte l is set for 16*h + l.
type byteSet [16]byte

// sets are those of a block, and setsOf has bit k set for a byte that is in the kth.
var sets, setsOf = func() (sets [4]byteSet, setsOf [256]byte) {
	for c := range byte(0x80) {
		for k, in := range [...]bool{inToken(c), isDigit(c), c == '.', strings.IndexByte(`:=@\`, c) >= 0} {
			if in {
				sets[k][c&15] |= 1 << (c >> 4)
				setsOf[c] |= 1 << k
			}
		}
	}
	return sets, setsOf
}()

// classifyPortably describes the first len(dst) blocks of text.
func classifyPortably(dst []block, text []byte) {
	// gather packs the lowest bit of each byte.
	gather := func(v uint64) uint64 { return v & 0x0101010101010101 * 0x0102040810204080 >> 56 }
	for i := range dst {
		var b block
		for shift := 0; shift < blockSize; shift += 8 {
			p := (*[8]byte)(text[i*blockSize+shift:])
			in := [8]byte{setsOf[p[0]], setsOf[p[1]], setsOf[p[2]], setsOf[p[3]], setsOf[p[4]], setsOf[p[5]], setsOf[p[6]], setsOf[p[7]]}
			v := binary.LittleEndian.Uint64(in[:])
			b.token |= gather(v) << shift
			b.digit |= gather(v>>1) << shift
			b.dot |= gather(v>>2) << shift
			b.sign |= gather(v>>3) << shift
		}
		dst[i] = b
	}
}
