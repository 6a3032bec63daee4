//go:build !linux

package stream

// widen does nothing where a pipe's size can't be changed.
func widen(any) {}
