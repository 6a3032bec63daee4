//go:build !purego

#include "textflag.h"

#define TRY(off) \
	VPOR     off(SI), Y8, Y0; \
	VPCMPEQD Y4, Y0, Y1;      \
	VPCMPEQD Y5, Y0, Y2;      \
	VPCMPEQD Y6, Y0, Y3;      \
	VPCMPEQD Y7, Y0, Y0;      \
	VPOR     Y1, Y2, Y2;      \
	VPOR     Y3, Y0, Y0;      \
	VPOR     Y2, Y0, Y0;      \
	VPOR     Y0, Y9, Y9

// func holdsQuad(s *Secret, p []byte) bool
TEXT ·holdsQuad(SB), NOSPLIT, $0-33
	MOVQ         s+0(FP), AX
	MOVQ         p_base+8(FP), SI
	MOVQ         p_len+16(FP), DI
	LEAQ         -128(SI)(DI*1), DI // the last block
	VPBROADCASTD (AX), Y4
	VPBROADCASTD 4(AX), Y5
	VPBROADCASTD 8(AX), Y6
	VPBROADCASTD 12(AX), Y7
	MOVL         $0x20202020, AX
	VMOVD        AX, X8
	VPBROADCASTD X8, Y8
	VPXOR        Y9, Y9, Y9

block:
	TRY(0)
	TRY(32)
	TRY(64)
	TRY(96)
	MOVQ    SI, AX
	ADDQ    $128, SI
	CMPQ    SI, DI
	CMOVQHI DI, SI
	CMPQ    AX, DI
	JNE     block

	VPTEST Y9, Y9
	SETNE  ret+32(FP)
	VZEROUPPER
	RET
