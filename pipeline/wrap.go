package pipeline

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

// defused takes the place of a live marker's digits. It has their length, so
// offsets hold, and its ends are no hexadecimal digits, so none can re-form.
const defused = "[marker-defused]"

// needle returns the digits whose presence in a text is a live marker.
func (s *Session) needle() string { return s.marker }

// Defuse returns text with every live marker made harmless. [Session.Wrap]
// does this itself; Defuse is for strings that are delivered without markers.
// The session's own [Session.Rule] is left as it is.
func (s *Session) Defuse(text string) string {
	if s.options.Disabled || !strings.Contains(text, s.marker) || text == s.ruleIn(&english) || text == s.ruleIn(&spanish) {
		return text
	}
	return strings.ReplaceAll(text, s.marker, defused)
}

// Wrap returns text between the markers, after the report's warning if it has
// one. Text that the session has wrapped before is not wrapped twice.
func (s *Session) Wrap(text string, report Report) string {
	if s.options.Disabled {
		return text
	}
	own := s.ownParts(text)
	if own.whole && (own.warned || own.wrappings == 0 || report.Warning == "") {
		return text
	}
	wrapped := s.open + "\n" + strings.ReplaceAll(own.stripped(text), s.marker, defused) + "\n" + s.end
	if report.Warning != "" {
		wrapped = report.Warning + "\n" + wrapped
	}
	s.vouch(sha256.Sum256([]byte(wrapped)))
	return wrapped
}

// vouch records the digest of a text that the session wrapped. Knowing the
// markers is not enough to pass for such a text: it takes a write to the
// session's state, which content cannot make.
func (s *Session) vouch(sum [sha256.Size]byte) {
	seal := []state.Entry{{Key: sealKey(sum), Marks: state.Own, Shelf: state.Seals}}
	if !s.store.Knows(seal, 0) {
		// Should this fail, the wrapping is later taken for a leak, which is safe.
		_ = s.store.Update(func(tx *state.Tx) { tx.Book().Add("", seal) })
	}
}

func sealKey(sum [sha256.Size]byte) address.Key {
	return address.Key(binary.LittleEndian.Uint64(sum[:]))
}

type span struct{ start, end int }

// ownParts describes what the session itself wrote of a text.
type ownParts struct {
	frames    []span // markers, warnings and statements of the rule, in order
	wrappings int
	warned    bool // one of the wrappings has a warning
	whole     bool // there is nothing else but white space and what they enclose
}

func (s *Session) ownParts(text string) ownParts {
	var own ownParts
	if !strings.Contains(text, s.open) {
		return own
	}
	covered := 0 // bytes that are ours or inside our markers, white space apart
	visible := func(text string) (n int) {
		for field := range strings.FieldsSeq(text) {
			n += len(field)
		}
		return n
	}
	rules := []string{s.ruleIn(&english), s.ruleIn(&spanish)}
	_ = s.store.Update(func(tx *state.Tx) { // without the state, nothing is ours
		sealed := func(text string) bool {
			marks, _ := tx.Book().Lookup(sealKey(sha256.Sum256([]byte(text))))
			return marks != 0
		}
		for from, floor := 0, 0; ; {
			at := strings.Index(text[from:], s.open)
			if at < 0 {
				return
			}
			at += from
			from = at + len(s.open)
			if i := slices.IndexFunc(rules, func(rule string) bool {
				start := at - strings.Index(rule, s.open)
				return start >= floor && strings.HasPrefix(text[start:], rule)
			}); i >= 0 {
				start := at - strings.Index(rules[i], s.open)
				from, floor = start+len(rules[i]), start+len(rules[i])
				own.frames, covered = append(own.frames, span{start, from}), covered+visible(rules[i])
				continue
			}
			// What we wrapped holds no marker, so the next one must close it.
			next := strings.Index(text[from:], s.marker)
			closing := from + next - strings.Index(s.end, s.marker)
			if next < 0 || closing < from+2 || !strings.HasPrefix(text[closing:], s.end) {
				continue
			}
			start, end := at, closing+len(s.end)
			if !sealed(text[start:end]) {
				start = floor + strings.LastIndex(text[floor:at], warningPrefix)
				if start < floor || !sealed(text[start:end]) {
					floor = from // keeps the search linear
					continue
				}
				own.warned = true
			}
			own.frames = append(own.frames, span{start, from + 1}, span{closing - 1, end})
			own.wrappings++
			from, floor, covered = end, end, covered+visible(text[start:end])
		}
	})
	own.whole = covered > 0 && covered == visible(text)
	return own
}

// stripped returns text without the session's own parts.
func (own ownParts) stripped(text string) string {
	return own.replace(text, func(int) string { return "" })
}

// blanked returns text with line breaks for them, so that offsets hold.
func (own ownParts) blanked(text string) string {
	return own.replace(text, func(n int) string { return strings.Repeat("\n", n) })
}

func (own ownParts) replace(text string, with func(length int) string) string {
	if len(own.frames) == 0 {
		return text
	}
	var b strings.Builder
	last := 0
	for _, f := range own.frames {
		b.WriteString(text[last:f.start])
		b.WriteString(with(f.end - f.start))
		last = f.end
	}
	b.WriteString(text[last:])
	return b.String()
}
