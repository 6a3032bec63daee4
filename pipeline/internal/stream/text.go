package stream

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"time"

	"centinela.example/centinela-pipe/frame"
)

// A textRun gathers consecutive lines of text into one result. The output's
// lock guards it.
type textRun struct {
	out   *output
	spool frame.Spool
	// lineStart is where the line that has not ended yet begins in the spool.
	lineStart int64
	// active is set from the first line that is not blank until a frame comes.
	// Blank lines alone, between frames, are no result.
	active   bool
	cut      bool // some of the run has been written
	repaired bool
	binary   bool // in text mode: some bytes are not UTF-8

	parser  *frame.Parser
	reading Reading
	mender  mender
	timer   *time.Timer
}

func (t *textRun) add(it *item) {
	o := t.out
	if o.config.Text {
		t.addWhole(it.data)
		return
	}
	line := it.line
	if it.data != nil {
		line = frame.LineOf(it.data)
	}
	if it.frame.Kind != frame.Blank {
		t.explain(it)
		t.active = true
	}
	if t.lineStart == t.spool.Size() && t.lineStart+line.Size() > o.config.MaxFrame {
		t.write(true)
	}
	t.repaired = t.repaired || it.repaired
	if _, err := line.WriteTo(t); err != nil {
		o.end(fmt.Errorf("reading a spooled line: %w", err))
	}
}

// explain says why a line is text, the first time that a cause starts a run.
// Causes that may have cost the user a frame are named inside a run too.
func (t *textRun) explain(it *item) {
	o, kind := t.out, it.frame.Kind
	unended := len(it.data) == 0 || it.data[len(it.data)-1] != '\n'
	var n *notice
	switch {
	case kind == frame.TooDeep:
		n = noticeTooDeep
	case kind == frame.Truncated && unended:
		n = noticeTruncated
	case t.active:
		return
	case kind == frame.Text:
		n = noticeNotJSON
	default:
		n = noticeInvalidJSON
	}
	if !o.noticed[n.code] {
		blank := it.data[:len(it.data)-len(bytes.TrimLeft(it.data, whiteSpace))]
		o.noticeOnce(n, o.lines+1+int64(bytes.Count(blank, []byte("\n"))))
	}
}

// Write appends text, as valid UTF-8. If the disk fails, the run is cut into
// results that fit in memory, and nothing is lost.
func (t *textRun) Write(p []byte) (int, error) {
	lines := bytes.Count(p, []byte("\n"))
	end := 0
	if lines > 0 {
		end = bytes.LastIndexByte(p, '\n') + 1
		t.append(p[:end])
		t.lineStart = t.spool.Size()
	}
	t.append(p[end:])
	t.out.lines += int64(lines)
	return len(p), nil
}

func (t *textRun) append(p []byte) {
	t.mender.dst, t.mender.mended = &t.spool, false
	if _, err := t.mender.Write(p); err != nil {
		t.out.noticeOnce(noticeTextCut, err)
		t.write(true)
		// A piece of a Line fits in an empty spool's memory, even when mended.
		_, err = t.mender.Write(p)
		t.out.check(err)
	}
	t.repaired = t.repaired || t.mender.mended
}

// addWhole appends to the one result of text mode, which is never cut or mended.
func (t *textRun) addWhole(p []byte) {
	if t.out.withheld {
		return
	}
	t.binary = t.binary || !frame.ValidUTF8(p)
	if _, err := t.spool.Write(p); err != nil {
		t.spool.Reset()
		t.out.withhold(err)
	}
}

// retract takes back the line that has not ended.
func (t *textRun) retract() { t.spool.Truncate(t.lineStart) }

// end closes the run, because something else has come.
func (t *textRun) end() {
	if !t.active && t.spool.Size() == 0 {
		return
	}
	switch {
	case t.active && t.spool.Size() > 0:
		t.write(false)
	case t.cut:
		t.reading.Discard()
	}
	t.spool.Reset()
	t.lineStart, t.active, t.cut, t.repaired = 0, false, false, false
}

// finish closes the run at the end of the input.
func (t *textRun) finish() {
	if !t.out.config.Text {
		t.end()
	} else if !t.out.withheld {
		t.writeWhole()
	}
}

// Tool and CallID implement Origin: text names neither.
func (*textRun) Tool() string   { return "" }
func (*textRun) CallID() string { return "" }

// scan scans what has been gathered. If more is set, matching carries on.
func (t *textRun) scan(more bool) (f frame.Frame, ok bool) {
	var err error
	if t.parser == nil {
		t.reading = t.out.config.Guard.NewReading()
		t.parser, err = frame.NewParser(t.out.config.Markers)
	}
	if err == nil {
		f, err = t.parser.ParseText(t.spool.Line(), t.reading, t.cut)
	}
	if err != nil {
		t.out.end(fmt.Errorf("reading spooled text: %w", err))
		return f, false
	}
	_, _, leaked := f.LiveMarker()
	t.reading.Finish(t, leaked, more)
	return f, true
}

// write delivers what has been gathered as one result.
func (t *textRun) write(more bool) {
	if t.spool.Size() == 0 || t.out.ended {
		return
	}
	if f, ok := t.scan(more); ok {
		t.out.result(t.parser, t.reading, t.spool.Line(), &f, t.repaired)
	}
	t.spool.Reset()
	t.lineStart, t.active, t.cut, t.repaired = 0, true, more, false
}

// writeWhole delivers the one result of text mode.
func (t *textRun) writeWhole() {
	o := t.out
	f, ok := t.scan(false)
	if !ok {
		return
	}
	report := t.reading.Record()
	if t.binary {
		o.notice(noticeBinary)
	}
	o.announce(report)
	w, vouch := o.frames, o.config.Guard.Vouch()
	if vouch != nil {
		w = bufio.NewWriter(io.MultiWriter(vouch, w))
	}
	o.check(t.parser.SpliceText(w, t.spool.Line(), &f, report.Warning))
	if vouch != nil && !o.ended {
		o.check(w.Flush())
		// Unvouched, the text is at worst wrapped again and reported.
		_ = vouch.Close()
	}
	writeLine(o.frames, "")
}

// awaitPause arranges for the run to be written if the input now rests.
func (t *textRun) awaitPause() {
	switch {
	case !t.active || t.spool.Size() == 0:
	case t.timer == nil:
		t.timer = time.AfterFunc(t.out.config.Pause, t.onPause)
	default:
		t.timer.Reset(t.out.config.Pause)
	}
}

func (t *textRun) onPause() {
	o := t.out
	defer o.recoverPanic()
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.ended || !t.active || o.in.issued.Load() != o.ticket {
		return // a batch that is on its way will set the timer again
	}
	if rested := o.in.resting(); rested < o.config.Pause {
		t.timer.Reset(o.config.Pause - rested)
		return
	}
	t.write(true)
	o.flush()
}

func (t *textRun) release() {
	if t.timer != nil {
		t.timer.Stop()
	}
	t.spool.Reset()
}
