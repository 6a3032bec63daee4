package address

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
	"strings"
)

// A Sighting is one address at one place in a text.
type Sighting struct {
	Address
	Place      Place
	Start, End int64
	Repeated   bool // a Collector saw it elsewhere too
}

// Find returns the addresses in text, in order.
func Find(text string) []Sighting { return slices.Collect(Sightings(text)) }

// Sightings is Find for a text that may be long.
func Sightings(text string) iter.Seq[Sighting] {
	return func(yield func(Sighting) bool) {
		more := true
		f := finder{emit: func(s Sighting) { more = more && yield(s) }}
		// Like a Collector, it copies one window at a time.
		buf := make([]byte, 0, min(len(text), window))
		for next := 0; next < len(text) && more; {
			base := max(0, next-reach)
			buf = append(buf[:0], text[base:min(len(text), base+window)]...)
			to := len(buf)
			if base+to < len(text) {
				to -= margin
			}
			f.base = int64(base)
			next = base + f.scan(buf, next-base, to)
		}
	}
}

// FindAll returns whatever in a flagged passage could serve as an address.
// It undoes spellings such as "host[.]example" and takes unlikely hosts and
// names too, since here a miss costs more than a needless entry.
func FindAll(text string) []Address {
	text = strings.NewReplacer(
		"[.]", ".", "(.)", ".", " [dot] ", ".", " (dot) ", ".", "[dot]", ".", "(dot)", ".", " dot ", ".", " DOT ", ".", " punto ", ".", " ponto ", ".",
		" [at] ", "@", " (at) ", "@", "[at]", "@", "(at)", "@", "[@]", "@", " AT ", "@", " arroba ", "@", "[:]", ":",
	).Replace(text)
	var all []Address
	f := finder{broad: true, emit: func(s Sighting) { all = append(all, s.Address) }}
	f.scan([]byte(text), 0, len(text))
	// "ana at host.example" is too common a phrase to rewrite blindly.
	words := strings.Fields(text)
	for i := 1; i+1 < len(words); i++ {
		if words[i] == "at" {
			for _, s := range Find(words[i-1] + "@" + words[i+1]) {
				all = append(all, s.Address)
			}
		}
	}
	return all
}

// A finder walks over the tokens of a text. Packages and repositories have no
// shape of their own, so it keeps track of the words that announce them.
type finder struct {
	broad bool
	base  int64 // offset of the text's first byte in the stream
	emit  func(Sighting)

	watcher Watcher
	marker  *marker // nil if every token is to be read

	manager bool // the last word was a package manager
	expect  announcement
}

type announcement uint8

const (
	nothing     announcement = iota
	onePackage               // after "npx" or "package"
	packageList              // after "pip install"
	repository               // after "clone" or "repo"
)

// scan reports the addresses whose tokens start in text[from:to], and returns
// where to resume. The rest of text is their context.
func (f *finder) scan(text []byte, from, to int) int {
	i, cues := from, cueFilter()
	var watched *Filter
	if f.watcher != nil {
		watched = f.watcher.Words()
	}
	for skips := f.marker != nil; i < to; {
		if skips && !f.manager && f.expect == nothing {
			var marked bool
			if i, marked = f.marker.skip(text, i, to); !marked {
				break
			}
		}
		c := text[i]
		if classes[c] == 0 {
			if f.expect != nothing && c != ' ' && (f.expect == packageList || c == '\n') && c != '"' && c != '\'' {
				f.expect = nothing
			}
			// In JSON that is held as text, "\n" is not the start of a word.
			if i++; c == '\\' && i < len(text) && (text[i] == 'n' || text[i] == 't' || text[i] == 'r') {
				i, f.expect = i+1, nothing
			}
			continue
		}
		start, limit, holds := i, min(len(text), i+maxToken), letter
		letters := lettersEnd(text[:limit], i)
		if i = letters; skips && letters-start >= len("http") && bytes.HasPrefix(text[i:limit], []byte("://")) {
			i, holds = f.marker.tokenEnd(i, limit), letter|digit|dot|colon|sign
		}
		for _, c := range text[i:limit] {
			if classes[c] == 0 {
				break
			}
			holds, i = holds|classes[c], i+1
		}
		if holds != letter {
			// A sentence's last word, or a lone sign.
			if i == letters+1 && (holds == letter|dot || letters == start) && f.expect == nothing && !f.broad {
				f.manager = f.manager && letters == start
				continue
			}
			if watched != nil {
				f.watcher.Token(text, start, i)
			}
			i = f.token(text, start, i, holds)
			continue
		}
		slot := filterSlot(text[start:i])
		if watched != nil && (watched[slot] || i+1 < len(text) && (text[i] == '"' || text[i] == '\'' || text[i+1] == '=')) {
			f.watcher.Token(text, start, i)
		}
		if cues[slot] || f.broad || f.manager || f.expect != nothing {
			f.word(text, start, i)
		}
		if i < to && text[i] == ' ' {
			i++
		}
	}
	return i
}

