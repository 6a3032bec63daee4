package stream

import (
	"bytes"
	"io"

	"centinela.example/centinela-pipe/frame"
)

// maxItems bounds what a worker keeps of a batch of tiny frames. With that many
// it waits for its turn and writes them.
const maxItems = 512

type itemKind uint8

const (
	resultItem  itemKind = iota // a frame, with a finding in the worker's reading
	textItem                    // text, or blank lines
	controlItem                 // a line from the host
	lostItem                    // a withheld line
)

// An item is a piece of a batch that is ready to be written.
type item struct {
	kind     itemKind
	repaired bool // it was not UTF-8
	retract  bool // of a lost line: its beginning has come as text
	line     frame.Line
	data     []byte // of text: the line's bytes, if they lie in the batch
	frame    frame.Frame
	err      error
}

// A worker reads, scans and writes batches, one at a time.
type worker struct {
	stream  *Stream
	parser  *frame.Parser
	reading Reading

	batch  *batch
	items  []item
	repair frame.Spool
	mender mender
	tools  map[string]string
}

func (w *worker) run() {
	in := &w.stream.in
	in.turn.Lock()
	held := true
	defer func() {
		if held {
			in.turn.Unlock()
		}
	}()
	var b batch
	buf := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buf)
	for in.next(&b, buf[:]) {
		if b.busy && !b.last && w.stream.addWorker() {
			held = false
			in.turn.Unlock()
		}
		w.process(&b)
		if !held {
			in.turn.Lock()
			held = true
		}
	}
}

func (w *worker) process(b *batch) {
	w.batch = b
	for _, p := range b.parts[:b.count] {
		switch p.kind {
		case wholeLines:
			w.lines(p.data)
		case spooledLine:
			w.line(p.spool.Line(), nil, false)
			w.commit(false)
			p.spool.Reset()
		case textPiece:
			w.text(p.data, frame.Text)
		case lostLine, lostText:
			w.items = append(w.items, item{kind: lostItem, retract: p.kind == lostText, err: p.err})
		}
	}
	w.commit(true)
}

// commit waits for the batch's turn and writes the items so far.
func (w *worker) commit(whole bool) {
	w.stream.out.commit(w, whole)
	w.items = w.items[:0]
}

func (w *worker) lines(data []byte) {
	maxFrame := w.stream.config.MaxFrame
	for len(data) > 0 {
		if len(w.items) >= maxItems {
			w.commit(false)
		}
		if n := plainLines(data[:min(int64(len(data)), maxFrame)]); n > 0 {
			kind := frame.Text
			if len(bytes.TrimLeft(data[:n], whiteSpace)) == 0 {
				kind = frame.Blank
			}
			w.text(data[:n], kind)
			data = data[n:]
			continue
		}
		line := data
		if end := bytes.IndexByte(data, '\n'); end >= 0 {
			line = data[:end+1]
		}
		data = data[len(line):]
		if int64(len(line)) > maxFrame && lineLength(line) > maxFrame {
			w.items = append(w.items, item{kind: lostItem, err: errTooLong})
			continue
		}
		if w.inText() && cannotMatter(line) {
			w.text(line, frame.Text)
			continue
		}
		w.line(frame.LineOf(line), line, false)
	}
}

// plainLines returns the length of the whole lines before the first brace,
// which need no parsing.
func plainLines(data []byte) int {
	if data[0] == '{' {
		return 0
	}
	if brace := bytes.IndexByte(data, '{'); brace >= 0 {
		data = data[:brace]
	}
	return bytes.LastIndexByte(data, '\n') + 1
}

// inText reports whether the last line was text, and not blank.
func (w *worker) inText() bool {
	n := len(w.items)
	return n > 0 && w.items[n-1].kind == textItem && w.items[n-1].frame.Kind != frame.Blank
}

