// Package jsonstr holds the loops that touch every byte of a JSON string:
// decoding, UTF-8 validation and escaping.
//
// With AVX2 or NEON the first two run in assembly, 32 bytes a step. Other
// processors, and builds with the purego tag, take 8 bytes a step in Go.
// FuzzKernelsAgree holds the two equal.
package jsonstr

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// A Stop is why Unquote returned.
type Stop uint8

const (
	Closed   Stop = iota // the closing quote was read
	NeedMore             // src ended, perhaps inside an escape, which was left unread
	Full                 // dst has less than Room bytes left
	Invalid              // a control character or a bad escape comes next
)

const (
	// Room is the space that Unquote needs in dst to make progress. It stores
	// whole blocks, so it may overwrite that much beyond the text it returns.
	Room = 32

	// MaxEscape is the length of the longest escape, a surrogate pair.
	MaxEscape = len(`\ud83d\ude00`)
)

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// shortEscapes maps the byte after a backslash to the byte that the pair
// stands for, or to zero.
var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// special sets the high bit of the first quote, backslash or control character
// in the little-endian word w. Bits above that one mean nothing.
func special(w uint64) uint64 {
	// Flipping one bit puts the quote right after the control characters.
	return ((w ^ ones*2 - ones*'!') | (w ^ ones*'\\' - ones)) &^ w & highs
}

// Plain returns how many of the first 8 bytes of p stand for themselves in a
// JSON string.
func Plain(p *[8]byte) int {
	return bits.TrailingZeros64(special(binary.LittleEndian.Uint64(p[:]))) / 8
}

// Unquote decodes the inside of a JSON string from src into dst, and returns
// how many bytes it wrote and read. Call it again with the rest of src after
// NeedMore or Full. Half a surrogate pair decodes to U+FFFD. Bytes above 0x7F
// are copied unchecked; see Valid.
func Unquote(dst, src []byte) (written, read int, stop Stop) {
	return unquote(dst, src, useVectors)
}

func unquote(dst, src []byte, vector bool) (d, s int, stop Stop) {
	for {
		var written, read int
		switch {
		case vector && useAVX512:
			written, read = copyAVX512(dst[d:], src[s:])
		case vector && len(src)-s >= Room:
			written, read = copyBlocks(dst[d:], src[s:])
		default:
			written, read = copyWords(dst[d:], src[s:])
		}
		d, s = d+written, s+read

		// What the kernels leave: \u escapes, the last bytes, and the end.
		for again := true; again; again = s < len(src) && (src[s] == '\\' || len(src)-s < 17) {
			if s == len(src) {
				return d, s, NeedMore
			}
			if len(dst)-d < Room {
				return d, s, Full
			}
			switch c := src[s]; {
			case c == '"':
				return d, s + 1, Closed
			case c < ' ':
				return d, s, Invalid
			case c != '\\':
				dst[d] = c
				d, s = d+1, s+1
			default:
				r, n := Unescape(src[s:])
				if n == 0 {
					return d, s, NeedMore
				} else if n < 0 {
					return d, s, Invalid
				}
				d, s = d+utf8.EncodeRune(dst[d:], r), s+n
			}
		}
	}
}

// masks holds what the compiler would otherwise load anew for every word.
var masks = struct{ flip, bang, backslash, ones, highs uint64 }{ones * 2, ones * '!', ones * '\\', ones, highs}

// copyWords decodes plain bytes and two-byte escapes until it meets anything
// else or comes near the end of either slice.
func copyWords(dst, src []byte) (d, s int) {
	// Decoding never lengthens text, so one limit serves both slices, and d stays
	// at or below s. Checking each access again adds nearly half to the instructions.
	limit := min(len(src), len(dst)-Room) - 17
	in, out := unsafe.Pointer(unsafe.SliceData(src)), unsafe.Pointer(unsafe.SliceData(dst))
	flip, bang, backslash, ones, highs := masks.flip, masks.bang, masks.backslash, masks.ones, masks.highs
	for s <= limit {
		// This is [special], written out: an inlined call leaves a no-op behind.
		p := (*[16]byte)(unsafe.Add(in, s))
		*(*[16]byte)(unsafe.Add(out, d)) = *p
		w := binary.LittleEndian.Uint64(p[:])
		found := ((w ^ flip - bang) | (w ^ backslash - ones)) &^ w & highs
		if found == 0 {
			w = binary.LittleEndian.Uint64(p[8:])
			if found = ((w ^ flip - bang) | (w ^ backslash - ones)) &^ w & highs; found == 0 {
				d, s = d+16, s+16
				continue
			}
			d, s = d+8, s+8
		}
		n := bits.TrailingZeros64(found|1<<63) >> 3
		d, s = d+n, s+n
		pair := (*[2]byte)(unsafe.Add(in, s))
		c := shortEscapes[pair[1]]
		if pair[0] != '\\' || c == 0 {
			break
		}
		*(*byte)(unsafe.Add(out, d)) = c
		d, s = d+1, s+2
	}
	return d, s
}

// Unescape decodes the escape that p starts with. The length is 0 if p ends too
// soon to tell, and negative if the escape is invalid.
func Unescape(p []byte) (r rune, length int) {
	switch {
	case len(p) < 2:
		return 0, 0
	case shortEscapes[p[1]] != 0:
		return rune(shortEscapes[p[1]]), 2
	case p[1] != 'u':
		return 0, -1
	case len(p) < 6:
		return 0, 0
	}
	switch r = hex4(p[2:6]); {
	case r < 0:
		return 0, -1
	case !utf16.IsSurrogate(r):
		return r, 6
	case len(p) > 6 && p[6] != '\\', len(p) > 7 && p[7] != 'u':
		return utf8.RuneError, 6
	case len(p) < MaxEscape:
		return 0, 0
	}
	if r = utf16.DecodeRune(r, hex4(p[8:12])); r == utf8.RuneError {
		return r, 6
	}
	return r, MaxEscape
}

// hexDigits holds each hexadecimal digit's value plus one.
var hexDigits = [256]int8{
	'0': 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
	'A': 11, 12, 13, 14, 15, 16,
	'a': 11, 12, 13, 14, 15, 16,
}

// hex4 returns a negative number unless p is four hexadecimal digits.
func hex4(p []byte) rune {
	return rune(hexDigits[p[0]]-1)<<12 | rune(hexDigits[p[1]]-1)<<8 | rune(hexDigits[p[2]]-1)<<4 | rune(hexDigits[p[3]]-1)
}
