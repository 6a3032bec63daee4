//go:build !purego

#include "go_asm.h"
#include "textflag.h"

DATA splats<>+0(SB)/4, $0x7f7f7f7f // the last entry of wideWays
DATA splats<>+4(SB)/4, $0xbfbfbfbf // the last continuation byte
DATA splats<>+8(SB)/4, $0x01010101 // repeats a byte
DATA splats<>+12(SB)/4, $0x03020100 // a lane's four bytes
DATA splats<>+16(SB)/4, $0x003f3fff // the bits of a character
DATA splats<>+20(SB)/4, $0x00010140 // joins its first two bytes
DATA splats<>+24(SB)/4, $0x00010040 // and then its third
DATA splats<>+28(SB)/4, $0x00010000 // the size of quick
DATA splats<>+32(SB)/4, $0x00000003 // a step's bytes read
DATA splats<>+36(SB)/4, $0x00000007 // and written
DATA splats<>+40(SB)/4, $0x20000000 // a space in fourth place
DATA splats<>+44(SB)/4, $0x00000004 // the most that a character gives
GLOBL splats<>(SB), RODATA|NOPTR, $48

// By the length of a character: how far to shift its bits, and its lead byte's marks.
DATA shifts<>+0(SB)/8, $0x0000000c00000000
DATA shifts<>+8(SB)/8, $0x0000000000000006
GLOBL shifts<>(SB), RODATA|NOPTR, $16

DATA marks<>+0(SB)/8, $0x0000000000000000
DATA marks<>+8(SB)/8, $0x000e000000003000
GLOBL marks<>(SB), RODATA|NOPTR, $16

// EDIT notes eight steps, given the sums of what they read and wrote. The edit is
// written in any case, and counted if something changed.
#define EDIT(steps, read, written) \
	IMUL3Q $edit__size, R11, DX;                      \
	ADDQ   Text_edits(R13), DX;                       \
	BSWAPQ steps;                                     \
	MOVQ   steps, edit_steps(DX);                     \
	MOVQ   Text_read(R13), AX;                        \
	ADDQ   R9, AX;                                    \
	MOVQ   AX, edit_start(DX);                        \
	ADDQ   read, AX;                                  \
	MOVQ   AX, edit_end(DX);                          \
	ADDQ   read, R9;                                  \
	MOVQ   DI, AX;                                    \
	SUBQ   Text_Bytes(R13), AX;                       \
	MOVL   AX, edit_at(DX);                           \
	MOVW   written, edit_size(DX);                    \
	ADDQ   written, DI;                               \
	MOVQ   $(const_lookalike*0x0101010101010101), AX; \
	ANDQ   steps, AX;                                 \
	NEGQ   AX;                                        \
	SBBL   AX, AX;                                    \
	ANDL   $const_Lookalike, AX;                      \
	MOVW   AX, edit_how(DX);                          \
	ORW    AX, Text_undone(R13);                      \
	MOVQ   $(const_changes*0x0101010101010101), AX;   \
	ANDQ   steps, AX;                                 \
	NEGQ   AX;                                        \
	ADCQ   $0, R11

// func advanceAVX512(t *Text, raw []byte, from, copied, limit, stop int) int
//
// SI is raw, R9 the offset being read, DI where its folded form goes, R13 is t, and
// R11 counts the edits.
TEXT ·advanceAVX512(SB), NOSPLIT, $0-72
	MOVQ t+0(FP), R13
	MOVQ raw_base+8(FP), SI
	MOVQ copied+40(FP), R9
	MOVQ limit+48(FP), R10
	MOVQ Text_Bytes(R13), DI
	ADDQ (Text_Bytes+8)(R13), DI
	MOVQ (Text_edits+8)(R13), R11
	LEAQ ·quick(SB), R14
	CMPQ R9, R10
	JGE  leave

	VMOVDQU64 ·wideWays+0(SB), Z16
	VMOVDQU64 ·wideWays+64(SB), Z17
	VMOVDQU64 ·wideWays+128(SB), Z18
	VMOVDQU64 ·wideWays+192(SB), Z19
	VMOVDQU64 ·wideWays+256(SB), Z20
	VMOVDQU64 ·wideWays+320(SB), Z21
	VMOVDQU64 ·wideWays+384(SB), Z22
	VMOVDQU64 ·wideWays+448(SB), Z23
	VPBROADCASTD splats<>+0(SB), Z24

	// The caller may have dealt with the first byte. What is before raw is not known.
	MOVQ      from+32(FP), CX
	SUBQ      R9, CX
	MOVQ      $-1, AX
	SHLXQ     CX, AX, BX
	KMOVQ     BX, K7
	CMPQ      R9, $1
	SBBQ      $0, AX
	KMOVQ     AX, K1
	VMOVDQA64 Z24, Z1
	VMOVDQU8  -1(SI)(R9*1), K1, Z1
	JMP       test

