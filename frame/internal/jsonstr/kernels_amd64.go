//go:build !purego

package jsonstr

import "golang.org/x/sys/cpu"

var useVectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// copyBlocks is copyWords, 32 bytes a step and with no branch for an escape.
//
//go:noescape
func copyBlocks(dst, src []byte) (written, read int)

// validBlocks reports whether p, a whole number of 32-byte blocks, is valid
// UTF-8 but for its last character, which may be cut short.
//
//go:noescape
func validBlocks(p []byte) bool
