package pipeline

import (
	"slices"
	"strings"
)

// defused takes the place of a live marker's digits. Its ends are no digits and
// begin no escape, so none can re-form.
const defused = "[marker-defused]"

// needle returns the digits whose presence in a text is a live marker.
func (s *Session) needle() string { return s.marker }

// holdsMarker reports whether text has a live marker, in any spelling.
func (s *Session) holdsMarker(text string) bool {
	start, _ := s.secret.Index(text)
	return start >= 0
}

// Defuse returns text with every live marker made harmless. [Session.Wrap]
// does this itself; Defuse is for strings that are delivered without markers.
// The session's own [Session.Rule] is left as it is.
func (s *Session) Defuse(text string) string {
	if s.options.Disabled || !s.holdsMarker(text) || text == s.ruleIn(&english) || text == s.ruleIn(&spanish) {
		return text
	}
	return s.defuse(text)
}

func (s *Session) defuse(text string) string {
	var b strings.Builder
	for {
		start, end := s.secret.Index(text)
		if start < 0 {
			return b.String() + text
		}
		b.WriteString(text[:start])
		b.WriteString(defused)
		text = text[end:]
	}
}

// Wrap returns text between the markers, after the report's warning if it has
// one. Text that the session has wrapped before is not wrapped twice. For a
// result of several texts, use a [Wrapper].
func (s *Session) Wrap(text string, report Report) string { return s.NewWrapper(report).Wrap(text) }

// A Wrapper wraps the texts of one result, however many, so that the session's
// other processes will know them for its own. The warning goes on the first.
// It is not safe for concurrent use.
type Wrapper struct {
	seals   seals
	warning string
	sealed  []edges // of the first texts
	blank   bool    // a text without letters has been sealed
	many    bool    // the first texts have been sealed for the rest
}

// NewWrapper returns a Wrapper for the result that report is about.
func (s *Session) NewWrapper(report Report) *Wrapper {
	// Inspect saw all the texts together, which a long result's seal needs.
	own := report.Wrapped && !slices.Contains(report.Rules, ruleLiveMarker)
	return &Wrapper{seals: seals{session: s, many: own}, warning: report.Warning}
}

// Pending reports whether there is a warning that no text has carried yet.
func (w *Wrapper) Pending() bool { return w.warning != "" }

// Wrap is [Session.Wrap] for the next text.
func (w *Wrapper) Wrap(text string) string {
	s := w.seals.session
	if s.options.Disabled {
		return text
	}
	own := w.seals.ownParts(text)
	inside := own.stripped(text)
	safe := s.defuse(inside)
	if own.whole && safe == inside && (own.warned || own.wrappings == 0 || !w.Pending()) {
		if own.warned {
			w.warning = ""
		}
		return text
	}
	wrapped := s.open + "\n" + safe + "\n" + s.end
	w.seal(edgesOf(wrapped[len(s.open) : len(wrapped)-len(s.end)]))
	if w.Pending() {
		wrapped, w.warning = w.warning+"\n"+wrapped, ""
	}
	return wrapped
}

// sealedTexts is how many texts of a result get seals of their own, so that no
// result pushes out those of the others that are on their way to a hook.
const sealedTexts = 4

func (w *Wrapper) seal(e edges) {
	var keys []sealKey
	if w.Pending() {
		keys = append(keys, keyOf(sealWarning, w.warning))
	}
	switch {
	case e == edges{}:
		if !w.blank {
			w.blank, keys = true, append(keys, e.keys()...)
		}
	case w.many || slices.Contains(w.sealed, e):
	case len(w.sealed) < sealedTexts:
		w.sealed, keys = append(w.sealed, e), append(keys, e.keys()...)
	default:
		w.many = true
		for _, first := range w.sealed {
			keys = append(keys, keyOf(sealMany, first.head))
		}
	}
	w.seals.session.seal(keys)
}
