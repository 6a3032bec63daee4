//go:build !purego

package fold

import "centinela.example/centinela-pipe/matcher/internal/simd"

// advance is [nextSpecial], but may also fold what [Text.appendKnown] would on
// its way. raw[:copied] is in t.Bytes, and so is raw[:after] when it returns.
func (t *Text) advance(raw []byte, from, copied, limit int) (i, after int) {
	if !simd.Accelerated || t.portable {
		return nextSpecial(raw, t.masks, from), copied
	}
	return advanceAVX2(t, raw, from, copied, min(limit, len(raw)-3, cap(raw)-32))
}

// advanceAVX2 folds nothing that starts at stop or later, and leaves to its caller
// what would outgrow t.edits.
//
//go:noescape
func advanceAVX2(t *Text, raw []byte, from, copied, stop int) (i, after int)
