#include "go_asm.h"
#include "textflag.h"

// func writePairs(out, here, there []byte, distance int) (written, taken int)
TEXT ·writePairs(SB), NOSPLIT, $0-96
	MOVQ out_base+0(FP), DI
	MOVQ here_base+24(FP), SI
	MOVQ there_base+48(FP), DX

	// R12 is a short match and R13 a long one, each to be added to its shifted length.
	MOVQ    distance+72(FP), R12
	DECL    R12
	MOVBLZX R12, R13
	SHLL    $16, R13
	ROLW    $8, R12
	MOVBLZX R12, AX
	LEAL    (const_lzfLongMatch<<5-(2+const_lzfLongMatch)<<8)(R13)(AX*1), R13
	SUBL    $(2<<5), R12

	XORL R8, R8   // i
	XORL R9, R9   // same
	XORL R10, R10 // taken
	JMP  step

pair:
	LEAQ -1(CX), R11
	CMPQ R11, $const_mostFollowedLiterals
	JAE  done
	MOVB R11, (DI)
	MOVQ (SI)(R10*1), R11
	MOVQ R11, 1(DI)
	LEAQ -1(R9), R10
	CMPQ AX, $(2+const_lzfLongMatch)
	JAE  long
	SHLL $5, AX
	ADDL R12, AX
	MOVW AX, 1(DI)(CX*1)
	LEAQ 3(DI)(CX*1), DI

next:
	LEAL -1(BX), AX
	ANDL AX, BX
	JZ   advance

difference:
	TZCNTL BX, AX // a processor without it runs BSF, which agrees
	ADDQ   R8, AX
	MOVQ   R9, CX
	LEAQ   1(AX), R9
	SUBQ   CX, AX  // length
	SUBQ   R10, CX // literals
	CMPQ   AX, $const_shortestFollowedMatch
	JAE    pair
	CMPQ   CX, $const_mostFollowedLiterals
	JBE    next
	JMP    done

long:
	SHLL $8, AX
	ADDL R13, AX
	MOVL AX, 1(DI)(CX*1)
	LEAQ 4(DI)(CX*1), DI
	LEAL -1(BX), AX
	ANDL AX, BX
	JNZ  difference

advance:
	ADDQ $const_stepBytes, R8

step:
	LEAQ     const_followBytes(R8), AX
	CMPQ     AX, here_len+32(FP)
	JA       done
	LEAQ     (const_lzfMaxMatch-const_stepBytes)(R9), AX
	CMPQ     R8, AX
	JA       done
	MOVOU    (SI)(R8*1), X0
	MOVOU    16(SI)(R8*1), X1
	MOVOU    (DX)(R8*1), X2
	MOVOU    16(DX)(R8*1), X3
	PCMPEQB  X2, X0
	PCMPEQB  X3, X1
	PMOVMSKB X0, BX
	PMOVMSKB X1, AX
	SHLL     $16, AX
	ORL      AX, BX
	XORL     $-1, BX
	JNZ      difference
	JMP      advance

done:
	SUBQ out_base+0(FP), DI
	MOVQ DI, written+80(FP)
	MOVQ R10, taken+88(FP)
	RET
