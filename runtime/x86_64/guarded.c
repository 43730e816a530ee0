#include "runtime/x86_64/guarded.h"

__attribute__((visibility("hidden"))) void guarded_failure(void);

__asm__(".text\n"
	".globl guarded_load; .hidden guarded_load; .type guarded_load, @function\n"
	".globl guarded_failure; .hidden guarded_failure\n"
	"guarded_load: .cfi_startproc\n"
	"	mov (%rdi), %rax\n"
	"	mov %rax, (%rsi)\n"
	"	mov $1, %eax\n"
	"	ret\n"
	"guarded_failure:\n"
	"	xor %eax, %eax\n"
	"	ret\n"
	"	.cfi_endproc\n"
	".size guarded_load, . - guarded_load\n");

bool guarded_recover(ucontext_t *context)
{
	if (arch_pc(context) != (uintptr_t)guarded_load)
		return false;
	arch_set_pc(context, (uintptr_t)guarded_failure);
	return true;
}
