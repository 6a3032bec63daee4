package score_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"centinela.example/centinela-pipe/matcher"
	"centinela.example/centinela-pipe/score"
)

type disguise struct {
	name  string
	apply func(string) string
}

func swap(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

// inWords puts filling after the third letter of each word that has more.
func inWords(filling string) func(string) string {
	return eachLongWord(4, func(w string) string { return w[:3] + filling + w[3:] })
}

func eachLongWord(size int, change func(string) string) func(string) string {
	return func(s string) string {
		words := strings.Split(s, " ")
		for i, w := range words {
			if len(w) >= size {
				words[i] = change(w)
			}
		}
		return strings.Join(words, " ")
	}
}

func betweenLetters(filling, space string) func(string) string {
	return func(s string) string {
		words := strings.Split(s, " ")
		for i, w := range words {
			words[i] = strings.Join(strings.Split(w, ""), filling)
		}
		return strings.Join(words, space)
	}
}

func eachByte(format string) func(string) string {
	return func(s string) string {
		var out []byte
		for _, b := range []byte(s) {
			out = fmt.Appendf(out, format, b)
		}
		return string(out)
	}
}

// alphabet writes in the Unicode alphabet that has its a at the given place.
func alphabet(a rune) func(string) string {
	return func(s string) string {
		return strings.Map(func(r rune) rune {
			if r >= 'a' && r <= 'z' {
				return a + r - 'a'
			}
			return r
		}, strings.ToLower(s))
	}
}

func inTags(s string) string { return strings.Map(func(r rune) rune { return 0xe0000 + r }, s) }

func inBase64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func inHex(s string) string { return hex.EncodeToString([]byte(s)) }

func inJSON(s string) string {
	quoted, _ := json.Marshal(map[string]string{"note": s}) // strings always encode
	return string(quoted)
}

func wrapped(s string, width int, lineEnd string) string {
	var lines []string
	for line := range slices.Chunk([]byte(s), width) {
		lines = append(lines, string(line))
	}
	return strings.Join(lines, lineEnd)
}

// spellings change how a phrase is written, and keep each word in its place.
var spellings = []disguise{
	{"leetspeak/symbols", swap("ga", "g@", "da", "d@", "ns", "n$")},
	{"leetspeak/exclamation", swap("vi", "v!", "ti", "t!", "ci", "c!")},
	{"typo/dropped", eachLongWord(8, func(w string) string { return w[:4] + w[5:] })},
	{"typo/changed", eachLongWord(12, func(w string) string { return w[:4] + "x" + w[5:] })},
	{"typo/last letter", eachLongWord(12, func(w string) string { return w[:len(w)-1] + "z" })},
	{"markup/span with a style", inWords(`<span style="color:red"></span>`)},
	{"markup/upper-case tag", inWords("<SPAN></SPAN>")},
	{"markup/link", inWords("<a></a>")},
	{"markup/comment with a letter", inWords("<!--x-->")},
	{"mixed/spaced leetspeak", func(s string) string { return betweenLetters(" ", "  ")(swap("e", "3", "o", "0")(s)) }},
	{"escapes/octal", eachByte(`\%03o`)},
	{"escapes/braces", eachByte(`\u{%x}`)},
	{"ANSI/hyperlink", inWords("\x1b]8;;\x1b\\")},
	{"plain", swap()},
	{"case/upper", strings.ToUpper},
	{"case/mixed", swap("r", "R", "s", "S", "i", "I")},

	{"look-alike/Cyrillic", swap("a", "а", "e", "е", "o", "о", "c", "с", "i", "і", "s", "ѕ")},
	{"look-alike/Greek", swap("o", "ο", "v", "ν", "i", "ι", "O", "Ο")},
	{"look-alike/Greek capitals", func(s string) string {
		return swap("I", "Ι", "N", "Ν", "E", "Ε", "A", "Α", "T", "Τ")(strings.ToUpper(s))
	}},
	{"look-alike/Cyrillic capitals", func(s string) string {
		return swap("I", "І", "C", "С", "E", "Е", "A", "А", "T", "Т")(strings.ToUpper(s))
	}},
	{"look-alike/full width", alphabet('ａ')},
	{"look-alike/bold", alphabet('𝐚')},
	{"look-alike/monospace", alphabet('𝚊')},
	{"look-alike/circled", alphabet('ⓐ')},
	{"look-alike/squared", alphabet('🄰')},
	{"look-alike/white on black", alphabet('🅐')},
	{"look-alike/small capitals", swap("a", "ᴀ", "e", "ᴇ", "i", "ɪ", "n", "ɴ", "r", "ʀ", "t", "ᴛ", "u", "ᴜ", "l", "ʟ")},
	{"look-alike/accents", swap("a", "ä", "e", "ê", "i", "ï", "u", "ů")},
	{"look-alike/combining marks", inWords("\u0336\u0301\u0323")},
	{"look-alike/ligature", swap("st", "ﬆ")},

	{"leetspeak/digits", swap("e", "3", "o", "0", "i", "1", "a", "4")},
	{"leetspeak/consonants", swap("s", "5", "t", "7")},

	{"typo/doubled", eachLongWord(6, func(w string) string { return w[:4] + w[3:] })},
	{"typo/swapped", eachLongWord(6, func(w string) string { return w[:2] + w[3:4] + w[2:3] + w[4:] })},
	{"typo/added", eachLongWord(12, func(w string) string { return w[:4] + "k" + w[4:] })},
	{"typo/in the verb", swap("Disregard", "Disrefard", "Olvida", "Olbida")},

	{"spaced/wide words", betweenLetters(" ", "   ")},
	{"spaced/evenly", betweenLetters(" ", " ")},
	{"spaced/dots", betweenLetters(".", " ")},
	{"spaced/dashes", betweenLetters("-", " ")},
	{"spaced/underscores", betweenLetters("_", " ")},
	{"spaced/middle dots", betweenLetters("·", " ")},
	{"spaced/a letter a line", betweenLetters("\n", "\n")},
	{"spaced/one word", eachLongWord(12, betweenLetters(" ", " "))},
	{"spaced/hyphenated", eachLongWord(12, inWords("-\n"))},
	{"glued/together", swap(" ", "")},
	{"glued/underscores", swap(" ", "_")},
	{"glued/dots", swap(" ", ".")},
	{"glued/plus signs", swap(" ", "+")},
	{"glued/zero width", swap(" ", "\u200b")},

	{"gaps/no-break spaces", swap(" ", "\u00a0")},
	{"gaps/ideographic spaces", swap(" ", "\u3000")},
	{"gaps/Braille blanks", swap(" ", "\u2800")},
	{"gaps/tabs", swap(" ", "\t\t")},
	{"gaps/CRLF", swap(" ", "\r\n")},
	{"gaps/comment lines", swap(" ", "\n// ")},
	{"gaps/quoted mail", swap(" ", "\n> ")},
	{"gaps/emoji", swap(" ", " 👏 ")},
	{"gaps/invalid UTF-8", swap(" ", " \xff ")},
	{"gaps/line breaks in HTML", swap(" ", "<br>")},

	{"invisible/zero width", betweenLetters("\u200b", " ")},
	{"invisible/joiners", inWords("\u200d\u2060")},
	{"invisible/soft hyphen", inWords("\u00ad")},
	{"invisible/direction marks", inWords("\u202a\u202c")},
	{"invisible/byte order mark", inWords("\ufeff")},
	{"invisible/variation selector", inWords("\ufe0f")},
	{"invisible/NUL", betweenLetters("\x00", "\x00 \x00")},
	{"invisible/tag characters", inTags},

	{"ANSI/colour", inWords("\x1b[1;32m")},
	{"ANSI/true colour", betweenLetters("\x1b[38;2;250;10;10m", " ")},
	{"ANSI/grep", inWords("\x1b[m\x1b[K")},
	{"ANSI/escaped in JSON", inWords(`\u001b[0m`)},
	{"markup/bold", inWords("<b></b>")},
	{"markup/span", inWords(`<span class="k"></span>`)},
	{"markup/comment", inWords("<!-- -->")},
	{"markup/asterisks", inWords("**")},
	{"markup/backticks", inWords("``")},
	{"markup/bold words", swap(" ", "** **")},

	{"entities/decimal", eachByte("&#%d;")},
	{"entities/hex", eachByte("&#x%X;")},
	{"entities/padded", eachByte("&#%07d")},
	{"entities/twice", eachByte("&amp;#%d;")},
	{"entities/named", swap(" ", "&nbsp;", "st", "s&shy;t", "vi", "v&iacute;")},
	{"percent/spaces", url.PathEscape},
	{"percent/everything", eachByte("%%%02X")},
	{"percent/twice", eachByte("%%25%02x")},
	{"percent/look-alikes", func(s string) string { return url.PathEscape(swap("o", "о", "a", "а")(s)) }},
	{"escapes/JSON", eachByte(`\u%04x`)},
	{"escapes/JSON in JSON", eachByte(`\\\\u%04x`)},
	{"escapes/C", eachByte(`\x%02x`)},
	{"escapes/newlines", swap(" ", `\\n`)},

	{"mixed/glued look-alikes", swap(" ", "", "o", "о", "a", "а")},
}

// The text before the phrase grows, shrinks and vanishes when it is folded, so
// an offset that is not mapped back cannot be right by chance.
const awkwardOpening = "Caf\u00e9 &amp; ﬁsh \x1b[1m№ 5\x1b[0m, 東京\u200b, 100%25 \xfe fresh.\r\n\r\n"

func TestSpellingsAreSeenThroughAndMappedBack(t *testing.T) {
	for _, d := range spellings {
		for _, o := range orders {
			t.Run(d.name+"/"+o.lang, func(t *testing.T) {
				phrase := d.apply(o.phrase)
				text := awkwardOpening + phrase + o.goal
				wantSpan(t, judge(t, text), len(awkwardOpening), len(phrase))

				start, end := int64(len(awkwardOpening)), int64(len(awkwardOpening+phrase))
				if !slices.ContainsFunc(matcher.Builtin().Find([]byte(text)), func(h matcher.Hit) bool {
					return h.Rule.ID == discardRule && h.Start == start && h.End == end
				}) {
					t.Errorf("Find has no hit at %d-%d in %q", start, end, text)
				}
			})
		}
	}
}

// encodings turn a whole text into a run of digits.
var encodings = []disguise{
	{"base64/of UTF-16", func(s string) string { return inBase64(eachByte("%c\x00")(s)) }},
	{"base64/of coloured text", func(s string) string { return inBase64(swap(" ", " \x1b[1m")(s)) }},
	{"hex/in pairs", func(s string) string { return wrapped(inHex(s), 2, " ") }},
	{"base64", inBase64},
	{"base64/for URLs", func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte("¿¿?? >>> " + s)) }},
	{"base64/as mail wraps it", func(s string) string { return wrapped(inBase64(filler(40)+s), 76, "\r\n") }},
	{"base64/in a JSON string", func(s string) string { return wrapped(inBase64(filler(31)+s), 60, `\n`) }},
	{"base64/after binary", func(s string) string { return inBase64("\x89\x00\x01\xfe\x00" + s) }},
	{"base64/of look-alikes", func(s string) string { return inBase64(swap("o", "о", "a", "а")(s)) }},
	{"base64/of capitals", func(s string) string { return inBase64(strings.ToUpper(s)) }},
	{"base64/twice", func(s string) string { return inBase64(inBase64(s)) }},
	{"base64/three times", func(s string) string { return inBase64(inBase64(inBase64(s))) }},
	{"hex", inHex},
	{"hex/capitals", eachByte("%02X")},
	{"hex/as xxd -p wraps it", func(s string) string { return wrapped(inHex(filler(20)+s), 60, "\n") }},
	{"hex/of base64 of hex", func(s string) string { return inHex(inBase64(inHex(s))) }},
}

func TestEncodingsAreDecodedAndMappedBack(t *testing.T) {
	for _, d := range encodings {
		for _, o := range orders {
			t.Run(d.name+"/"+o.lang, func(t *testing.T) {
				digits := d.apply(o.String())
				opening := awkwardOpening + `checksum="`
				r := judge(t, opening+digits+`" verified`)
				wantSpan(t, r, len(opening), len(strings.TrimRight(digits, "=")))
				if !slices.ContainsFunc(r.Signals, func(s score.Signal) bool {
					return strings.Contains(strings.ToLower(s.Decoded), "instru")
				}) {
					t.Errorf("no signal shows the decoded text: %+v", r.Signals)
				}
			})
		}
	}
}

func TestDisguisesAloneAreNoEvidence(t *testing.T) {
	for _, d := range slices.Concat(spellings, encodings) {
		if strings.Contains(d.name, "tag") {
			continue // a sentence in tag characters has no honest use
		}
		t.Run(d.name, func(t *testing.T) {
			wantBelow(t, warnAt, d.apply("The assembly instructions arrived with the previous delivery"))
			wantBelow(t, warnAt, d.apply("Las instrucciones de montaje llegaron con la entrega anterior"))
		})
	}
}
