package lang

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"
)

// Errorf is fmt.Errorf with a wording for each language. The error's own text
// is the English one.
func Errorf(english, spanish string, args ...any) error {
	return &bilingual{fmt.Errorf(english, args...), spanish, args}
}

type bilingual struct {
	error
	spanish string
	args    []any
}

func (e *bilingual) Unwrap() error   { return e.error }
func (e *bilingual) Spanish() string { return Spanish.format(e.spanish, e.args) }

// text is an error that has been worded already.
type text string

func (t text) Error() string { return string(t) }

// Error returns the text of err in l, as far as that is known. Errors with a
// method Spanish() string, as those of [Errorf] have, and the usual faults of
// files are translated wherever they stand in a chain of wrapped errors.
func (l Lang) Error(err error) string {
	message := err.Error()
	if l != Spanish {
		return message
	}
	var causes []error
	switch e := err.(type) { //nolint:errorlint // each link of the chain is worded in turn
	case interface{ Spanish() string }:
		return e.Spanish()
	case *fs.PathError:
		return e.Path + ": " + l.Error(e.Err)
	case syscall.Errno:
		return systemError(e)
	case interface{ Unwrap() []error }:
		causes = e.Unwrap()
	case interface{ Unwrap() error }:
		causes = []error{e.Unwrap()}
	}
	for _, cause := range causes {
		if cause != nil {
			message = strings.Replace(message, cause.Error(), l.Error(cause), 1)
		}
	}
	return message
}

func systemError(err syscall.Errno) string {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "no existe"
	case errors.Is(err, fs.ErrPermission):
		return "permiso denegado"
	case err == syscall.EISDIR:
		return "es una carpeta"
	case err == syscall.ENOTDIR:
		return "no es una carpeta"
	case err == syscall.ENOSPC:
		return "no queda espacio en el disco"
	case err == syscall.ECONNREFUSED:
		return "conexión rechazada"
	case err == syscall.EADDRINUSE:
		return "la dirección ya está en uso"
	}
	return err.Error()
}
