package stream

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"centinela.example/centinela-pipe/frame"
)

// outputSize holds a usual batch with its markers, to go in one write.
const outputSize = readSize + readSize/2

// An output records and writes batches in the order of their tickets.
type output struct {
	config *Config
	in     *input
	done   chan struct{} // closed when err is final and nothing more will be written

	// mu guards everything but the posted events.
	mu     sync.Mutex
	turn   sync.Cond
	ticket uint64
	ended  bool
	err    error

	compressor frame.Writer
	frames     *bufio.Writer
	events     *bufio.Writer // the same as frames, unless they have been moved
	alerts     *bufio.Writer

	text       textRun
	lines      int64 // line ends passed so far
	noticed    map[string]bool
	withheld   bool
	annotation []byte

	postedMu  sync.Mutex
	posted    []posted
	anyPosted atomic.Bool
}

type posted struct {
	event []byte
	alert string
}

func (o *output) init(dst io.Writer, config *Config, in *input) (err error) {
	o.config, o.in, dst = config, in, tunedWriter(dst)
	o.done, o.turn.L, o.noticed = make(chan struct{}), &o.mu, map[string]bool{}
	if config.Compression != "" {
		if o.compressor, err = frame.NewWriter(dst, config.Compression); err != nil {
			return err
		}
		dst = o.compressor
	}
	if o.alerts = bufio.NewWriterSize(io.Discard, 1); config.Alerts != nil {
		o.alerts = bufio.NewWriter(config.Alerts)
	}
	o.frames = writers.Get().(*bufio.Writer)
	if config.Events == nil {
		o.frames.Reset(dst)
		o.events = o.frames
	} else {
		o.events = bufio.NewWriter(config.Events)
		o.frames.Reset(eventsFirst{o.events, dst})
	}
	o.text.out = o
	return nil
}

// eventsFirst keeps a taint event ahead of its frame when they go separate ways.
type eventsFirst struct {
	events *bufio.Writer
	frames io.Writer
}

func (e eventsFirst) Write(p []byte) (int, error) {
	if err := e.events.Flush(); err != nil {
		return 0, err
	}
	return e.frames.Write(p)
}

func (o *output) begin(opening []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.event(opening)
	if o.config.Text {
		writeLine(o.frames, o.config.Rule)
	}
	o.flush()
}

// commit writes a worker's items once it is their batch's turn. If whole is
// set, they are the batch's last, and the turn passes on.
func (o *output) commit(w *worker, whole bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	b := w.batch
	for o.ticket != b.ticket && !o.ended {
		o.turn.Wait()
	}
	if b.utf16 && !o.ended {
		o.noticeOnce(noticeUTF16)
	}
	for i := 0; i < len(w.items) && !o.ended; i++ {
		o.write(w, &w.items[i])
	}
	if o.ended || !whole {
		return
	}
	if b.last {
		o.finish(b.err)
		return
	}
	o.flush()
	o.text.awaitPause()
	o.ticket++
	o.turn.Broadcast()
}

func (o *output) write(w *worker, it *item) {
	if it.kind == textItem {
		o.text.add(it)
		return
	}
	if it.retract {
		o.text.retract()
	}
	if o.text.end(); o.ended {
		return
	}
	switch it.kind {
	case resultItem:
		o.result(w.parser, w.reading, it.line, &it.frame, it.repaired)
	case controlItem:
		o.control(w.parser, it)
	default:
		o.withhold(it.err)
	}
	o.lines++
}

// result records a scanned result, and writes its events and then itself.
func (o *output) result(parser *frame.Parser, reading Reading, line frame.Line, f *frame.Frame, repaired bool) {
	report := reading.Record()
	if repaired {
		o.noticeOnce(noticeInvalidUTF8, report.Seq)
	}
	if f.HasMedia() {
		o.noticeOnce(noticeUnscanned, report.Seq)
	}
	o.announce(report)
	var err error
	if o.annotation, err = annotate(o.annotation[:0], parser, line, f, report, repaired); err == nil {
		err = parser.Splice(o.frames, line, f, report.Warning, o.annotation)
	}
	o.check(err)
}

