package jsondoc

import (
	"iter"
	"strconv"
)

// Limits on how much of the input's own wording a path may repeat, and on its length.
const (
	maxName      = 24 // bytes in one name
	maxPathNames = 64 // bytes in all the names of a path
	maxPathSteps = 32
)

// Path returns a JSON Pointer to the value that is safe to show: a name that is
// not a short plain identifier is replaced by its member's position, counted
// from 0. A value more than 32 levels down has the path of its ancestor.
func (v Value) Path() string { return v.path.text }

// IsName reports whether v, which came from [Value.Strings], is a member's name.
func (v Value) IsName() bool { return v.isName }

// Strings yields every string in v, member names included, in order and in one
// pass. Each comes with the name of the member that it is the value of, or "".
func (v Value) Strings() iter.Seq2[string, Value] {
	type level struct {
		path   pointer
		object bool
		next   int
	}
	return func(yield func(string, Value) bool) {
		var stack []level
		for at := v.start; at < v.end; {
			data := v.doc.data
			at = skipFiller(data, at)
			if data[at] == '}' || data[at] == ']' {
				stack, at = stack[:len(stack)-1], at+1
				continue
			}
			item, name := v, ""
			if len(stack) > 0 {
				top := &stack[len(stack)-1]
				item = Value{doc: v.doc, lead: at}
				if top.object {
					key := Value{doc: v.doc, lead: at, start: at, end: skipString(data, at), path: top.path.child("", top.next), isName: true}
					if !yield("", key) {
						return
					}
					name, at = key.Text(), skipFiller(data, key.end)
				}
				item.start, item.path = at, top.path.child(name, top.next)
				top.next++
			}
			if data[at] == '{' || data[at] == '[' {
				stack, at = append(stack, level{path: item.path, object: data[at] == '{'}), at+1
				continue
			}
			if len(stack) > 0 {
				item.end = skipValue(data, at)
			}
			if data[at] == '"' && !yield(name, item) {
				return
			}
			at = item.end
		}
	}
}

type pointer struct {
	text         string
	steps, names int
}

func (p pointer) child(name string, index int) pointer {
	switch {
	case p.steps == maxPathSteps:
		return p
	case plain(name) && p.names+len(name) <= maxPathNames:
		return pointer{p.text + "/" + name, p.steps + 1, p.names + len(name)}
	}
	return pointer{p.text + "/" + strconv.Itoa(index), p.steps + 1, p.names}
}

func plain(name string) bool {
	for i, c := range []byte(name) {
		letter := c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_'
		if !letter && (i == 0 || c != '-' && (c < '0' || c > '9')) {
			return false
		}
	}
	return name != "" && len(name) <= maxName
}
