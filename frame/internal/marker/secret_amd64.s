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

#define TABLE(off, A, B, C, D) \
	VMOVDQU64 off(AX), A;       \
	VMOVDQU64 (off+64)(AX), B;  \
	VMOVDQU64 (off+128)(AX), C; \
	VMOVDQU64 (off+192)(AX), D

// EXACT puts in out the entries of a table for the 64 bytes at off. A permutation
// looks up 128 entries, so one serves ASCII and another the rest.
#define EXACT(off, A, B, C, D, out) \
	VMOVDQU8.Z off(SI)(AX*1), K7, out; \
	VPMOVB2M   out, K1;                \
	VMOVDQA64  out, Z3;                \
	VPERMI2B   B, A, out;              \
	VPERMI2B   D, C, Z3;               \
	VMOVDQU8   Z3, K1, out

// func skipAVX512(begins *[lead][256]uint8, p []byte) int
TEXT ·skipAVX512(SB), NOSPLIT, $0-40
	MOVQ   begins+0(FP), AX
	MOVQ   p_base+8(FP), SI
	MOVQ   p_len+16(FP), DI
	SUBQ   $2, DI
	TABLE(0, Z16, Z17, Z18, Z19)
	TABLE(256, Z20, Z21, Z22, Z23)
	TABLE(512, Z24, Z25, Z26, Z27)
	KXNORQ K7, K7, K7
	XORL   AX, AX
	MOVQ   DI, CX

block:
	CMPQ CX, $64
	JLT  last

load:
	EXACT(0, Z16, Z17, Z18, Z19, Z0)
	EXACT(1, Z20, Z21, Z22, Z23, Z1)
	EXACT(2, Z24, Z25, Z26, Z27, Z2)
	VPANDD   Z0, Z1, Z1
	VPTESTMB Z1, Z2, K7, K1
	KORTESTQ K1, K1
	JNZ      found
	ADDQ     $64, AX
	SUBQ     $64, CX
	JGT      block
	MOVQ     DI, ret+32(FP)
	VZEROUPPER
	RET

last:
	MOVQ  $-1, BX
	BZHIQ CX, BX, BX
	KMOVQ BX, K7
	JMP   load

found:
	KMOVQ  K1, BX
	TZCNTQ BX, BX
	ADDQ   BX, AX
	MOVQ   AX, ret+32(FP)
	VZEROUPPER
	RET
