package pipeline

import (
	"slices"
	"strings"
)

type span struct{ start, end int }

// A mark is a place where a text has the session's digits as the session writes them.
type mark struct {
	span
	kind markKind
}

type markKind uint8

const (
	strayMark markKind = iota
	ruleMark
	openMark
	closeMark
	edgeMark // stands for an end of the text
)

// marksIn lists the marks of text between two edgeMarks, or nothing if it has none.
func (s *Session) marksIn(text string) []mark {
	if !strings.Contains(text, s.marker) {
		return nil
	}
	written := [...]struct {
		text string
		kind markKind
	}{{s.ruleIn(&english), ruleMark}, {s.ruleIn(&spanish), ruleMark}, {s.open, openMark}, {s.end, closeMark}, {s.marker, strayMark}}
	marks := []mark{{kind: edgeMark}}
	for {
		floor := marks[len(marks)-1].end
		at := strings.Index(text[floor:], s.marker)
		if at < 0 {
			return append(marks, mark{span{len(text), len(text)}, edgeMark})
		}
		for _, w := range written {
			if start := floor + at - strings.Index(w.text, s.marker); start >= floor && strings.HasPrefix(text[start:], w.text) {
				marks = append(marks, mark{span{start, start + len(w.text)}, w.kind})
				break
			}
		}
	}
}

// survey notes whether text belongs to a result that was sealed as one of many texts.
func (k *seals) survey(text string) {
	marks := k.session.marksIn(text)
	for i := 0; i < len(marks) && !k.many; i++ {
		if marks[i].kind == openMark {
			head := headOf(text[marks[i].end:marks[i+1].start])
			k.many = head != "" && k.has(sealMany, head)
		}
	}
}

// ownParts describes what the session itself wrote of a text.
type ownParts struct {
	frames    []span // markers, warnings and statements of the rule, in order
	wrappings int
	warned    bool // one of the wrappings has a warning
	whole     bool // there is nothing else but white space and what pairs enclose
}

func (k *seals) ownParts(text string) ownParts {
	marks := k.session.marksIn(text)
	own, floor := ownParts{whole: marks != nil}, 0
	add := func(start, end int) {
		own.frames, floor = append(own.frames, span{max(start, floor), end}), end
	}
	// outside notes that what lies between the last frame and offset is in no pair.
	outside := func(offset int) { own.whole = own.whole && strings.TrimSpace(text[floor:offset]) == "" }
	closing := func(m mark) { add(len(strings.TrimSuffix(text[:m.start], "\n")), m.end) }
	for i := 1; i < len(marks)-1; i++ {
		m, next := marks[i], marks[i+1]
		before, after := text[marks[i-1].end:m.start], text[m.end:next.start]
		switch m.kind {
		case ruleMark:
			outside(m.start)
			add(m.start, m.end)
		case openMark:
			warning, ours, paired := k.opens(text, before, m, next)
			if !ours {
				continue
			}
			own.wrappings, own.warned = own.wrappings+1, own.warned || warning > 0
			outside(m.start - warning)
			add(m.start-warning, next.start-len(strings.TrimPrefix(after, "\n")))
			if own.whole = own.whole && paired; paired {
				closing(next)
				i++
			}
		case closeMark:
			// Alone, it is what "tail" leaves. Followed by words, it is what an attack looks like.
			if k.closes(before, false) && !hasLetters(after[:len(after)-k.warningAtEnd(after)]) {
				own.wrappings, own.whole = own.wrappings+1, false
				closing(m)
			}
		}
	}
	outside(len(text))
	return own
}

// opens judges an opening marker: whether it is ours, whether the next mark closes
// it, and how many bytes before it are its warning.
func (k *seals) opens(text, before string, m, next mark) (warning int, ours, paired bool) {
	inside := text[m.end:next.start]
	if !slices.ContainsFunc([]string{"\n", "\r\n", `\`}, func(end string) bool { return strings.HasPrefix(inside, end) }) {
		return 0, false, false
	}
	if head := headOf(inside); k.many || k.has(sealHead, head) {
		paired = next.kind == closeMark && k.closes(inside, true)
		if paired || head != "" {
			return k.warningAtEnd(before), true, paired
		}
	}
	// A proxy that was started before an upgrade goes on sealing in its own way.
	for _, warning := range []int{0, len(before) - strings.LastIndex(before, warningPrefix)} {
		if next.kind == closeMark && warning <= len(before) && k.has(sealWhole, text[m.start-warning:next.end]) {
			return warning, true, true
		}
	}
	return 0, false, false
}

// closes reports whether a closing marker after inside is ours. No letters at all
// prove something only in a pair.
func (k *seals) closes(inside string, paired bool) bool {
	var last rune
	for r := range letters(inside[max(0, len(inside)-edgeReach):]) {
		last = r
	}
	tail := tailOf(inside)
	return last == '\n' && (paired || tail != "") && (k.many || k.has(sealTail, tail))
}

// warningAtEnd returns the length of the warning of ours with which text ends,
// counting the line feed and any line number after it, or else 0.
func (k *seals) warningAtEnd(text string) int {
	const maxGap = 16
	start, end := strings.LastIndex(text, warningPrefix), strings.LastIndexByte(text, ']')+1
	if start < 0 || end < start || len(text)-end > maxGap || hasLetters(text[end:]) || !k.has(sealWarning, text[start:end]) {
		return 0
	}
	return len(text) - start
}

func hasLetters(text string) bool {
	for r := range letters(text) {
		if r != '\n' {
			return true
		}
	}
	return false
}

// stripped returns text without the session's own parts.
func (own ownParts) stripped(text string) string {
	if len(own.frames) == 0 {
		return text
	}
	var b strings.Builder
	last := 0
	for _, f := range own.frames {
		b.WriteString(text[last:f.start])
		last = f.end
	}
	b.WriteString(text[last:])
	return b.String()
}
