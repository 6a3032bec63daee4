//go:build (!amd64 && !arm64) || purego

package address

func classify(dst []block, text []byte) { classifyPortably(dst, text) }
