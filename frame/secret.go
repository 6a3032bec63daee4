package frame

import (
	"unsafe"

	"centinela.example/centinela-pipe/frame/internal/marker"
)

// A Secret finds live markers in a string, as a [Parser] does in a line. It is
// safe for concurrent use.
type Secret struct{ digits *marker.Secret }

// NewSecret prepares a search for [Markers.Secret], which must be valid.
func NewSecret(digits string) *Secret { return &Secret{marker.NewSecret(digits)} }

// Index returns the span of the first live marker in text, or -1 twice.
//
// That is the digits in any spelling from which a reader or a decoder would get
// them back: in either case, in full-width or look-alike letters, as the escapes
// \u0039, \x39, %39 or &#57;, and with any number of invisible characters or
// colour codes between them.
func (s *Secret) Index(text string) (start, end int) {
	return s.digits.Index(unsafe.Slice(unsafe.StringData(text), len(text))) //nolint:gosec // only read
}
