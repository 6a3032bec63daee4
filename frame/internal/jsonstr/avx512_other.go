//go:build !amd64 || purego

package jsonstr

import "unicode/utf8"

var useAVX512 = false

func copyAVX512(dst, src []byte) (written, read int) { return copyWords(dst, src) }

func validAVX512(p []byte) bool { return utf8.Valid(p) }
