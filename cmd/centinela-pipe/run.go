package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/agent"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/child"
	"centinela.example/centinela-pipe/pipeline"
)

func init() {
	register(command{
		name:      "run",
		summary:   "Run a command, guard both its outputs and keep its exit status.",
		summaryES: "Ejecuta un comando, analiza sus dos salidas y conserva su código de salida.",
		examples: `
centinela-pipe run -- curl -sS https://docs.example/page

# Let what it prints gate a command somewhere else.
#es Hacer que su salida cuente al autorizar un comando en otro proceso.
centinela-pipe run --session work -- gh issue view 7`,
		grammar: func() any { return new(runCommand) },
	})
}

type runCommand struct {
	sessionFlags `embed:""`

	Command []string `arg:"" passthrough:"partial" help:"The command and its arguments, after --." es:"El comando y sus argumentos, después de --."`
}

func (c *runCommand) Run(a *app) error {
	argv := c.Command
	if argv[0] == "--" {
		argv = argv[1:]
	}
	if len(argv) == 0 {
		return usage("no command after --", "falta el comando después de --")
	}
	session, err := c.open(a, func(o *pipeline.Options) {
		if o.OnEvent = noticesToStderr(a); o.Name == "" && !o.Disabled {
			o.Name = agent.CommandSession(o.StateDir)
		}
	})
	if err != nil {
		return err
	}

	// A command is no server: it may prompt on the terminal, and may mean to
	// leave a daemon behind.
	options := child.Options{Stdin: os.Stdin, Foreground: true}
	if session.Disabled() {
		options.Stdout, options.Stderr = os.Stdout, os.Stderr
	}
	process, err := child.Start(argv, options)
	if err != nil {
		fmt.Fprintf(a.stderr, "%s: %v\n", programName, errors.Join(err, session.Close()))
		return exitStatus(child.StartStatus(err))
	}
	if !session.Disabled() {
		err = guardOutputs(a, session, process)
	}
	status := process.Wait()
	if err = errors.Join(err, session.Close()); err != nil {
		fmt.Fprintf(a.stderr, "%s: %v\n", programName, err)
		status = max(status, statusFailure)
	}
	return exitStatus(status)
}

// guardOutputs reads both outputs at once, so that the command never blocks,
// but writes one after the other, since they often end up in one place.
func guardOutputs(a *app, session *pipeline.Session, process *child.Process) error {
	guard := func(dst io.Writer, src io.Reader) error {
		err := session.Pipe(context.Background(), dst, src, pipeline.PipeOptions{Text: true, Alerts: a.stderr})
		if err != nil {
			_, _ = io.Copy(io.Discard, src)
		}
		return err
	}
	var outErr error
	var stdout sync.WaitGroup
	stdout.Go(func() { outErr = guard(a.stdout, process.Stdout) })

	var err error
	stderr := bufio.NewReader(process.Stderr)
	if _, silent := stderr.Peek(1); silent == nil {
		err = guard(&afterFirstLine{w: a.stderr}, io.MultiReader(stderr, endsAfter(stdout.Wait)))
	}
	stdout.Wait()
	return errors.Join(outErr, err)
}

// endsAfter is an empty reader that ends when the function returns.
type endsAfter func()

func (wait endsAfter) Read([]byte) (int, error) {
	wait()
	return 0, io.EOF
}

// afterFirstLine leaves out the rule, which standard output has given already.
type afterFirstLine struct {
	w    io.Writer
	past bool
}

func (f *afterFirstLine) Write(p []byte) (int, error) {
	rest := p
	if !f.past {
		_, rest, f.past = bytes.Cut(p, []byte("\n"))
	}
	n, err := f.w.Write(rest)
	return len(p) - len(rest) + n, err
}
