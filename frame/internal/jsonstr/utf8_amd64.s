//go:build !purego

#include "textflag.h"

// The method is Keiser and Lemire's. Three nibbles of each pair of neighbouring
// bytes look up the faults that they allow; a fault that all three allow is real.
//
//	0x01 a lead byte with no continuation   0x10 a surrogate
//	0x02 a continuation after ASCII         0x20 overlong, two bytes
//	0x04 overlong, three bytes              0x40 overlong or too large, F_ 8_
//	0x08 above U+10FFFF                     0x80 two continuations
DATA firstHigh<>+0(SB)/8, $0x0202020202020202
DATA firstHigh<>+8(SB)/8, $0x4915012180808080
GLOBL firstHigh<>(SB), RODATA|NOPTR, $16

DATA firstLow<>+0(SB)/8, $0xcbcbcb8b8383a3e7
DATA firstLow<>+8(SB)/8, $0xcbcbdbcbcbcbcbcb
GLOBL firstLow<>(SB), RODATA|NOPTR, $16

DATA secondHigh<>+0(SB)/8, $0x0101010101010101
DATA secondHigh<>+8(SB)/8, $0x01010101babaaee6
GLOBL secondHigh<>(SB), RODATA|NOPTR, $16

// A nibble's mask, 0xE0-0x80, 0xF0-0x80, the high bit.
DATA splats<>+0(SB)/8, $0x606060600f0f0f0f
DATA splats<>+8(SB)/8, $0x8080808070707070
GLOBL splats<>(SB), RODATA|NOPTR, $16

// func validBlocks(p []byte) bool
TEXT ·validBlocks(SB), NOSPLIT, $0-25
	MOVQ           p_base+0(FP), SI
	MOVQ           p_len+8(FP), DI
	ADDQ           SI, DI
	LEAQ           -128(DI), DX
	VBROADCASTI128 firstHigh<>(SB), Y8
	VBROADCASTI128 firstLow<>(SB), Y9
	VBROADCASTI128 secondHigh<>(SB), Y10
	VPBROADCASTD   splats<>+0(SB), Y11
	VPBROADCASTD   splats<>+4(SB), Y12
	VPBROADCASTD   splats<>+8(SB), Y13
	VPBROADCASTD   splats<>+12(SB), Y14
	VPXOR          Y0, Y0, Y0
	VPXOR          Y7, Y7, Y7            // faults so far

block:
	CMPQ      SI, DI
	JCC       done
	VMOVDQA   Y0, Y1
	VMOVDQU   (SI), Y0
	ADDQ      $32, SI
	VPOR      Y0, Y1, Y2
	VPMOVMSKB Y2, AX
	TESTL     AX, AX
	JZ        ascii

	VPERM2I128 $0x21, Y0, Y1, Y1
	VPALIGNR   $15, Y1, Y0, Y2   // each byte's predecessor
	VPSRLW     $4, Y2, Y3
	VPAND      Y11, Y3, Y3
	VPSHUFB    Y3, Y8, Y3
	VPAND      Y11, Y2, Y2
	VPSHUFB    Y2, Y9, Y2
	VPAND      Y2, Y3, Y3
	VPSRLW     $4, Y0, Y2
	VPAND      Y11, Y2, Y2
	VPSHUFB    Y2, Y10, Y2
	VPAND      Y2, Y3, Y3

	// Two continuations are right exactly where a lead byte two or three
	// places back asks for them.
	VPALIGNR $14, Y1, Y0, Y2
	VPALIGNR $13, Y1, Y0, Y4
	VPSUBUSB Y12, Y2, Y2
	VPSUBUSB Y13, Y4, Y4
	VPOR     Y2, Y4, Y2
	VPAND    Y14, Y2, Y2
	VPXOR    Y2, Y3, Y3
	VPOR     Y3, Y7, Y7
	JMP      block

	// ASCII after ASCII is likely to go on, and Y0 may stand for any of it.
more:
	VMOVDQU   (SI), Y2
	VPOR      32(SI), Y2, Y2
	VPOR      64(SI), Y2, Y2
	VPOR      96(SI), Y2, Y2
	VPMOVMSKB Y2, AX
	TESTL     AX, AX
	JNZ       block
	ADDQ      $128, SI

ascii:
	CMPQ SI, DX
	JLS  more
	JMP  block

done:
	VPTEST Y7, Y7
	SETEQ  ret+24(FP)
	VZEROUPPER
	RET

// func validAVX512(p []byte) bool
//
// It has no branch for ASCII, which in most languages would be mispredicted. The
// last block is filled up with zeros, which show a character that is cut short.
TEXT ·validAVX512(SB), NOSPLIT, $0-25
	MOVQ            p_base+0(FP), SI
	MOVQ            p_len+8(FP), CX
	VBROADCASTI32X4 firstHigh<>(SB), Z8
	VBROADCASTI32X4 firstLow<>(SB), Z9
	VBROADCASTI32X4 secondHigh<>(SB), Z10
	VPBROADCASTD    splats<>+4(SB), Z12
	VPBROADCASTD    splats<>+8(SB), Z13
	VPBROADCASTD    splats<>+12(SB), Z14
	VPXORD          Z0, Z0, Z0
	VPXORD          Z7, Z7, Z7            // faults so far
	KXNORQ          K7, K7, K7

block:
	CMPQ CX, $64
	JLT  last

load:
	VMOVDQA64  Z0, Z1
	VMOVDQU8.Z (SI), K7, Z0
	VALIGNQ    $6, Z1, Z0, Z1
	VPALIGNR   $15, Z1, Z0, Z2            // each byte's predecessor
	VPSRLW     $4, Z2, Z3
	VPSRLW     $4, Z0, Z4
	VPERMB     Z8, Z3, Z3                 // the tables repeat, so higher bits do no harm
	VPERMB     Z9, Z2, Z2
	VPERMB     Z10, Z4, Z4
	VPTERNLOGD $0x80, Z2, Z4, Z3          // all three
	VPALIGNR   $14, Z1, Z0, Z2
	VPALIGNR   $13, Z1, Z0, Z4
	VPSUBUSB   Z12, Z2, Z2
	VPSUBUSB   Z13, Z4, Z4
	VPTERNLOGD $0xa8, Z14, Z4, Z2         // (Z2 | Z4) & Z14
	VPTERNLOGD $0xf6, Z2, Z3, Z7          // Z7 | Z3 ^ Z2
	ADDQ       $64, SI
	SUBQ       $64, CX
	JGE        block

	VPTESTMB Z7, Z7, K1
	KORTESTQ K1, K1
	SETEQ    ret+24(FP)
	VZEROUPPER
	RET

last:
	MOVQ  $-1, AX
	BZHIQ CX, AX, AX
	KMOVQ AX, K7
	JMP   load
