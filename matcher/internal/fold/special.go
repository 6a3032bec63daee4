package fold

import (
	"math/bits"
	"strings"

	"centinela.example/centinela-pipe/matcher/internal/simd"
)

func oneOf(members string) func(byte) bool {
	return func(b byte) bool { return strings.IndexByte(members, b) >= 0 }
}

// inWords are the special bytes that matter only inside a word.
const inWords = "*`~!@$"

// Special holds the bytes at which something may need rewriting. Everything
// between them is copied as it is.
var Special = simd.NewWeakSet(func(b byte) bool {
	return b < ' ' && b != '\n' && b != '\t' && b != '\r' || b == 0x7f || oneOf(`\&%<`)(b)
}, oneOf(inWords))

// neighbours has a bit for each way in which a special byte can matter. It does
// so only if the bit is set for the byte before it, itself, and the next two.
var neighbours = func() (table [4][256]uint8) {
	const (
		emphasis = "*`~"
		letters  = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
		hex      = "0123456789abcdefABCDEF"
		inline   = "abcefimsuwABCEFIMSUW" // how the names of those tags begin
		// A letter may also come from a symbol, an entity or what precedes a tag.
		word = letters + "0123456789@$;>"
	)
	// An empty string is any byte. Before a special one, bytes from 0x80 up fit too.
	for bit, way := range [][4]string{
		{"", "", "", ""},
		{word, emphasis + "!", letters, ""},
		{word, emphasis, emphasis, emphasis + letters},
		{word, "@$", "", ""},
		{"", "<", inline + "!", ""},
		{"", "<", "/", inline},
		{"", "%", hex, hex},
	} {
		for i, members := range way {
			for b := range table[i] {
				if members == "" || i == 0 && b >= 0x80 {
					table[i][b] |= 1 << bit
				}
			}
			for _, b := range []byte(members) {
				table[i][b] |= 1 << bit
			}
		}
	}
	for _, b := range []byte(inWords + "<%") {
		table[1][b] &^= 1
	}
	return table
}()

// outsideWord reports whether b matters only inside a word, and follows a byte that ends none.
func outsideWord(before, b byte) bool { return neighbours[0][before]&2 == 0 && oneOf(inWords)(b) }

// nextSpecial returns the first offset from from on that masks marks, or
// len(raw). It passes over punctuation that its neighbours show to be harmless,
// which Markdown, HTML and comments are full of.
func nextSpecial(raw []byte, masks []uint64, from int) int {
	w := uint(from) / 64
	if w >= uint(len(masks)) {
		return len(raw)
	}
	for mask := masks[w] &^ (1<<(uint(from)%64) - 1); ; mask &= mask - 1 {
		for mask == 0 {
			if w++; w >= uint(len(masks)) {
				return len(raw)
			}
			mask = masks[w]
		}
		i := int(w*64) + bits.TrailingZeros64(mask)
		if i <= 0 || i >= len(raw)-2 || raw[i] >= 0x80 ||
			neighbours[0][raw[i-1]]&neighbours[1][raw[i]]&neighbours[2][raw[i+1]]&neighbours[3][raw[i+2]] != 0 {
			return i
		}
	}
}
