package jsondoc

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

type operation uint8

// Insertions sort before other edits at the same offset.
const (
	opPrepend operation = iota
	opAppend
	opRemove
	opReplace
)

type edit struct {
	op         operation
	start, end int
	with       []byte
}

// Quote returns text as a JSON string, with no more escapes than JSON needs.
func Quote(text string) []byte {
	// The only error reports that invalid UTF-8 became U+FFFD.
	quoted, _ := jsontext.AppendQuote(nil, text)
	return quoted
}

func (v Value) add(op operation, start, end int, with []byte) {
	if v.doc != nil {
		v.doc.edits = append(v.doc.edits, edit{op, start, end, with})
	}
}

// Replace puts raw, which must be valid JSON, in the place of v. It overrides
// earlier replacements of v and every edit inside it.
func (v Value) Replace(raw []byte) { v.add(opReplace, v.start, v.end, raw) }

// SetText replaces v with a string. If v is a string that text contains, that
// part keeps its bytes, lone surrogates included.
func (v Value) SetText(text string) {
	old := v.Text()
	before, after, found := strings.Cut(text, old)
	if v.Kind() != String || !found {
		v.Replace(Quote(text))
		return
	}
	head, raw := Quote(before), v.Raw()
	v.Replace(slices.Concat(head[:len(head)-1], raw[1:len(raw)-1], Quote(after)[1:]))
}

// Remove takes a member or an element out of its object or array.
func (v Value) Remove() { v.add(opRemove, v.lead, v.end, nil) }

// Prepend adds an element to an array, before those that it came with.
func (v Value) Prepend(raw []byte) {
	if v.Kind() == Array {
		v.add(opPrepend, v.start+1, v.start+1, raw)
	}
}

// Append adds an element at the end of an array.
func (v Value) Append(raw []byte) {
	if v.Kind() == Array {
		v.add(opAppend, v.end-1, v.end-1, raw)
	}
}

// Set replaces an object's member, or adds it at the end. Call it at most once
// for a name that the object did not come with.
func (v Value) Set(name string, raw []byte) {
	if member := v.Get(name); member.Exists() {
		member.Replace(raw)
	} else if v.Kind() == Object {
		v.add(opAppend, v.end-1, v.end-1, slices.Concat(Quote(name), []byte(":"), raw))
	}
}

// Edited reports whether any edit has been made.
func (d *Doc) Edited() bool { return len(d.edits) > 0 }

// Bytes returns the text with its edits: the very slice given to Parse, if
// there are none.
func (d *Doc) Bytes() []byte {
	if !d.Edited() {
		return d.data
	}
	edits := slices.Clone(d.edits)
	slices.SortStableFunc(edits, func(a, b edit) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.op, b.op))
	})
	out, at := make([]byte, 0, len(d.data)+len(d.data)/8), 0
	for i, e := range edits {
		overridden := e.op == opReplace && i+1 < len(edits) && edits[i+1].start == e.start
		if e.start < at || overridden {
			continue
		}
		out, at = append(out, d.data[at:e.start]...), e.end
		written := bytes.TrimRight(out, space)
		// next is the token after the edit, and last the one before it.
		next := len(d.data) - len(bytes.TrimLeft(d.data[at:], space))
		var last byte
		if len(written) > 0 {
			last = written[len(written)-1]
		}
		switch e.op {
		case opReplace:
			out = append(out, e.with...)
		case opRemove:
			if last == ',' {
				out = written[:len(written)-1]
			} else if next < len(d.data) && d.data[next] == ',' {
				at = next + 1
			}
		case opPrepend, opAppend:
			if last != '[' && last != '{' && last != ',' {
				out = append(out, ',')
			}
			out = append(out, e.with...)
			if c := d.data[next]; c != ']' && c != '}' {
				out = append(out, ',')
			}
		}
	}
	return append(out, d.data[at:]...)
}
