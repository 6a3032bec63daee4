package frame

import (
	"bufio"
	"bytes"
	"cmp"
	"math"

	"centinela.example/centinela-pipe/frame/internal/jsonstr"
	"centinela.example/centinela-pipe/frame/internal/marker"
	"centinela.example/centinela-pipe/frame/internal/shape"
	"centinela.example/centinela-pipe/frame/internal/window"
)

const annotationName = `,"centinela":`

// Splice writes line to w as one line of NDJSON, with each text wrapped and each
// live marker defused. A warning, if any, goes before the first opening marker.
// The annotation, which is JSON, becomes the member "centinela".
//
// f is from Parse, if the line is JSON, or else from ParseText; the text must
// then be valid UTF-8.
func (p *Parser) Splice(w *bufio.Writer, line Line, f *Frame, warning string, annotation []byte) error {
	s := &p.splicer
	if f.Kind == Result && f.texts == 1 && f.edit.Op == shape.WrapString &&
		f.markerEnd == 0 && !f.sawCR && warning == "" && line.src.File == nil {
		// The usual frame is three copies, straight into w's buffer if they fit.
		data, first, last := line.src.Mem, f.edit.Start+1, f.edit.End-1
		if out := w.AvailableBuffer(); len(data)+len(s.open)+len(s.close)+len(annotationName)+len(annotation)+1 <= cap(out) {
			out = append(append(out, data[f.start:first]...), s.open...)
			out = append(append(out, data[first:last]...), s.close...)
			out = append(append(out, data[last:f.end-1]...), annotationName...)
			_, err := w.Write(append(append(out, annotation...), "}\n"...))
			return err
		}
	}
	s.start(w, line, f, warning)
	var walkErr error
	if f.Kind != Result {
		s.put(`{"content":`)
		s.quote(f.end)
	} else {
		switch {
		case f.texts > 1 || f.labels && warning != "":
			p.walk(line, f, s)
			walkErr = p.walker.Scanner.Window.Err
		case f.texts == 1 || warning != "":
			if f.edit.Op == shape.AddContent {
				s.copyTo(f.end-1, asJSON)
			}
			s.Wrap(f.edit)
		}
		s.copyTo(f.end-1, asJSON)
	}
	s.put(annotationName)
	s.write(annotation)
	s.put("}\n")
	return cmp.Or(s.err, walkErr, s.readErr())
}

// SpliceText writes line to w as plain wrapped text, byte for byte but for live
// markers, and ends with the closing marker. f is from ParseText.
func (p *Parser) SpliceText(w *bufio.Writer, line Line, f *Frame, warning string) error {
	s := &p.splicer
	s.start(w, line, f, "")
	if warning != "" {
		s.put(warning + "\n")
	}
	s.put(s.markers.Open + "\n")
	s.copyTo(f.end, asText)
	s.put("\n" + s.markers.Close)
	return cmp.Or(s.err, s.readErr())
}

// A splicer copies a line to the output from left to right, with insertions.
type splicer struct {
	markers     Markers
	secret      *marker.Secret
	open, close string // escaped, each with its newline

	w       *bufio.Writer
	err     error
	window  window.Window
	offset  int64 // all before it has been written
	sawCR   bool
	warning string // not written yet
	flagged bool
	scratch []byte

	// The next live marker. liveStart is beyond any line when there is none.
	cursor             marker.Cursor
	liveStart, liveEnd int64
	liveLength         int
}

func (s *splicer) init(m Markers, secret *marker.Secret) {
	s.markers, s.secret = m, secret
	s.open = string(jsonstr.AppendEscaped(nil, []byte(m.Open+"\n")))
	s.close = string(jsonstr.AppendEscaped(nil, []byte("\n"+m.Close)))
}

func (s *splicer) start(w *bufio.Writer, line Line, f *Frame, warning string) {
	s.window.Open(line.src)
	s.w, s.err, s.offset, s.sawCR, s.warning = w, nil, f.start, f.sawCR, warning
	s.flagged, s.liveStart, s.cursor.Window.Err = warning != "", math.MaxInt64, nil
	if f.markerEnd == 0 {
		return
	}
	if f.markerStart < 0 {
		s.cursor.Open(s.secret, line.src, f.markerEnd, false)
		s.liveStart, s.liveEnd, s.liveLength = 0, f.markerEnd, int(min(f.markerEnd, secretLen))
		return
	}
	s.cursor.Open(s.secret, line.src, 0, f.IsJSON())
	s.nextLive()
}

