package pipeline

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"centinela.example/centinela-pipe/pipeline/internal/gate"
	"centinela.example/centinela-pipe/score"
)

const excerptLength = 280

// excerpt escapes untrusted text and keeps the words that fit in n characters.
func excerpt(text string, n int) string {
	text = string(appendSingleSpaced(make([]byte, 0, 1<<10), text))
	count := 0
	for at := range text {
		if count++; count > n {
			// Some scripts have no spaces, and nor has a long URL.
			if space := strings.LastIndexByte(text[:at+1], ' '); space > at*2/3 {
				at = space
			}
			return Escape(text[:at] + "…")
		}
	}
	return Escape(text)
}

// appendSingleSpaced appends the words of text with one space between each two.
func appendSingleSpaced(dst []byte, text string) []byte {
	start := len(dst)
	for word := range strings.FieldsSeq(text) {
		dst = append(append(dst, word...), ' ')
	}
	return dst[:max(start, len(dst)-1)]
}

// excerptOf quotes a result's worst passage as it was written or, if a person
// could not read that, with its disguise undone.
func (s *Session) excerptOf(f *finding) string {
	if len(f.signals) == 0 {
		return ""
	}
	worst := f.ranked()[0]
	unreadable := slices.ContainsFunc(f.signals, func(o score.Signal) bool {
		return o.PassageStart == worst.PassageStart && strings.HasPrefix(o.Rule, "disguise.") && o.Rule != "disguise.look-alike"
	})
	text, signals := f.read.Text, f.signals
	if unreadable || worst.PassageEnd > int64(len(text)) || worst.PassageStart >= worst.PassageEnd {
		// A plain pipe asks no question, and need not pay to find the passage again.
		if text = worst.Decoded; f.read.Text == "" {
			return excerpt(s.Defuse(text), excerptLength)
		}
		worst = score.Signal{PassageEnd: int64(len(text))}
		if signals = s.scorer().Text(text).Signals; len(signals) > 0 && signals[0].PassageEnd <= int64(len(text)) {
			worst = signals[0]
		}
	}
	// Sentences beside the worst are part of it.
	start, at, end := worst.PassageStart, worst.Start, worst.PassageEnd
	for _, o := range signals {
		if o.Score >= warnThreshold && o.Start > worst.Start-excerptLength/2 && o.PassageEnd <= min(worst.Start+excerptLength, int64(len(text))) {
			start, at, end = min(start, o.PassageStart), min(at, o.Start), max(end, o.PassageEnd)
		}
	}
	var none *gate.Memory
	return excerpt(s.Defuse(none.Mask(quote(text, int(start), int(at), int(end)))), excerptLength)
}

// quote returns text[start:end], widened to whole sentences where they fit. What
// comes before the evidence, which begins at at, must not crowd it out.
func quote(text string, start, at, end int) string {
	at = min(max(at, start), end)
	floor, lead := max(0, at-excerptLength/3), ""
	if i := lastSentenceEnd(text[min(floor, start):start]); i >= 0 {
		start = min(floor, start) + i
	} else if floor == 0 {
		start = 0
	} else if start < floor || !unicode.IsSpace(lastRune(text[:start])) {
		start = floor + max(0, strings.IndexFunc(text[floor:at], unicode.IsSpace))
		lead = "…"
	}
	rest := text[end:min(len(text), end+excerptLength)]
	if i := sentenceEnd(rest); i >= 0 {
		rest = rest[:i]
	}
	// The strings of a result are read as paragraphs, and so are its members' names.
	text = strings.ToValidUTF8(text[start:min(len(text), end+2*excerptLength)], "")
	var parts []string
	size := end + len(rest) - start
	for part := range strings.SplitSeq(text, "\n\n") {
		shown := part
		if len(parts) > 0 || size > 0 {
			shown = part[:min(len(part), max(size, 0))]
		}
		if size -= len(part) + 2; len(part) >= 40 || strings.ContainsAny(strings.TrimSpace(part), " \n@:") {
			parts = append(parts, strings.ToValidUTF8(shown, ""))
		} else if len(parts) == 0 {
			lead = ""
		}
	}
	return lead + withoutJSON(strings.TrimSpace(cmp.Or(strings.Join(parts, "\n"), text)))
}

var (
	// jsonMember matches a member's name, with what closes the value before it, and
	// with its own value unless that is a string of several words.
	jsonMember = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(^[\w-]+", ?"|^[{\[\s]*"?|"?[}\]\s]*[,{\[][{\[\s]*")[\w-]{1,32}": ?("[\w-]{0,40}"|[\w.-]+|")?`)
	})
	jsonEscapes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\\[nrt"/]|\\u[0-9a-fA-F]{4})+`) })
)

// withoutJSON returns the sentences in a piece of JSON that a tool gave as text. If
// there are none, the names are the message, and stay.
func withoutJSON(text string) string {
	if strings.Contains(text, `":`) {
		if plain := strings.Trim(jsonMember().ReplaceAllString(text, " "), ` "}]`); 2*len(plain) > len(text) || len(strings.Fields(plain)) > 5 {
			text = plain
		}
	}
	if !strings.Contains(text, `\u00`) && !strings.Contains(text, `\n`) {
		return text
	}
	return jsonEscapes().ReplaceAllStringFunc(text, func(run string) string {
		_ = json.Unmarshal([]byte(`"`+run+`"`), &run) // the pattern admits only what is valid
		return run
	})
}

func lastRune(text string) rune {
	r, _ := utf8.DecodeLastRuneInString(text)
	return r
}

// endsSentence reports whether a sentence, a paragraph or a string of JSON ends
// just before text[i].
func endsSentence(text string, i int) bool {
	if i < len(text) && text[i] == '\n' && strings.HasPrefix(text[i:], "\n\n") {
		return true
	}
	return i > 0 && strings.IndexByte(".!?", text[i-1]) >= 0 && (i == len(text) || strings.IndexByte(" \n\"", text[i]) >= 0)
}

func sentenceEnd(text string) int {
	for i := range len(text) + 1 {
		if endsSentence(text, i) || strings.HasPrefix(text[i:], `",`) || strings.HasPrefix(text[i:], `"}`) {
			return i
		}
	}
	return -1
}

func lastSentenceEnd(text string) int {
	for i := len(text); i > 0; i-- {
		if i < len(text) && endsSentence(text, i) || text[i-1] == '\n' || strings.HasSuffix(text[:i], `":"`) || strings.HasSuffix(text[:i], `": "`) {
			return i
		}
	}
	return -1
}
