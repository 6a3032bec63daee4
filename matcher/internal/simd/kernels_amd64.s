//go:build !purego

#include "textflag.h"
#include "splat_amd64.h"

// Every low nibble but that of '$'.
DATA quiet<>+0(SB)/8, $0xffffff00ffffffff
DATA quiet<>+8(SB)/8, $0xffffffffffffffff
GLOBL quiet<>(SB), RODATA|NOPTR, $16

// INSIDE sets R to the bytes at off(SI) that are in the set, given the bytes before
// them. A shuffle by the byte itself picks the row of its low nibble, and gives zero
// from 0x80 up; a shuffle by its high nibble picks the bit to test in that row.
#define INSIDE(off, before, R) \
	VMOVDQU   off(SI), Y0;     \
	VPADDUSB  before, Y10, Y3; \
	VPSHUFB   Y3, Y9, Y3;      \
	VPSHUFB   Y0, Y11, Y1;     \
	VPAND     Y1, Y3, Y3;      \
	VPSHUFB   Y0, Y15, Y1;     \
	VPANDN    Y1, Y3, Y1;      \
	VPSRLW    $4, Y0, Y2;      \
	VPAND     Y13, Y2, Y2;     \
	VPSHUFB   Y2, Y14, Y2;     \
	VPAND     Y1, Y2, Y1;      \
	VPADDUSB  Y12, Y1, Y1;     \
	VPOR      Y1, Y0, Y1;      \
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
	VBROADCASTI128 16(DX), Y11
	SPLAT(0x8040201008040201, X14, Y14)
	SPLAT(0x0f0f0f0f0f0f0f0f, X13, Y13)
	SPLAT(0x7f7f7f7f7f7f7f7f, X12, Y12)
	SPLAT(0x5050505050505050, X10, Y10) // 0x80 - '0'
	VBROADCASTI128 quiet<>(SB), Y9

	// What comes before the first byte is not known.
	VPCMPEQB    Y4, Y4, Y4
	VINSERTI128 $1, (SI), Y4, Y4
	VMOVDQU     (SI), Y0
	VPALIGNR    $15, Y4, Y0, Y4
	INSIDE(0, Y4, AX)
	JMP         second

loop:
	INSIDE(0, -1(SI), AX)

second:
	INSIDE(32, 31(SI), BX)
	MOVL AX, (DI)
	MOVL BX, 4(DI)
	ADDQ $64, SI
	ADDQ $8, DI
	DECQ CX
	JNZ  loop
	VZEROUPPER

done:
	RET

// NORMALIZE converts the 32 bytes at off(SI), and stores their mask at bits(BX).
// Adding an offset moves a range of bytes to the bottom of the signed range, so
// one comparison tests it.
#define NORMALIZE(off, bits) \
	VMOVDQU   off(SI), Y0; \
	VPOR      Y10, Y0, Y1; \
	VPADDB    Y14, Y1, Y2; \
	VPCMPGTB  Y2, Y13, Y2; \
	VPAND     Y2, Y1, Y1;  \
	VPADDB    Y12, Y0, Y2; \
	VPCMPGTB  Y2, Y11, Y2; \
	VPSHUFB   Y0, Y15, Y3; \
	VPAND     Y2, Y3, Y3;  \
	VPOR      Y3, Y1, Y1;  \
	VPBLENDVB Y0, Y0, Y1, Y1; \
	VMOVDQU   Y1, off(DI); \
	VPMOVMSKB Y1, AX;      \
	MOVL      AX, bits(BX)

// func normalizeAVX2(dst []byte, masks []uint64, src []byte, digits *[16]byte)
TEXT ·normalizeAVX2(SB), NOSPLIT, $0-80
	MOVQ  dst_base+0(FP), DI
	MOVQ  masks_base+24(FP), BX
	MOVQ  masks_len+32(FP), CX
	MOVQ  src_base+48(FP), SI
	MOVQ  digits+72(FP), DX
	TESTQ CX, CX
	JZ    done
	VBROADCASTI128 (DX), Y15
	SPLAT(0x9f9f9f9f9f9f9f9f, X14, Y14) // 0x80 - ('a' | wordBit)
	SPLAT(0x9a9a9a9a9a9a9a9a, X13, Y13) // 0x80 + 26
	SPLAT(0x5050505050505050, X12, Y12) // 0x80 - '0'
	SPLAT(0x8a8a8a8a8a8a8a8a, X11, Y11) // 0x80 + 10
	SPLAT(0xa0a0a0a0a0a0a0a0, X10, Y10) // lower case, and wordBit

