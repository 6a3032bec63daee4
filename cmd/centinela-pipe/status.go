package main

import (
	"errors"
	"fmt"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// Exit statuses.
const (
	statusOK      = 0 // done, whatever was found
	statusFailure = 1 // failed, or withheld something
	statusUsage   = 2 // a flag or a setting is wrong
	statusConfirm = 3 // check wants a confirmation, or scan found something
)

// An exitStatus is an error that ends the program with that status and prints
// nothing: the command has already said what it had to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// A usageError is a mistake in the command line or the settings.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// usage formats an error, in both languages, that ends the program with statusUsage.
func usage(english, spanish string, args ...any) error {
	return usageError{lang.Errorf(english, spanish, args...)}
}

// usagef is usage for a format that has no words of its own.
func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// report prints err, if there is anything to print, and returns its status.
func (a *app) report(err error) int {
	if err == nil {
		return statusOK
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintf(a.stderr, "%s: %s\n", programName, a.lang().Error(err))
	if errors.As(err, new(usageError)) {
		return statusUsage
	}
	return statusFailure
}
