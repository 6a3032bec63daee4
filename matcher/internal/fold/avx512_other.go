//go:build !amd64 || purego

package fold

func advanceAVX512(*Text, []byte, int, int, int, int) int { panic("fold: no AVX-512 in this build") }