loop:
	NORMALIZE(0, 0)
	NORMALIZE(32, 4)
	ADDQ $64, SI
	ADDQ $64, DI
	ADDQ $8, BX
	DECQ CX
	JNZ  loop
	VZEROUPPER

done:
	RET

#define EDGE(off) TZCNTQ AX, DX; ADDL R9, DX; MOVL DX, off(R11); BLSRQ AX, AX
#define EDGES4(off) EDGE(off); EDGE(off+4); EDGE(off+8); EDGE(off+12)

// func edgesBMI(dst []uint32, masks []uint64, base uint32) int
//
// It writes 24 edges for every mask, more than most have, and then advances by
// the true count: a loop that stopped at the count would mispredict each time.
TEXT ·edgesBMI(SB), NOSPLIT, $0-64
	MOVQ  dst_base+0(FP), DI
	MOVQ  masks_base+24(FP), SI
	MOVQ  masks_len+32(FP), CX
	XORQ  R8, R8 // the last bit of the previous mask
	MOVL  base+48(FP), R9 // the position of this mask's first bit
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
	MOVQ DI, ret+56(FP)
	RET

// The loops below do their arithmetic on several words at once, but load from
// tables one word at a time. Gather instructions would be shorter, and are
// ten times slower on Intel processors with the microcode against Downfall.

// FETCH loads the first and last eight bytes of the word whose edges are at
// off(R8) into the given lanes of Y4 and Y5.
#define FETCH(off, lanes) \
	MOVL         off(R8), AX;     \
	MOVL         (off+4)(R8), BX; \
	VPBROADCASTQ (SI)(AX*1), Y6;  \
	VPBROADCASTQ -8(SI)(BX*1), Y7; \
	VPBLENDD     $lanes, Y6, Y4, Y4; \
	VPBLENDD     $lanes, Y7, Y5, Y5

// FIND looks up the word at off(DI).
#define FIND(off) \
	MOVL    off(DI), AX;         \
	SHRXL   R12, AX, BX;         \
	MOVL    (R8)(BX*4), BX;      \
	XORL    AX, BX;              \
	IMUL3L  $0x2545f491, BX, BX; \
	IMULQ   R10, BX;             \
	SHRQ    $32, BX;             \
	MOVQ    (R9)(BX*8), BX;      \
	CMPL    BX, AX;              \
	CMOVQNE AX, BX;              \
	MOVQ    BX, off(DI)

// func lookupAVX2(dst []Word, normal []byte, edges, shifts []uint32, slots []Word)
//
// Four words at a time, one in each 64-bit lane. None may end within the first
// eight bytes.
TEXT ·lookupAVX2(SB), NOSPLIT, $0-120
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ normal_base+24(FP), SI
	MOVQ edges_base+48(FP), R8
	SPLAT(0x00000000ffffffff, X15, Y15)
	SPLAT(8, X14, Y14)
	SPLAT(0x4040404040404040, X13, Y13)
	SPLAT(0x9e3779b97f4a7c15, X12, Y12)
	SPLAT(0xc2b2ae3d27d4eb4f, X11, Y11)
	VPCMPEQD Y10, Y10, Y10
	VPXOR    Y9, Y9, Y9

