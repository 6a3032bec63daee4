//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// The method and the tables are those of utf8_amd64.s, which explains them.
DATA faults<>+0(SB)/8, $0x0202020202020202
DATA faults<>+8(SB)/8, $0x4915012180808080
DATA faults<>+16(SB)/8, $0xcbcbcb8b8383a3e7
DATA faults<>+24(SB)/8, $0xcbcbdbcbcbcbcbcb
DATA faults<>+32(SB)/8, $0x0101010101010101
DATA faults<>+40(SB)/8, $0x01010101babaaee6
GLOBL faults<>(SB), RODATA|NOPTR, $48

// CHECK adds the faults of text to V16. Two continuations are right exactly where
// a lead byte two or three places back asks for them.
#define CHECK(before, text) \
	VEXT  $15, text.B16, before.B16, V4.B16; \
	VUSHR $4, V4.B16, V5.B16;                \
	VTBL  V5.B16, [V20.B16], V5.B16;         \
	VAND  V23.B16, V4.B16, V4.B16;           \
	VTBL  V4.B16, [V21.B16], V4.B16;         \
	VAND  V4.B16, V5.B16, V5.B16;            \
	VUSHR $4, text.B16, V4.B16;              \
	VTBL  V4.B16, [V22.B16], V4.B16;         \
	VAND  V4.B16, V5.B16, V5.B16;            \
	VEXT  $14, text.B16, before.B16, V6.B16; \
	VEXT  $13, text.B16, before.B16, V7.B16; \
	UQSUB_B(24, 6, 6);                       \
	UQSUB_B(25, 7, 7);                       \
	VORR  V7.B16, V6.B16, V6.B16;            \
	VAND  V26.B16, V6.B16, V6.B16;           \
	VEOR  V6.B16, V5.B16, V5.B16;            \
	VORR  V5.B16, V16.B16, V16.B16

// ASCII sets the flags to "equal" if every byte of V4 is ASCII.
#define ASCII \
	UMAXP_B(4, 4, 4); \
	FMOVD F4, R3;     \
	TST   $0x8080808080808080, R3

// func validBlocks(p []byte) bool
TEXT ·validBlocks(SB), NOSPLIT, $0-25
	MOVD  p_base+0(FP), R0
	MOVD  p_len+8(FP), R1
	ADD   R0, R1
	SUB   $64, R1, R2
	MOVD  $faults<>(SB), R3
	VLD1  (R3), [V20.B16, V21.B16, V22.B16]
	VMOVI $0x0f, V23.B16
	VMOVI $0x60, V24.B16                    // 0xE0 - 0x80
	VMOVI $0x70, V25.B16                    // 0xF0 - 0x80
	VMOVI $0x80, V26.B16
	VMOVI $0, V1.B16
	VMOVI $0, V16.B16

block:
	CMP    R1, R0
	BHS    done
	VMOV   V1.B16, V2.B16
	VLD1.P 32(R0), [V0.B16, V1.B16]
	VORR   V0.B16, V1.B16, V4.B16
	VORR   V2.B16, V4.B16, V4.B16
	ASCII
	BEQ    ascii
	CHECK(V2, V0)
	CHECK(V0, V1)
	B      block

	// ASCII after ASCII is likely to go on, and V1 may stand for any of it.
more:
	VLD1 (R0), [V4.B16, V5.B16, V6.B16, V7.B16]
	VORR V5.B16, V4.B16, V4.B16
	VORR V7.B16, V6.B16, V6.B16
	VORR V6.B16, V4.B16, V4.B16
	ASCII
	BNE  block
	ADD  $64, R0

ascii:
	CMP R2, R0
	BLS more
	B   block

done:
	UMAXP_B(16, 16, 16)
	FMOVD F16, R3
	CMP   $0, R3
	CSET  EQ, R3
	MOVB  R3, ret+24(FP)
	RET
