//go:build !purego

#include "textflag.h"

// WAYS replaces the bytes of text with the ways that they allow.
#define WAYS(text, low, high) \
	VUSHR $4, text.B16, V6.B16;          \
	VAND  V22.B16, text.B16, text.B16;   \
	VTBL  V6.B16, [high.B16], V6.B16;    \
	VTBL  text.B16, [low.B16], text.B16; \
	VAND  V6.B16, text.B16, text.B16

// func skipBlocks(s *Secret, p []byte) int
TEXT ·skipBlocks(SB), NOSPLIT, $0-40
	MOVD   s+0(FP), R3
	MOVD   p_base+8(FP), R4
	MOVD   p_len+16(FP), R5
	SUB    $34, R5
	ADD    R4, R5                                       // the last block
	VLD1.P 64(R3), [V16.B16, V17.B16, V18.B16, V19.B16]
	VLD1   (R3), [V20.B16, V21.B16]
	VMOVI  $0x0f, V22.B16
	MOVD   R4, R0
	ADD    $1, R4, R1
	ADD    $2, R4, R2

block:
	VLD1.P 32(R0), [V0.B16, V1.B16]
	VLD1.P 32(R1), [V2.B16, V3.B16]
	VLD1.P 32(R2), [V4.B16, V5.B16]
	WAYS(V0, V16, V17)
	WAYS(V1, V16, V17)
	WAYS(V2, V18, V19)
	WAYS(V3, V18, V19)
	WAYS(V4, V20, V21)
	WAYS(V5, V20, V21)
	VAND   V2.B16, V0.B16, V0.B16
	VAND   V3.B16, V1.B16, V1.B16
	VCMTST V4.B16, V0.B16, V0.B16
	VCMTST V5.B16, V1.B16, V1.B16

	// Four bytes of 0 or -1 add up to zero only if all are.
	VADDP V1.B16, V0.B16, V2.B16
	VADDP V2.B16, V2.B16, V2.B16
	FMOVD F2, R3
	CBNZ  R3, found
	CMP   R5, R0
	BLS   block
	B     done

found:
	VMOVQ $0x8040201008040201, $0x8040201008040201, V2
	VAND  V2.B16, V0.B16, V0.B16
	VAND  V2.B16, V1.B16, V1.B16
	VADDP V1.B16, V0.B16, V0.B16
	VADDP V0.B16, V0.B16, V0.B16
	VADDP V0.B16, V0.B16, V0.B16
	FMOVS F0, R3
	RBITW R3, R3
	CLZW  R3, R3
	SUB   $32, R0
	ADD   R3, R0

done:
	SUB  R4, R0
	MOVD R0, ret+32(FP)
	RET
