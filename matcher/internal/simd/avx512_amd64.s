//go:build !purego

#include "textflag.h"

#define SPLAT(bytes, Z) MOVQ $bytes, AX; VPBROADCASTQ AX, Z

// func normalizeAVX512(dst []byte, masks []uint64, src []byte, table *[256]byte)
TEXT ·normalizeAVX512(SB), NOSPLIT, $0-80
	MOVQ      dst_base+0(FP), DI
	MOVQ      masks_base+24(FP), BX
	MOVQ      masks_len+32(FP), CX
	MOVQ      src_base+48(FP), SI
	MOVQ      table+72(FP), DX
	TESTQ     CX, CX
	JZ        done
	VMOVDQU64 (DX), Z14
	VMOVDQU64 64(DX), Z15
	VPXORD    Z13, Z13, Z13

loop:
	VMOVDQU64 (SI), Z0
	VPCMPB    $5, Z13, Z0, K1 // ASCII
	VPERMI2B  Z15, Z14, K1, Z0
	VMOVDQU64 Z0, (DI)
	VPMOVB2M  Z0, K1
	KMOVQ     K1, (BX)
	ADDQ      $64, SI
	ADDQ      $64, DI
	ADDQ      $8, BX
	DECQ      CX
	JNZ       loop
	VZEROUPPER

done:
	RET

// EIGHT stores the stems of the eight words whose places Z2 has where spread says.
#define EIGHT(spread, off) \
	VPERMB     Z2, spread, Z3;     \
	VPADDB     Z17, Z3, Z3;        \
	VPERMI2B   Z1, Z0, Z3;         \
	VPANDNQ    Z18, Z3, Z4;        \
	VPADDQ     Z19, Z4, Z4;        \
	VPTERNLOGQ $0x80, Z20, Z4, Z3; \
	VPMULLQ    Z21, Z3, Z3;        \
	VMOVDQU64  Z3, off(DI)

// func stemsAVX512(dst []uint64, normal []byte, starts []uint64) int
//
// It hashes sixteen words for every mask, more than most have, and then advances by
// the true count.
TEXT ·stemsAVX512(SB), NOSPLIT, $0-80
	MOVQ         dst_base+0(FP), DI
	MOVQ         normal_base+24(FP), SI
	MOVQ         starts_base+48(FP), BX
	MOVQ         starts_len+56(FP), CX
	VMOVDQU64    ·Ascending(SB), Z16
	VPBROADCASTQ ·Ascending(SB), Z17
	SPLAT(0x8080808080808080, Z18)
	SPLAT(-1, Z19)
	SPLAT(0xbfbfbfbfbfbfbfff, Z20)
	SPLAT(0x9e3779b97f4a7c15, Z21)
	SPLAT(0x0808080808080808, Z22)
	VPSUBB       Z17, Z16, Z8
	VPSRLW       $3, Z8, Z8            // eight zeros, eight ones, and so on
	VPADDB       Z22, Z8, Z9
	VPADDB       Z22, Z9, Z10
	VPADDB       Z22, Z10, Z11

mask:
	KMOVQ         (BX), K1
	POPCNTQ       (BX), DX
	VMOVDQU64     (SI), Z0
	VMOVQ         64(SI), X1
	VPCOMPRESSB.Z Z16, K1, Z2
	EIGHT(Z8, 0)
	EIGHT(Z9, 64)
	CMPL          DX, $16
	JGT           crowded

next:
	LEAQ (DI)(DX*8), DI
	ADDQ $64, SI
	ADDQ $8, BX
	DECQ CX
	JNZ  mask
	SUBQ dst_base+0(FP), DI
	SHRQ $3, DI
	MOVQ DI, ret+72(FP)
	VZEROUPPER
	RET

crowded:
	EIGHT(Z10, 128)
	EIGHT(Z11, 192)
	JMP next

// func edgesAVX512(dst []uint32, masks []uint64, base uint32) int
TEXT ·edgesAVX512(SB), NOSPLIT, $0-64
	MOVQ         dst_base+0(FP), DI
	MOVQ         masks_base+24(FP), SI
	MOVQ         masks_len+32(FP), CX
	XORL         R8, R8                    // the last bit of the previous mask
	TESTQ        CX, CX
	JZ           done
	VMOVDQU64    ·Ascending(SB), Z16
	MOVL         base+48(FP), AX
	VPBROADCASTD AX, Z17
	SPLAT(0x0000004000000040, Z18)

#define SIXTEEN(n) VEXTRACTI32X4 $n, Z0, X1; VPMOVZXBD X1, Z1; VPADDD Z17, Z1, Z1; VMOVDQU32 Z1, (n*64)(DI)

loop:
	MOVQ          (SI), BX
	LEAQ          (R8)(BX*2), AX
	XORQ          BX, AX
	SHRQ          $63, BX
	MOVQ          BX, R8
	KMOVQ         AX, K1
	POPCNTQ       AX, AX
	VPCOMPRESSB.Z Z16, K1, Z0
	SIXTEEN(0)
	SIXTEEN(1)
	CMPL          AX, $32
	JLE           next
	SIXTEEN(2)
	SIXTEEN(3)

next:
	LEAQ   (DI)(AX*4), DI
	VPADDD Z18, Z17, Z17
	ADDQ   $8, SI
	DECQ   CX
	JNZ    loop
	VZEROUPPER

done:
	SUBQ dst_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+56(FP)
	RET
