//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// What each byte stands for after a backslash, or zero: 32 from the backslash on,
// and 16 from the space on.
DATA escapes<>+0(SB)/8, $0x000800000000005c
DATA escapes<>+8(SB)/8, $0x00000000000c0000
DATA escapes<>+16(SB)/8, $0x000d0000000a0000
DATA escapes<>+24(SB)/8, $0x0000000000000009
DATA escapes<>+32(SB)/8, $0x0000000000220000
DATA escapes<>+40(SB)/8, $0x2f00000000000000
GLOBL escapes<>(SB), RODATA|NOPTR, $48

// TRANSLATE replaces the bytes of text with what they stand for, given which are
// escaped, and with zero where the kernel must stop. Flipping one bit puts the
// quote right after the control characters.
#define TRANSLATE(text, escaped) \
	VSUB V23.B16, text.B16, V6.B16;          \
	VTBL V6.B16, [V20.B16, V21.B16], V7.B16; \
	VSUB V24.B16, text.B16, V6.B16;          \
	VTBX V6.B16, [V22.B16], V7.B16;          \
	VEOR V25.B16, text.B16, V6.B16;          \
	CMHI_B(24, 6, 6);                        \
	VAND V6.B16, text.B16, text.B16;         \
	VBIT escaped.B16, V7.B16, text.B16

// PACK stores at R0 those of the low 8 bytes of text that one byte of R5 names, and
// advances R0 by that byte of R6.
#define PACK(text, byte) \
	UBFX   $(8*byte), R5, $8, R9;    \
	FMOVD  (R12)(R9<<3), F6;         \
	VTBL   V6.B8, [text.B16], V6.B8; \
	UBFX   $(8*byte), R6, $8, R9;    \
	VST1.P [V6.B8], (R0)(R9)

// SPREAD sets each byte of out from a bit of V6, in the bytes that order picks.
#define SPREAD(order, out) \
	VTBL   order.B16, [V6.B16], out.B16; \
	VCMTST V26.B16, out.B16, out.B16

// func copyBlocks(dst, src []byte) (written, read int)
//
// Real results have an escape every 20 bytes, so even a branch for each block would
// often be mispredicted. Instead every block is translated whole, and its escaping
// backslashes are squeezed out.
//
// Invariant: R8 is 1, and the last byte of V16 is set, if the previous block ended
// in a backslash that escapes the first byte of this one. That backslash has been
// read and not written.
TEXT ·copyBlocks(SB), NOSPLIT, $0-64
	MOVD dst_base+0(FP), R0
	MOVD src_base+24(FP), R1
	MOVD ZR, R8

	// Decoding never lengthens text, so one limit serves both slices.
	MOVD dst_len+8(FP), R2
	MOVD src_len+32(FP), R3
	CMP  R3, R2
	CSEL LT, R2, R3, R2
	SUBS $32, R2
	BLT  done
	ADD  R1, R2

	MOVD  $·packOrders(SB), R12
	MOVD  $escapes<>(SB), R3
	VLD1  (R3), [V20.B16, V21.B16, V22.B16]
	VMOVI $0x5c, V23.B16
	VMOVI $0x20, V24.B16
	VMOVI $2, V25.B16
	VMOVQ $0x8040201008040201, $0x8040201008040201, V26
	VMOVQ $0x0000000000000000, $0x0101010101010101, V27
	VMOVQ $0x0202020202020202, $0x0303030303030303, V28
	VMOVI $0, V29.B16
	VMOVI $0, V16.B16

	// Unless two backslashes meet, each escapes the byte after it.
block:
	VLD1  (R1), [V0.B16, V1.B16]
	VCMEQ V23.B16, V0.B16, V2.B16
	VEXT  $15, V2.B16, V16.B16, V4.B16
	VCMEQ V23.B16, V1.B16, V16.B16
	VEXT  $15, V16.B16, V2.B16, V5.B16

	// V2 and V16 have the escaping backslashes, and V4 and V5 the escaped bytes.
translate:
	TRANSLATE(V0, V4)
	TRANSLATE(V1, V5)
	BIC_B(2, 26, 2)
	BIC_B(16, 26, 3)
	VCMEQ V29.B16, V0.B16, V4.B16
	VCMEQ V29.B16, V1.B16, V5.B16
	VAND  V26.B16, V4.B16, V4.B16
	VAND  V26.B16, V5.B16, V5.B16
	VADDP V3.B16, V2.B16, V2.B16
	VADDP V5.B16, V4.B16, V4.B16
	VADDP V4.B16, V2.B16, V2.B16
	VADDP V2.B16, V2.B16, V2.B16
	VCNT  V2.B8, V3.B8
	FMOVD F2, R5                  // the bytes to keep, and above them the stops
	FMOVD F3, R6
	MVNW  R5, R3                  // escaping
	ORRW  R3<<1, R8, R4           // escaped
	TSTW  R3, R4
	BNE   runs

	MOVD R0, R11
	PACK(V0, 0)
	VDUP V0.D[1], V0.D2
	PACK(V0, 1)
	PACK(V1, 2)
	VDUP V1.D[1], V1.D2
	PACK(V1, 3)

	LSR  $32, R5, R7
	CBNZ R7, stop
	LSR  $31, R3, R8
	ADD  $32, R1
	CMP  R2, R1
	BLS  block
	B    done

	// In a run of backslashes every other one escapes. Subtracting the run from
	// alternating bits carries its parity to its end (as simdjson does).
runs:
	BICW  R8, R3, R7
	LSLW  $1, R7, R9
	ORRW  $0xaaaaaaaa, R9
	SUBW  R7, R9
	EORW  $0xaaaaaaaa, R9
	ANDW  R9, R3
	ORRW  R3<<1, R8, R4
	FMOVS R3, F6
	SPREAD(V27, V2)
	SPREAD(V28, V16)
	FMOVS R4, F6
	SPREAD(V27, V4)
	SPREAD(V28, V5)
	VLD1  (R1), [V0.B16, V1.B16]
	B     translate

	// Keep what came before the stop, and back up if it is an escaped byte.
stop:
	RBITW   R7, R9
	CLZW    R9, R9
	ADD     R9, R1
	LSR     R9, R4, R8
	AND     $1, R8
	SUB     $1, R7, R9
	BIC     R7, R9
	AND     R9, R5
	FMOVD   R5, F6
	VCNT    V6.B8, V6.B8
	VUADDLV V6.B8, V6
	FMOVD   F6, R9
	ADD     R9, R11, R0

done:
	MOVD dst_base+0(FP), R2
	MOVD src_base+24(FP), R3
	SUB  R8, R1
	SUB  R2, R0
	SUB  R3, R1
	MOVD R0, written+48(FP)
	MOVD R1, read+56(FP)
	RET
