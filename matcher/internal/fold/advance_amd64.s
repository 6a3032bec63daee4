//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func advanceVector(t *Text, raw []byte, from, copied, stop int) (i, after int)
//
// SI is raw, R9 the offset being read, R8 how much has been copied, DI where the
// next folded byte goes, and R13 is t.
TEXT ·advanceVector(SB), NOSPLIT, $0-72
	MOVQ t+0(FP), R13
	MOVQ raw_base+8(FP), SI
	MOVQ from+32(FP), R9
	MOVQ copied+40(FP), R8
	MOVQ stop+48(FP), R10
	MOVQ Text_Bytes(R13), DI
	ADDQ (Text_Bytes+8)(R13), DI
	LEAQ ·quick(SB), R14

seek:
	MOVQ  Text_masks(R13), R11
	MOVQ  (Text_masks+8)(R13), DX
	MOVQ  R9, R12
	SHRQ  $6, R12
	CMPQ  R12, DX
	JGE   end
	SHRXQ R9, (R11)(R12*8), BX
	SHLXQ R9, BX, BX
	TESTQ BX, BX
	JNZ   found

mask:
	INCQ  R12
	CMPQ  R12, DX
	JGE   end
	MOVQ  (R11)(R12*8), BX
	TESTQ BX, BX
	JZ    mask

found:
	TZCNTQ BX, AX
	RORXQ  $58, R12, R9
	ADDQ   AX, R9
	CMPQ   R9, R10
	JGE    leave
	MOVL   (SI)(R9*1), AX
	TESTB  AL, AL
	JMI    runes
	TESTQ  R9, R9
	JZ     leave

	LEAQ    ·neighbours(SB), R15
	MOVBLZX AL, AX
	MOVBLZX 256(R15)(AX*1), CX
	MOVBLZX -1(SI)(R9*1), AX
	ANDB    (R15)(AX*1), CL
	MOVBLZX 1(SI)(R9*1), AX
	ANDB    512(R15)(AX*1), CL
	MOVBLZX 2(SI)(R9*1), AX
	ANDB    768(R15)(AX*1), CL
	JNZ     leave
	BLSRQ   BX, BX
	JNZ     found
	JMP     mask

runes:
	VMOVDQU (SI)(R8*1), Y0
	VMOVDQU Y0, (DI)
	ADDQ    $32, DI
	ADDQ    $32, R8
	CMPQ    R8, R9
	JLT     runes
	SUBQ    R9, R8
	SUBQ    R8, DI
	MOVQ    R9, R8
	CMPQ    DI, Text_Bytes(R13)
	JEQ     leave                // there is no last byte to look at

	// A run has up to eight characters. R12 is where it starts in t.Bytes, and
	// R15 holds its steps.
run:
	MOVQ (Text_edits+8)(R13), R11
	CMPQ R11, (Text_edits+16)(R13)
	JEQ  leave
	MOVQ DI, R12
	XORL R15, R15
	MOVL $8, BX

	// The offset moves on before the table is read, so as not to wait for it.
character:
	MOVL    (SI)(R9*1), AX
	MOVL    AX, CX
	ANDL    $0xc0c0f0, CX
	CMPL    CX, $0x8080e0
	JNE     shorter
	MOVBLZX AL, DX
	MOVBLZX AH, CX
	MOVBLZX 2(SI)(R9*1), AX
	SHLL    $12, DX
	SHLL    $6, CX
	ADDL    DX, AX
	LEAL    -0xe2080(AX)(CX*1), AX
	LEAQ    3(R9), CX
	CMPL    AX, $0x800
	JLT     note

known:
	MOVL  (R14)(AX*4), AX
	TESTL AX, AX
	JZ    note
	MOVQ  CX, R9
	RORXL $const_writtenShift, AX, DX
	ANDL  $7, DX
	CMPL  DX, $4
	JEQ   alone

put:
	SHLQ $8, R15
	MOVB AL, R15B
	SHRL $8, AX
	ORL  $0x20000000, AX
	MOVL AX, (DI)
	ADDQ DX, DI
	CMPQ R9, R10
	JGE  note
	DECL BX
	JNZ  character

note:
	TESTQ R15, R15
	JZ    leave
	MOVB  $0, Text_tagged(R13)

	// The edit is written in any case, and counted if something changed.
	IMUL3Q $edit__size, R11, DX
	ADDQ   Text_edits(R13), DX
	MOVQ   Text_read(R13), AX
	ADDQ   AX, R8
	MOVQ   R8, edit_start(DX)
	ADDQ   R9, AX
	MOVQ   AX, edit_end(DX)
	MOVQ   R9, R8
	MOVQ   DI, AX
	SUBQ   R12, AX
	MOVW   AX, edit_size(DX)
	SUBQ   Text_Bytes(R13), R12
	MOVL   R12, edit_at(DX)
	MOVQ   R15, edit_steps(DX)
	MOVQ   $(const_lookalike*0x0101010101010101), AX
	ANDQ   R15, AX
	NEGQ   AX
	SBBL   AX, AX
	ANDL   $const_Lookalike, AX
	MOVW   AX, edit_how(DX)
	ORW    AX, Text_undone(R13)
	MOVQ   $(const_changes*0x0101010101010101), AX
	ANDQ   R15, AX
	NEGQ   AX
	ADCQ   $0, R11
	MOVQ   R11, (Text_edits+8)(R13)

	CMPQ R9, R10
	JGE  seek
	CMPB (SI)(R9*1), $0
	JLT  run
	JMP  seek

shorter:
	ANDL    $0xc0e0, CX
	CMPL    CX, $0x80c0
	JNE     space
	MOVBLZX AH, CX
	MOVBLZX AL, AX
	SHLL    $6, AX
	LEAL    -0x3080(AX)(CX*1), AX
	LEAQ    2(R9), CX
	CMPL    AX, $0x80
	JGE     known
	JMP     note

space:
	ANDL $0x80ff, AX
	CMPL AX, $0x8020
	JNE  note
	MOVL $0x20, AX
	LEAQ 1(R9), CX
	JMP  known

alone:
	CMPB -1(DI), $0x20
	JEQ  put
	MOVB $0x20, (DI)
	INCQ DI
	ADDL $(1<<const_writtenShift), AX
	JMP  put

end:
	MOVQ raw_len+16(FP), R9

leave:
	VZEROUPPER
	SUBQ Text_Bytes(R13), DI
	MOVQ DI, (Text_Bytes+8)(R13)
	MOVQ R9, i+56(FP)
	MOVQ R8, after+64(FP)
	RET
