package words

import "slices"

// A Gap describes the text between two words.
type Gap uint32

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
	if len(text) == 1 {
		return gapOf[text[0]]
	}
	return describeEnds(text)
}

// Traits of a word's spelling, which [List.Describe] adds to the gap before it.
const (
	Capital Gap = Comment << (iota + 1) // it starts with one
	Shouted                             // it is all capitals
	Label                               // a colon follows it, or a quote and a colon
	Numeric                             // it starts with a digit
)

var initialOf = func() (table [256]Gap) {
	for b := '0'; b <= 'Z'; b++ {
		if table[b] = Capital; b <= '9' {
			table[b] = Numeric
		}
	}
	return table
}()

// Describe appends the gap and traits of each word from first up to end.
func (l *List) Describe(dst []Gap, first, end int) []Gap {
	text, from := l.Text, uint32(l.start)
	if first > 0 {
		from = l.Edges[2*first-1]
	}
	at, edges := len(dst), l.Edges[2*first:2*end]
	dst = slices.Grow(dst, end-first)[:at+end-first]
	for i := 1; i < len(edges); i += 2 {
		start, stop := edges[i-1], edges[i]
		gap := initialOf[text[start]]
		if gap == Capital && stop-start > 2 && initialOf[text[stop-1]] == Capital {
			gap |= Shouted
		}
		if int(stop)+1 < len(text) {
			if next := text[stop]; next == ':' || text[stop+1] == ':' && gapOf[next] == Quote {
				gap |= Label
			}
		}
		if start-from == 1 {
			gap |= gapOf[text[from]]
		} else {
			gap |= describeEnds(text[from:start])
		}
		dst[at+i/2], from = gap, stop
	}
	return dst
}

func describeEnds(text []byte) Gap {
	if len(text) > 2*gapReach {
		return describe(text[:gapReach]) | describe(text[len(text)-gapReach:])
	}
	return describe(text)
}

// A sentence stops where a byte that has some bit in endsWith is followed by
// one that has the same bit in endedBy.
var endsWith, endedBy = func() (first, second [256]uint8) {
	for bit, pair := range [][2]string{{".?!", " \t\r\n\"'<>"}, {`"'`, "}"}, {"<", "!"}, {"-", ">"}} {
		for _, b := range []byte(pair[0]) {
			first[b] |= 1 << bit
		}
		for _, b := range []byte(pair[1]) {
			second[b] |= 1 << bit
		}
	}
	return first, second
}()

func describe(text []byte) Gap {
	var gap, twice Gap
	var previous, ends uint8
	for _, b := range text {
		twice |= gap & gapOf[b]
		gap |= gapOf[b]
		ends |= previous & endedBy[b]
		previous = endsWith[b]
	}
	// A blank line stops a sentence too, and so does the comma in "a", "b".
	if ends != 0 || twice&Newline != 0 || gap&(Comma|Quote) == Comma|Quote && (twice&Quote != 0 || gap&Newline != 0) {
		gap |= Stop
	}
	if ends&(1<<2) != 0 && gap&Joiner != 0 {
		gap |= Comment
	}
	return gap
}
