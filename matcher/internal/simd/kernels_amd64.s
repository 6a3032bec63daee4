//go:build !purego

#include "textflag.h"

#define SPLAT(bytes, X, Y) MOVQ $bytes, AX; VMOVQ AX, X; VPBROADCASTQ X, Y

// OUTSIDE sets R to the bytes at off(SI) that are not in the set. A shuffle by
// the byte itself picks the row of its low nibble, and gives zero from 0x80
// up; a shuffle by its high nibble picks the bit to test in that row.
#define OUTSIDE(off, R) \
	VMOVDQU   off(SI), Y0; \
	VPSHUFB   Y0, Y15, Y1; \
	VPSRLW    $4, Y0, Y2;  \
	VPAND     Y13, Y2, Y2; \
	VPSHUFB   Y2, Y14, Y2; \
	VPAND     Y1, Y2, Y1;  \
	VPCMPEQB  Y12, Y1, Y1; \
	VPANDN    Y1, Y0, Y1;  \
	VPMOVMSKB Y1, R

// func markAVX2(dst []uint64, src []byte, s *Set)
TEXT ·markAVX2(SB), NOSPLIT, $0-56
	MOVQ  dst_base+0(FP), DI
	MOVQ  dst_len+8(FP), CX
	MOVQ  src_base+24(FP), SI
	MOVQ  s+48(FP), DX
	TESTQ CX, CX
	JZ    done
	VBROADCASTI128 (DX), Y15
	SPLAT(0x8040201008040201, X14, Y14)
	SPLAT(0x0f0f0f0f0f0f0f0f, X13, Y13)
	VPXOR Y12, Y12, Y12

loop:
	OUTSIDE(0, AX)
	OUTSIDE(32, BX)
	SHLQ $32, BX
	ORQ  BX, AX
	NOTQ AX
	MOVQ AX, (DI)
	ADDQ $64, SI
	ADDQ $8, DI
	DECQ CX
	JNZ  loop
	VZEROUPPER

done:
	RET

// func skeletonAVX2(dst, src []byte, digits *[16]byte)
//
// Adding an offset moves a range of bytes to the bottom of the signed range,
// so one comparison tests it.
TEXT ·skeletonAVX2(SB), NOSPLIT, $0-56
	MOVQ  dst_base+0(FP), DI
	MOVQ  src_base+24(FP), SI
	MOVQ  src_len+32(FP), CX
	MOVQ  digits+48(FP), DX
	TESTQ CX, CX
	JZ    done
	VBROADCASTI128 (DX), Y15
	SPLAT(0x3f3f3f3f3f3f3f3f, X14, Y14) // 0x80 - 'A'
	SPLAT(0x9a9a9a9a9a9a9a9a, X13, Y13) // 0x80 + 26
	SPLAT(0x5050505050505050, X12, Y12) // 0x80 - '0'
	SPLAT(0x8a8a8a8a8a8a8a8a, X11, Y11) // 0x80 + 10
	SPLAT(0x2020202020202020, X10, Y10)

loop:
	VMOVDQU   (SI), Y0
	VPADDB    Y14, Y0, Y1
	VPCMPGTB  Y1, Y13, Y1
	VPAND     Y10, Y1, Y1
	VPOR      Y0, Y1, Y1
	VPADDB    Y12, Y0, Y2
	VPCMPGTB  Y2, Y11, Y2
	VPSHUFB   Y0, Y15, Y3
	VPBLENDVB Y2, Y3, Y1, Y1
	VMOVDQU   Y1, (DI)
	ADDQ      $32, SI
	ADDQ      $32, DI
	SUBQ      $32, CX
	JNZ       loop
	VZEROUPPER

done:
	RET

#define EDGE(off) TZCNTQ AX, DX; ADDL R9, DX; MOVL DX, off(R11); BLSRQ AX, AX
#define EDGES4(off) EDGE(off); EDGE(off+4); EDGE(off+8); EDGE(off+12)

// func edgesBMI(dst []uint32, masks []uint64) int
//
// It writes 24 edges for every mask, more than most have, and then advances by
// the true count: a loop that stopped at the count would mispredict each time.
TEXT ·edgesBMI(SB), NOSPLIT, $0-56
	MOVQ  dst_base+0(FP), DI
	MOVQ  masks_base+24(FP), SI
	MOVQ  masks_len+32(FP), CX
	XORQ  R8, R8 // the last bit of the previous mask
	XORQ  R9, R9 // the position of this mask's first bit
	TESTQ CX, CX
	JZ    done

loop:
	MOVQ    (SI), BX
	LEAQ    (R8)(BX*2), AX
	XORQ    BX, AX
	SHRQ    $63, BX
	MOVQ    BX, R8
	POPCNTQ AX, R10
	MOVQ    DI, R11
	EDGES4(0)
	EDGES4(16)
	EDGES4(32)
	EDGES4(48)
	EDGES4(64)
	EDGES4(80)
	JZ      next

more:
	EDGES4(96)
	EDGES4(112)
	LEAQ 32(R11), R11
	JNZ  more

next:
	LEAQ (DI)(R10*4), DI
	ADDL $64, R9
	ADDQ $8, SI
	DECQ CX
	JNZ  loop

done:
	SUBQ dst_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+48(FP)
	RET

// func lookupBMI(dst []Word, text, skeleton []byte, edges, shifts []uint32, slots []Word)
//
// Two loops, as in the portable form: the second is so short that many of its
// cache misses are in flight at once.
TEXT ·lookupBMI(SB), NOSPLIT, $0-144
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ text_base+24(FP), R14
	MOVQ skeleton_base+48(FP), SI
	MOVQ edges_base+72(FP), R8
	MOVQ $0x4040404040404040, R15
	MOVQ $0x9e3779b97f4a7c15, R12
	MOVQ $0xc2b2ae3d27d4eb4f, R13
	MOVL $8, R10
	LEAQ (DI)(CX*8), DI
	LEAQ (R8)(CX*8), R8
	NEGQ CX

hash:
	MOVL    (R8)(CX*8), AX  // start
	MOVL    4(R8)(CX*8), BX // end
	MOVL    BX, R9
	SUBL    AX, R9          // length
	MOVL    R9, R11
	CMPL    R11, R10
	CMOVLCC R10, R11
	SUBL    R11, BX
	SHLL    $3, R11
	BZHIQ   R11, (SI)(AX*1), DX
	BZHIQ   R11, (SI)(BX*1), BX
	BZHIQ   R11, (R14)(AX*1), AX
	TESTQ   R15, AX
	CMOVQEQ AX, DX
	XORQ    R12, DX
	XORQ    R13, BX
	ADDQ    R9, BX
	MULXQ   BX, AX, DX
	XORQ    DX, AX
	SHRQ    $24, AX
	MOVL    AX, (DI)(CX*8)
	INCQ    CX
	JNZ     hash

	MOVQ dst_len+8(FP), CX
	NEGQ CX
	MOVQ shifts_base+96(FP), R8
	MOVQ slots_base+120(FP), R9
	MOVQ slots_len+128(FP), R10
	XORL R11, R11

find:
	MOVL    (DI)(CX*8), AX
	MOVL    AX, BX
	SHRL    $19, BX
	MOVL    (R8)(BX*4), BX
	XORL    AX, BX
	IMUL3L  $0x2545f491, BX, BX
	IMULQ   R10, BX
	SHRQ    $32, BX
	MOVQ    (R9)(BX*8), BX
	CMPL    BX, AX
	CMOVQNE R11, BX
	SHRQ    $32, BX
	MOVL    BX, 4(DI)(CX*8)
	INCQ    CX
	JNZ     find
	RET
