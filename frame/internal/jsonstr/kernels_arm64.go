//go:build !purego

package jsonstr

// Every arm64 processor has NEON.
const useVectors = true

// copyBlocks is copyWords, 32 bytes a step and with no branch for an escape.
//
//go:noescape
func copyBlocks(dst, src []byte) (written, read int)

// validBlocks reports whether p, a whole number of 32-byte blocks, is valid
// UTF-8 but for its last character, which may be cut short.
//
//go:noescape
func validBlocks(p []byte) bool
