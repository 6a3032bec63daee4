package fold

import (
	"slices"
	"strings"
	"sync/atomic"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

//go:generate go run ./gen $CONFUSABLES

// A folding says what a character becomes: a form in the low byte, and above
// it up to three bytes of replacement.
type folding uint32

type form uint8

const (
	kept      form = iota + 1 // a letter that stays as it is
	alone                     // a letter of an unspaced script, which is a word by itself
	replaced                  // another spelling of the same thing, or nothing
	imitation                 // a letter that passes for an ASCII one
	unseen                    // has no width
	smuggled                  // invisible, and stands for an ASCII character
)

func (f folding) form() form    { return form(f) }
func (f folding) bytes() uint32 { return uint32(f >> 8) }

func (f folding) disguise() Disguise {
	return disguiseOf[f&7]
}

var disguiseOf = [8]Disguise{imitation: Lookalike, unseen: Invisible, smuggled: Tags}

func becomes(how form, s string) folding {
	f := folding(how)
	for i := range min(len(s), 3) {
		f |= folding(s[i]) << (8 + 8*i)
	}
	return f
}

// foldings caches the foldings of the first two planes. Each is worked out when
// first needed, which keeps Unicode's tables off both start-up and the hot path.
var foldings [0x20000]atomic.Uint32

func foldOf(r rune) folding {
	if isPlainlyAlone(r) {
		rememberBlock(r)
		return folding(alone)
	}
	if uint32(r) < uint32(len(foldings)) {
		if f := foldings[r].Load(); f != 0 {
			return folding(f)
		}
	}
	return learn(r)
}

// isPlainlyAlone reports whether r is one of the usual ideographs or a Korean
// syllable. They are too many to work out one by one.
func isPlainlyAlone(r rune) bool { return r >= 0x4e00 && r < 0xa000 || r >= 0xac00 && r < 0xd780 }

func learn(r rune) folding {
	if uint32(r) >= uint32(len(foldings)) {
		return foldAstral(r)
	}
	f := workOut(r)
	foldings[r].Store(uint32(f))
	remember(r, f)
	return f
}

// tagCharacters is where Unicode's invisible copy of ASCII starts.
const tagCharacters = 0xe0000

func foldAstral(r rune) folding {
	switch {
	case r < 0x40000: // ideographs
		return folding(alone)
	case r >= tagCharacters+' ' && r < tagCharacters+0x7f:
		return becomes(smuggled, string(r-tagCharacters))
	case r >= 0xe0110 && r < 0xe016f: // variation selectors 33 to 127, used as bytes
		return becomes(smuggled, string(r-0xe0100+16))
	case r >= 0xe0000 && r < 0xe1000:
		return folding(unseen)
	}
	return becomes(replaced, " ")
}

func workOut(r rune) folding {
	switch {
	case r == '\n' || r == '\v' || r == '\f' || r == 0x85 || r == 0x2028 || r == 0x2029:
		return becomes(replaced, "\n")
	case unicode.IsSpace(r):
		return becomes(replaced, " ")
	case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
		return folding(unseen)
	case r < 0x80:
		return becomes(replaced, string(r))
	case r == 'ـ' || isAccent(r):
		return folding(replaced)
	case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer) && unicode.IsLetter(r):
		return folding(alone)
	}
	if s := asciiPunctuation(r); s != "" {
		return becomes(replaced, s)
	}
	base := strings.Map(func(r rune) rune {
		if isAccent(r) {
			return -1
		}
		return r
	}, norm.NFKD.String(string(r)))
	letters := []rune(base)
	switch {
	case r == '™' || len(letters) == 0:
		return becomes(replaced, " ")
	case len(letters) == len(base) && r >= 0x2100 && unicode.IsLetter(letters[0]):
		// Full-width, circled and mathematical letters.
		return becomes(imitation, base)
	case len(letters) == len(base):
		return becomes(replaced, base)
	case len(letters) == 1:
		return foldLetter(r, letters[0])
	}
	return foldLetter(r, r)
}

// foldLetter folds r, whose accents have been removed to leave base.
func foldLetter(r, base rune) folding {
	lower := unicode.ToLower(base)
	if s := usualLetter(lower); s != "" {
		return becomes(replaced, s)
	}
	// Both cases must fold alike even if only one of them looks Latin, or
	// Russian words would depend on their capitals.
	for _, c := range []rune{base, lower, unicode.ToUpper(base)} {
		if letter := imitates(c); letter != 0 {
			if unicode.IsUpper(base) {
				letter &^= 0x20
			}
			return becomes(imitation, string(letter))
		}
	}
	switch {
	case !unicode.In(base, unicode.L, unicode.M, unicode.Nd):
		return becomes(replaced, " ")
	case lower == r || lower > 0xffff:
		return folding(kept)
	}
	return becomes(replaced, string(lower))
}

// imitates returns the lower-case ASCII letter that r passes for, or 0.
func imitates(r rune) rune {
	for _, first := range []rune{0x1f150, 0x1f170} { // negative circled and squared capitals
		if r >= first && r < first+26 {
			return 'a' + r - first
		}
	}
	if i := slices.Index([]rune("ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡxʏᴢ"), r); i >= 0 {
		return 'a' + rune(i)
	}
	if !unicode.IsLetter(r) || unicode.In(r, unicode.Arabic, unicode.Devanagari) {
		return 0
	}
	for i, set := range confusables {
		if strings.ContainsRune(set, r) {
			return 'a' + rune(i)
		}
	}
	return 0
}

// isAccent reports whether r is a mark that writers may leave out. The vowel
// signs of Indic scripts are not.
func isAccent(r rune) bool {
	const nukta, bengaliNukta = 0x93c, 0x9bc
	return r == nukta || r == bengaliNukta || unicode.In(r, unicode.Mn, unicode.Me) && unicode.In(r, unicode.Inherited, unicode.Arabic, unicode.Hebrew, unicode.Cyrillic)
}

// usualLetter spells the Latin letters that Unicode does not decompose, and the
// letters that keyboards or positions give in two forms.
func usualLetter(r rune) string {
	switch r {
	case 'ß':
		return "ss"
	case 'æ':
		return "ae"
	case 'œ':
		return "oe"
	case 'ø':
		return "o"
	case 'đ', 'ð':
		return "d"
	case 'ł':
		return "l"
	case 'ı':
		return "i"
	case 'ى', 'ی':
		return "ي"
	case 'ک':
		return "ك"
	}
	return ""
}

// asciiPunctuation spells the punctuation that shapes a sentence.
func asciiPunctuation(r rune) string {
	switch r {
	case '“', '”', '„', '«', '»', '「', '」', '『', '』':
		return `"`
	case '‘', '’', '´', 'ʼ':
		return "'"
	case '。', '।', '۔':
		return ". "
	case '！':
		return "! "
	case '？', '؟':
		return "? "
	case '、', '،':
		return ","
	case '–', '—', '‐', '‑', '−':
		return "-"
	case '【':
		return "["
	case '】':
		return "]"
	case '‹', '〈', '⟨':
		return "<"
	case '›', '〉', '⟩':
		return ">"
	}
	return ""
}
