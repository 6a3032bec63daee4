//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "neon_arm64.h"

// MASK stores the top bits of V4 to V7 at R0, and advances it. They hold 64 bytes
// as VLD4 deals them out: every fourth byte each.
#define MASK \
	VSRI $1, V4.B16, V5.B16; \
	VSRI $1, V6.B16, V7.B16; \
	VSRI $2, V5.B16, V7.B16; \
	VSRI $4, V7.B16, V7.B16; \
	SHRN4_H(7, 7);           \
	FMOVD.P F7, 8(R0)

// INSIDE sets the top bit of each byte of out whose byte of text is in the set. Its
// low nibble picks a row, with or without the weak members as the byte before it
// says, and its high nibble picks the bit to test in that row.
#define INSIDE(before, text, out) \
	VAND   V22.B16, text.B16, V17.B16;                     \
	VTBL   V17.B16, [V20.B16], V18.B16;                    \
	VTBL   V17.B16, [V21.B16], V17.B16;                    \
	VTBL   before.B16, [V24.B16, V25.B16, V26.B16], out.B16; \
	VBSL   V18.B16, V17.B16, out.B16;                      \
	VUSHR  $4, text.B16, V17.B16;                          \
	VTBL   V17.B16, [V23.B16], V17.B16;                    \
	VCMTST V17.B16, out.B16, out.B16;                      \
	VORR   text.B16, out.B16, out.B16

// func mark(dst []uint64, src []byte, s *Set)
TEXT ·mark(SB), NOSPLIT, $0-56
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R2
	MOVD src_base+24(FP), R1
	MOVD s+48(FP), R3
	CBZ  R2, done
	VLD1 (R3), [V20.B16, V21.B16]
	BIC_B(21, 20, 21)
	VMOVI $0x0f, V22.B16
	SPLAT(0x8040201008040201, V23)

	// The bytes below '0', but for '$'.
	VMOVI $0xff, V24.B16
	VMOVI $0xff, V25.B16
	VMOVI $0xff, V26.B16
	VMOV  ZR, V26.B[4]
	VMOVI $0xff, V3.B16  // what comes before the first byte is not known

loop:
	VMOV   V3.B16, V16.B16
	VLD4.P 64(R1), [V0.B16, V1.B16, V2.B16, V3.B16]
	VEXT   $15, V3.B16, V16.B16, V16.B16
	INSIDE(V16, V0, V4)
	INSIDE(V0, V1, V5)
	INSIDE(V1, V2, V6)
	INSIDE(V2, V3, V7)
	MASK
	SUBS   $1, R2
	BNE    loop

done:
	RET

// CONVERT converts 16 bytes in place. What is not ASCII stays, and the rest is zero
// unless it falls in the table of letters or that of digits.
#define CONVERT(n, V) \
	VORR V23.B16, V.B16, V0.B16;            \
	VSUB V24.B16, V0.B16, V0.B16;           \
	VSUB V25.B16, V.B16, V1.B16;            \
	SMIN_B(26, n, n);                       \
	VTBX V0.B16, [V20.B16, V21.B16], V.B16; \
	VTBX V1.B16, [V22.B16], V.B16

// func normalizeNEON(dst []byte, masks []uint64, src []byte, table *[256]byte)
TEXT ·normalizeNEON(SB), NOSPLIT, $0-80
	MOVD  dst_base+0(FP), R4
	MOVD  masks_base+24(FP), R0
	MOVD  masks_len+32(FP), R2
	MOVD  src_base+48(FP), R1
	MOVD  table+72(FP), R3
	CBZ   R2, done
	FLDPQ 0x60(R3), (F20, F21)
	FMOVQ 0x30(R3), F22
	VMOVI $0x20, V23.B16
	VMOVI $0x60, V24.B16
	VMOVI $0x30, V25.B16
	VMOVI $0, V26.B16

loop:
	VLD4.P 64(R1), [V4.B16, V5.B16, V6.B16, V7.B16]
	CONVERT(4, V4)
	CONVERT(5, V5)
	CONVERT(6, V6)
	CONVERT(7, V7)
	VST4.P [V4.B16, V5.B16, V6.B16, V7.B16], 64(R4)
	MASK
	SUBS   $1, R2
	BNE    loop

done:
	RET

// EDGES stores the places of the bits in one eighth of R5, and advances R0 by that
// eighth of R6.
#define EDGES(eighth) \
	UBFX    $(8*eighth), R5, $8, R7; \
	ADD     R7<<4, R3, R7;           \
	FMOVQ   (R7), F0;                \
	VUADDW  V0.H4, V20.S4, V2.S4;    \
	VUADDW2 V0.H8, V20.S4, V3.S4;    \
	VADD    V21.S4, V20.S4, V20.S4;  \
	UBFX    $(8*eighth), R6, $8, R7; \
	VST1.P  [V2.S4, V3.S4], (R0)(R7)

