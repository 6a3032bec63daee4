package encoded

import "unicode/utf8"

// nextText returns the first stretch of p that is long enough and reads as text,
// and what follows it. Text may hold colour codes, and a zero byte between
// characters, as UTF-16 does.
func nextText(p []byte) (text, rest []byte) {
	for start := 0; start+minText <= len(p); {
		// Most bytes are no text, so look where a stretch would have to reach.
		if b := p[start+minText-1]; b < ' ' && !textControl[b] {
			start += minText
			continue
		}
		end, zeros := start, 0
		for end < len(p) {
			if p[end]-' ' < utf8.RuneSelf-' ' {
				end++
				continue
			}
			b, size := p[end], 1
			if b >= utf8.RuneSelf {
				if _, size = utf8.DecodeRune(p[end:]); size == 1 {
					break
				}
			} else if b < ' ' && (!textControl[b] || b == 0 && (end == start || p[end-1] == 0)) {
				break
			} else if b == 0 {
				zeros++
			}
			end += size
		}
		if end-start-zeros >= minText {
			return p[start:end], p[end:]
		}
		start = end + 1
	}
	return nil, nil
}

var textControl = [' ']bool{0: true, '\t': true, '\n': true, '\r': true, 0x1b: true}

// mayHoldText is false only if [nextText] finds nothing. It has no branch to
// mispredict, which on hashes and keys is what takes the time.
func mayHoldText(p []byte) bool {
	var found uint64
	for ; len(p) >= minText; p = p[min(len(p), 65-minText):] {
		var fits uint64 // a bit for each byte that may follow the one before it
		before := uint8(0xff)
		for _, b := range p[:min(len(p), 64)] {
			fits = fits*2 + uint64(-uint32(before&byteKinds[b].is)>>31)
			before = byteKinds[b].allows
		}
		// Eleven in a row, since the first byte of a text may follow anything.
		fits &= fits >> 1
		fits &= fits >> 2
		fits &= fits >> 4
		found |= fits & (fits >> (minText - 1 - 8))
	}
	return found != 0
}

// byteKinds tells a character's first byte from its others, and says which of the
// two may come next.
var byteKinds = func() (table [256]struct{ is, allows uint8 }) {
	const first, other = 1, 2
	for b := range table {
		switch kind := &table[b]; {
		case b < ' ' && !textControl[b]:
		case b < utf8.RuneSelf:
			kind.is, kind.allows = first, first
		case b < 0xc0:
			kind.is, kind.allows = other, first|other
		case b >= 0xc2 && b <= 0xf4:
			kind.is, kind.allows = first, other
		}
	}
	return table
}()
