/* The bare runtime's entries. */
#include "runtime/bare/bare.h"

#define FUNCTION(name, visibility) \
	".globl " #name "; ." #visibility " " #name "; .type " #name ", %function\n" #name ":\n"
#define VECTORS                                                                                  \
	"0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, " \
	"24, 25, 26, 27, 28, 29, 30, 31"

_Static_assert(GO_STACKS == 512 && GO_STACK_SIZE == 65536 &&
		       offsetof(struct coz_bare_orders, entry) == 0,
	       "as the code has them");

/* clang-format off */
__asm__(".text\n"
	".balign 4\n"
	/* A program's entry point is given the stack, and a function in x0. A return needs no bti. */
	FUNCTION(coz_bare_entry, protected)
	"	mov x19, x0; bl bare_begin; mov x0, x19\n"
	"	adrp x16, coz_bare_orders; ldr x16, [x16, :lo12:coz_bare_orders]; ret x16\n"

	FUNCTION(coz_bare_detour, protected)
	"	adrp x0, detour_stack + 64000; add sp, x0, :lo12:detour_stack + 64000\n"
	"	.irp n, " VECTORS "; str q\\n, [sp, #16 * \\n]; .endr\n"
	"	mrs x19, fpsr; bl coz_bare_attach; msr fpsr, x19\n"
	"	.irp n, " VECTORS "; ldr q\\n, [sp, #16 * \\n]; .endr\n"
	FUNCTION(coz_bare_detour_end, protected)
	/* The kernel has its own way back from a signal. */
	FUNCTION(arch_return_from_signal, hidden)
	"	udf #0\n"
	".local detour_stack; .comm detour_stack, 65536, 16\n"

	/* It takes a free stack, by the flag at its top, and copies the trampoline's frame there. With
	 * none, the visit is passed by. */
	FUNCTION(arch_go_entry, hidden)
	"	hint #34\n"
	"	stp x3, x4, [sp, #-16]!\n"
	"	mov x1, sp; eor x1, x1, x1, lsr #9; lsr x1, x1, #13; mov x4, #512\n"
	"1:	and x1, x1, #511; add x1, x1, #1\n"
	"	adrp x2, go_stacks; ldr x2, [x2, :lo12:go_stacks]; add x2, x2, x1, lsl #16\n"
	"	sub x2, x2, #64\n"
	"2:	ldaxr w3, [x2]; cbnz w3, 3f; stxr w3, w4, [x2]; cbnz w3, 2b; b 4f\n"
	"3:	clrex; sub x4, x4, #1; cbnz x4, 1b\n"
	"	ldp x3, x4, [sp], #16; ret\n"
	"4:	ldp x3, x4, [sp, #16]; stp x3, x4, [x2, #-64]\n"
	"	ldp x3, x4, [sp, #32]; stp x3, x4, [x2, #-48]\n"
	"	ldp x3, x4, [sp], #16\n"
	"	add x1, sp, #32; stp x1, x30, [x2, #-16]; sub sp, x2, #64\n"
	"	bl visit_entry\n"
	"	ldr x0, [sp]; ldp x1, x30, [sp, #48]; add x2, sp, #64\n"
	"	sub sp, x1, #32; str x0, [sp]; stlr wzr, [x2]\n"
	"	ret\n");
/* clang-format on */
