//go:build !purego

package marker

import "golang.org/x/sys/cpu"

// mayBeIn is false only if the secret is not in p.
func (s *Secret) mayBeIn(p []byte) bool { return len(p) < 128 || !cpu.X86.HasAVX2 || holdsQuad(s, p) }

// holdsQuad reports whether p, of 128 bytes or more, has one of s.quads at a
// multiple of four, or at one counted back from its end.
//
//go:noescape
func holdsQuad(s *Secret, p []byte) bool