// func edgesNEON(dst []uint32, masks []uint64, base uint32, places *[256][8]uint16) int
TEXT ·edgesNEON(SB), NOSPLIT, $0-72
	MOVD  dst_base+0(FP), R0
	MOVD  masks_base+24(FP), R1
	MOVD  masks_len+32(FP), R2
	MOVWU base+48(FP), R4
	MOVD  places+56(FP), R3
	CBZ   R2, done
	VDUP  R4, V20.S4
	SPLAT(0x0000000800000008, V21)
	MOVD  ZR, R8                   // the previous mask

loop:
	MOVD.P 8(R1), R4
	EXTR   $63, R8, R4, R5
	EOR    R4, R5
	MOVD   R4, R8
	FMOVD  R5, F0
	VCNT   V0.B8, V0.B8
	FMOVD  F0, R6
	LSL    $2, R6
	EDGES(0)
	EDGES(1)
	EDGES(2)
	EDGES(3)
	EDGES(4)
	EDGES(5)
	EDGES(6)
	EDGES(7)
	SUBS   $1, R2
	BNE    loop

done:
	MOVD dst_base+0(FP), R1
	SUB  R1, R0
	LSR  $2, R0
	MOVD R0, ret+64(FP)
	RET

// FIND looks up the word whose hash is in R, and leaves it there with its term.
#define FIND(R) \
	UBFX  $19, R, $13, R8;  \
	MOVWU (R3)(R8<<2), R8;  \
	EORW  R, R8;            \
	MULW  R15, R8;          \
	MUL   R5, R8;           \
	LSR   $32, R8;          \
	MOVD  (R4)(R8<<3), R8;  \
	CMPW  R8, R;            \
	CSEL  EQ, R8, R, R

// func lookupNEON(dst []Word, normal []byte, edges, shifts []uint32, slots []Word)
//
// Two words at a time, one in each 64-bit lane. None may end within the first
// eight bytes.
TEXT ·lookupNEON(SB), NOSPLIT, $0-120
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R2
	MOVD normal_base+24(FP), R1
	MOVD edges_base+48(FP), R3
	SUB  $8, R1, R4
	SPLAT(8, V20)
	SPLAT(const_headKey, V21)
	SPLAT(const_tailKey, V22)
	SPLAT(0x00000000ffffffff, V25)
	VMOVI $0x40, V23.B16
	VMOVI $0xff, V24.B16

hash:
	LDPW   (R3), (R5, R6)
	LDPW   8(R3), (R7, R8)
	VLD2.P 16(R3), [V2.S2, V3.S2]
	FMOVD  (R1)(R5), F0              // the first eight bytes
	FMOVD  (R4)(R6), F1              // the last
	ADD    R1, R7
	ADD    R4, R8
	VLD1   (R7), V0.D[1]
	VLD1   (R8), V1.D[1]
	USUBL_S(2, 3, 2)                 // size
	VUMIN  V20.S4, V2.S4, V3.S4
	VSHL   $3, V3.D2, V3.D2
	USHL_D(3, 24, 3)                 // the bytes past the word
	BIC_B(3, 0, 0)
	BIC_B(3, 23, 3)                  // lift
	VCMTST V3.D2, V0.D2, V4.D2
	VAND   V4.B16, V3.B16, V3.B16    // none for a number
	VORR   V3.B16, V0.B16, V0.B16
	VORR   V3.B16, V1.B16, V1.B16
	CMHI_D(20, 2, 3)
	VAND   V3.B16, V1.B16, V1.B16    // no tail for a short word
	VADD   V21.D2, V0.D2, V0.D2
	VADD   V22.D2, V2.D2, V2.D2
	VADD   V2.D2, V1.D2, V1.D2
	VUZP1  V1.S4, V0.S4, V2.S4
	VUZP2  V1.S4, V0.S4, V3.S4
	UMULL_S(3, 2, 0)
	UMLAL2_S(3, 2, 0)
	VUSHR  $32, V0.D2, V1.D2
	VEOR   V1.B16, V0.B16, V0.B16
	VAND   V25.B16, V0.B16, V0.B16
	VST1.P [V0.D2], 16(R0)
	SUBS   $2, R2
	BNE    hash

	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R2
	MOVD shifts_base+72(FP), R3
	MOVD slots_base+96(FP), R4
	MOVD slots_len+104(FP), R5
	MOVD $const_slotKey, R15

find:
	LDP   (R0), (R6, R7)
	FIND(R6)
	FIND(R7)
	STP.P (R6, R7), 16(R0)
	SUBS  $2, R2
	BNE   find
	RET

// PICK loads the entries of the two tables for one word into a lane of V4 and V5.
#define PICK(lane) \
	VMOV  V3.S[lane], R6;     \
	ADD   R6<<2, R5, R6;      \
	VLD1  (R6), V4.S[lane];   \
	MOVWU (lane*8+4)(R1), R7; \
	ADD   R4, R7;             \
	VLD1  (R7), V5.S[lane]

