package settings

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

const blank = " \t\r\n"

// A document is JSON, with comments and trailing commas allowed, that is edited
// by splicing its text. Every edit parses it again, so nodes do not outlive one.
type document struct {
	text string
	root *hujson.Value

	// How the file is laid out, for what is added to it.
	newline, indent, colon string
}

func parseDocument(text string) (*document, error) {
	d := &document{newline: "\n", indent: "  ", colon: ": "}
	if strings.Contains(text, "\r\n") {
		d.newline = "\r\n"
	}
	// A file with only blanks and comments stands for no settings.
	if _, err := hujson.Parse([]byte(text + "\n{}")); err == nil {
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += d.newline
		}
		text += "{}" + d.newline
	}
	if err := d.set(text); err != nil {
		return nil, err
	}
	top, ok := d.root.Value.(*hujson.Object)
	if !ok {
		return nil, lang.Errorf("line %d: settings must be one object, in { }", "línea %d: los ajustes deben ser un único objeto, entre { }", d.line(d.root))
	}
	if len(top.Members) > 0 {
		first := &top.Members[0]
		d.indent = d.margin(first.Name.StartOffset)
		if len(first.Value.BeforeExtra) == 0 {
			d.colon = ":"
		}
	}
	return d, nil
}

func (d *document) set(text string) error {
	// The line end closes a comment on the last line.
	root, err := hujson.Parse([]byte(text + "\n"))
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	d.text, d.root = text, &root
	return nil
}

func (d *document) line(v *hujson.Value) int { return 1 + strings.Count(d.text[:v.StartOffset], "\n") }

// margin returns the blanks that begin the line of an offset.
func (d *document) margin(offset int) string {
	line := d.text[strings.LastIndexByte(d.text[:offset], '\n')+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// member returns an object's member, or nil. Of a repeated name it takes the
// last, as the hosts' parsers do.
func member(v *hujson.Value, name string) *hujson.Value {
	var found *hujson.Value
	for _, c := range children(v) {
		if is(v, '{') && c.name == name {
			found = c.value
		}
	}
	return found
}

// A child is a member of an object or an element of an array.
type child struct {
	name  string
	start int // of the name, if there is one
	value *hujson.Value
}

func children(v *hujson.Value) (all []child) {
	if v == nil {
		return nil
	}
	switch c := v.Value.(type) {
	case *hujson.Object:
		for i := range c.Members {
			m := &c.Members[i]
			all = append(all, child{textOf(&m.Name), m.Name.StartOffset, &m.Value})
		}
	case *hujson.Array:
		for i := range c.Elements {
			all = append(all, child{"", c.Elements[i].StartOffset, &c.Elements[i]})
		}
	}
	return all
}

func is(v *hujson.Value, kind hujson.Kind) bool { return v != nil && v.Value.Kind() == kind }

// textOf returns a string's text, another literal's spelling, or "".
func textOf(v *hujson.Value) string {
	if v == nil || is(v, 'n') {
		return ""
	}
	literal, _ := v.Value.(hujson.Literal)
	return literal.String()
}

func quote(text string) string {
	var b strings.Builder
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	_ = e.Encode(text) // a string always encodes
	return strings.TrimSuffix(b.String(), "\n")
}

func (d *document) replace(v *hujson.Value, raw string) error {
	return d.set(d.text[:v.StartOffset] + raw + d.text[v.EndOffset:])
}

// commaAfter returns the offset of the comma that follows v, or -1.
func (d *document) commaAfter(v *hujson.Value) int {
	if at := v.EndOffset + len(v.AfterExtra); d.text[at] == ',' {
		return at
	}
	return -1
}

// add appends compact JSON to an array, or under name to an object, laid out
// like its neighbours.
func (d *document) add(container *hujson.Value, name, raw string) error {
	siblings := children(container)
	inside, closing := container.StartOffset+1, container.EndOffset-1
	// After any comment, so that it stays beside what it speaks of.
	at := inside + len(strings.TrimRight(d.text[inside:closing], blank))
	before, after := d.text[:at], d.text[at:]

	outer := d.margin(container.StartOffset)
	margin := outer + d.indent
	ownLine := strings.Contains(d.text[inside:closing], "\n")
	if len(siblings) == 0 && d.indent != "" && !ownLine {
		ownLine, after = true, d.newline+outer+d.text[closing:]
	}
	if len(siblings) > 0 {
		last := siblings[len(siblings)-1]
		if strings.Contains(d.text[inside:last.start], "\n") {
			margin = d.margin(last.start)
		} else if !strings.Contains(d.text[last.value.EndOffset:closing], "\n") {
			ownLine = false
		}
		if d.commaAfter(last.value) >= 0 {
			after = "," + after
		} else {
			before = before[:last.value.EndOffset] + "," + before[last.value.EndOffset:]
		}
	}

	if ownLine {
		var indented bytes.Buffer
		if err := json.Indent(&indented, []byte(raw), margin, d.indent); err != nil {
			return err
		}
		raw = strings.ReplaceAll(indented.String(), "\n", d.newline)
		before += d.newline + margin
	} else if len(siblings) > 0 {
		before += d.colon[1:]
	}
	if is(container, '{') {
		raw = quote(name) + d.colon + raw
	}
	return d.set(before + raw + after)
}

// remove takes v out of its container, and is the inverse of add. The comments
// around it stay.
func (d *document) remove(container, v *hujson.Value) error {
	siblings := children(container)
	i := slices.IndexFunc(siblings, func(c child) bool { return c.value == v })
	before, after := d.text[:siblings[i].start], d.text[v.EndOffset:]
	if comma := d.commaAfter(v); comma >= 0 {
		after = d.text[v.EndOffset:comma] + d.text[comma+1:]
	} else if i > 0 {
		comma = d.commaAfter(siblings[i-1].value)
		before = before[:comma] + before[comma+1:]
	}

	trimmed := strings.TrimRight(before, blank)
	next := strings.TrimLeft(after, " \t")
	switch rest := strings.TrimLeft(after, blank); {
	case len(trimmed) == container.StartOffset+1 && strings.IndexAny(rest, "]}") == 0:
		before, after = trimmed, rest
	case strings.HasPrefix(next, "\n") || strings.HasPrefix(next, "\r\n") || !strings.Contains(before[len(trimmed):], "\n"):
		before = trimmed
	default:
		// The line end before v may close a comment, and none follows to do so.
		after = next
	}
	return d.set(before + after)
}

// holdsOne reports whether a container has one child, and no comment beside it.
func holdsOne(v *hujson.Value) bool { return len(children(v)) == 1 && !commented(v) }

// commented reports whether there is a comment between a container's children.
func commented(v *hujson.Value) bool {
	var gaps []hujson.Extra
	switch c := v.Value.(type) {
	case *hujson.Object:
		gaps = append(gaps, c.AfterExtra)
		for _, m := range c.Members {
			gaps = append(gaps, m.Name.BeforeExtra, m.Name.AfterExtra, m.Value.BeforeExtra, m.Value.AfterExtra)
		}
	case *hujson.Array:
		gaps = append(gaps, c.AfterExtra)
		for _, e := range c.Elements {
			gaps = append(gaps, e.BeforeExtra, e.AfterExtra)
		}
	}
	return slices.ContainsFunc(gaps, func(gap hujson.Extra) bool { return !gap.IsStandard() })
}

func repeated(object *hujson.Value, name string) bool {
	return len(slices.DeleteFunc(children(object), func(c child) bool { return c.name != name })) > 1
}