func (o *output) announce(report *Report) {
	o.writePosted()
	for _, event := range report.Events {
		o.event(event)
	}
	o.alert(report.Alert)
}

// withhold reports a line that can't be delivered, and taints.
func (o *output) withhold(cause error) {
	report := o.config.Guard.Withheld()
	var message string
	switch {
	case !errors.Is(cause, errTooLong):
		message = o.notice(noticeSpoolFailed, report.Seq, cause)
	case o.config.Text:
		message = o.notice(noticeTextTooLong, o.config.MaxFrame)
	default:
		message = o.notice(noticeLineTooLong, o.lines+1, o.config.MaxFrame)
	}
	report.Alert = alertPrefix + message
	o.announce(report)
	if o.withheld = true; o.config.Text {
		writeLine(o.frames, report.Alert)
	}
}

// finish ends the stream after its last batch.
func (o *output) finish(cause error) {
	if o.text.finish(); o.ended {
		return
	}
	switch {
	case errors.As(cause, new(interrupted)):
		o.notice(noticeInterrupted)
		cause = fmt.Errorf("stopped before the end of the input: %w", cause)
	case cause != nil:
		o.notice(noticeInputFailed, cause)
		cause = fmt.Errorf("reading the input: %w", cause)
	case o.withheld:
		cause = ErrWithheld
	}
	o.flush()
	o.config.Guard.Settle()
	if o.flush(); o.compressor != nil && !o.ended {
		o.check(o.compressor.Close())
	}
	o.end(cause)
}

// flush sends on all that has been written.
func (o *output) flush() {
	if o.ended {
		return
	}
	o.writePosted()
	_ = o.alerts.Flush() // a closed standard error must not stop the results
	if o.events != o.frames {
		if err := o.events.Flush(); err != nil {
			o.end(fmt.Errorf("writing the events: %w", err))
			return
		}
	}
	err := o.frames.Flush()
	if err == nil && o.compressor != nil {
		err = o.compressor.Flush()
	}
	o.check(err)
}

// check ends the stream if writing failed.
func (o *output) check(err error) {
	if err != nil {
		o.end(fmt.Errorf("writing the output: %w; the rest of the input was not delivered", err))
	}
}

func (o *output) end(err error) {
	if o.ended {
		return
	}
	o.ended, o.err = true, err
	_ = o.alerts.Flush()
	o.text.release()
	o.turn.Broadcast()
	close(o.done)
}

// release gives back the buffer of a stream that has ended.
func (o *output) release() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.frames.Reset(nil)
	writers.Put(o.frames)
}

// fail ends the stream from outside.
func (o *output) fail(err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.end(err)
}

// recoverPanic, deferred, ends the stream with an error where a panic would have
// ended the caller's process.
func (o *output) recoverPanic() {
	if p := recover(); p != nil {
		o.fail(fmt.Errorf("internal error, please report it: %v\n%s", p, debug.Stack()))
	}
}

// Errors of a bufio.Writer come back at its Flush.

func writeLine(w *bufio.Writer, line string) {
	_, _ = w.WriteString(line)
	_ = w.WriteByte('\n')
}

func (o *output) event(event []byte) { writeLine(o.events, string(event)) }

func (o *output) alert(line string) {
	if line != "" {
		writeLine(o.alerts, line)
	}
}

// post queues an event. Whoever posts may be holding up the writer, so it does
// not wait for mu.
func (o *output) post(event []byte, alert string) {
	o.postedMu.Lock()
	o.posted = append(o.posted, posted{event, alert})
	waiting := o.anyPosted.Swap(true)
	o.postedMu.Unlock()
	if !waiting {
		go func() {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.flush()
		}()
	}
}

func (o *output) writePosted() {
	if !o.anyPosted.Load() {
		return
	}
	o.postedMu.Lock()
	queue := o.posted
	o.posted = nil
	o.anyPosted.Store(false)
	o.postedMu.Unlock()
	for _, p := range queue {
		o.event(p.event)
		o.alert(p.alert)
	}
}