// cannotMatter reports whether a line is plainly no object, and is too short and
// too complete for the reason to deserve a notice in the middle of a text.
func cannotMatter(line []byte) bool {
	const shallow = 1000
	return len(line) < shallow && line[len(line)-1] == '\n' && !bytes.HasSuffix(bytes.TrimRight(line, whiteSpace), []byte("}"))
}

// text adds text that lies in the batch. Lines that follow other text join its
// item, unless they have a notice of their own to give.
func (w *worker) text(data []byte, kind frame.Kind) {
	if n := len(w.items); n > 0 && kind != frame.TooDeep && data[len(data)-1] == '\n' {
		last := &w.items[n-1]
		adjacent := cap(last.data)-len(last.data) == cap(data)
		if adjacent && (last.frame.Kind != frame.Blank || kind == frame.Blank) {
			last.data = last.data[:len(last.data)+len(data)]
			return
		}
	}
	w.items = append(w.items, item{kind: textItem, data: data, frame: frame.Frame{Kind: kind}})
}

// line parses and scans one line. data is its bytes, if they lie in the batch.
func (w *worker) line(line frame.Line, data []byte, repaired bool) {
	if w.stream.config.Host && mayBeControl(data) {
		// A first look keeps the user's own words away from the scanner, and so
		// from a gateway.
		if f, err := w.parser.Parse(line, io.Discard); err == nil && controlType(w.parser, line, &f) != "" {
			w.items = append(w.items, item{kind: controlItem, line: line, frame: f})
			return
		}
	}
	// Building an item elsewhere and copying it would stall.
	w.items = append(w.items, item{})
	it := &w.items[len(w.items)-1]
	var err error
	if it.frame, err = w.parser.Parse(line, w.reading); err == nil && it.frame.IsJSON() {
		it.kind, it.line, it.repaired = resultItem, line, repaired
		_, _, leaked := it.frame.LiveMarker()
		w.reading.Finish(w, leaked, false)
		return
	}
	f := it.frame
	w.items = w.items[:len(w.items)-1]
	w.reading.Discard()
	switch {
	case err != nil:
		w.items = append(w.items, item{kind: lostItem, err: err})
	case f.Kind == frame.InvalidUTF8 && !repaired:
		w.repairLine(line)
	case data != nil:
		w.text(data, f.Kind)
	default:
		w.items = append(w.items, item{kind: textItem, line: line, frame: f, repaired: repaired})
	}
}

// repairLine gives a line that is not UTF-8 a second chance to be a frame.
func (w *worker) repairLine(line frame.Line) {
	defer w.repair.Reset()
	w.mender.dst = &w.repair
	if _, err := line.WriteTo(&w.mender); err != nil {
		w.items = append(w.items, item{kind: lostItem, err: err})
		return
	}
	w.line(w.repair.Line(), nil, true)
	w.commit(false)
}

// Tool implements Origin for the newest item. A stream names few tools, so they
// are remembered and cost no allocation.
func (w *worker) Tool() string {
	const maxTools = 1024
	name := w.field(frame.FieldTool)
	tool, known := w.tools[string(name)]
	if !known {
		if w.tools == nil || len(w.tools) == maxTools {
			w.tools = map[string]string{}
		}
		tool = string(name)
		w.tools[tool] = tool
	}
	return tool
}

// CallID implements Origin for the newest item.
func (w *worker) CallID() string { return string(w.field(frame.FieldID)) }

func (w *worker) field(field frame.Field) []byte {
	it := &w.items[len(w.items)-1]
	return w.parser.Field(it.line, &it.frame, field)
}

// A mender passes text on as valid UTF-8. Writes must not split characters.
type mender struct {
	dst     io.Writer
	mended  bool
	scratch []byte
}

func (m *mender) Write(p []byte) (int, error) {
	valid := p
	if !frame.ValidUTF8(p) {
		m.scratch = frame.AppendValid(m.scratch[:0], p)
		valid, m.mended = m.scratch, true
	}
	if _, err := m.dst.Write(valid); err != nil {
		return 0, err
	}
	return len(p), nil
}
