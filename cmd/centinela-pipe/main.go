// Command centinela-pipe guards an AI agent against prompt injection in what
// its tools return:
//
//	tool | centinela-pipe | agent
//
// It wraps each result in unguessable markers, scans it, and taints the turn
// when it looks hostile, so that the next destructive action goes to a human.
// Run centinela-pipe --help for the commands.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
)

const programName = "centinela-pipe"

// version is set by release builds, with -ldflags "-X main.version=…".
var version string

// An app is what a command sees of the process around it.
type app struct {
	stdin  io.Reader
	stdout io.Writer
	stderr io.Writer

	language language
}

func main() {
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	os.Exit(a.run(os.Args[1:]))
}

// run carries out one command line and returns the exit status.
func (a *app) run(args []string) (status int) {
	a.language.guess(args)
	cmd, args, err := choose(args)
	if err != nil {
		return a.report(err)
	}
	// Go ends a panic with status 2, which here means a usage error and which
	// agent hosts take as an order to block.
	defer func() {
		if p := recover(); p != nil {
			fmt.Fprint(a.stderr, a.say("%s: internal error, please report it: %v\n%s", "%s: error interno; por favor, avísanos: %v\n%s", programName, p, debug.Stack()))
			status = statusFailure
		}
	}()
	err = cmd.execute(a, args)
	if errors.Is(err, errAnswered) {
		return statusOK
	}
	status = a.report(err)
	if status == statusUsage && cmd.neverUsageStatus {
		return statusFailure
	}
	return status
}

// programVersion is the release's version or, failing that, the one that the
// Go toolchain recorded.
func programVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
