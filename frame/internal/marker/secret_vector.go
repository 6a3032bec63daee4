//go:build (amd64 || arm64) && !purego

package marker

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

// skip is skipBytes, 32 places at a time.
func (s *Secret) skip(p []byte, i int) int {
	const block = 32 + lead - 1
	for (runtime.GOARCH == "arm64" || cpu.X86.HasAVX2) && len(p)-i >= block {
		i += skipBlocks(s, p[i:])
		if len(p)-i < lead || s.begins[0][p[i]]&s.begins[1][p[i+1]]&s.begins[2][p[i+2]] != 0 {
			break
		}
		i++
	}
	return s.skipBytes(p, i)
}

// skipBlocks returns the first place in p that s.nibbles lets through, or else the
// first of those that are too near the end for a block of 32.
//
//go:noescape
func skipBlocks(s *Secret, p []byte) int
