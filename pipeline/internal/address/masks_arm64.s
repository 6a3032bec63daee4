//go:build !purego

#include "textflag.h"

// The bit of a set's byte that each high nibble chooses, then the bit of a mask
// that each lane stands for.
DATA bits<>+0(SB)/8, $0x8040201008040201
DATA bits<>+8(SB)/8, $0
DATA bits<>+16(SB)/8, $0x8040201008040201
DATA bits<>+24(SB)/8, $0x8040201008040201
GLOBL bits<>(SB), RODATA|NOPTR, $32

// SPLIT leaves the low nibbles in text, and in row the bit that each byte chooses,
// which is none for one that is not ASCII.
#define SPLIT(text, row) \
	VUSHR $4, text.B16, row.B16;       \
	VTBL  row.B16, [V24.B16], row.B16; \
	VAND  V26.B16, text.B16, text.B16

#define LANES(set, text, row, out) \
	VTBL   text.B16, [set.B16], out.B16; \
	VCMTST row.B16, out.B16, out.B16;    \
	VAND   V25.B16, out.B16, out.B16

// MEMBERS stores which of the 64 bytes are in a set.
#define MEMBERS(set) \
	LANES(set, V0, V4, V16);         \
	LANES(set, V1, V5, V17);         \
	LANES(set, V2, V6, V18);         \
	LANES(set, V3, V7, V19);         \
	VADDP   V17.B16, V16.B16, V16.B16; \
	VADDP   V19.B16, V18.B16, V18.B16; \
	VADDP   V18.B16, V16.B16, V16.B16; \
	VADDP   V16.B16, V16.B16, V16.B16; \
	FMOVD.P F16, 8(R0)

// func classifyNEON(dst []block, text []byte, sets *[4]byteSet)
TEXT ·classifyNEON(SB), NOSPLIT, $0-56
	MOVD  dst_base+0(FP), R0
	MOVD  dst_len+8(FP), R1
	MOVD  text_base+24(FP), R2
	MOVD  sets+48(FP), R3
	VLD1  (R3), [V20.B16, V21.B16, V22.B16, V23.B16]
	MOVD  $bits<>(SB), R3
	VLD1  (R3), [V24.B16, V25.B16]
	VMOVI $0x0f, V26.B16

block:
	CBZ    R1, done
	VLD1.P 64(R2), [V0.B16, V1.B16, V2.B16, V3.B16]
	SPLIT(V0, V4)
	SPLIT(V1, V5)
	SPLIT(V2, V6)
	SPLIT(V3, V7)
	MEMBERS(V20)
	MEMBERS(V21)
	MEMBERS(V22)
	MEMBERS(V23)
	SUB    $1, R1
	B      block

done:
	RET
