//go:build !purego

#include "textflag.h"

// A perfect hash of the eight escape letters: slot = (c + slotBias[c>>4]) & 15.
// slotLetter holds the letter in each slot, and slotValue what it stands for.
DATA slotBias<>+0(SB)/8, $0x0302000000000000
DATA slotBias<>+8(SB)/8, $0x0000000000000000
GLOBL slotBias<>(SB), RODATA|NOPTR, $16

DATA slotLetter<>+0(SB)/8, $0x740072620022006e
DATA slotLetter<>+8(SB)/8, $0x2f00005c00000066
GLOBL slotLetter<>(SB), RODATA|NOPTR, $16

DATA slotValue<>+0(SB)/8, $0x09000d080022000a
DATA slotValue<>+8(SB)/8, $0x2f00005c0000000c
GLOBL slotValue<>(SB), RODATA|NOPTR, $16

// These two spread the 32 bits of a mask over 32 bytes.
DATA maskByte<>+0(SB)/8, $0x0000000000000000
DATA maskByte<>+8(SB)/8, $0x0101010101010101
DATA maskByte<>+16(SB)/8, $0x0202020202020202
DATA maskByte<>+24(SB)/8, $0x0303030303030303
GLOBL maskByte<>(SB), RODATA|NOPTR, $32

DATA maskBit<>+0(SB)/8, $0x8040201008040201
GLOBL maskBit<>(SB), RODATA|NOPTR, $8

// Flipping the first leaves quotes and control characters at the second or below,
// as signed bytes. Then come a backslash and a nibble's mask.
DATA splats<>+0(SB)/8, $0xa0a0a0a082828282
DATA splats<>+8(SB)/8, $0x0f0f0f0f5c5c5c5c
GLOBL splats<>(SB), RODATA|NOPTR, $16

// PACK stores at DI those of the low 8 bytes of x that the bits of keep name, and
// advances DI.
#define PACK(x, keep) \
	MOVBLZX keep, DX           \
	VPSHUFB (R12)(DX*8), x, X3 \
	VMOVQ   X3, (DI)           \
	POPCNTL DX, DX             \
	ADDQ    DX, DI

// func copyBlocks(dst, src []byte) (written, read int)
//
// Real results have an escape every 20 bytes, so even a branch for each block would
// often be mispredicted. Instead every block is translated whole, and its escaping
// backslashes are squeezed out.
//
// Invariant: R8 is 1 if the previous block ended in a backslash that escapes
// the first byte of this one. That backslash has been read and not written.
TEXT ·copyBlocks(SB), NOSPLIT, $0-64
	MOVQ dst_base+0(FP), DI
	MOVQ src_base+24(FP), SI
	XORL R8, R8

	// Decoding never lengthens text, so one limit serves both slices.
	MOVQ    dst_len+8(FP), R9
	MOVQ    src_len+32(FP), AX
	CMPQ    AX, R9
	CMOVQLT AX, R9
	SUBQ    $32, R9
	JLT     done
	ADDQ    SI, R9

	LEAQ           ·packOrders(SB), R12
	VPBROADCASTD   splats<>+0(SB), Y6
	VPBROADCASTD   splats<>+4(SB), Y8
	VPBROADCASTD   splats<>+8(SB), Y7
	VPBROADCASTD   splats<>+12(SB), Y9
	VBROADCASTI128 slotBias<>(SB), Y10
	VBROADCASTI128 slotLetter<>(SB), Y11
	VBROADCASTI128 slotValue<>(SB), Y12
	VMOVDQU        (SI), Y0
	VPCMPEQB       Y0, Y7, Y1
	VPMOVMSKB      Y1, AX

	// In a run of backslashes every other one escapes. Subtracting the run from
	// alternating bits carries its parity to its end (as simdjson does).
runs:
	ANDNL        AX, R8, DX
	LEAL         (DX)(DX*1), CX
	ORL          $0xaaaaaaaa, CX
	SUBL         DX, CX
	XORL         $0xaaaaaaaa, CX
	MOVL         AX, BX
	ORL          R8, BX
	XORL         CX, BX
	ANDL         CX, AX
	VMOVD        BX, X4
	VPBROADCASTD X4, Y4
	VPSHUFB      maskByte<>(SB), Y4, Y4
	VPBROADCASTQ maskBit<>(SB), Y1
	VPAND        Y1, Y4, Y4
	VPCMPEQB     Y1, Y4, Y4

	// AX has the escaping backslashes, and BX and Y4 the escaped bytes.
