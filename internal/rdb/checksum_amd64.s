#include "textflag.h"

// FOLD multiplies both halves of lane by their factors, and adds the next 16 bytes.
#define FOLD(lane, next) \
	MOVOA     lane, X5        \
	PCLMULQDQ $0x00, X4, lane \
	PCLMULQDQ $0x11, X4, X5   \
	MOVOU     next, X6        \
	PXOR      X5, lane        \
	PXOR      X6, lane

// func fold(residue *[16]byte, factors *[4]uint64, sum uint64, data []byte)
TEXT ·fold(SB), NOSPLIT, $0-48
	MOVQ  residue+0(FP), DI
	MOVQ  factors+8(FP), AX
	MOVQ  sum+16(FP), X5
	MOVQ  data_base+24(FP), SI
	MOVQ  data_len+32(FP), CX
	MOVOU (AX), X4
	MOVOU (SI), X0
	MOVOU 16(SI), X1
	MOVOU 32(SI), X2
	MOVOU 48(SI), X3
	PXOR  X5, X0
	JMP   passed

four:
	FOLD(X0, (SI))
	FOLD(X1, 16(SI))
	FOLD(X2, 32(SI))
	FOLD(X3, 48(SI))

passed:
	ADDQ $64, SI
	SUBQ $64, CX
	CMPQ CX, $64
	JAE  four

	MOVOU 16(AX), X4
	FOLD(X0, X1)
	FOLD(X0, X2)
	FOLD(X0, X3)
	JMP   test

one:
	FOLD(X0, (SI))
	ADDQ $16, SI

test:
	SUBQ $16, CX
	JAE  one

	MOVOU X0, (DI)
	RET
