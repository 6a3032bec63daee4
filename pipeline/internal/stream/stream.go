// Package stream carries tool results from an input to an output: it splits the
// input into lines, has them scanned, and writes them wrapped and in order.
//
// Workers take turns. One reads a batch of lines and draws a ticket, parses and
// scans the batch, and when its ticket comes up records and writes it. While
// input trickles, one worker does everything and wakes nobody, so a lone frame
// waits for nothing. When a read comes back large, the worker lets the next one
// read while it scans. A batch stays on the core that read it, and memory is
// bounded by the number of workers.
package stream

import (
	"bufio"
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"time"

	"centinela.example/centinela-pipe/frame"
)

// ErrWithheld is returned at the end of a stream of which something was withheld.
var ErrWithheld = errors.New("part of the input was withheld")

// Config is how to run a stream.
type Config struct {
	Guard   Guard
	Markers frame.Markers
	Rule    string // printed first in text mode
	Spanish bool

	Text, Host  bool
	InMemory    bool // the input is all there already
	Workers     int  // at most
	MaxFrame    int64
	Compression frame.Compression
	// Pause is how long the input must rest before plain text is written.
	Pause time.Duration

	// Events takes the events, if they are not to go to the output, and Alerts
	// the lines for the human.
	Events, Alerts io.Writer
}

// A gateway runs a short stream for each request, and would spend more on fresh
// buffers than on scanning.
var (
	buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}
	parsers = sync.Pool{New: func() any { return new(frame.Parser) }}
	writers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, outputSize) }}
)

// A Stream is one run from an input to an output.
type Stream struct {
	config Config
	in     input
	out    output
	// workers counts those started. The input's turn guards it.
	workers int
}

// New prepares a stream.
func New(dst io.Writer, src io.Reader, config Config) (*Stream, error) {
	s := &Stream{config: config}
	s.in.init(src, &s.config)
	if err := s.out.init(dst, &s.config, &s.in); err != nil {
		return nil, err
	}
	return s, nil
}

// Run writes the opening event and then carries the stream to its end. When ctx
// ends, what has been read is still delivered. Run may then return while a Read
// of the input is pending; nothing is written afterwards.
func (s *Stream) Run(ctx context.Context, opening []byte) error {
	s.out.begin(opening)
	if s.config.InMemory && ctx.Done() == nil {
		// Nothing can block or interrupt a Read, so a short run needs no goroutine.
		s.workers++
		s.work((*worker).run)
	} else {
		s.startWorker()
	}
	select {
	case <-s.out.done:
	case <-ctx.Done():
		if last, ok := s.in.interrupt(context.Cause(ctx)); ok {
			s.work(func(w *worker) { w.process(&last) })
		}
		<-s.out.done
	}
	s.in.stop()
	s.out.release()
	return s.out.err
}

// Post writes an event that comes from outside the stream, as soon as no frame
// is being written. It does not block.
func (s *Stream) Post(event []byte, alert string) { s.out.post(event, alert) }

func (s *Stream) startWorker() {
	s.workers++
	go s.work((*worker).run)
}

// addWorker starts another worker if there is a core and memory for it, and
// reports whether there are several.
func (s *Stream) addWorker() bool {
	most := s.config.Workers
	if s.in.src.Compression() == frame.Zstd {
		most-- // its window takes a worker's memory
	}
	if s.workers < most && s.workers < runtime.GOMAXPROCS(0) {
		s.startWorker()
	}
	return s.workers > 1
}

// work runs job with a new worker.
func (s *Stream) work(job func(*worker)) {
	defer s.out.recoverPanic()
	parser := parsers.Get().(*frame.Parser)
	if err := parser.Reset(s.config.Markers); err != nil {
		s.out.fail(err)
		return
	}
	w := &worker{stream: s, parser: parser, reading: s.config.Guard.NewReading()}
	job(w)
	w.reading.Release()
	parsers.Put(parser)
}
