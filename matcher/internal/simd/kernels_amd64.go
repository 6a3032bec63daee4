//go:build !purego

package simd

import "golang.org/x/sys/cpu"

var accelerated = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

var leetShuffle = [16]byte([]byte(leet))

//go:noescape
func markAVX2(dst []uint64, src []byte, s *Set)

//go:noescape
func skeletonAVX2(dst, src []byte, digits *[16]byte)

//go:noescape
func edgesBMI(dst []uint32, masks []uint64) int

//go:noescape
func lookupBMI(dst []Word, text, skeleton []byte, edges, shifts []uint32, slots []Word)

func mark(dst []uint64, src []byte, s *Set) {
	if accelerated {
		markAVX2(dst, src, s)
		return
	}
	markPortable(dst, src, s)
}

// skeleton converts as much of src as suits it and returns that length.
func skeleton(dst, src []byte) int {
	if !accelerated {
		return 0
	}
	n := len(src) &^ 31
	skeletonAVX2(dst, src[:n], &leetShuffle)
	return n
}

func edges(dst []uint32, masks []uint64) int {
	if accelerated {
		return edgesBMI(dst, masks)
	}
	return edgesPortable(dst, masks)
}

func lookup(dst []Word, text, skeleton []byte, edges []uint32, t *Table) {
	if accelerated {
		lookupBMI(dst, text, skeleton, edges, t.Shifts, t.Slots)
		return
	}
	lookupPortable(dst, text, skeleton, edges, t)
}
