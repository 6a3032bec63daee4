//go:build !purego

#include "textflag.h"

// The bit of a set's byte that each high nibble chooses.
DATA rows<>+0(SB)/8, $0x8040201008040201
DATA rows<>+8(SB)/8, $0
GLOBL rows<>(SB), RODATA|NOPTR, $16

// MEMBERS stores which of the bytes in Y0 are in a set. Y1 has the bit that each
// chooses. A shuffle gives 0 for a byte that is not ASCII, which so is in none.
#define MEMBERS(set, offset) \
	VPSHUFB   Y0, set, Y2; \
	VPAND     Y1, Y2, Y2;  \
	VPCMPEQB  Y13, Y2, Y2; \
	VPMOVMSKB Y2, AX;      \
	NOTL      AX;          \
	MOVL      AX, offset(DI)

// HALF describes 32 bytes.
#define HALF(from, a, b, c, d) \
	VMOVDQU from(SI), Y0; \
	VPSRLW  $4, Y0, Y1;   \
	VPAND   Y14, Y1, Y1;  \
	VPSHUFB Y1, Y12, Y1;  \
	MEMBERS(Y8, a);       \
	MEMBERS(Y9, b);       \
	MEMBERS(Y10, c);      \
	MEMBERS(Y11, d)

// func classifyAVX2(dst []block, text []byte, sets *[4]byteSet)
TEXT ·classifyAVX2(SB), NOSPLIT, $0-56
	MOVQ           dst_base+0(FP), DI
	MOVQ           dst_len+8(FP), CX
	MOVQ           text_base+24(FP), SI
	MOVQ           sets+48(FP), AX
	VBROADCASTI128 (AX), Y8
	VBROADCASTI128 16(AX), Y9
	VBROADCASTI128 32(AX), Y10
	VBROADCASTI128 48(AX), Y11
	VBROADCASTI128 rows<>(SB), Y12
	VPXOR          Y13, Y13, Y13
	MOVL           $0x0f, AX
	VMOVD          AX, X14
	VPBROADCASTB   X14, Y14

block:
	DECQ CX
	JS   done
	HALF(0, 0, 8, 16, 24)
	HALF(32, 4, 12, 20, 28)
	ADDQ $64, SI
	ADDQ $32, DI
	JMP  block

done:
	VZEROUPPER
	RET
