//go:build !purego

package marker

import "golang.org/x/sys/cpu"

// useAVX512 is a variable so that tests can turn it off.
var useAVX512 = cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512VBMI2 && cpu.X86.HasBMI2

// skipAVX512 returns the first place in p that begins lets through, or else the first
// of the last two. p has three bytes or more.
//
//go:noescape
func skipAVX512(begins *[lead][256]uint8, p []byte) int
