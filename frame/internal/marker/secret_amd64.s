//go:build !purego

#include "textflag.h"

// WAYS puts in out the ways that the 32 bytes at off allow.
#define WAYS(off, low, high, out) \
	VMOVDQU off(SI)(AX*1), Y0; \
	VPSRLW  $4, Y0, Y1;        \
	VPAND   Y4, Y0, Y0;        \
	VPAND   Y4, Y1, Y1;        \
	VPSHUFB Y0, low, Y0;       \
	VPSHUFB Y1, high, Y1;      \
	VPAND   Y0, Y1, out

// func skipBlocks(s *Secret, p []byte) int
TEXT ·skipBlocks(SB), NOSPLIT, $0-40
	MOVQ           s+0(FP), AX
	MOVQ           p_base+8(FP), SI
	MOVQ           p_len+16(FP), DI
	SUBQ           $34, DI          // the last block
	VBROADCASTI128 (AX), Y6
	VBROADCASTI128 16(AX), Y7
	VBROADCASTI128 32(AX), Y8
	VBROADCASTI128 48(AX), Y9
	VBROADCASTI128 64(AX), Y10
	VBROADCASTI128 80(AX), Y11
	MOVL           $0x0f0f0f0f, AX
	VMOVD          AX, X4
	VPBROADCASTD   X4, Y4
	VPXOR          Y5, Y5, Y5
	XORQ           AX, AX

block:
	WAYS(0, Y6, Y7, Y2)
	WAYS(1, Y8, Y9, Y3)
	VPAND     Y3, Y2, Y2
	WAYS(2, Y10, Y11, Y3)
	VPAND     Y3, Y2, Y2
	VPCMPEQB  Y5, Y2, Y2
	VPMOVMSKB Y2, BX
	XORL      $-1, BX
	JNZ       found
	ADDQ      $32, AX
	CMPQ      AX, DI
	JLE       block
	JMP       done

found:
	BSFL BX, BX
	ADDQ BX, AX

done:
	VZEROUPPER
	MOVQ AX, ret+32(FP)
	RET
