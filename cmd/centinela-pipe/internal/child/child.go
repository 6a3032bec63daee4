// Package child runs another program on this one's behalf: signals reach it,
// its exit status comes back, and neither it nor what it started outlives this
// process, even one that is killed outright.
package child

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"sync/atomic"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// drainWait is how long an output may stay silent, once the program has ended,
// before it counts as finished: a daemon that left the group may hold it open.
const drainWait = 500 * time.Millisecond

// Options say how to run a program.
type Options struct {
	// Stdin, Stdout and Stderr are handed to the program. For each that is nil,
	// the Process has a pipe.
	Stdin, Stdout, Stderr *os.File
	// Grace is how long the program has to obey a request to terminate before
	// it is killed. Zero means 3 seconds.
	Grace time.Duration
	// Foreground leaves the program in this process's group, as it must be to
	// read from the terminal. Only the program itself is then signalled, and what
	// it leaves running is left alone.
	Foreground bool
}

// A Process is a running program. Its methods are safe for concurrent use.
type Process struct {
	// The pipes that Options asked for. Read the outputs to their end, before or
	// after Wait: nothing that the program wrote is lost.
	Stdin          io.WriteCloser
	Stdout, Stderr io.Reader

	family  *family
	grace   time.Duration
	killing sync.Once
	done    chan struct{}
	status  int
}

// Start runs argv, with this process's environment and folder. Until the program
// ends, signals go to it instead of ending this process, and a write to a closed
// standard output is an error instead of a death.
func Start(argv []string, o Options) (*Process, error) {
	p := &Process{grace: o.Grace, done: make(chan struct{})}
	if p.grace == 0 {
		p.grace = 3 * time.Second
	}
	var outputs []*output
	var theirs []*os.File
	defer func() {
		for _, f := range theirs {
			_ = f.Close()
		}
	}()
	files := [3]*os.File{o.Stdin, o.Stdout, o.Stderr}
	for fd, given := range files {
		if given != nil {
			continue
		}
		r, w, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		out := &output{file: r}
		switch fd {
		case 0:
			p.Stdin, files[fd] = w, r
		case 1:
			p.Stdout, files[fd], outputs = out, w, append(outputs, out)
		case 2:
			p.Stderr, files[fd], outputs = out, w, append(outputs, out)
		}
		theirs = append(theirs, files[fd])
	}
	cmd := exec.Command(argv[0], argv[1:]...) //nolint:gosec // running the user's command is the point
	cmd.Stdin, cmd.Stdout, cmd.Stderr = files[0], files[1], files[2]

	signals := make(chan os.Signal, 8)
	for _, sig := range caught() {
		// Catching an ignored signal, as under nohup, would re-arm it in the program.
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	var err error
	if p.family, err = startFamily(cmd, o.Foreground); err != nil {
		signal.Stop(signals)
		return nil, lang.Errorf("cannot run %q: %w", "no se puede ejecutar %q: %w", argv[0], cause(err))
	}
	go p.relay(signals)
	go func() {
		_ = cmd.Wait() // with files for all three streams, the status is all there is to learn
		p.status = exitStatus(cmd.ProcessState)
		p.family.release()
		for _, out := range outputs {
			out.end()
		}
		signal.Stop(signals)
		close(p.done)
	}()
	return p, nil
}

// cause strips the wrapping that would name the program a second time.
func cause(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return inner
	}
	return err
}

// StartStatus is the exit status that a shell gives for an error of Start: 127
// if there is no such program, else 126.
func StartStatus(err error) int {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return 127
	}
	return 126
}

func (p *Process) relay(signals <-chan os.Signal) {
	for {
		select {
		case <-p.done:
			return
		case sig := <-signals:
			if final := p.family.forward(sig); final {
				p.killLater()
			}
		}
	}
}

// Stop asks the program to terminate, and kills it after Options.Grace. It does
// not wait.
func (p *Process) Stop() {
	p.family.terminate()
	p.killLater()
}

func (p *Process) killLater() {
	p.killing.Do(func() { time.AfterFunc(p.grace, p.family.kill) })
}

// Done is closed once the program has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns the program's exit status: 128+N if signal N ended it.
func (p *Process) Wait() int {
	<-p.done
	return p.status
}

// An output is the reading end of a program's pipe.
type output struct {
	file  *os.File
	ended atomic.Bool
}

func (o *output) end() {
	o.ended.Store(true)
	_ = o.file.SetReadDeadline(time.Now()) // wakes Read, which starts the wait
}

func (o *output) Read(p []byte) (int, error) {
	for {
		began, ended := time.Now(), o.ended.Load()
		if ended {
			_ = o.file.SetReadDeadline(began.Add(drainWait))
		}
		n, err := o.file.Read(p)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		if ended && time.Since(began) >= drainWait {
			return 0, io.EOF
		}
	}
}
