//go:build (amd64 || arm64) && !purego

package jsonstr

import "testing"

func TestPackOrders(t *testing.T) {
	for mask, got := range packOrders[:256] {
		var want uint64
		for i := 7; i >= 0; i-- {
			if mask>>i&1 != 0 {
				want = want<<8 | uint64(i)
			}
		}
		if got != want {
			t.Errorf("packOrders[%#x] = %#x, want %#x", mask, got, want)
		}
	}
}