func (s *splicer) nextLive() {
	var ok bool
	if s.liveStart, s.liveEnd, ok = s.cursor.Next(); !ok {
		s.liveStart = math.MaxInt64
	}
	s.liveLength = secretLen
}

func (s *splicer) readErr() error { return cmp.Or(s.window.Err, s.cursor.Window.Err) }

// A bufio.Writer repeats its first error, so the last one stands for all.
func (s *splicer) put(text string) { _, s.err = s.w.WriteString(text) }
func (s *splicer) write(p []byte)  { _, s.err = s.w.Write(p) }

// Media implements shape.Visitor: media pass as they are.
func (*splicer) Media(int64, string) {}

// Wrap implements shape.Visitor by copying up to the end of an edit.
func (s *splicer) Wrap(e shape.Edit) {
	switch e.Op {
	case shape.WrapLabel:
		if s.flagged {
			s.Wrap(shape.Edit{Value: e.Value, Op: shape.WrapString})
		}
	case shape.WrapString:
		s.copyTo(e.Start+1, asJSON)
		s.opening()
		s.copyTo(e.End-1, asJSON)
		s.put(s.close)
	case shape.WrapJSON:
		s.copyTo(e.Start, asJSON)
		s.quote(e.End)
	case shape.WrapOutput:
		s.copyTo(e.Start, asJSON)
		s.put(`{"output":`)
		s.quote(e.End)
		s.put(`}`)
	case shape.AddTextBlock:
		s.addBlock(e, "text")
	case shape.AddInputBlock:
		s.addBlock(e, "input_text")
	case shape.AddContent:
		s.put(`,"content":`)
		s.quote(s.offset)
	}
}

// addBlock starts an array with a text block that holds the warning.
func (s *splicer) addBlock(array shape.Edit, blockType string) {
	s.copyTo(array.Start+1, asJSON)
	s.put(`{"type":"` + blockType + `","text":`)
	s.quote(s.offset)
	s.put(`}`)
	for from := s.offset; ; {
		p := s.window.Piece(from, array.End-1, window.Size)
		if len(p) == 0 {
			return
		}
		if len(bytes.TrimSpace(p)) > 0 {
			s.put(",")
			return
		}
		from += int64(len(p))
	}
}

func (s *splicer) opening() {
	if s.warning != "" {
		s.scratch = jsonstr.AppendEscaped(s.scratch[:0], []byte(s.warning+"\n"))
		s.write(s.scratch)
		s.warning = ""
	}
	s.put(s.open)
}

// quote writes the line up to offset end as a wrapped JSON string.
func (s *splicer) quote(end int64) {
	s.put(`"`)
	s.opening()
	s.copyTo(end, asString)
	s.put(s.close)
	s.put(`"`)
}

// A mode is what copied bytes become.
type mode uint8

const (
	asText   mode = iota // themselves
	asJSON               // themselves, on one line
	asString             // the inside of a JSON string
)

// copyTo copies the line up to offset end, defusing on the way. A marker lies
// within a string, and so never across the edge of an edit.
func (s *splicer) copyTo(end int64, m mode) {
	for s.liveStart < end {
		s.copyPlain(s.liveStart, m)
		s.put(s.markers.Defused[secretLen-s.liveLength:])
		s.offset = s.liveEnd
		s.nextLive()
	}
	s.copyPlain(end, m)
}

func (s *splicer) copyPlain(end int64, m mode) {
	limit := math.MaxInt
	if m == asString || s.sawCR {
		limit = 4 << 10 // keeps the scratch buffer in the first-level cache
	}
	for s.offset < end {
		p := s.window.Piece(s.offset, end, limit)
		if len(p) == 0 {
			return
		}
		s.offset += int64(len(p))
		switch {
		case m == asString:
			s.scratch = jsonstr.AppendEscaped(s.scratch[:0], p)
			p = s.scratch
		case m == asJSON && s.sawCR:
			// Many readers end a line at a carriage return, and would take an
			// object nested between two of them for an event.
			s.scratch = append(s.scratch[:0], p...)
			p = s.scratch
			for i, c := range p {
				if c == '\r' {
					p[i] = ' '
				}
			}
		}
		s.write(p)
	}
}
