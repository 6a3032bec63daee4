//go:build !purego

package address

func classify(dst []block, text []byte) { classifyNEON(dst, text[:len(dst)*blockSize], &sets) }

//go:noescape
func classifyNEON(dst []block, text []byte, sets *[4]byteSet)
