package fold

import "bytes"

func isLetter(b byte) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' }

// emphasisInWord measures Markdown emphasis between two letters: ig**no**re.
func emphasisInWord(p []byte, before byte) int {
	if !isLetter(before) {
		return 0
	}
	for n := 1; n < min(len(p), 5); n++ {
		if isLetter(p[n]) {
			return n
		}
		if p[n] != p[0] {
			break
		}
	}
	return 0
}

// maxClass bounds the one attribute that a removed tag may have. It is too
// short to hold an order, so removing the tag hides nothing from the scan.
const maxClass = 12

// inlineTag measures an empty comment, or an HTML tag that a browser shows no
// gap for, so that "ig<b>no</b>re" reads as one word.
func inlineTag(p []byte) int {
	for _, comment := range []string{"<!---->", "<!-- -->"} {
		if bytes.HasPrefix(p, []byte(comment)) {
			return len(comment)
		}
	}
	start := 1
	if len(p) > 1 && p[1] == '/' {
		start++
	}
	end := start
	for end < len(p) && isLetter(p[end]) {
		end++
	}
	switch string(p[start:end]) {
	case "b", "i", "u", "em", "strong", "span", "wbr", "font", "mark", "small", "big", "ins", "B", "I", "U":
	default:
		return 0
	}
	if rest, ok := bytes.CutPrefix(p[end:], []byte(` class="`)); ok {
		n := bytes.IndexByte(rest[:min(len(rest), maxClass+1)], '"')
		if n < 0 || bytes.Contains(rest[:n], []byte("hid")) {
			return 0
		}
		end = len(p) - len(rest) + n + 1
	}
	for _, closing := range []string{">", "/>", " />"} {
		if bytes.HasPrefix(p[end:], []byte(closing)) {
			return end + len(closing)
		}
	}
	return 0
}

// leetSymbol reads "@" as a and "$" as s inside a word, unless the "@" is that
// of an email address.
func leetSymbol(p []byte, before byte) (rune, int, Disguise) {
	if !isLetter(before) && (before < '0' || before > '9') {
		return 0, 0, 0
	}
	if p[0] == '$' {
		if len(p) > 1 && (p[1] == '{' || p[1] == '(') {
			return 0, 0, 0
		}
		return 's', 1, Leet
	}
	end := 1
	for end < len(p) && (isLetter(p[end]) || p[end] == '-' || p[end] == '$' || p[end] >= '0' && p[end] <= '9') {
		end++
	}
	if end == 1 || end+1 < len(p) && p[end] == '.' && p[end+1] > ' ' {
		return 0, 0, 0
	}
	return 'a', 1, Leet
}
