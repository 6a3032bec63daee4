//go:build !purego

package fold

import "centinela.example/centinela-pipe/matcher/internal/simd"

var ascending = simd.Ascending //nolint:unused // the assembly reads it

// wideWays is [neighbours] for ASCII, as advanceAVX512 reads it. Its last entries
// also stand for every byte above them.
//
//nolint:unused // the assembly reads it
var wideWays = func() (table [4][128]uint8) {
	for i := range table {
		copy(table[i][:], neighbours[i][:])
	}
	for b := range byte(0x80) {
		if !Special.Has(b) {
			table[1][b] = 0
		}
	}
	table[0][0x7f] = neighbours[0][0x80]
	return table
}()

// advanceAVX512 is [Text.advance] in one pass, with no masks: it finds the special
// bytes, tests their neighbours, copies the text and folds known characters. It
// returns how far it got, and all before that is in t.Bytes. It reads [Room]
// bytes past limit, and folds nothing that starts at stop or later.
//
//go:noescape
func advanceAVX512(t *Text, raw []byte, from, copied, limit, stop int) int
