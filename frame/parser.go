package frame

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"centinela.example/centinela-pipe/frame/internal/jsonstr"
	"centinela.example/centinela-pipe/frame/internal/marker"
	"centinela.example/centinela-pipe/frame/internal/shape"
	"centinela.example/centinela-pipe/frame/internal/syntax"
	"centinela.example/centinela-pipe/frame/internal/window"
)

const (
	secretLen = marker.Len
	bom       = "\uFEFF"
)

// Markers are what a Parser wraps text in.
type Markers struct {
	Open, Close string
	// Secret is the 16 ASCII letters and digits that make the markers
	// unguessable. Wherever the input holds them, as [Secret.Index] sees it,
	// is a live marker, and Defused, which is 16 bytes that need no escaping, is
	// delivered in their place.
	Secret, Defused string
}

// A Parser reads and splices lines. It is not safe for concurrent use.
type Parser struct {
	walker  shape.Walker
	locator syntax.Locator
	found   []syntax.Place
	splicer splicer
	sink    sink
	census  census
	serial  uint64 // counts the lines that the walker has read
	// plain outlives a call, so that a marker is found across a cut in a text.
	plain marker.Finder
}

// NewParser returns a Parser that wraps text in m.
func NewParser(m Markers) (*Parser, error) {
	p := new(Parser)
	if err := p.Reset(m); err != nil {
		return nil, err
	}
	return p, nil
}

// Reset makes p a new Parser for m, so that its memory can be used again.
func (p *Parser) Reset(m Markers) error {
	const alphanumeric = "0123456789abcdefghijklmnopqrstuvwxyz"
	if len(m.Secret) != secretLen || strings.Trim(strings.ToLower(m.Secret), alphanumeric) != "" {
		return errors.New("frame: Markers.Secret must be 16 ASCII letters and digits")
	}
	if len(m.Defused) != secretLen || string(jsonstr.AppendEscaped(nil, []byte(m.Defused))) != m.Defused {
		return errors.New("frame: Markers.Defused must be 16 bytes that JSON does not escape")
	}
	*p = Parser{}
	secret := marker.NewSecret(m.Secret)
	p.sink.finder.Secret, p.plain.Secret = secret, secret
	p.splicer.init(m, secret)
	p.locator.Unsafe = func(name []byte) bool {
		start, _ := secret.Index(name)
		return start >= 0
	}
	return nil
}

// sink passes a line's text on and watches it for live markers.
type sink struct {
	w      io.Writer
	err    error
	finder marker.Finder
}

func (s *sink) Text(p []byte, more bool) {
	s.finder.Feed(p, more)
	if s.err == nil && len(p) > 0 {
		_, s.err = s.w.Write(p)
	}
}

func (s *sink) Break() {
	if b, ok := s.w.(Breaker); ok {
		b.Break()
	}
}

// A Breaker is a scanner that wants to judge a frame's content by itself. It is
// given the strings that are [Content] and then, after a Break, any that are an
// [ID], each after two newlines.
type Breaker interface{ Break() }

// census counts a result's texts and keeps the first, which is all that most have.
type census struct {
	first         shape.Edit
	texts         uint8
	media, labels bool
}

func (c *census) Wrap(e shape.Edit) {
	if e.Op == shape.WrapLabel {
		c.labels = true
		return
	}
	if c.texts == 0 {
		c.first = e
	}
	c.texts = min(c.texts+1, 2)
}

func (c *census) Media(int64, string) { c.media = true }

