package simd

// A Short is the normal form of a text of under 64 bytes.
type Short struct {
	Bytes  [64 + Padding]byte
	Starts uint64
}

// Read fills s from text, which has a capacity of 64 or more, unless that holds a
// byte of set or any of the [Normalized.Shapes].
func (s *Short) Read(text []byte, set *Set) bool {
	var padded [3]uint64
	var starts, shaped [1]uint64
	within := uint64(1)<<(len(text)&63) - 1
	if mark(padded[1:2], text[:64], set); padded[1]&within != 0 {
		return false
	}
	normalize(s.Bytes[:], padded[1:2], text[:64])
	s.Bytes[len(text)&63], padded[1] = 0, padded[1]&within
	shapesPortable(starts[:], shaped[:], padded[:])
	s.Starts = starts[0]
	return shaped[0] == 0
}
