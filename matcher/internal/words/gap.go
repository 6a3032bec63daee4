package words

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
func (l *List) Gap(i int) Gap { return describeEnds(l.Between(i)) }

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
	for edges := l.Edges[2*first : 2*end]; len(edges) >= 2; edges = edges[2:] {
		start, stop := edges[0], edges[1]
		gap := initialOf[text[start]]
		gap |= gap & initialOf[text[stop-1]] & Capital & Gap(int32(2-(stop-start))>>31) << 1
		if rest := text[stop:]; len(rest) > 1 && (rest[0] == ':' || rest[1] == ':' && gapOf[rest[0]] == Quote) {
			gap |= Label
		}
		if start-from == 1 {
			gap |= gapOf[text[from]]
		} else {
			gap |= describeEnds(text[from:start])
		}
		dst, from = append(dst, gap), stop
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
