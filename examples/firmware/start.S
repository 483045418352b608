// SPDX-License-Identifier: MIT
// Entry, exception vectors and a workload of known length. QEMU enters at EL1, with RAM zeroed.
#define SEMIHOSTING_EXIT 0x18
#define APPLICATION_EXIT 0x20026
#define CLASS_SVC 0x15
#define LOOP_LENGTH 500

	.text
	.global _start
_start:
	ldr	x0, =stack_top
	mov	sp, x0
	ldr	x0, =vectors
	msr	vbar_el1, x0
	isb
	bl	main
exit:					// QEMU exits with the status in w0
	ldr	x1, =APPLICATION_EXIT
	stp	x1, x0, [sp, #-16]!
	mov	x1, sp
	mov	x0, #SEMIHOSTING_EXIT
	hlt	#0xf000

// The loop runs whole rounds, and the remainder is made up by entering the NOPs before it late.
	.global board_run_slice
board_run_slice:
	sub	x1, x0, #3		// the last subs and b.lo, and the svc
	mov	x2, #LOOP_LENGTH
	udiv	x0, x1, x2
	msub	x1, x0, x2, x1
	adr	x2, 1f
	sub	x2, x2, x1, lsl #2
	mrs	x3, daif
	msr	daifset, #2		// an interrupt would overwrite ELR and SPSR
	msr	elr_el1, x2
	msr	spsr_el1, x3		// EL0, with the caller's interrupt mask
	eret
	.rept	LOOP_LENGTH
	nop
	.endr
1:	subs	x0, x0, #1
	b.lo	2f
	.rept	LOOP_LENGTH - 3
	nop
	.endr
	b	1b
2:	svc	#0

back_from_user:
	mrs	x0, esr_el1
	lsr	x0, x0, #26
	cmp	x0, #CLASS_SVC
	b.ne	fault
	msr	daif, x3
	ret

fault:
	mrs	x0, esr_el1
	mrs	x1, elr_el1
	bl	board_fault
	mov	x0, #2
	b	exit

interrupt:
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 30
	str	x\n, [sp, #-16]!
	.endr
	bl	board_interrupt
	.irp	n, 30, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0
	ldr	x\n, [sp], #16
	.endr
	eret

// Synchronous, IRQ, FIQ and SError: from EL1 on SP_EL0, from EL1, from EL0, from AArch32.
	.balign	2048
vectors:
	.irp	to, fault, fault, fault, fault, fault, interrupt, fault, fault, \
		back_from_user, interrupt, fault, fault, fault, fault, fault, fault
	b	\to
	.balign	128
	.endr

	.bss
	.balign	16
	.skip	16384
stack_top:

	.section .note.GNU-stack, "", %progbits