hash:
	VPXOR    Y4, Y4, Y4
	VPXOR    Y5, Y5, Y5
	FETCH(0, 0x03)
	FETCH(8, 0x0c)
	FETCH(16, 0x30)
	FETCH(24, 0xc0)
	VMOVDQU  (R8), Y0
	VPSRLQ   $32, Y0, Y1
	VPAND    Y15, Y0, Y0
	VPSUBD   Y0, Y1, Y2  // size
	VPSLLQ   $3, Y2, Y3
	VPSLLVQ  Y3, Y10, Y3 // the bytes past the word
	VPANDN   Y4, Y3, Y4
	VPANDN   Y13, Y3, Y3 // lift
	VPAND    Y3, Y4, Y6
	VPCMPEQQ Y9, Y6, Y6
	VPANDN   Y3, Y6, Y3  // none for a number
	VPOR     Y3, Y4, Y4
	VPOR     Y3, Y5, Y5
	VPCMPGTD Y14, Y2, Y6
	VPSHUFD  $0xa0, Y6, Y6
	VPAND    Y6, Y5, Y5  // no tail for a short word
	VPADDQ   Y12, Y4, Y4
	VPADDQ   Y11, Y5, Y5
	VPADDQ   Y2, Y5, Y5
	VPSRLQ   $32, Y4, Y6
	VPSRLQ   $32, Y5, Y7
	VPMULUDQ Y6, Y4, Y4
	VPMULUDQ Y7, Y5, Y5
	VPADDQ   Y5, Y4, Y4
	VPSRLQ   $32, Y4, Y5
	VPXOR    Y5, Y4, Y4
	VMOVDQU  Y4, (DI)
	ADDQ     $32, R8
	ADDQ     $32, DI
	SUBQ     $4, CX
	JNZ      hash
	VZEROUPPER

	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ shifts_base+72(FP), R8
	MOVQ slots_base+96(FP), R9
	MOVQ slots_len+104(FP), R10
	MOVL $19, R12

find:
	FIND(0)
	FIND(8)
	FIND(16)
	FIND(24)
	ADDQ $32, DI
	SUBQ $4, CX
	JNZ  find
	RET

// PICK loads the entries of the two tables for one word into a lane of Y4 and Y5.
#define PICK(lane) \
	MOVL         (lane*4)(R11), AX;    \
	MOVL         (lane*8+4)(SI), BX;   \
	VPBROADCASTD (R10)(AX*4), Y6;      \
	VPBROADCASTD (R9)(BX*1), Y7;       \
	VPBLENDD     $(1<<lane), Y6, Y4, Y4; \
	VPBLENDD     $(1<<lane), Y7, Y5, Y5

// HALVES sets R to one half of each of the eight pairs in A and B, in order:
// the first halves for a selector of 0x88, and the second for 0xdd.
#define HALVES(selector, A, B, R) VSHUFPS $selector, B, A, R; VPERMQ $0xd8, R, R

// func notesAVX2(dst []byte, words []Word, edges []uint32, flags []byte, pairs []uint32)
//
// Eight words at a time, one in each 32-bit lane.
TEXT ·notesAVX2(SB), NOSPLIT, $32-120
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ words_base+24(FP), SI
	MOVQ edges_base+48(FP), R8
	MOVQ flags_base+72(FP), R9
	MOVQ pairs_base+96(FP), R10
	LEAQ indexes-32(SP), R11
	SPLAT(0x9e3779b19e3779b1, X15, Y15)
	SPLAT(0x85ebca6b85ebca6b, X14, Y14)
	SPLAT(0x0000000100000001, X13, Y13)
	SPLAT(0x0000000700000007, X12, Y12)
	SPLAT(0x0000000b0000000b, X11, Y11) // LongWord - 1
	SPLAT(0x0000001e0000001e, X10, Y10)
	MOVQ      $0x0605040302010007, AX
	VMOVQ     AX, X9
	VPMOVZXBD X9, Y9                    // moves each lane up by one
	VPXOR     Y8, Y8, Y8                // lane 0: the term before these

