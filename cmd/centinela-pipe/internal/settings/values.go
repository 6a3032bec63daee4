package settings

import (
	"bytes"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

func (f *File) at(path []string) *hujson.Value {
	v := f.doc.root
	for _, name := range path {
		v = member(v, name)
	}
	return v
}

// Setting returns the string, number or boolean at a path of member names, or "".
func (f *File) Setting(path ...string) string { return textOf(f.at(path)) }

// Members yields the names and values of the object at a path, each value as
// [File.Setting] gives it. The elements of an array are their own names.
func (f *File) Members(path ...string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, c := range children(f.at(path)) {
			if is(f.at(path), '[') {
				c.name = textOf(c.value)
			}
			if !yield(c.name, textOf(c.value)) {
				return
			}
		}
	}
}

// A Liberty is a set of ways in which a file departs from JSON. This package
// reads them all, but a host may ignore the whole file for one.
type Liberty uint8

// The liberties.
const (
	Comments Liberty = 1 << iota
	TrailingCommas
	ByteOrderMark
	OtherEncoding
)

// Liberties returns those that the file takes.
func (f *File) Liberties() (taken Liberty) {
	if bytes.HasPrefix(f.stored, []byte(utf8BOM)) {
		taken |= ByteOrderMark
	}
	if !utf8.Valid(f.stored) && utf8.ValidString(f.loaded) {
		taken |= OtherEncoding
	}
	if !f.doc.root.BeforeExtra.IsStandard() || !f.doc.root.AfterExtra.IsStandard() {
		taken |= Comments
	}
	for v := range f.doc.root.All() {
		if commented(v) {
			taken |= Comments
		}
		if all := children(v); len(all) > 0 && f.doc.commaAfter(all[len(all)-1].value) >= 0 {
			taken |= TrailingCommas
		}
	}
	return taken
}

// Error names the liberties.
func (l Liberty) Error() string {
	return l.name("comments", "a comma before a closing bracket", "a byte order mark", "an encoding other than UTF-8")
}

// Spanish is Error in Spanish.
func (l Liberty) Spanish() string {
	return l.name("comentarios", "una coma antes de un cierre", "una marca de orden de bytes", "una codificación distinta de UTF-8")
}

func (l Liberty) name(names ...string) string {
	var taken []string
	for i, name := range names {
		if l&(1<<i) != 0 {
			taken = append(taken, name)
		}
	}
	return strings.Join(taken, "; ")
}