// func notesNEON(dst []byte, words []Word, edges []uint32, flags []byte, pairs []uint32)
//
// Four words at a time, one in each 32-bit lane.
TEXT ·notesNEON(SB), NOSPLIT, $0-120
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R2
	MOVD words_base+24(FP), R1
	MOVD edges_base+48(FP), R3
	MOVD flags_base+72(FP), R4
	MOVD pairs_base+96(FP), R5
	SPLAT(0x9e3779b19e3779b1, V20)
	SPLAT(0x85ebca6b85ebca6b, V21)
	SPLAT(0x0000001e0000001e, V22)
	SPLAT(0x0000000b0000000b, V23) // LongWord - 1
	SPLAT(0x0000000100000001, V24)
	SPLAT(0x000000000c080400, V26) // the low byte of each lane
	VMOVI $0, V27.B16
	VMOVI $0, V1.B16

loop:
	VMOV   V1.B16, V2.B16
	VLD2   (R1), [V0.S4, V1.S4]         // hashes and terms
	VEXT   $12, V1.B16, V2.B16, V2.B16  // the terms before them
	MUL_S(20, 2, 2)
	MLA_S(21, 1, 2)
	VUSHR  $17, V2.S4, V3.S4
	VMOVI  $0, V4.B16                   // so as not to wait for the last words
	VMOVI  $0, V5.B16
	PICK(0)
	PICK(1)
	PICK(2)
	PICK(3)
	VUSHR  $12, V2.S4, V2.S4
	VAND   V22.B16, V2.B16, V2.B16
	VSUB   V2.S4, V27.S4, V2.S4
	USHL_S(2, 4, 4)
	VSLI   $3, V4.S4, V5.S4             // Joins and Completes
	VLD2.P 32(R3), [V2.S4, V3.S4]
	VSUB   V2.S4, V3.S4, V3.S4          // sizes
	CMHI_S(23, 3, 2)
	VCMEQ  V27.S4, V1.S4, V4.S4
	VAND   V4.B16, V2.B16, V2.B16
	VSLI   $5, V2.S4, V5.S4             // Long
	VCMEQ  V24.S4, V3.S4, V3.S4
	VAND   V24.B16, V3.B16, V3.B16
	VSLI   $6, V3.S4, V5.S4             // Lone
	VTBL   V26.B8, [V5.B16], V5.B8
	FMOVS.P F5, 4(R0)
	ADD    $32, R1
	SUBS   $4, R2
	BNE    loop
	RET

// NARROW keeps the bits of V that have a set bit n places above them.
#define NARROW(n, V) VUSHR $n, V.D2, V7.D2; VAND V7.B16, V.B16, V.B16
#define SIXTEEN(V) NARROW(1, V); NARROW(2, V); NARROW(4, V); NARROW(8, V)

// NEIGHBOURED keeps the bits of V that have a set bit two to four places above.
#define NEIGHBOURED(V) \
	VUSHR $2, V.D2, V7.D2;         \
	VUSHR $3, V.D2, V6.D2;         \
	VORR  V6.B16, V7.B16, V7.B16;  \
	VUSHR $4, V.D2, V6.D2;         \
	VORR  V6.B16, V7.B16, V7.B16;  \
	VAND  V7.B16, V.B16, V.B16

// func shapesNEON(starts, shaped, padded []uint64)
//
// Two masks at a time.
TEXT ·shapesNEON(SB), NOSPLIT, $0-72
	MOVD starts_base+0(FP), R0
	MOVD starts_len+8(FP), R2
	MOVD shaped_base+24(FP), R3
	MOVD padded_base+48(FP), R1

loop:
	FLDPQ  (R1), (F1, F2)             // the masks before, and after
	VEXT   $8, V2.B16, V1.B16, V0.B16
	VEXT   $12, V2.B16, V1.B16, V5.B16 // half a mask late
	VUSHR  $63, V1.D2, V1.D2
	VSLI   $1, V0.D2, V1.D2
	BIC_B(1, 0, 1)                    // start
	VST1.P [V1.D2], 16(R0)
	VSHL   $63, V2.D2, V3.D2
	VSRI   $1, V0.D2, V3.D2           // second
	VSHL   $62, V2.D2, V4.D2
	VSRI   $2, V0.D2, V4.D2
	BIC_B(4, 3, 4)
	VAND   V1.B16, V4.B16, V4.B16     // pairs
	NARROW(3, V4)
	VUSHR  $12, V4.D2, V2.D2
	NARROW(6, V4)
	VAND   V2.B16, V4.B16, V4.B16
	BIC_B(3, 1, 3)                    // lones
	NEIGHBOURED(V3)
	NEIGHBOURED(V3)
	SIXTEEN(V0)
	SIXTEEN(V5)
	VSLI   $32, V5.D2, V0.D2
	VAND   V1.B16, V0.B16, V0.B16
	VORR   V3.B16, V0.B16, V0.B16
	VORR   V4.B16, V0.B16, V0.B16
	VST1.P [V0.D2], 16(R3)
	ADD    $16, R1
	SUBS   $2, R2
	BGT    loop
	RET
