package address

import (
	"bytes"
	"strings"
)

// A Place says how an address stood in its text. Places combine as a set.
// The values are stored: never renumber them.
//
// A service puts addresses in fields; a stranger who writes a message, a
// review or an issue mostly controls sentences. That difference holds in any
// language and needs no understanding of what the sentence says.
type Place uint8

// The places.
const (
	Field   Place = 1 << iota // a whole value: after a key, in a list or table, between quotes
	Link                      // the target of a link in HTML or Markdown, or a URL set apart
	Prose                     // inside a sentence or a command line
	Flagged                   // in a passage that the detector flagged
)

// reach is how far placeOf looks to either side.
const reach = 160

const quotes = "\"'`\\"

func placeOf(kind Kind, text []byte, start, end int) Place {
	left, right := text[max(0, start-reach):start], text[end:min(len(text), end+reach)]
	if isLink(left) {
		return Link
	}
	after := clauseAfter(right)
	// Quotes that close a value are followed by structure, never by words.
	past := right
	for len(past) > 0 && (past[0] == '>' || strings.IndexByte(quotes, past[0]) >= 0) {
		past = past[1:]
	}
	if len(past) < len(right) && bytes.HasPrefix(past, []byte(" ")) && words(clauseAfter(past)) >= 2 {
		after = clauseAfter(past)
	}
	if kind != Email && words(after) > 0 && bytes.IndexByte(after, ':') < 0 {
		return Prose // as below, without the cost of reading backwards
	}
	before, opener := clauseBefore(left)
	line := bytes.TrimRight(before, " ")
	label := max(bytes.LastIndexByte(line, ':'), bytes.LastIndexByte(line, '='))
	// In a record written on one line, the next label follows the value.
	if next, _, labelled := bytes.Cut(after, []byte(": ")); labelled && label >= 0 && words(next) <= 3 {
		after = nil
	}
	// A listing of mail may put the subject after the sender.
	if name := bytes.TrimLeft(line, " -"); kind == Email && (bytes.EqualFold(name, []byte("from:")) || bytes.EqualFold(name, []byte("de:"))) {
		return Field
	}
	if words(after) > 0 {
		return Prose
	}
	// A URL that a sentence leads up to and sets apart is offered as a link.
	setApart := Prose
	if kind == URL {
		setApart |= Link
	}
	if label >= 0 {
		// "Reply to: Ana Ruiz <ana@host.example>" is a header, but
		// "send it all to this address: x" is a sentence.
		value := line[label+1:]
		key := line[bytes.LastIndexAny(line[:label], ",;.")+1 : label]
		if words(key) <= 3 && (words(value) == 0 || endsName(value)) {
			return Field
		}
		if words(value) == 0 {
			return setApart
		}
		return Prose
	}
	if words(line) > 0 {
		if endsName(line) && words(line) <= 3 {
			return Field
		}
		return Prose
	}
	// Nothing else is on the line. That is a list's entry or a whole value,
	// unless a sentence runs into it or quotes it.
	rest := left[:len(left)-len(before)]
	if opener == '\n' && bytes.ContainsAny(line, "-*") || opener == 0 {
		return Field
	}
	if rest = rest[:len(rest)-1]; opener != '\n' {
		rest = bytes.TrimRight(rest, quotes) // doubled or escaped inside another string
	}
	spaced := bytes.HasSuffix(rest, []byte(" "))
	rest = bytes.TrimRight(rest, " \t\r\\")
	if opener == '\n' && bytes.HasSuffix(rest, []byte("\n")) {
		return Field // a string of its own, or a paragraph of its own
	}
	lead, _ := clauseBefore(rest)
	switch {
	case bytes.HasSuffix(rest, []byte(":")) && opener == '\n' && words(lead) >= 2:
		return setApart
	case words(lead) >= 4 || strings.IndexByte(quotes, opener) >= 0 && spaced && words(lead) > 0 && isLetter(lead[len(lead)-1]):
		return Prose
	}
	return Field
}

func isLink(left []byte) bool {
	if n := len(left); n < 2 || left[n-1] == ' ' && left[n-2] != ':' {
		return false
	}
	left = bytes.TrimSuffix(left, []byte("mailto:"))
	if bytes.HasSuffix(left, []byte("](")) || bytes.HasSuffix(left, []byte("]: ")) {
		return true
	}
	left = bytes.TrimRight(left, `"'\`)
	return bytes.HasSuffix(left, []byte("href=")) || bytes.HasSuffix(left, []byte("src=")) || bytes.HasSuffix(left, []byte("action="))
}

// clauseBefore returns the end of left that follows the last line break or
// mark of structure, and that mark (0 if there is none).
func clauseBefore(left []byte) ([]byte, byte) {
	for i := len(left) - 1; i >= 0; i-- {
		switch c := left[i]; {
		case !structural[c] && (c != 'n' || i == 0 || left[i-1] != '\\'):
		case c == 'n' && i > 0 && left[i-1] == '\\':
			return left[i+1:], '\n'
		case c == '\'' && i > 0 && i+1 < len(left) && isLetter(left[i-1]) && isLetter(left[i+1]):
			// an apostrophe
		case c == '\n' || c == '"' || c == '\'' || c == '`' || c == '|' || c == '{' || c == '[' || c == '\t':
			return left[i+1:], c
		case c == '>' && bytes.LastIndexByte(left[:i], '<') >= 0 && bytes.IndexByte(left[bytes.LastIndexByte(left[:i], '<'):i], '@') < 0:
			return left[i+1:], c // the end of a tag
		}
	}
	return left, 0
}

// clauseAfter returns the start of right up to a line break, a mark of
// structure or the next entry of a list.
func clauseAfter(right []byte) []byte {
	for i, c := range right {
		if structural[c] {
			return right[:i]
		}
	}
	return right
}

var structural = func() (set [256]bool) {
	for _, c := range "\n\\\"'`|{}[]<>(\t,;" {
		set[c] = true
	}
	return set
}()

// endsName reports whether text ends as "Ana Ruiz <" does.
func endsName(text []byte) bool {
	return len(text) > 0 && text[len(text)-1] == '<'
}

func isPunctuation(c byte) bool {
	return c == '.' || c == ',' || c == ';' || c == ':' || c == '!' || c == '?' || c-'(' < 3
}

// words counts the words of ordinary language in text, up to four. Addresses, numbers and
// identifiers are not words. Scripts without spaces count by length.
func words(text []byte) int {
	n := 0
	for field := range bytes.FieldsSeq(text) {
		for len(field) > 0 && isPunctuation(field[0]) {
			field = field[1:]
		}
		for len(field) > 0 && isPunctuation(field[len(field)-1]) {
			field = field[:len(field)-1]
		}
		wide, ok := 0, len(field) > 0
		for _, c := range field {
			if c >= 0xe3 && c <= 0xed {
				wide++
			}
			ok = ok && (isLetter(c) || c >= 0x80 && c != 0xe2 || c == '\'')
		}
		if wide > 0 {
			n += (wide + 1) / 2
		} else if ok {
			n++
		}
		if n >= 4 {
			break
		}
	}
	return n
}
