//go:build !amd64 || purego

package simd

// Wide says that the processor can run the kernels for AVX-512.
var Wide = false
