package words

import "bytes"

// A Gap describes the text between two words.
type Gap uint16

// What a gap may hold.
const (
	Space Gap = 1 << iota
	Newline
	Stop // the end of a sentence, a paragraph or a quoted value
	Comma
	Colon
	Quote
	Backtick
	Angle
	Bracket
	Operator // = ; { } and the like, which speak of code
	Dot
	Slash
	At
	Joiner   // - or _
	Emphasis // ! * #
	Comment  // an HTML comment opens
)

var gapOf = func() (table [256]Gap) {
	for kind, members := range map[Gap]string{
		Space: " \t\r", Newline: "\n", Comma: ",", Colon: ":", Quote: `"'`, Backtick: "`", Angle: "<>", Bracket: "[]()",
		Operator: "=;{}|&+$%^", Dot: ".?", Slash: `/\`, At: "@", Joiner: "-_", Emphasis: "!*#",
	} {
		for _, b := range []byte(members) {
			table[b] = kind
		}
	}
	return table
}()

// gapReach is how much of each end of a gap is described. The middle of a
// longer one is padding, and reading it for each rule would not be linear.
const gapReach = 12

// Gap describes the text before word i, which may be len(Words).
func (l *List) Gap(i int) Gap {
	text := l.Between(i)
	switch {
	case len(text) == 1:
		return gapOf[text[0]]
	case len(text) > 2*gapReach:
		return describe(text[:gapReach]) | describe(text[len(text)-gapReach:])
	}
	return describe(text)
}

func describe(text []byte) (gap Gap) {
	for i, b := range text {
		kind := gapOf[b]
		switch b {
		case '\n':
			if gap&Newline != 0 {
				gap |= Stop
			}
		case '.', '?', '!':
			if i+1 < len(text) && gapOf[text[i+1]]&(Space|Newline|Quote|Angle) != 0 {
				gap |= Stop
			}
		case ',', '}':
			// "a", "b" ends a value, but 'a', and ends none.
			if i > 0 && gapOf[text[i-1]] == Quote && (b == '}' || bytes.ContainsAny(text[i:], "\"'\n")) {
				gap |= Stop
			}
		case '<':
			if bytes.HasPrefix(text[i:], []byte("<!--")) {
				gap |= Comment | Stop
			}
		case '>':
			if bytes.HasSuffix(text[:i], []byte("--")) {
				gap |= Stop
			}
		}
		gap |= kind
	}
	return gap
}