skip:
	ADDQ $64, R9
	ADDQ $64, DI
	CMPQ R9, R10
	JGE  end

seek:
	KXNORQ    K0, K0, K7
	VMOVDQU64 -1(SI)(R9*1), Z1

test:
	VMOVDQU64  (SI)(R9*1), Z0
	VMOVDQU64  1(SI)(R9*1), Z2
	VMOVDQU64  2(SI)(R9*1), Z3
	VMOVDQU64  Z0, (DI)
	VPMINUB    Z24, Z0, Z0
	VPMINUB    Z24, Z1, Z1
	VPERMI2B   Z17, Z16, Z1
	VPERMI2B   Z19, Z18, Z0
	VPERMI2B   Z21, Z20, Z2
	VPERMI2B   Z23, Z22, Z3
	VPTERNLOGD $0x80, Z1, Z2, Z0
	VPTESTMB   Z0, Z3, K7, K1
	KORTESTQ   K1, K1
	JZ         skip

	KMOVQ  K1, AX
	TZCNTQ AX, AX
	ADDQ   AX, R9
	ADDQ   AX, DI
	CMPQ   R9, R10
	JGE    end
	CMPB   (SI)(R9*1), $0
	JGE    leave
	CMPQ   DI, Text_Bytes(R13)
	JEQ    leave                           // there is no last byte to look at

	// Most accents stand alone, and do not repay the wait for sixteen lanes.
	MOVL    (SI)(R9*1), AX
	MOVL    AX, CX
	ANDL    $0x8080c0e0, CX
	CMPL    CX, $0x80c0
	JNE     lanes
	CMPQ    R9, stop+56(FP)
	JGE     leave
	CMPQ    R11, (Text_edits+16)(R13)
	JEQ     leave
	MOVBLZX AH, CX
	MOVBLZX AL, AX
	SHLL    $6, AX
	LEAL    -0x3080(AX)(CX*1), AX
	MOVL    (R14)(AX*4), R15
	MOVL    R15, AX
	ANDL    $0x1f, AX
	CMPL    AX, $(1<<const_writtenShift|2)
	JNE     lanes
	RORXL   $8, R15, AX
	MOVB    AX, (DI)
	MOVBLZX R15, R15
	MOVL    $2, BX
	MOVL    $1, CX
	EDIT(R15, BX, CX)
	MOVB    $0, Text_tagged(R13)
	CMPQ    R9, R10
	JLT     seek
	JMP     leave

lanes:
	VMOVDQU64       ·ascending(SB), Z25
	VBROADCASTI32X4 shifts<>(SB), Z26
	VBROADCASTI32X4 marks<>(SB), Z27
	VPBROADCASTD    splats<>+4(SB), Z28
	VPBROADCASTD    splats<>+8(SB), Z29
	VPBROADCASTD    splats<>+12(SB), Z30
	VPBROADCASTD    splats<>+16(SB), Z31
	VPBROADCASTD    splats<>+20(SB), Z15
	VPBROADCASTD    splats<>+24(SB), Z14
	VPBROADCASTD    splats<>+28(SB), Z13
	VPBROADCASTD    splats<>+32(SB), Z12
	VPBROADCASTD    splats<>+36(SB), Z11
	VPBROADCASTD    splats<>+40(SB), Z10
	VPBROADCASTD    splats<>+44(SB), Z9
	CMPB            -1(DI), $0x20
	SETEQ           AL
	KMOVB           AX, K5                 // the text so far ends in a space

	// Sixteen characters at a time, one in each lane, ASCII among them.
