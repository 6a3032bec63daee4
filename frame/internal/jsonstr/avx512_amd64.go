//go:build !purego

package jsonstr

import "golang.org/x/sys/cpu"

// useAVX512 is a variable so that tests can turn it off.
var useAVX512 = useVectors && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512VBMI2

// copyAVX512 is copyWords, 64 bytes a step and up to the very end of either slice.
//
//go:noescape
func copyAVX512(dst, src []byte) (written, read int)

// validAVX512 reports whether p is valid UTF-8.
//
//go:noescape
func validAVX512(p []byte) bool
