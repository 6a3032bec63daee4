package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"centinela.example/centinela-pipe/frame"
	"centinela.example/centinela-pipe/pipeline/internal/stream"
)

// DefaultMaxFrame is the longest line that [Session.Pipe] delivers unless told
// otherwise.
const DefaultMaxFrame = 256 << 20

// DefaultJobs is how many cores [Session.Pipe] scans on unless told otherwise: as
// many as keep the program within 32 MiB on ordinary input.
const DefaultJobs = 2

// textPause is how long the input must rest before lines of text are written.
const textPause = 200 * time.Millisecond

// ErrWithheld is returned by [Session.Pipe] when it has carried the stream to its
// end, but had to withhold part of it. A notice has said which part, and why.
var ErrWithheld = stream.ErrWithheld

// PipeOptions adjust [Session.Pipe]. The zero value reads and writes NDJSON.
type PipeOptions struct {
	// Text takes the whole input as one result, and writes the rule and then plain
	// wrapped text. Events then go only to Events.
	Text bool
	// Host says that the input is written by the agent's own program, and gives
	// its user_turn, reasoning, tool_call and answer lines their meaning. Never set
	// it for a tool's raw output, which could then clear a taint.
	Host bool
	// Questions, with Host, follows each decision to confirm with a
	// centinela.question line. That quotes untrusted text: keep it from the agent.
	Questions bool
	// MaxFrame is the longest line delivered, in bytes. 0 means DefaultMaxFrame.
	MaxFrame int64
	// Jobs is the most cores to scan on, within GOMAXPROCS, and one fewer for zstd
	// input. Each takes up to 4 MiB. The output does not depend on it. 0 means
	// DefaultJobs.
	Jobs int
	// Compress compresses the output. Compressed input is always recognised.
	Compress frame.Compression
	// Events, if set, takes the events instead of the output. Decisions go to both.
	Events io.Writer
	// Alerts, if set, takes a line for the human about each flagged result.
	Alerts io.Writer
}

// Pipe copies tool results from src to dst, each one scanned, wrapped and
// annotated, until src ends. A frame is written as soon as its line is complete,
// and after any taint that it causes has been recorded. Memory does not depend
// on the input: a long line waits in a temporary file. docs/pipe.md gives the
// formats.
//
// What is found in the results is never an error. When ctx ends, Pipe delivers
// what it has read and returns an error that wraps the cause. After that, or a
// failure to write, one Read of src may still be pending.
func (s *Session) Pipe(ctx context.Context, dst io.Writer, src io.Reader, opts PipeOptions) error {
	if opts.Text && opts.Host {
		return errors.New("pipeline: Text and Host exclude each other")
	}
	if opts.MaxFrame < 0 {
		return errors.New("pipeline: MaxFrame is negative")
	}
	if opts.Jobs < 0 {
		return errors.New("pipeline: Jobs is negative")
	}
	if opts.Text && opts.Events == nil {
		opts.Events = io.Discard
	}
	opening, closing := s.Markers()
	_, inMemory := src.(*bytes.Reader)
	config := stream.Config{
		Guard:       &pipeGuard{session: s, host: opts.Host, questions: opts.Questions},
		Markers:     frame.Markers{Open: opening, Close: closing, Secret: s.needle(), Defused: defused},
		Rule:        s.Rule(),
		Spanish:     s.spanish(),
		Text:        opts.Text,
		Host:        opts.Host,
		InMemory:    inMemory,
		Workers:     cmp.Or(opts.Jobs, DefaultJobs),
		MaxFrame:    cmp.Or(opts.MaxFrame, DefaultMaxFrame),
		Compression: opts.Compress,
		Pause:       textPause,
		Events:      opts.Events,
		Alerts:      opts.Alerts,
	}
	if s.Disabled() {
		return stream.Bypass(ctx, dst, src, config)
	}
	run, err := stream.New(dst, src, config)
	if err != nil {
		return err
	}
	defer s.listen(func(e Event) { run.Post(encodeEvent(e), "") })()
	return run.Run(ctx, s.sessionEvent())
}

// sessionEvent is the first line of the output.
func (s *Session) sessionEvent() []byte {
	opening, closing := s.Markers()
	event := []byte(`{"type":"centinela.session","v":1`)
	for _, member := range [][2]string{{"open", opening}, {"close", closing}, {"rule", s.Rule()}} {
		event, _ = jsontext.AppendQuote(append(event, `,"`+member[0]+`":`...), member[1]) // all are valid UTF-8
	}
	event = strconv.AppendFloat(append(event, `,"threshold":`...), s.Threshold(), 'f', -1, 64)
	return append(event, '}')
}