// Parse says what line is. If it is a JSON object, Parse writes its text to
// scanner: every string, keys too, decoded, with two newlines between strings.
// A [Breaker] gets them sorted. Otherwise scanner may have been given the beginning of a text, to be discarded.
//
// The error is from scanner, or from reading a spooled line.
func (p *Parser) Parse(line Line, scanner io.Writer) (Frame, error) {
	s := &p.walker.Scanner
	s.Open(line.src, 0)
	var first int64
	if bytes.HasPrefix(s.Window.At(0, len(bom)), []byte(bom)) {
		first = int64(len(bom))
	}
	s.MoveTo(first)
	switch c := s.Peek(); {
	case c == syntax.End:
		return Frame{Kind: Blank}, s.Window.Err
	case c != '{':
		return Frame{Kind: Text}, nil
	}
	start := s.Offset()
	if !valid(&s.Window, line.Size()) {
		return Frame{Kind: InvalidUTF8}, nil
	}

	p.sink.w, p.sink.err = scanner, nil
	p.sink.finder.Reset()
	s.MoveTo(start)
	s.StartText(&p.sink)
	_, sorted := scanner.(Breaker)
	if sorted {
		s.SortText()
	}
	p.serial++
	end, ok := p.walker.Read(start)
	f := Frame{Kind: Result, start: start, end: end, sawCR: s.SawCR, parser: p, serial: p.serial}
	if !ok || s.Peek() != syntax.End {
		return Frame{Kind: faultKind(s.Fault)}, s.Window.Err
	}
	f.sorted, f.ids = sorted, s.EndText()
	f.markerStart, f.markerEnd = p.sink.finder.Start, p.sink.finder.End

	p.census = census{}
	w := &p.walker
	w.Walk(&p.census)
	f.fields = [...]syntax.Value{FieldType: w.Type, FieldID: w.ID, FieldTool: w.Tool}
	f.labels = p.census.labels
	if f.texts, f.media, f.edit = p.census.texts, p.census.media, p.census.first; f.texts == 0 {
		f.edit = w.Fallback
	}
	if !w.Known || w.Ambiguous {
		f.Kind, f.media, f.start, f.end = Object, false, first, withoutLineEnd(&s.Window, line.Size())
	}
	if p.sink.err != nil {
		return f, p.sink.err
	}
	return f, s.Window.Err
}

func faultKind(fault syntax.Fault) Kind {
	switch fault {
	case syntax.Truncated:
		return Truncated
	case syntax.TooDeep:
		return TooDeep
	}
	return Malformed
}

func valid(w *window.Window, size int64) bool {
	for from := int64(0); ; {
		p := w.Piece(from, size, window.Size)
		if !jsonstr.Valid(p) {
			return false
		}
		if from += int64(len(p)); from == size || len(p) == 0 {
			return true
		}
	}
}

// withoutLineEnd returns where a line of two bytes or more ends, before LF or CRLF.
func withoutLineEnd(w *window.Window, size int64) int64 {
	last := w.At(size-2, 2)
	return size - int64(len(last)-len(bytes.TrimSuffix(bytes.TrimSuffix(last, []byte("\n")), []byte("\r"))))
}

// ParseText takes line as plain text, whatever it holds, and writes it to
// scanner. If continued is set, it follows on from the text of the last call,
// and a marker that began there is still found.
func (p *Parser) ParseText(line Line, scanner io.Writer, continued bool) (Frame, error) {
	if p.plain.Cut(); !continued {
		p.plain.Reset()
	}
	w := &p.walker.Scanner.Window
	w.Open(line.src)
	for from := int64(0); ; {
		piece := w.Piece(from, line.Size(), window.Size)
		if len(piece) == 0 {
			return Frame{Kind: Text, end: line.Size(), markerStart: p.plain.Start, markerEnd: p.plain.End}, w.Err
		}
		p.plain.Feed(piece, true)
		if _, err := scanner.Write(piece); err != nil {
			return Frame{Kind: Text}, err
		}
		from += int64(len(piece))
	}
}

// Field returns a field of a JSON line: a string decoded, a number as written,
// or else nothing. A value longer than 256 bytes may be cut short. The bytes
// are untrusted, and valid until the Parser's next call.
func (p *Parser) Field(line Line, f *Frame, field Field) []byte {
	v, s := f.fields[field], &p.walker.Scanner
	if v.Kind == 0 {
		return nil
	}
	s.Window.Open(line.src)
	if v.Kind == '-' || v.Kind >= '0' && v.Kind <= '9' {
		return s.Window.Piece(v.Start, v.End, syntax.MaxPrefix)
	}
	return s.Prefix(v)
}

// ValidUTF8 reports whether p is valid UTF-8, as [unicode/utf8.Valid] does, but
// with vector instructions where there are any.
func ValidUTF8(p []byte) bool { return jsonstr.Valid(p) }

// AppendValid appends p to dst with U+FFFD in place of each byte that is not
// UTF-8, which JSON has no way to carry.
func AppendValid(dst, p []byte) []byte { return jsonstr.AppendRepaired(dst, p) }
