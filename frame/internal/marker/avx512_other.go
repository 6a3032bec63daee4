//go:build !amd64 || purego

package marker

const useAVX512 = false

func skipAVX512(*[lead][256]uint8, []byte) int { return 0 }
