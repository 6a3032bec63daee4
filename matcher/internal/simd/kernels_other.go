//go:build (!amd64 && !arm64) || purego

package simd

func mark(dst []uint64, src []byte, s *Set) { markPortable(dst, src, s) }

func normalize(dst []byte, masks []uint64, src []byte) { normalizePortable(dst, masks, src) }

func stems(dst []uint64, normal []byte, starts []uint64) int {
	return stemsPortable(dst, normal, starts)
}

var weighGroups weighKernel

func edges(dst []uint32, masks []uint64, base uint32) int { return edgesPortable(dst, masks, base) }

func lookup([]Word, []byte, []uint32, *Table) int { return 0 }

func notes([]byte, []Word, []uint32, []byte, Pairs) int { return 0 }

func shapes(starts, shaped, padded []uint64) { shapesPortable(starts, shaped, padded) }
