//go:build (!amd64 && !arm64) || purego

package marker

func (s *Secret) skip(p []byte, i int) int { return s.skipBytes(p, i) }
