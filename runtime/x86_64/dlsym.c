/* The wrapper of dlsym. RTLD_NEXT goes by the caller's address, so it ends in a jump. */
#include "runtime/wrap/loader.h"

__asm__(".text\n"
	".globl dlsym; .type dlsym, @function\n"
	"dlsym: .cfi_startproc\n"
	"	endbr64\n"
	"	push %rdi; push %rsi; push %rsi; .cfi_adjust_cfa_offset 24\n"
	"	call loader_before_dlsym\n"
	"	pop %rsi; pop %rsi; pop %rdi; .cfi_adjust_cfa_offset -24\n"
	"	jmp *%rax\n"
	"	.cfi_endproc\n"
	".size dlsym, . - dlsym\n");
