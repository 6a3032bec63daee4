// Package bilingual makes errors that can be read in English and in Spanish.
package bilingual

import (
	"fmt"
	"slices"
)

// Errorf is fmt.Errorf with a wording for each language. The error's text is the
// English one, and its method Spanish gives the other.
func Errorf(english, spanish string, args ...any) error {
	return &worded{fmt.Errorf(english, args...), spanish, args}
}

type worded struct {
	error
	spanish string
	args    []any
}

func (e *worded) Unwrap() error { return e.error }

func (e *worded) Spanish() string {
	args := slices.Clone(e.args)
	for i, arg := range args {
		if cause, ok := arg.(*worded); ok {
			args[i] = fmt.Errorf("%s", cause.Spanish())
		}
	}
	return fmt.Errorf(e.spanish, args...).Error()
}
