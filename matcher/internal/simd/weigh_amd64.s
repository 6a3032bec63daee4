//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "splat_amd64.h"

// HEADS stores the first eight bytes of each word that starts in one eighth of a
// mask. There are four at most, and one shuffle moves them all.
#define HEADS(eighth) \
	MOVBLZX        eighth(BX), AX;     \
	SHLL           $5, AX;             \
	VBROADCASTI128 (eighth*8)(SI), Y0; \
	VPSHUFB        (R8)(AX*1), Y0, Y0; \
	VMOVDQU        Y0, (DI)(DX*8);     \
	POPCNTL        AX, AX;             \
	ADDL           AX, DX

// STEMS turns four heads into stems. AVX2 multiplies 32 bits, so the product is
// that of the low halves, plus the two crossed ones in its high half.
#define STEMS(off) \
	VMOVDQU  off(DI), Y0; \
	VPANDN   Y15, Y0, Y1; \
	VPADDQ   Y14, Y1, Y1; \
	VPAND    Y13, Y0, Y0; \
	VPAND    Y1, Y0, Y0;  \
	VPMULLD  Y11, Y0, Y1; \
	VPMULUDQ Y12, Y0, Y0; \
	VPSLLQ   $32, Y1, Y2; \
	VPAND    Y10, Y1, Y1; \
	VPADDD   Y2, Y0, Y0;  \
	VPADDD   Y1, Y0, Y0;  \
	VMOVDQU  Y0, off(DI)

// func stemsAVX2(dst []uint64, normal []byte, starts []uint64, orders *[256][4]uint64) int
TEXT ·stemsAVX2(SB), NOSPLIT, $0-88
	MOVQ dst_base+0(FP), DI
	MOVQ normal_base+24(FP), SI
	MOVQ starts_base+48(FP), BX
	MOVQ starts_len+56(FP), CX
	MOVQ orders+72(FP), R8
	XORL DX, DX

mask:
	HEADS(0)
	HEADS(1)
	HEADS(2)
	HEADS(3)
	HEADS(4)
	HEADS(5)
	HEADS(6)
	HEADS(7)
	ADDQ $64, SI
	ADDQ $8, BX
	DECQ CX
	JNZ  mask

	MOVQ     DX, ret+80(FP)
	SPLAT(0x8080808080808080, X15, Y15)
	VPCMPEQD Y14, Y14, Y14
	SPLAT(0xbfbfbfbfbfbfbfff, X13, Y13)
	SPLAT(0x9e3779b97f4a7c15, X12, Y12)
	VPSHUFD  $0xb1, Y12, Y11
	VPSLLQ   $32, Y14, Y10

hash:
	STEMS(0)
	STEMS(32)
	STEMS(64)
	STEMS(96)
	ADDQ $128, DI
	SUBQ $16, DX
	JGT  hash
	VZEROUPPER
	RET

// SLOTS stores at off(R8) the two slots of each of four words.
#define SLOTS(off) \
	VMOVDQU  (off-8)(SI)(BX*8), Y2; \
	VMOVDQU  off(SI)(BX*8), Y3;     \
	VPSLLQ   $23, Y2, Y4;           \
	VPSRLQ   $41, Y2, Y2;           \
	VPOR     Y4, Y2, Y2;            \
	VPADDQ   Y3, Y2, Y2;            \
	VPSRLQ   $32, Y3, Y3;           \
	VPBLENDD $0xaa, Y2, Y3, Y2;     \
	VPSRLD   $14, Y2, Y2;           \
	VMOVDQU  Y2, off(R8)

// FETCH loads weight n of each half of a group.
#define FETCH(n, base) \
	MOVL    (n*4)(R8), AX;              \
	MOVL    (n*4+64)(R8), CX;           \
	VPINSRB $n, base(R9)(AX*1), X0, X0; \
	VPINSRB $n, base(R9)(CX*1), X1, X1

// RUN makes each of the 16 lanes of R the result of OP over itself and those below
// it. Zero must change nothing in OP.
#define RUN(OP, R) \
	VPSLLDQ    $2, R, Y2;         \
	OP         Y2, R, R;          \
	VPSLLDQ    $4, R, Y2;         \
	OP         Y2, R, R;          \
	VPSLLDQ    $8, R, Y2;         \
	OP         Y2, R, R;          \
	VPSHUFB    Y12, R, Y2;        \
	VPERM2I128 $0x08, Y2, Y2, Y2; \
	OP         Y2, R, R

