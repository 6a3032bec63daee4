package stream

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"centinela.example/centinela-pipe/frame"
)

const (
	// bufferSize is each worker's buffer. A longer line is spooled.
	bufferSize = 512 << 10
	// readSize keeps a batch in the second-level cache from reading to writing.
	readSize = 128 << 10
	// busySize is the size of batch from which it pays to wake another core.
	busySize = 32 << 10
)

// A batch is a stretch of the input. Its bytes lie in the buffer of the worker
// that read it.
type batch struct {
	ticket uint64
	// A batch has at most the end of an earlier line, whole lines, and the
	// beginning of another.
	parts [3]part
	count int
	busy  bool
	utf16 bool
	// last is set at the end of the input, and err if that came too soon.
	last bool
	err  error
}

func (b *batch) add(p part) {
	b.parts[b.count] = p
	b.count++
	b.busy = b.busy || p.kind == wholeLines && len(p.data) >= busySize || p.kind == spooledLine
}

// interrupted is the error of a stream whose context ended.
type interrupted struct{ error }

func (e interrupted) Unwrap() error { return e.error }

// An input hands out batches in order.
type input struct {
	// turn is held by the one worker that may call next.
	turn sync.Mutex
	src  *frame.Reader

	// mu guards what follows. It is let go while a Read blocks, so that the
	// stream can be ended then.
	mu       sync.Mutex
	splitter splitter
	carry    []byte // read, but in no batch yet; it lies in some worker's buffer
	stopped  bool

	issued atomic.Uint64 // tickets
	// waitingSince is when the pending Read began, counted from epoch; else 0.
	waitingSince atomic.Int64
	epoch        time.Time
}

func (in *input) init(src io.Reader, config *Config) {
	in.src, in.epoch = frame.NewReader(tunedReader(src)), time.Now()
	in.splitter.init(config)
}

// next reads into buf until it has a batch. It fails once the stream has ended.
func (in *input) next(b *batch, buf []byte) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	*b = batch{}
	for b.count == 0 && !b.last && !in.stopped {
		old := len(in.carry)
		if old > 0 && &in.carry[0] != &buf[0] {
			copy(buf, in.carry)
		}
		in.carry = buf[:old]
		n, err := in.read(buf[old:min(old+readSize, len(buf))])
		if in.stopped {
			break
		}
		if b.last = err != nil; !errors.Is(err, io.EOF) {
			b.err = err
		}
		in.carry = in.splitter.split(b, buf[:old+n], old)
	}
	if in.stopped {
		return false
	}
	b.ticket, b.utf16, in.stopped = in.issued.Add(1)-1, in.src.UTF16(), b.last
	return true
}

func (in *input) read(p []byte) (int, error) {
	in.waitingSince.Store(int64(time.Since(in.epoch)) + 1)
	in.mu.Unlock()
	defer in.mu.Lock()
	defer in.waitingSince.Store(0)
	return in.src.Read(p)
}

// resting returns how long the pending Read has waited.
func (in *input) resting() time.Duration {
	since := in.waitingSince.Load()
	if since == 0 {
		return 0
	}
	return time.Since(in.epoch) - time.Duration(since)
}

// interrupt ends the input here, and returns the last batch unless that has
// been handed out already. A pending Read writes only beyond the batch's bytes.
func (in *input) interrupt(cause error) (b batch, ok bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.stopped {
		return b, false
	}
	in.stopped = true
	b = batch{ticket: in.issued.Add(1) - 1, last: true, err: interrupted{cause}}
	in.splitter.split(&b, bytes.Clone(in.carry), 0)
	return b, true
}

// stop makes the workers leave.
func (in *input) stop() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.stopped = true
	in.splitter.dropSpool()
}