translate:
	VPSRLW    $4, Y0, Y1
	VPAND     Y9, Y1, Y1
	VPSHUFB   Y1, Y10, Y1
	VPADDB    Y0, Y1, Y1     // each byte's slot
	VPSHUFB   Y1, Y11, Y2
	VPCMPEQB  Y0, Y2, Y2     // letters of two-byte escapes
	VPXOR     Y0, Y6, Y3
	VPCMPGTB  Y8, Y3, Y3     // bytes that may stand bare
	VPBLENDVB Y4, Y2, Y3, Y2
	VPMOVMSKB Y2, R10
	VPSHUFB   Y1, Y12, Y1
	VPBLENDVB Y4, Y1, Y0, Y0

	MOVL         AX, R8
	NOTL         AX
	MOVQ         DI, R11
	VEXTRACTI128 $1, Y0, X1
	PACK(X0, AL)
	VPSRLDQ      $8, X0, X0
	PACK(X0, AH)
	SHRL         $16, AX
	PACK(X1, AL)
	VPSRLDQ      $8, X1, X1
	PACK(X1, AH)

	INCL R10                 // its lowest bit is now where to stop
	JNZ  stop
	SHRL $31, R8
	ADDQ $32, SI
	CMPQ SI, R9
	JHI  leave

	// Unless two backslashes meet, each escapes the byte after it.
	VMOVDQU   (SI), Y0
	VPCMPEQB  Y0, Y7, Y1
	VPCMPEQB  -1(SI), Y7, Y4
	VPMOVMSKB Y1, AX
	VPMOVMSKB Y4, BX
	LEAL      (R8)(AX*2), CX
	XORL      BX, CX
	MOVL      AX, DX
	ANDL      BX, DX
	ORL       CX, DX
	JZ        translate
	JMP       runs

stop:
	// Keep what came before the stop, and back up if it is an escaped byte.
	TZCNTL  R10, CX
	ADDQ    CX, SI
	BZHIL   CX, R8, DX
	POPCNTL DX, DX
	LEAQ    (R11)(CX*1), DI
	SUBQ    DX, DI
	SHRXL   CX, BX, R8
	ANDL    $1, R8

leave:
	VZEROUPPER

done:
	SUBQ R8, SI
	SUBQ dst_base+0(FP), DI
	SUBQ src_base+24(FP), SI
	MOVQ DI, written+48(FP)
	MOVQ SI, read+56(FP)
	RET

// func copyAVX512(dst, src []byte) (written, read int)
//
// The method is that of copyBlocks, and so is R8. Bytes past the end are read as
// zeros, which stop it as any control character does.
TEXT ·copyAVX512(SB), NOSPLIT, $0-64
	MOVQ    dst_base+0(FP), DI
	MOVQ    src_base+24(FP), SI
	MOVQ    dst_len+8(FP), R9
	MOVQ    src_len+32(FP), AX
	CMPQ    AX, R9
	CMOVQLT AX, R9                    // how many bytes are left
	XORL    R8, R8
	MOVQ    $0xaaaaaaaaaaaaaaaa, R12
	KXNORQ  K7, K7, K7

	VPBROADCASTD splats<>+0(SB), Z6
	VPBROADCASTD splats<>+4(SB), Z8
	VPBROADCASTD splats<>+8(SB), Z7
	VMOVDQU64    ·shortEscapes+0(SB), Z10
	VMOVDQU64    ·shortEscapes+64(SB), Z11

block:
	CMPQ R9, $64
	JLT  last

load:
	VMOVDQU8.Z (SI), K7, Z0
	VPCMPEQB   Z0, Z7, K1
	KMOVQ      K1, AX
	ANDNQ      AX, R8, DX
	LEAQ       (DX)(DX*1), CX
	ORQ        R12, CX
	SUBQ       DX, CX
	XORQ       R12, CX
	MOVQ       AX, BX
	ORQ        R8, BX
	XORQ       CX, BX                 // the escaped bytes
	ANDQ       CX, AX                 // the backslashes that escape them
	KMOVQ      BX, K1

	VPXORD     Z0, Z6, Z3
	VPCMPB     $2, Z8, Z3, K2         // bytes that may not stand bare
	VPMOVB2M   Z0, K3
	VPERMI2B   Z11, Z10, K1, Z0
	VPTESTNMB  Z0, Z0, K4
	KORQ       K3, K4, K4             // bytes that no two-byte escape ends in
	KANDQ      K1, K4, K4
	KANDNQ     K2, K1, K2
	KORQ       K2, K4, K4

	MOVQ          AX, R8
	NOTQ          AX
	KMOVQ         AX, K1
	VPCOMPRESSB.Z Z0, K1, Z0
	VMOVDQU8      Z0, K7, (DI)
	KORTESTQ      K4, K4
	JNZ           stop
	POPCNTQ       AX, AX
	ADDQ          AX, DI
	SHRQ          $63, R8
	ADDQ          $64, SI
	SUBQ          $64, R9
	JMP           block

last:
	MOVQ  $-1, AX
	BZHIQ R9, AX, AX
	KMOVQ AX, K7
	JMP   load

stop:
	// Keep what came before the stop, and back up if it is an escaped byte.
	KMOVQ   K4, CX
	TZCNTQ  CX, CX
	ADDQ    CX, SI
	BZHIQ   CX, AX, AX
	POPCNTQ AX, AX
	ADDQ    AX, DI
	BTQ     CX, BX
	SBBQ    src_base+24(FP), SI
	SUBQ    dst_base+0(FP), DI
	MOVQ    DI, written+48(FP)
	MOVQ    SI, read+56(FP)
	VZEROUPPER
	RET
