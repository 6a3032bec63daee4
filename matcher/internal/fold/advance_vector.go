//go:build (amd64 || arm64) && !purego

package fold

import "centinela.example/centinela-pipe/matcher/internal/simd"

// advance is [nextSpecial], but may also fold what [Text.appendKnown] would on
// its way. raw[:copied] is in t.Bytes, and so is raw[:after] when it returns.
func (t *Text) advance(raw []byte, from, copied, limit int) (i, after int) {
	if !simd.Accelerated || t.portable {
		return nextSpecial(raw, t.masks, from), copied
	}
	return advanceVector(t, raw, from, copied, min(limit, len(raw)-3, cap(raw)-32))
}

// advanceVector folds nothing that starts at stop or later, and leaves to its caller
// what would outgrow t.edits.
//
//go:noescape
func advanceVector(t *Text, raw []byte, from, copied, stop int) (i, after int)
