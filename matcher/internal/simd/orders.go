//go:build (amd64 || arm64) && !purego

package simd

import "math/bits"

// headOrders[m] is the shuffle that takes eight bytes from each bit of m.
var headOrders = func() (orders [256][4]uint64) {
	for m := range orders {
		for n, rest := 0, uint(m); rest != 0 && m&(m>>1) == 0; n, rest = n+1, rest&(rest-1) {
			orders[m][n] = 0x0706050403020100 + uint64(bits.TrailingZeros(rest))*eachByte
		}
	}
	return orders
}()