loop:
	VMOVDQU    (SI), Y0
	HALVES(0xdd, Y0, 32(SI), Y0)        // terms
	VPERMD     Y0, Y9, Y1
	VPBLENDD   $1, Y8, Y1, Y2           // the terms before them
	VMOVDQA    Y1, Y8
	VPMULLD    Y15, Y2, Y2
	VPMULLD    Y14, Y0, Y3
	VPADDD     Y3, Y2, Y2
	VPSRLD     $17, Y2, Y3
	VMOVDQU    Y3, (R11)
	VPXOR      Y4, Y4, Y4
	VPXOR      Y5, Y5, Y5
	PICK(0)
	PICK(1)
	PICK(2)
	PICK(3)
	PICK(4)
	PICK(5)
	PICK(6)
	PICK(7)
	VPSRLD     $12, Y2, Y2
	VPAND      Y10, Y2, Y2
	VPSRLVD    Y2, Y4, Y4
	VPSLLD     $30, Y4, Y4
	VPSRLD     $27, Y4, Y4              // Joins and Completes
	VPAND      Y12, Y5, Y5
	VPOR       Y5, Y4, Y4
	VMOVDQU    (R8), Y1
	HALVES(0x88, Y1, 32(R8), Y2)
	HALVES(0xdd, Y1, 32(R8), Y3)
	VPSUBD     Y2, Y3, Y3               // sizes
	VPSUBD     Y3, Y11, Y1
	VPSUBD     Y13, Y0, Y2
	VPAND      Y2, Y1, Y1
	VPSRLD     $31, Y1, Y1
	VPSLLD     $5, Y1, Y1               // Long
	VPCMPEQD   Y13, Y3, Y2
	VPAND      Y13, Y2, Y2
	VPSLLD     $6, Y2, Y2               // Lone
	VPOR       Y1, Y4, Y4
	VPOR       Y2, Y4, Y4
	VEXTRACTI128 $1, Y4, X5
	VPACKUSDW  X5, X4, X4
	VPACKUSWB  X4, X4, X4
	VMOVQ      X4, (DI)
	ADDQ       $64, SI
	ADDQ       $64, R8
	ADDQ       $8, DI
	SUBQ       $8, CX
	JNZ        loop
	VZEROUPPER
	RET

// NARROW keeps the bits of R that have a set bit n places above them.
#define NARROW(n, R) VPSRLQ $n, R, Y7; VPAND Y7, R, R
#define SIXTEEN(R) NARROW(1, R); NARROW(2, R); NARROW(4, R); NARROW(8, R)

// NEIGHBOURED keeps the bits of R that have a set bit two to four places above.
#define NEIGHBOURED(R) \
	VPSRLQ $2, R, Y7;  \
	VPSRLQ $3, R, Y8;  \
	VPOR   Y8, Y7, Y7; \
	VPSRLQ $4, R, Y8;  \
	VPOR   Y8, Y7, Y7; \
	VPAND  Y7, R, R

// func shapesAVX2(starts, shaped, masks []uint64)
//
// Four masks at a time. A load that starts half a mask late stands in for a
// shift across masks.
TEXT ·shapesAVX2(SB), NOSPLIT, $0-72
	MOVQ starts_base+0(FP), DI
	MOVQ starts_len+8(FP), CX
	MOVQ shaped_base+24(FP), DX
	MOVQ masks_base+48(FP), SI

loop:
	VMOVDQU  (SI), Y0
	VMOVDQU  -8(SI), Y1
	VMOVDQU  8(SI), Y2
	VPSRLQ   $63, Y1, Y1
	VPSLLQ   $1, Y0, Y3
	VPOR     Y3, Y1, Y1
	VPANDN   Y0, Y1, Y1 // start
	VMOVDQU  Y1, (DI)
	VPSRLQ   $1, Y0, Y3
	VPSLLQ   $63, Y2, Y4
	VPOR     Y4, Y3, Y3 // second
	VPSRLQ   $2, Y0, Y4
	VPSLLQ   $62, Y2, Y2
	VPOR     Y2, Y4, Y4
	VPANDN   Y3, Y4, Y4
	VPAND    Y1, Y4, Y4 // pairs
	NARROW(3, Y4)
	VPSRLQ   $12, Y4, Y5
	NARROW(6, Y4)
	VPAND    Y5, Y4, Y4
	VPANDN   Y1, Y3, Y3 // lones
	NEIGHBOURED(Y3)
	NEIGHBOURED(Y3)
	VMOVDQU  4(SI), Y2
	SIXTEEN(Y0)
	SIXTEEN(Y2)
	VPSLLQ   $32, Y2, Y2
	VPBLENDD $0xaa, Y2, Y0, Y0
	VPAND    Y1, Y0, Y0
	VPOR     Y3, Y0, Y0
	VPOR     Y4, Y0, Y0
	VMOVDQU  Y0, (DX)
	ADDQ     $32, SI
	ADDQ     $32, DI
	ADDQ     $32, DX
	SUBQ     $4, CX
	JNZ      loop
	VZEROUPPER
	RET
