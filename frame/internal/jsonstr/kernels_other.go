//go:build (!amd64 && !arm64) || purego

package jsonstr

import "unicode/utf8"

const useVectors = false

func copyBlocks(dst, src []byte) (written, read int) { return copyWords(dst, src) }

func validBlocks(p []byte) bool { return utf8.Valid(p[:Whole(p)]) }
