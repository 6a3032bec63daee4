//go:build !purego

package simd

import "golang.org/x/sys/cpu"

// Accelerated says that the processor can run the assembly.
var Accelerated = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

var leetShuffle = [16]byte([]byte(leet))

//go:noescape
func markAVX2(dst []uint64, src []byte, s *Set)

//go:noescape
func normalizeAVX2(dst []byte, masks []uint64, src []byte, digits *[16]byte)

//go:noescape
func stemsAVX2(dst []uint64, normal []byte, starts []uint64, orders *[256][4]uint64) int

//go:noescape
func weighAVX2(dst []Hit, stems []uint64, w *Weights, first, sum, wake int) (next, n, after int)

//go:noescape
func edgesBMI(dst []uint32, masks []uint64, base uint32) int

//go:noescape
func lookupAVX2(dst []Word, normal []byte, edges, shifts []uint32, slots []Word)

//go:noescape
func notesAVX2(dst []byte, words []Word, edges []uint32, flags []byte, pairs []uint32)

//go:noescape
func shapesAVX2(starts, shaped, masks []uint64)

func mark(dst []uint64, src []byte, s *Set) {
	if Accelerated {
		markAVX2(dst, src, s)
		return
	}
	markPortable(dst, src, s)
}

func normalize(dst []byte, masks []uint64, src []byte) {
	if Wide {
		normalizeAVX512(dst[:len(masks)*64], masks, src[:len(masks)*64], &normalOf)
		return
	}
	if Accelerated {
		normalizeAVX2(dst[:len(masks)*64], masks, src[:len(masks)*64], &leetShuffle)
		return
	}
	normalizePortable(dst, masks, src)
}

func stems(dst []uint64, normal []byte, starts []uint64) int {
	if Wide {
		return stemsAVX512(dst, normal, starts)
	}
	if Accelerated {
		return stemsAVX2(dst, normal, starts, &headOrders)
	}
	return stemsPortable(dst, normal, starts)
}

var weighGroups = func() weighKernel {
	if Accelerated {
		return weighAVX2
	}
	return nil
}()

func edges(dst []uint32, masks []uint64, base uint32) int {
	if Wide {
		return edgesAVX512(dst, masks, base)
	}
	if Accelerated {
		return edgesBMI(dst, masks, base)
	}
	return edgesPortable(dst, masks, base)
}

// lookup does as many words as suits it and returns that count.
func lookup(dst []Word, normal []byte, edges []uint32, t *Table) int {
	n := len(dst) &^ 3
	if !Accelerated || n == 0 {
		return 0
	}
	lookupAVX2(dst[:n], normal, edges, t.Shifts, t.Slots)
	return n
}

// notes does as many words as suits it and returns that count.
func notes(dst []byte, words []Word, edges []uint32, flags []byte, p Pairs) int {
	n := len(dst) &^ 7
	if !Accelerated || n == 0 {
		return 0
	}
	notesAVX2(dst[:n], words, edges, flags, p)
	return n
}

// shapes may write up to three masks past the end of starts and shaped.
func shapes(starts, shaped, padded []uint64) {
	if !Accelerated {
		shapesPortable(starts, shaped, padded)
		return
	}
	n := (len(starts) + 3) &^ 3
	shapesAVX2(starts[:n], shaped[:n], padded[1:n+2])
}
