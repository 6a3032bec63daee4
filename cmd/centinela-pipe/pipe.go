package main

import (
	"cmp"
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
		name:      defaultCommand,
		summary:   "Wrap and scan the tool results on standard input (the default).",
		summaryES: "Analiza y pone entre marcadores los resultados que llegan por la entrada estándar (comando por defecto).",
		examples: `
# Guard NDJSON tool results on their way to an agent.
#es Proteger a un agente de los resultados NDJSON de una herramienta.
tool | centinela-pipe | agent

# Guard one page, as plain text.
#es Analizar una sola página, como texto.
curl -s https://docs.example/page | centinela-pipe --text

# Be stricter, warn in Spanish, and keep the events apart.
#es Ser más estricto, avisar en español y guardar los eventos aparte.
tool | centinela-pipe --threshold 0.5 --lang es --events events.ndjson | agent

# Let a page read here gate a command somewhere else.
#es Hacer que una página leída aquí cuente al autorizar un comando en otro proceso.
tool | centinela-pipe --session work | agent

# Scan a compressed log of results, on every core.
#es Analizar un registro de resultados comprimido, con todos los núcleos.
centinela-pipe --jobs 0 --compress zstd < results.ndjson.gz > guarded.ndjson.zst`,
		grammar: func() any { return new(pipeCommand) },
	})
}

type pipeCommand struct {
	Text      bool            `xor:"mode" help:"Take all the input as one result, and write plain text." es:"Trata toda la entrada como un solo resultado y escribe texto sin formato."`
	Host      bool            `xor:"mode" help:"The agent's own program writes the input: answer its tool_call lines." es:"La entrada la escribe el propio programa del agente: responde a sus líneas tool_call."`
	Questions bool            `help:"With --host, follow each decision to confirm with its question, as a line of JSON." es:"Con --host, tras cada decisión de confirmar escribe su pregunta como una línea JSON."`
	Events    string          `placeholder:"FILE" help:"Append the events to FILE instead of standard output." es:"Anota los eventos en ARCHIVO en vez de en la salida estándar."`
	MaxFrame  byteSize        `placeholder:"SIZE" help:"Withhold a line longer than this, such as 1000000 or 64MiB (default 256MiB)." es:"Retiene las líneas que superen este tamaño, como 1000000 o 64MiB (por defecto, 256MiB)."`
	Jobs      jobCount        `placeholder:"N" help:"Scan on up to N cores, or on all with 0 (default 2). Each takes up to 4 MiB." es:"Analiza con un máximo de N núcleos, o con todos si es 0 (por defecto, 2). Cada uno ocupa hasta 4 MiB."`
	Compress  compressionFlag `placeholder:"FORMAT" help:"Compress the output: zstd (if no format is given) or gzip." es:"Comprime la salida: zstd (si no se indica el formato) o gzip."`

	sessionFlags `embed:""`
}

// stopGrace is how long an interrupted pipe waits for a stalled reader.
const stopGrace = 5 * time.Second

func (c *pipeCommand) Run(a *app) (err error) {
	if c.Questions && !c.Host {
		return usage("--questions needs --host, since only then are there calls to ask about", "--questions necesita --host: solo entonces hay llamadas por las que preguntar")
	}
	c.VouchTools = c.Host
	var remote, gated bool
	session, err := c.open(a, func(o *pipeline.Options) { remote, gated = o.Remote != nil, c.Host || o.Name != "" })
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, session.Close()) }()

	opts := pipeline.PipeOptions{
		Text:      c.Text,
		Host:      c.Host,
		Questions: c.Questions,
		MaxFrame:  int64(c.MaxFrame),
		Jobs:      cmp.Or(int(c.Jobs), pipeline.DefaultJobs),
		Compress:  frame.Compression(c.Compress),
		Alerts:    a.stderr,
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
	limitMemory(opts.Jobs, remote, gated)
	if isTerminal(a.stdin) && !session.Disabled() {
		fmt.Fprintf(a.stderr, "%s: %s\n", programName, a.say(
			"reading from the terminal. Pipe a tool's output in, or see --help.",
			"esperando texto en la terminal. Pásale la salida de una herramienta con una tubería o consulta --help."))
	}

	ctx, stop := a.untilSignal()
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
// 32 MiB, of which the program's own pages can take 21, and jobMemory more
// for each job beyond the default.
func limitMemory(jobs int, remote, gated bool) {
	const (
		streamMemory = 12 << 20
		remoteMemory = 32 << 20 // the gateway client's queue
		gateMemory   = 3 << 20  // what a session remembers; with less the collector never rests
		jobMemory    = 4 << 20  // on hostile text
	)
	// The runtime keeps caches and a collector's thread for every core that it may use.
	if !remote && runtime.GOMAXPROCS(0) > jobs {
		runtime.GOMAXPROCS(jobs)
	}
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	// What is in use by now, such as the user's rules, comes on top.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	limit := int64(stats.HeapAlloc) + streamMemory + int64(max(0, jobs-pipeline.DefaultJobs))*jobMemory
	if remote {
		limit += remoteMemory
	}
	if gated {
		limit += gateMemory
	}
	debug.SetMemoryLimit(limit)
}

// untilSignal returns a context that ends at SIGINT or SIGTERM. If the output is
// then stalled, the process ends all the same.
func (a *app) untilSignal() (context.Context, func()) {
	// A closed standard output is then an error to report, not a silent death.
	signal.Ignore(syscall.SIGPIPE)
	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	cancelExit := context.AfterFunc(ctx, func() {
		release() // a second signal kills at once
		time.Sleep(stopGrace)
		fmt.Fprintf(a.stderr, "%s: %s\n", programName, a.say("stopped while nothing was reading the output; its last line may be cut short",
			"se ha detenido sin que nadie leyera la salida; puede que la última línea esté incompleta"))
		os.Exit(statusFailure)
	})
	return ctx, func() {
		cancelExit()
		release()
	}
}