// func weighAVX2(dst []Hit, stems []uint64, w *Weights, first, sum, wake int) (next, n, after int)
//
// A sum that never falls below zero is the running total less its lowest value so
// far, which takes no branch. Slots are worked out a group ahead of their use.
TEXT ·weighAVX2(SB), NOSPLIT, $160-104
	MOVQ         dst_base+0(FP), DI
	MOVQ         stems_base+24(FP), SI
	MOVQ         stems_len+32(FP), R10
	MOVQ         w+48(FP), R9
	MOVQ         first+56(FP), BX
	LEAQ         slots-129(SP), R8
	ANDQ         $-32, R8
	XORL         R11, R11                 // three times the hits written
	SPLAT(0x7f7f7f7f7f7f7f7f, X15, Y15)
	SPLAT(0x0101010101010101, X14, Y14)
	SPLAT(0x0040004000400040, X13, Y13)   // -2 * MinWeight
	SPLAT(0x0f0e0f0e0f0e0f0e, X12, Y12)   // spreads the last lane of each half
	MOVQ         wake+72(FP), AX
	DECL         AX
	VMOVD        AX, X11
	VPBROADCASTW X11, Y11
	MOVQ         sum+64(FP), AX
	VMOVD        AX, X10
	VPBROADCASTW X10, Y10
	VPXOR        Y9, Y9, Y9
	SLOTS(0)
	SLOTS(32)
	SLOTS(64)
	SLOTS(96)

group:
	VPXOR X0, X0, X0
	VPXOR X1, X1, X1
	FETCH(0, 0)
	FETCH(1, const_pairBase)
	FETCH(2, 0)
	FETCH(3, const_pairBase)
	FETCH(4, 0)
	FETCH(5, const_pairBase)
	FETCH(6, 0)
	FETCH(7, const_pairBase)
	FETCH(8, 0)
	FETCH(9, const_pairBase)
	FETCH(10, 0)
	FETCH(11, const_pairBase)
	FETCH(12, 0)
	FETCH(13, const_pairBase)
	FETCH(14, 0)
	FETCH(15, const_pairBase)
	MOVL  BX, (DI)(R11*4)
	ADDQ  $16, BX
	SLOTS(0)
	SLOTS(32)
	SLOTS(64)
	SLOTS(96)

	VINSERTI128 $1, X1, Y0, Y0
	VPMOVMSKB   Y0, DX            // the triggers
	VPAND       Y15, Y0, Y0
	VPMADDUBSW  Y14, Y0, Y0
	VPSUBW      Y13, Y0, Y0
	RUN(VPADDW, Y0)
	VPADDW      Y10, Y0, Y0
	VPMINSW     Y9, Y0, Y1
	RUN(VPMINSW, Y1)
	VPSUBW      Y1, Y0, Y0
	VPCMPGTW    Y11, Y0, Y1
	VPMOVMSKB   Y1, AX
	MOVQ        R10, CX
	SUBQ        BX, CX
	JLT         short

whole:
	TESTL   AX, AX
	JNZ     wakes
	VPSHUFB Y12, Y0, Y0
	VPERMQ  $0xff, Y0, Y10
	MOVQ    DX, 4(DI)(R11*4)
	LEAQ    3(R11), AX
	TESTL   DX, DX
	CMOVQNE AX, R11
	CMPQ    BX, R10
	JLT     group

done:
	MOVQ    BX, next+80(FP)
	IMUL3L  $0xaaaaaaab, R11, R11     // divides by three
	MOVQ    R11, n+88(FP)
	VPEXTRW $0, X10, AX
	MOVQ    AX, after+96(FP)
	VZEROUPPER
	RET

short:
	// Drop the lanes past the last word.
	LEAL  32(CX)(CX*1), CX
	BZHIL CX, AX, AX
	BZHIL CX, DX, DX
	JMP   whole

wakes:
	SUBQ $16, BX
	JMP  done