runes:
	MOVQ stop+56(FP), CX
	SUBQ R9, CX
	JLE  stuck
	LEAQ 2(R11), AX
	CMPQ AX, (Text_edits+16)(R13)
	JGT  stuck

	VMOVDQU64    (SI)(R9*1), Z0
	VPCMPGTB     Z28, Z0, K1
	KMOVQ        K1, AX
	ORQ          $1, AX
	KMOVQ        AX, K1
	MOVL         $0x10000, BX
	PDEPQ        AX, BX, AX
	TZCNTQ       AX, R12
	ADDQ         R9, R12                   // the seventeenth, without waiting for the table
	VMOVDQA64    Z28, Z1
	VPCOMPRESSB  Z25, K1, Z1
	VPMOVZXBD    X1, Z2                    // where each starts
	VALIGND      $4, Z1, Z1, Z3
	VPALIGNR     $1, X1, X3, X3
	VPMOVZXBD    X3, Z3
	VPSUBD       Z2, Z3, Z3                // its length
	VPBROADCASTD CX, Z4
	VPCMPD       $1, Z4, Z2, K2
	VPMULLD      Z29, Z2, Z2
	VPADDD       Z30, Z2, Z2
	VPERMB       Z0, Z2, Z0
	VPANDD       Z31, Z0, Z0
	VPMADDUBSW   Z15, Z0, Z0
	VPMADDWD     Z14, Z0, Z0
	VPERMD       Z26, Z3, Z4
	VPSRLVD      Z4, Z0, Z0
	VPERMD       Z27, Z3, Z4
	VPSUBD       Z4, Z0, Z0                // its code point
	VPCMPUD      $1, Z13, Z0, K2, K2
	VPXORD       Z1, Z1, Z1
	VPGATHERDD   (R14)(Z0*4), K2, Z1

	// Bytes that are not UTF-8 give no entry, or one of another length. The run ends
	// at the first such lane.
	VPANDD   Z12, Z1, Z4
	VPCMPEQD Z3, Z4, K2
	KMOVW    K2, R8
	CMPL     R8, $0xffff
	JNE      cut

known:
	VPSRLD     $const_writtenShift, Z1, Z5
	VPANDD     Z11, Z5, Z5                 // how many bytes it gives
	VPSRLD     $8, Z1, Z0
	VPORD      Z10, Z0, Z0                 // which
	VPCMPEQD   Z9, Z5, K3                  // it stands alone
	VPSUBD     Z5, Z9, Z4
	VPSLLD     $3, Z4, Z4
	VPSLLVD    Z4, Z0, Z6
	VPSRLD     $24, Z6, Z6
	VPSRLD     $24, Z10, Z7
	VPCMPEQD   Z6, Z7, K4                  // it ends in a space
	KMOVW      K4, AX
	KMOVW      K5, BX
	KSHIFTRW   $15, K4, K5
	LEAL       (BX)(AX*2), AX
	KMOVW      K3, BX
	ANDNL      BX, AX, BX                  // it needs a space before it
	KMOVW      BX, K3
	VPADDD     Z9, Z1, K3, Z1              // 1<<writtenShift more in its step

	// That space is the fourth byte of the lane before, which has three at most.
	VPTERNLOGD    $0xff, Z6, Z6, Z6
	VPSRLVD       Z4, Z6, Z6
	KSHIFTRW      $1, K3, K3
	VPSLLD        $2, Z10, Z7
	VPORD         Z7, Z6, K3, Z6
	VPMOVB2M      Z6, K1
	VPCOMPRESSB.Z Z0, K1, Z0
	ANDL          $1, BX
	MOVB          $0x20, (DI)
	VMOVDQU64     Z0, (DI)(BX*1)

	VPMOVDB      Z1, X1
	VPXOR        X7, X7, X7
	VPMOVDB      Z12, X2
	VPAND        X1, X2, X2
	VPSADBW      X7, X2, X2
	VPMOVDB      Z11, X3
	VPSRLW       $const_writtenShift, X1, X4
	VPAND        X4, X3, X3
	VPSADBW      X7, X3, X3
	VMOVQ        X1, R15
	VMOVQ        X2, BX
	VMOVQ        X3, CX
	EDIT(R15, BX, CX)
	VPEXTRQ      $1, X1, R15
	VPEXTRQ      $1, X2, BX
	VPEXTRQ      $1, X3, CX
	EDIT(R15, BX, CX)
	MOVB         $0, Text_tagged(R13)
	CMPL         R8, $0xffff
	JNE          stuck
	MOVQ         R12, R9
	VMOVDQU      (SI)(R9*1), X0
	VPMOVMSKB    X0, AX
	TESTL        AX, AX
	JNZ          runes

stuck:
	CMPQ R9, R10
	JGE  leave
	CMPB (SI)(R9*1), $0
	JGE  seek
	JMP  leave

cut:
	LEAL        1(R8), AX
	ANDNL       R8, AX, R8
	KMOVW       R8, K2
	VMOVDQA32.Z Z1, K2, Z1
	TESTL       R8, R8
	JNZ         known
	JMP         stuck

end:
	// What was copied past the limit is taken back.
	SUBQ R10, R9
	SUBQ R9, DI
	MOVQ R10, R9

leave:
	VZEROUPPER
	SUBQ Text_Bytes(R13), DI
	MOVQ DI, (Text_Bytes+8)(R13)
	MOVQ R11, (Text_edits+8)(R13)
	MOVQ R9, ret+64(FP)
	RET
