package jsonstr

import "unicode/utf8"

// Valid reports whether p is valid UTF-8.
func Valid(p []byte) bool {
	if !useAVX2 || len(p) < 64 {
		return utf8.Valid(p)
	}
	blocks := len(p) &^ 31
	if !validBlocks(p[:blocks]) {
		return false
	}
	// The kernel takes a character cut short by its last block on trust.
	rest := blocks - 1
	for rest > blocks-utf8.UTFMax && !utf8.RuneStart(p[rest]) {
		rest--
	}
	return utf8.Valid(p[rest:])
}

// Whole returns the length of p without a last character that is cut short.
func Whole(p []byte) int {
	for i := len(p) - 1; i >= 0 && i > len(p)-utf8.UTFMax; i-- {
		if utf8.RuneStart(p[i]) {
			if !utf8.FullRune(p[i:]) {
				return i
			}
			break
		}
	}
	return len(p)
}

// AppendRepaired appends p to dst with U+FFFD for each byte that is not UTF-8.
func AppendRepaired(dst, p []byte) []byte {
	for len(p) > 0 {
		if p[0] < utf8.RuneSelf {
			dst, p = append(dst, p[0]), p[1:]
			continue
		}
		r, n := utf8.DecodeRune(p)
		dst, p = utf8.AppendRune(dst, r), p[n:]
	}
	return dst
}
