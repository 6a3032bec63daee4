package pipeline

import (
	"crypto/sha256"
	"encoding/binary"
	"iter"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

// A seal is a digest in the session's state by which a hook tells markers that a
// proxy or "run" wrote from markers that have leaked. Knowing the markers is not
// enough to pass for the session: it takes a write to the state, which content
// cannot make.
//
// On the way, a host may cut the middle or the end out of a text, number its
// lines or quote it as JSON. So a seal covers only the words next to a marker. It
// decides whether markers taint and nothing else: all that they enclose is still
// scanned, and whatever lies outside them is wrapped anew.
type sealKey = address.Key

// What a seal is a digest of.
const (
	sealHead    = "head"    // the words after an opening marker
	sealTail    = "tail"    // those before a closing one
	sealMany    = "many"    // a head, in a result with more texts than have seals
	sealWarning = "warning" // a whole warning
	sealWhole   = ""        // a whole wrapping, which the first release sealed
)

func keyOf(kind, text string) sealKey {
	sum := sha256.Sum256([]byte(kind + text))
	return sealKey(binary.LittleEndian.Uint64(sum[:]))
}

func (s *Session) seal(keys []sealKey) {
	if len(keys) > 0 {
		// Should this fail, the wrapping is later taken for a leak, which is safe.
		_ = s.store.Update(func(tx *state.Tx) { tx.Book().Seal(keys) })
	}
}

// seals looks up the seals for one result, reading the state once at most.
type seals struct {
	session *Session
	read    bool
	// many is set for a result in which any marker that is in its place is ours.
	many bool
}

func (k *seals) has(kind, text string) bool {
	store := k.session.store
	seal := []state.Entry{{Key: keyOf(kind, text), Marks: state.Own, Shelf: state.Seals}}
	found := store.Knows(seal, 0)
	if !found && !k.read {
		k.read = true
		_ = store.Update(func(tx *state.Tx) { found = tx.Book().Has(seal) }) // without the state, nothing is ours
	}
	return found
}

const (
	edgeLetters = 48
	// edgeReach is how far from a marker they are looked for, in bytes.
	edgeReach = 4 << 10
)

// edges are the first letters of the first line that has any, and the last of the
// last.
type edges struct{ head, tail string }

func edgesOf(inside string) edges { return edges{headOf(inside), tailOf(inside)} }

func (e edges) keys() []sealKey { return []sealKey{keyOf(sealHead, e.head), keyOf(sealTail, e.tail)} }

func headOf(text string) string {
	var head []rune
	for r := range letters(text[:min(len(text), edgeReach)]) {
		if r == '\n' && len(head) > 0 || len(head) == edgeLetters {
			break
		}
		if r != '\n' {
			head = append(head, r)
		}
	}
	return string(head)
}

func tailOf(text string) string {
	var tail []rune
	ended := false
	for r := range letters(text[max(0, len(text)-edgeReach):]) {
		if r != '\n' {
			if ended {
				tail = tail[:0]
			}
			tail = append(tail, r)
		}
		ended = r == '\n'
	}
	return string(tail[max(0, len(tail)-edgeLetters):])
}

// letters yields the letters and line feeds of text, which are the same after
// numbering its lines, stripping its colours or quoting it any number of times.
func letters(text string) iter.Seq[rune] {
	return func(yield func(rune) bool) {
		inColour := false
		for rest := text; rest != ""; {
			r, size := utf8.DecodeRuneInString(rest)
			if r == '\\' {
				r, size = unescaped(rest)
			}
			rest = rest[size:]
			letter := unicode.IsLetter(r) && r < 0x10000 // the rest are quoted in halves
			if (r == '\n' || letter && !inColour) && !yield(r) {
				return
			}
			inColour = r == '\x1b' || inColour && !letter && r != '\n'
		}
	}
}

// unescaped returns what a run of backslashes and its letter stand for, or a space.
func unescaped(text string) (r rune, size int) {
	rest := strings.TrimLeft(text, `\`)
	size = len(text) - len(rest)
	switch {
	case rest == "" || rest[0]|0x20-'a' >= 26:
		return ' ', size
	case rest[0] == 'n':
		return '\n', size + 1
	case rest[0] == 'u' && len(rest) > 4:
		if n, err := strconv.ParseUint(rest[1:5], 16, 16); err == nil {
			return rune(n), size + 5
		}
	}
	return ' ', size + 1
}

// A sealWriter seals the one wrapping that is written to it, when it is closed.
type sealWriter struct {
	session     *Session
	first, last []byte
}

func (w *sealWriter) Write(p []byte) (int, error) {
	const keep = 2 * edgeReach // with room for the warning and the markers
	w.first = append(w.first, p[:min(len(p), keep-len(w.first))]...)
	w.last = append(w.last, p[max(0, len(p)-keep):]...)
	w.last = w.last[max(0, len(w.last)-keep):]
	return len(p), nil
}

func (w *sealWriter) Close() error {
	s := w.session
	warning, first, _ := strings.Cut(string(w.first), s.open)
	first, _, _ = strings.Cut(first, s.end)
	last := strings.TrimSuffix(string(w.last), s.end)
	if _, inside, short := strings.Cut(last, s.open); short {
		last = inside
	}
	keys := edges{headOf(first), tailOf(last)}.keys()
	if warning != "" {
		keys = append(keys, keyOf(sealWarning, strings.TrimSuffix(warning, "\n")))
	}
	s.seal(keys)
	return nil
}
