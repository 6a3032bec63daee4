//go:build !amd64 || purego

package simd

func mark(dst []uint64, src []byte, s *Set) { markPortable(dst, src, s) }

func skeleton(_, _ []byte) int { return 0 }

func edges(dst []uint32, masks []uint64) int { return edgesPortable(dst, masks) }

func lookup(dst []Word, text, skeleton []byte, edges []uint32, t *Table) {
	lookupPortable(dst, text, skeleton, edges, t)
}
