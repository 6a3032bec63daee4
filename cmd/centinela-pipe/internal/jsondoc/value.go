// Package jsondoc reads a JSON text and edits it in place: whatever is not
// edited keeps its bytes, so numbers are not rounded, members keep their order
// and escapes their spelling.
//
// It accepts what other parsers disagree about (repeated names, names that
// differ only in case, invalid UTF-8) and shows the caller every reading, so
// that the value that was scanned is the value that is delivered.
//
// Values always read the original text, whatever has been edited since. A Doc
// is not safe for concurrent use.
package jsondoc

import (
	"bytes"
	"errors"
	"iter"
	"strings"
	"unicode"
	"unsafe"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ErrSyntax is what Parse returns. It does not quote the text.
var ErrSyntax = errors.New("not one valid JSON value")

const space = " \t\r\n"

// A Doc is a JSON text and the edits made to it.
type Doc struct {
	data  []byte
	edits []edit
}

// Parse checks that data is one JSON value. The Doc keeps data, which must not
// change afterwards.
func Parse(data []byte) (*Doc, error) {
	if !jsontext.Value(data).IsValid(lenient()) {
		return nil, ErrSyntax
	}
	return &Doc{data: data}, nil
}

func lenient() jsontext.Options {
	return json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// Root returns the whole value.
func (d *Doc) Root() Value {
	start := len(d.data) - len(bytes.TrimLeft(d.data, space))
	return Value{doc: d, lead: start, start: start, end: len(bytes.TrimRight(d.data, space))}
}

// A Kind is a type of JSON value.
type Kind byte

// The kinds of value. Absent is that of the zero Value.
const (
	Absent Kind = 0
	Null   Kind = 'n'
	False  Kind = 'f'
	True   Kind = 't'
	Number Kind = '0'
	String Kind = '"'
	Array  Kind = '['
	Object Kind = '{'
)

// A Value is a part of a Doc. The zero Value is absent: it has no members and
// editing it does nothing, so look-ups can be chained.
type Value struct {
	doc        *Doc
	lead       int // where its member's name starts; start, if it has none
	start, end int
	path       pointer
	isName     bool
}

// Kind returns the value's type.
func (v Value) Kind() Kind {
	if v.doc == nil {
		return Absent
	}
	if c := v.doc.data[v.start]; c != '-' && (c < '0' || c > '9') {
		return Kind(c)
	}
	return Number
}

// Exists reports whether the value is there, even if null.
func (v Value) Exists() bool { return v.doc != nil }

// Raw returns the value's own bytes. The caller must not change them.
func (v Value) Raw() []byte {
	if v.doc == nil {
		return nil
	}
	return v.doc.data[v.start:v.end:v.end]
}

// Text returns a string's text, and "" for any other kind. Invalid UTF-8 and
// lone surrogates read as U+FFFD.
func (v Value) Text() string {
	if v.Kind() != String {
		return ""
	}
	return unquote(v.Raw())
}

func unquote(raw []byte) string {
	// The only error left after Parse reports the replacements.
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(raw)), raw)
	return unsafe.String(unsafe.SliceData(text), len(text)) // nothing else has the bytes
}

// Canonical returns the value in a spelling that does not depend on spacing,
// escapes or the order of members. Numbers stay as they are written.
func (v Value) Canonical() string {
	out, err := jsontext.AppendFormat(nil, v.Raw(), lenient(), jsontext.ReorderRawObjects(true))
	if err != nil {
		return string(v.Raw())
	}
	return string(out)
}

// Get follows a chain of exact member names. Of a repeated name it takes the
// last, as most parsers do.
func (v Value) Get(names ...string) Value {
	for _, want := range names {
		var found Value
		for name, member := range v.Members() {
			if name == want {
				found = member
			}
		}
		v = found
	}
	return v
}

// All yields every member that some parser would take for one of names: see [Fold].
func (v Value) All(names ...string) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for name, member := range v.Members() {
			for _, want := range names {
				if Fold(name) == Fold(want) && !yield(member) {
					return
				}
			}
		}
	}
}

// Ambiguous reports whether parsers could disagree about one of the named
// members, because it is repeated or spelt in another way.
func (v Value) Ambiguous(names ...string) bool {
	seen := make([]bool, len(names))
	for name := range v.Members() {
		for i, want := range names {
			if Fold(name) == Fold(want) {
				if seen[i] || name != want {
					return true
				}
				seen[i] = true
			}
		}
	}
	return false
}

// Fold maps to one spelling the names that lenient parsers confuse: those that
// differ in case, or in hyphens and underscores.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, name)
}

// Members yields an object's members in order, repeated ones included.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.Kind() == Object {
			v.children(yield)
		}
	}
}

// Items yields an array's elements.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind() == Array {
			v.children(func(_ string, item Value) bool { return yield(item) })
		}
	}
}

func (v Value) children(yield func(string, Value) bool) {
	data := v.doc.data
	for at, index := skipFiller(data, v.start+1), 0; at < v.end-1; index++ {
		child, name := Value{doc: v.doc, lead: at}, ""
		if v.Kind() == Object {
			end := skipString(data, at)
			name, at = unquote(data[at:end]), skipFiller(data, end)
		}
		child.start, child.end, child.path = at, skipValue(data, at), v.path.child(name, index)
		if !yield(name, child) {
			return
		}
		at = skipFiller(data, child.end)
	}
}

// The skip functions return the offset just past what starts at data[at]. They
// rely on Parse having validated data.

func skipFiller(data []byte, at int) int {
	for data[at] <= ' ' || data[at] == ',' || data[at] == ':' {
		at++
	}
	return at
}

func skipString(data []byte, at int) int {
	for {
		at += 1 + bytes.IndexByte(data[at+1:], '"')
		backslashes := 0
		for data[at-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at + 1
		}
	}
}

func skipValue(data []byte, at int) int {
	if c := data[at]; c != '"' && c != '{' && c != '[' {
		return at + bytes.IndexAny(data[at:], ",]}"+space)
	}
	for depth := 0; ; {
		switch data[at] {
		case '"':
			at = skipString(data, at) - 1
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if at++; depth == 0 {
			return at
		}
	}
}
