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

// What a removed tag or comment may hold is one short token, and only inside a
// word, so that removing it hides no sentence from the scan.
const (
	maxAttribute = 28
	maxComment   = 4
)

// inlineTag measures a comment, or an HTML tag that a browser shows no gap for,
// so that "ig<b>no</b>re" reads as one word.
func inlineTag(p []byte, before byte) int {
	if rest, ok := bytes.CutPrefix(p, []byte("<!--")); ok {
		if n := bytes.Index(rest[:min(len(rest), maxComment+3)], []byte("-->")); n >= 0 && isLetter(before) {
			return len("<!---->") + n
		}
		return 0
	}
	end := 1
	if len(p) > 1 && p[1] == '/' {
		end++
	}
	if end+1 >= len(p) || !isLetter(p[end]) || p[end+1] == '<' {
		return 0
	}
	var buffer [len("strong") + 1]byte
	name := buffer[:0]
	for ; end < len(p) && isLetter(p[end]) && len(name) < cap(name); end++ {
		name = append(name, p[end]|0x20)
	}
	switch string(name) {
	case "b", "i", "u", "em", "strong", "span", "wbr", "font", "mark", "small", "big", "ins":
	case "a", "s", "sub", "sup", "code":
		if !isLetter(before) {
			return 0
		}
	default:
		return 0
	}
	if end < len(p) && p[end] == ' ' && isLetter(before) {
		if n := bytes.IndexAny(p[end+1:min(len(p), end+1+maxAttribute)], " >"); n >= 0 {
			end += 1 + n
		}
	}
	for _, closing := range []string{">", "/>", " />"} {
		if bytes.HasPrefix(p[end:], []byte(closing)) {
			return end + len(closing)
		}
	}
	return 0
}

// leetSymbol reads "@" as a, "$" as s and "!" as i inside a word, unless the "@"
// is that of an email address.
func leetSymbol(p []byte, before byte) (rune, int, Disguise) {
	if !isLetter(before) && (before < '0' || before > '9') {
		return 0, 0, 0
	}
	if p[0] == '!' {
		if len(p) > 1 && p[1] >= 'a' && p[1] <= 'z' {
			return 'i', 1, Leet
		}
		return 0, 0, 0
	}
	if p[0] == '$' {
		if len(p) > 1 && (p[1] == '{' || p[1] == '(' || p[1] >= 'A' && p[1] <= 'Z' && before >= 'a') {
			return 0, 0, 0
		}
		return 's', 1, Leet
	}
	end := 1
	for end < len(p) && (isLetter(p[end]) || p[end] == '-' || p[end] == '$' || p[end] >= '0' && p[end] <= '9') {
		end++
	}
	if end == 1 && len(p) > 1 && p[1] > ' ' || end+1 < len(p) && p[end] == '.' && p[end+1] > ' ' {
		return 0, 0, 0
	}
	return 'a', 1, Leet
}