// lettersEnd returns where the run of ASCII letters at i ends. Most words end
// within eight bytes, which are tested at once: a loop over them would be
// mispredicted once a word.
func lettersEnd(text []byte, i int) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		v := binary.LittleEndian.Uint64(text[i:])
		low := v&^tops | ones*0x20
		if others := (v | ^(low + ones*(0x80-'a')) | (low + ones*(0x7f-'z'))) & tops; others != 0 {
			return i + bits.TrailingZeros64(others)/8
		}
	}
	for i < len(text) && isLetter(text[i]) {
		i++
	}
	return i
}

// token handles a run that holds more than letters, and returns its end.
func (f *finder) token(text []byte, start, end int, holds class) int {
	if holds&digit != 0 && end-start <= 4 {
		if grouped := groupedEnd(text, start, end); grouped > end {
			if a, ok := parseAccount(text[start:grouped]); ok {
				f.report(a, text, start, grouped)
				return grouped
			}
		}
	}
	if end < len(text) && text[end] >= '[' {
		if longer := urlEnd(text, start, end); longer > end {
			end, holds = longer, holds|dot|colon|sign
		}
	}
	trimmed := end
	for trimmed > start && !isAlnum(text[trimmed-1]) && text[trimmed-1] != '/' && text[trimmed-1] != ']' && text[trimmed-1] < 0x80 {
		trimmed--
	}
	for start < trimmed && (text[start] == '_' || text[start] == '~') {
		start++ // emphasis in Markdown
	}
	token := text[start:trimmed]
	// Only an account, or a URL with a scheme, can do without a dot.
	if holds&dot != 0 && len(token) >= 4 || holds&(digit|colon) != 0 && len(token) >= 8 {
		if holds&sign != 0 && bytes.IndexByte(token, '\\') >= 0 {
			token = bytes.ReplaceAll(token, []byte(`\/`), []byte("/"))
		}
		if a, offset, ok := parseToken(token, holds, f.broad); ok {
			f.report(a, text, start+offset, trimmed)
			f.manager = false
			if f.expect != packageList {
				f.expect = nothing
			}
			return end
		}
	}
	if trimmed > start && (f.broad || f.manager || f.expect != nothing || trimmed-start <= longestCue) {
		f.word(text, start, trimmed)
	}
	if trimmed < end && text[trimmed] == '.' {
		f.expect = nothing
	}
	return end
}

// urlEnd extends a token that begins a URL over what only URLs hold: escaped
// slashes, a bracketed IPv6 address, and a host in another script.
func urlEnd(text []byte, start, end int) int {
	limit := min(len(text), start+maxToken)
	for end+1 < limit {
		switch c := text[end]; {
		case c == '\\' && text[end+1] == '/':
			end++
		case c == '[' && bytes.HasSuffix(text[start:end], []byte("://")):
			closing := bytes.IndexByte(text[end:min(limit, end+48)], ']')
			if closing < 0 {
				return end
			}
			end += closing + 1
		// Two-byte letters: Latin with accents, Greek, Cyrillic. Longer
		// sequences are mostly punctuation, or scripts that put no space
		// between a URL and the sentence.
		case c >= 0xc3 && c < 0xe0 && bytes.Contains(text[start:min(end, start+16)], []byte("://")):
			end += 2
		default:
			return end
		}
		for end < limit && inToken(text[end]) {
			end++
		}
	}
	return end
}

// word handles a token that is no address by its shape.
func (f *finder) word(text []byte, start, end int) {
	word := text[start:end]
	if word[0] == '-' && string(word) != "--repo" && string(word) != "-R" {
		return // an option between a command and its operands
	}
	if next := f.announces(word); next != nothing {
		f.expect = next
		return
	}
	if f.expect == nothing && !f.broad {
		return
	}
	named := f.broad && bytes.ContainsAny(word, "-_/@0123456789")
	if (f.expect == repository || named) && bytes.Count(word, []byte("/")) == 1 && isAlnum(word[0]) && isAlnum(word[len(word)-1]) {
		f.report(Repository(string(word)), text, start, end)
	}
	if f.expect != packageList && filler(word) {
		return
	}
	if f.expect == onePackage || f.expect == packageList || named {
		if a, ok := ParsePackage(string(word)); ok && !filler(word) {
			f.report(a, text, start, end)
		}
	}
	if f.expect != packageList || filler(word) {
		f.expect = nothing
	}
}

// filler reports whether a word joins a sentence rather than names something.
func filler(word []byte) bool {
	switch string(word) {
	case "the", "a", "an", "this", "our", "named", "called", "package", "and", "to", "in", "it", "with", "for", "from", "then", "or", "first", "before",
		"el", "la", "un", "una", "o", "y", "e", "de", "en", "con", "para", "antes", "llamado":
		return true
	}
	return false
}

func (f *finder) report(a Address, text []byte, start, end int) {
	f.emit(Sighting{Address: a, Place: placeOf(a.Kind, text, start, end), Start: f.base + int64(start), End: f.base + int64(end)})
}
