package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"centinela.example/centinela-pipe/frame"
	"centinela.example/centinela-pipe/pipeline"
)

func init() {
	register(command{
		name:    defaultCommand,
		summary: "Wrap and scan the tool results on standard input (the default).",
		examples: `
# Guard NDJSON tool results on their way to an agent.
tool | centinela-pipe | agent

# Guard one page, as plain text.
curl -s https://docs.example/page | centinela-pipe --text

# Be stricter, warn in Spanish, and keep the events apart.
tool | centinela-pipe --threshold 0.5 --lang es --events events.ndjson | agent

# Let a page read here gate a command somewhere else.
tool | centinela-pipe --session work | agent

# Scan a compressed log of results.
centinela-pipe --compress zstd < results.ndjson.gz > guarded.ndjson.zst`,
		grammar: func() any { return new(pipeCommand) },
	})
}

type pipeCommand struct {
	Text     bool            `xor:"mode" help:"Take all the input as one result, and write plain text."`
	Host     bool            `xor:"mode" help:"The agent's own program writes the input: answer its tool_call lines."`
	Events   string          `placeholder:"FILE" help:"Append the events to FILE instead of standard output."`
	MaxFrame byteSize        `placeholder:"SIZE" help:"Withhold a line longer than this, such as 1000000 or 64MiB (default 256MiB)."`
	Compress compressionFlag `placeholder:"FORMAT" help:"Compress the output: zstd (if no format is given) or gzip."`

	sessionFlags `embed:""`
}

// stopGrace is how long an interrupted pipe waits for a stalled reader.
const stopGrace = 5 * time.Second

func (c *pipeCommand) Run(a *app) (err error) {
	c.VouchTools = c.Host
	remote := false
	session, err := c.open(a, func(o *pipeline.Options) { remote = o.Remote != nil })
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, session.Close()) }()

	opts := pipeline.PipeOptions{
		Text:     c.Text,
		Host:     c.Host,
		MaxFrame: int64(c.MaxFrame),
		Compress: frame.Compression(c.Compress),
		Alerts:   a.stderr,
	}
	if c.Text {
		opts.Events = a.stderr
	}
	if c.Events != "" {
		file, openErr := os.OpenFile(c.Events, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if openErr != nil {
			return fmt.Errorf("--events: %w", openErr)
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		opts.Events = file
	}
	limitMemory(remote)
	if isTerminal(a.stdin) && !session.Disabled() {
		fmt.Fprintf(a.stderr, "%s: %s\n", programName, inLang(session.Lang(),
			"reading from the terminal. Pipe a tool's output in, or see --help.",
			"leyendo de la terminal. Envíale por una tubería la salida de una herramienta, o consulta --help."))
	}

	ctx, stop := untilSignal(a.stderr)
	defer stop()
	err = session.Pipe(ctx, a.stdout, a.stdin, opts)
	if errors.Is(err, pipeline.ErrWithheld) {
		return exitStatus(statusFailure) // each case has had its line on standard error
	}
	return err
}

// isTerminal reports whether r is a device other than the null one.
func isTerminal(r io.Reader) bool {
	file, ok := r.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	null, _ := os.Stat(os.DevNull)
	return err == nil && info.Mode()&os.ModeCharDevice != 0 && !os.SameFile(info, null)
}

// limitMemory makes the collector work harder before the process outgrows
// 32 MiB, of which the program's own pages can take half.
func limitMemory(remote bool) {
	const (
		streamMemory = 12 << 20
		remoteMemory = 32 << 20 // the gateway client's queue
		streamCores  = 2        // as many as it scans on
	)
	// The runtime keeps caches and a collector's thread for every core that it may use.
	if !remote && runtime.GOMAXPROCS(0) > streamCores {
		runtime.GOMAXPROCS(streamCores)
	}
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	// What is in use by now, such as the user's rules, comes on top.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	limit := int64(stats.HeapAlloc) + streamMemory
	if remote {
		limit += remoteMemory
	}
	debug.SetMemoryLimit(limit)
}

// untilSignal returns a context that ends at SIGINT or SIGTERM. If the output is
// then stalled, the process ends all the same.
func untilSignal(stderr io.Writer) (context.Context, func()) {
	// A closed standard output is then an error to report, not a silent death.
	signal.Ignore(syscall.SIGPIPE)
	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	cancelExit := context.AfterFunc(ctx, func() {
		release() // a second signal kills at once
		time.Sleep(stopGrace)
		fmt.Fprintf(stderr, "%s: stopped while nothing was reading the output; its last line may be cut short\n", programName)
		os.Exit(statusFailure)
	})
	return ctx, func() {
		cancelExit()
		release()
	}
}
