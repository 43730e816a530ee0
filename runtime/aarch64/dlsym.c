/* The wrapper of dlsym. RTLD_NEXT goes by the caller's address, so it ends in a jump. */
#include "runtime/wrap/loader.h"

__asm__(".text\n"
	".balign 4\n"
	".globl dlsym; .type dlsym, %function\n"
	"dlsym: .cfi_startproc\n"
	"	hint #34\n" /* bti c */
	"	stp x0, x1, [sp, #-32]!; .cfi_adjust_cfa_offset 32\n"
	"	str x30, [sp, #16]; .cfi_rel_offset x30, 16\n"
	"	bl loader_before_dlsym\n"
	"	mov x16, x0\n"
	"	ldr x30, [sp, #16]; .cfi_restore x30\n"
	"	ldp x0, x1, [sp], #32; .cfi_adjust_cfa_offset -32\n"
	"	br x16\n"
	"	.cfi_endproc\n"
	".size dlsym, . - dlsym\n");
