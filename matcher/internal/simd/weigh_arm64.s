//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "neon_arm64.h"

// HEADS stores the first eight bytes of each word that starts in one eighth of the
// mask in R5, and advances R0 by that eighth of R6. There are four at most.
#define HEADS(eighth) \
	UBFX   $(8*eighth), R5, $8, R7;  \
	ADD    R7<<5, R4, R7;            \
	FLDPQ  (R7), (F2, F3);           \
	FMOVQ  (8*eighth)(R1), F0;       \
	VTBL   V2.B16, [V0.B16], V2.B16; \
	VTBL   V3.B16, [V0.B16], V3.B16; \
	UBFX   $(8*eighth), R6, $8, R7;  \
	VST1.P [V2.D2, V3.D2], (R0)(R7)

// TRIM drops the bytes from the end of each word on.
#define TRIM(n, V) \
	BIC_B(n, 20, 4);             \
	VADD V21.D2, V4.D2, V4.D2;   \
	VAND V22.B16, V.B16, V.B16;  \
	VAND V4.B16, V.B16, V.B16

// func stemsNEON(dst []uint64, normal []byte, starts []uint64, orders *[256][4]uint64) int
TEXT ·stemsNEON(SB), NOSPLIT, $0-88
	MOVD dst_base+0(FP), R0
	MOVD normal_base+24(FP), R1
	MOVD starts_base+48(FP), R3
	MOVD starts_len+56(FP), R2
	MOVD orders+72(FP), R4

mask:
	MOVD.P 8(R3), R5
	FMOVD  R5, F0
	VCNT   V0.B8, V0.B8
	FMOVD  F0, R6
	LSL    $3, R6
	HEADS(0)
	HEADS(1)
	HEADS(2)
	HEADS(3)
	HEADS(4)
	HEADS(5)
	HEADS(6)
	HEADS(7)
	ADD    $64, R1
	SUBS   $1, R2
	BNE    mask

	MOVD  dst_base+0(FP), R1
	SUB   R1, R0, R2
	LSR   $3, R2
	MOVD  R2, ret+80(FP)
	VMOVI $0x80, V20.B16
	VMOVI $0xff, V21.B16
	SPLAT(const_stemBits, V22)
	SPLAT(0x7f4a7c157f4a7c15, V23) // the halves of stemKey
	SPLAT(0x9e3779b99e3779b9, V24)
	VMOVI $0, V25.B16

	// NEON multiplies 32 bits, so the product is that of the low halves, plus the
	// two crossed ones in its high half.
hash:
	VLD1   (R1), [V0.D2, V1.D2]
	TRIM(0, V0)
	TRIM(1, V1)
	VUZP1  V1.S4, V0.S4, V2.S4
	VUZP2  V1.S4, V0.S4, V3.S4
	MUL_S(23, 3, 3)
	MLA_S(24, 2, 3)
	VZIP1  V3.S4, V25.S4, V0.S4
	VZIP2  V3.S4, V25.S4, V1.S4
	UMLAL_S(23, 2, 0)
	UMLAL2_S(23, 2, 1)
	VST1.P [V0.D2, V1.D2], 32(R1)
	CMP    R0, R1
	BLO    hash
	RET

// FETCH loads the weights of a word into a lane of V0, and of its pair into V1.
#define FETCH(lane, before, stem) \
	ADD  stem>>(64-const_slotBits), R4, R9;   \
	VLD1 (R9), V0.B[lane];   \
	ROR  $(64-const_stemTurn), before;        \
	ADD  stem, before;       \
	ADD  before>>(64-const_slotBits), R5, R9; \
	VLD1 (R9), V1.B[lane]

// FETCH4 does so for four words, from lane a to d. R10 has the stem before them,
// and is left with their last.
#define FETCH4(a, b, c, d) \
	LDP (8*a)(R1), (R11, R12); \
	FETCH(a, R10, R11);        \
	FETCH(b, R11, R12);        \
	LDP (8*c)(R1), (R11, R10); \
	FETCH(c, R12, R11);        \
	FETCH(d, R11, R10)

// JOIN doubles the n words that each lane of V2 and V3 stands for. Those take a sum s
// to the greater of s + V2 and V3.
#define JOIN(n) \
	VEXT $(16-n), V3.B16, V22.B16, V5.B16; \
	VEXT $(16-n), V2.B16, V22.B16, V4.B16; \
	SQADD_B(2, 5, 5);                      \
	SQADD_B(2, 4, 2);                      \
	SMAX_B(5, 3, 3)

// func weighNEON(dst []Hit, stems []uint64, w *Weights, first, sum, wake int) (next, n, after int)
//
// It leaves a last, short group to its caller. Sums fit in saturating bytes: up to
// the first word that wakes, no run of words adds up to MaxWake, so a total that was
// cut off at -128 stays below zero with all that comes before and after it.
TEXT ·weighNEON(SB), NOSPLIT, $0-104
	MOVD  dst_base+0(FP), R0
	MOVD  stems_base+24(FP), R1
	MOVD  stems_len+32(FP), R2
	MOVD  w+48(FP), R4
	MOVD  first+56(FP), R3
	MOVD  sum+64(FP), R6
	MOVD  wake+72(FP), R7
	ADD   $const_pairBase, R4, R5
	ADD   R3<<3, R1
	MOVD  -8(R1), R10
	SUB   $16, R2                 // where the last whole group may start
	MOVD  ZR, R8                  // hits written
	VDUP  R6, V16.B16
	VMOVI $0x7f, V20.B16
	VMOVI $0x40, V21.B16          // -2 * MinWeight
	VMOVI $0, V22.B16
	SPLAT(0x000000000c080400, V23) // the low byte of every four

group:
	CMP   R2, R3
	BGT   done
	VMOVI $0, V0.B16 // so as not to wait for the last group
	VMOVI $0, V1.B16
	FETCH4(0, 1, 2, 3)
	FETCH4(4, 5, 6, 7)
	FETCH4(8, 9, 10, 11)
	FETCH4(12, 13, 14, 15)

	VAND V20.B16, V0.B16, V2.B16
	VAND V20.B16, V1.B16, V3.B16
	VSUB V21.B16, V2.B16, V2.B16
	SQADD_B(3, 2, 2)
	SMAX_B(22, 2, 3)
	JOIN(1)
	JOIN(2)
	JOIN(4)
	JOIN(8)
	SQADD_B(16, 2, 2)
	SMAX_B(3, 2, 2)
	SMAXV_B(2, 3)
	VMOV V3.B[0], R9
	CMP  R7, R9
	BGE  done
	VDUP V2.B[15], V16.B16

	// The top bits of the weights, two for each word, say which slots are triggers.
	VSRI  $1, V0.B16, V1.B16
	VUSHR $6, V1.B16, V1.B16
	VUSRA $6, V1.H8, V1.H8
	VUSRA $12, V1.S4, V1.S4
	VTBL  V23.B8, [V1.B16], V1.B8
	FMOVS F1, R9
	MOVW  R3, (R0)
	MOVD  R9, 4(R0)
	CMP   $0, R9
	ADD   $12, R0, R9
	CSEL  NE, R9, R0, R0
	CINC  NE, R8, R8
	ADD   $128, R1
	ADD   $16, R3
	B     group

done:
	VMOV V16.B[0], R6
	MOVD R3, next+80(FP)
	MOVD R8, n+88(FP)
	MOVD R6, after+96(FP)
	RET
