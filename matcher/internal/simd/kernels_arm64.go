//go:build !purego

package simd

import "math/bits"

// Accelerated says that the processor can run the assembly: all have NEON.
const Accelerated = true

//go:noescape
func mark(dst []uint64, src []byte, s *Set)

//go:noescape
func normalizeNEON(dst []byte, masks []uint64, src []byte, table *[256]byte)

//go:noescape
func stemsNEON(dst []uint64, normal []byte, starts []uint64, orders *[256][4]uint64) int

//go:noescape
func weighNEON(dst []Hit, stems []uint64, w *Weights, first, sum, wake int) (next, n, after int)

//go:noescape
func edgesNEON(dst []uint32, masks []uint64, base uint32, places *[256][8]uint16) int

//go:noescape
func lookupNEON(dst []Word, normal []byte, edges, shifts []uint32, slots []Word)

//go:noescape
func notesNEON(dst []byte, words []Word, edges []uint32, flags []byte, pairs []uint32)

//go:noescape
func shapesNEON(starts, shaped, padded []uint64)

func normalize(dst []byte, masks []uint64, src []byte) {
	normalizeNEON(dst[:len(masks)*64], masks, src[:len(masks)*64], &normalOf)
}

func stems(dst []uint64, normal []byte, starts []uint64) int {
	return stemsNEON(dst, normal, starts, &headOrders)
}

var weighGroups weighKernel = weighNEON

// bitPlaces[m] lists the positions of the bits of m.
var bitPlaces = func() (places [256][8]uint16) {
	for m := range places {
		for n, rest := 0, uint(m); rest != 0; n, rest = n+1, rest&(rest-1) {
			places[m][n] = uint16(bits.TrailingZeros(rest))
		}
	}
	return places
}()

func edges(dst []uint32, masks []uint64, base uint32) int {
	return edgesNEON(dst, masks, base, &bitPlaces)
}

// lookup does as many words as suits it and returns that count.
func lookup(dst []Word, normal []byte, edges []uint32, t *Table) int {
	n := len(dst) &^ 1
	if n > 0 {
		lookupNEON(dst[:n], normal, edges, t.Shifts, t.Slots)
	}
	return n
}

// notes does as many words as suits it and returns that count.
func notes(dst []byte, words []Word, edges []uint32, flags []byte, p Pairs) int {
	n := len(dst) &^ 3
	if n > 0 {
		notesNEON(dst[:n], words, edges, flags, p)
	}
	return n
}

// shapes may write one mask past the end of starts and shaped.
func shapes(starts, shaped, padded []uint64) {
	n := (len(starts) + 1) &^ 1
	shapesNEON(starts[:n], shaped[:n], padded[:n+2])
}
