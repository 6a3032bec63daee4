//go:build !purego

package address

import "golang.org/x/sys/cpu"

func classify(dst []block, text []byte) {
	if cpu.X86.HasAVX2 {
		classifyAVX2(dst, text[:len(dst)*blockSize], &sets)
	} else {
		classifyPortably(dst, text)
	}
}

//go:noescape
func classifyAVX2(dst []block, text []byte, sets *[4]byteSet)
