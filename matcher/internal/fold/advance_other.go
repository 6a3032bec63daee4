//go:build (!amd64 && !arm64) || purego

package fold

func (t *Text) advance(raw []byte, from, copied, _ int) (i, after int) {
	return nextSpecial(raw, t.masks, from), copied
}
