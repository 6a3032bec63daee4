//go:build !purego

package simd

import "golang.org/x/sys/cpu"

// Wide says that the processor can also run the kernels for AVX-512. Tests turn it off.
var Wide = Accelerated && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512VBMI2

// Ascending has each byte's own position. Compressed by a mask, it lists the mask's bits.
var Ascending = func() (positions [64]byte) {
	for i := range positions {
		positions[i] = byte(i)
	}
	return positions
}()

//go:noescape
func normalizeAVX512(dst []byte, masks []uint64, src []byte, table *[256]byte)

//go:noescape
func stemsAVX512(dst []uint64, normal []byte, starts []uint64) int

//go:noescape
func edgesAVX512(dst []uint32, masks []uint64, base uint32) int
