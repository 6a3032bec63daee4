//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define src    R0  // raw
#define at     R1  // the offset being read
#define done   R2  // how much has been copied
#define limit  R3
#define out    R4  // where the next folded byte goes
#define text   R5
#define masks  R6
#define count  R7  // of masks
#define index  R8  // of the mask being read
#define marks  R9  // what is left of that mask
#define table  R10 // quick
#define start  R11 // of a run, in t.Bytes
#define steps  R12 // of a run
#define edits  R13 // how many there are
#define left   R14 // characters that a run may still take
#define next   R15 // the offset after a character
#define bytes  R19 // t.Bytes

// func advanceVector(t *Text, raw []byte, from, copied, stop int) (i, after int)
TEXT ·advanceVector(SB), NOSPLIT, $0-72
	MOVD t+0(FP), text
	MOVD raw_base+8(FP), src
	MOVD from+32(FP), at
	MOVD copied+40(FP), done
	MOVD stop+48(FP), limit
	LDP  Text_Bytes(text), (bytes, out)
	ADD  bytes, out
	LDP  Text_masks(text), (masks, count)
	MOVD $·quick(SB), table

seek:
	LSR  $6, at, index
	CMP  count, index
	BGE  end
	MOVD (masks)(index<<3), marks
	LSR  at, marks
	LSL  at, marks
	CBNZ marks, found

mask:
	ADD  $1, index
	CMP  count, index
	BGE  end
	MOVD (masks)(index<<3), marks
	CBZ  marks, mask

found:
	RBIT  marks, R20
	CLZ   R20, R20
	ADD   index<<6, R20, at
	CMP   limit, at
	BGE   leave
	ADD   at, src, R20
	MOVBU (R20), R21
	TBNZ  $7, R21, runes
	CBZ   at, leave

	MOVD  $·neighbours(SB), R22
	ADD   R22, R21
	MOVBU 256(R21), R23
	MOVBU -1(R20), R21
	MOVBU (R22)(R21), R21
	AND   R21, R23
	MOVBU 1(R20), R21
	ADD   R22, R21
	MOVBU 512(R21), R21
	AND   R21, R23
	MOVBU 2(R20), R21
	ADD   R22, R21
	MOVBU 768(R21), R21
	TST   R21, R23
	BNE   leave
	SUB   $1, marks, R20
	ANDS  R20, marks
	BNE   found
	B     mask

runes:
	ADD    done, src, R20
	VLD1   (R20), [V0.B16, V1.B16]
	VST1.P [V0.B16, V1.B16], 32(out)
	ADD    $32, done
	SUBS   at, done, R20
	BLT    runes
	SUB    R20, out
	MOVD   at, done
	CMP    bytes, out
	BEQ    leave                     // there is no last byte to look at

	// A run has up to eight characters.
run:
	LDP  (Text_edits+8)(text), (edits, R20)
	CMP  R20, edits
	BEQ  leave
	MOVD out, start
	MOVD ZR, steps
	MOVD $8, left
	MOVD $0xc0c0f0, R24
	MOVD $0x8080e0, R25

	// The offset moves on before the table is read, so as not to wait for it.
character:
	MOVWU (src)(at), R20
	AND   R24, R20, R21
	CMP   R25, R21
	BNE   shorter
	UBFX  $16, R20, $6, R21
	LSR   $8, R20, R22
	BFI   $6, R22, $6, R21
	BFI   $12, R20, $4, R21
	ADD   $3, at, next
	CMP   $0x800, R21
	BLT   note

known:
	MOVWU (table)(R21<<2), R20
	CBZ   R20, note
	MOVD  next, at
	UBFX  $const_writtenShift, R20, $3, R22
	CMP   $4, R22
	BEQ   alone

put:
	LSL   $8, steps
	BFXIL $0, R20, $8, steps
	LSR   $8, R20
	ORR   $0x20000000, R20
	MOVW  R20, (out)
	ADD   R22, out
	CMP   limit, at
	BGE   note
	SUBS  $1, left
	BNE   character

note:
	CBZ  steps, leave
	MOVB ZR, Text_tagged(text)

	// The edit is written in any case, and counted if something changed.
	MOVD  $edit__size, R20
	MOVD  Text_edits(text), R21
	MADD  R20, R21, edits, R23
	MOVD  Text_read(text), R20
	ADD   R20, done, R21
	MOVD  R21, edit_start(R23)
	ADD   R20, at, R21
	MOVD  R21, edit_end(R23)
	MOVD  at, done
	SUB   start, out, R20
	MOVH  R20, edit_size(R23)
	SUB   bytes, start, R20
	MOVW  R20, edit_at(R23)
	MOVD  steps, edit_steps(R23)
	MOVD  $const_Lookalike, R20
	TST   $(const_lookalike*0x0101010101010101), steps
	CSEL  NE, R20, ZR, R20
	MOVH  R20, edit_how(R23)
	MOVHU Text_undone(text), R21
	ORR   R20, R21
	MOVH  R21, Text_undone(text)
	TST   $(const_changes*0x0101010101010101), steps
	CINC  NE, edits, edits
	MOVD  edits, (Text_edits+8)(text)

	CMP   limit, at
	BGE   seek
	MOVBU (src)(at), R20
	TBNZ  $7, R20, run
	B     seek

shorter:
	MOVD $0xc0e0, R21
	MOVD $0x80c0, R22
	AND  R20, R21
	CMP  R22, R21
	BNE  space
	UBFX $8, R20, $6, R21
	BFI  $6, R20, $5, R21
	ADD  $2, at, next
	CMP  $0x80, R21
	BGE  known
	B    note

space:
	TBZ $15, R20, note
	AND $0xff, R20, R21
	CMP $0x20, R21
	BNE note
	ADD $1, at, next
	B   known

alone:
	MOVBU  -1(out), R21
	CMP    $0x20, R21
	BEQ    put
	MOVD   $0x20, R21
	MOVB.P R21, 1(out)
	ADD    $(1<<const_writtenShift), R20
	B      put

end:
	MOVD raw_len+16(FP), at

leave:
	SUB  bytes, out
	MOVD out, (Text_Bytes+8)(text)
	MOVD at, i+56(FP)
	MOVD done, after+64(FP)
	RET
