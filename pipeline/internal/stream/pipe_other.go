//go:build !linux

package stream

import "io"

func tunedReader(r io.Reader) io.Reader { return r }

func tunedWriter(w io.Writer) io.Writer { return w }
