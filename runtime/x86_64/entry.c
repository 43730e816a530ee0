/* Saves what a visit would change. */
#include "runtime/visit.h"

#include "runtime/clock/waits.h"

#include <cpuid.h>

void visit_entry(void);

/* The flags go back by sahf where that is enough, since popf is slow. */
__asm__(".text\n"
	".globl visit_entry; .hidden visit_entry; .type visit_entry, @function\n"
	"visit_entry: .cfi_startproc\n"
	"	endbr64\n"
	"	pushfq; .cfi_adjust_cfa_offset 8\n"
	"	.irp name, r15, r14, r13, r12, r11, r10, r9, r8, rsp, rbp, rdi, rsi, rdx, rcx, rbx, rax\n"
	"	push %\\name; .cfi_adjust_cfa_offset 8\n"
	"	.endr\n"
	"	.cfi_rel_offset rbx, 8\n"
	"	lea 152+128(%rsp), %rax; mov %rax, 56(%rsp)\n"
	"	mov %rsp, %rbx; .cfi_def_cfa_register rbx\n"
	"	mov %rsp, %rdi\n"
	"	and $-16, %rsp\n"
	"	cld\n"
	"	call visit_perform\n"
	"	mov %rbx, %rsp; .cfi_def_cfa_register rsp\n"
	"	testb $4, 129(%rsp); jz 1f; std\n"
	"1:	btl $11, 128(%rsp); setc %al; add $0x7f, %al; mov 128(%rsp), %ah; sahf\n"
	"	.irp name, rax, rbx, rcx, rdx, rsi, rdi\n"
	"	pop %\\name; .cfi_adjust_cfa_offset -8\n"
	"	.endr\n"
	"	.cfi_restore rbx\n"
	"	mov 16(%rsp), %r8; mov 24(%rsp), %r9; mov 32(%rsp), %r10; mov 40(%rsp), %r11\n"
	"	lea 88(%rsp), %rsp; .cfi_adjust_cfa_offset -88\n"
	"	ret\n"
	"	.cfi_endproc\n"
	".size visit_entry, . - visit_entry\n");

/* x87, SSE, AVX and AVX-512, which end within this size in the standard layout. */
enum { VECTOR_STATE = 0xe7, VECTOR_STATE_SIZE = 2688, XSAVE_HEADER = 512 };

static bool has_xsave;

uintptr_t visit_prepare(void)
{
	unsigned a, b, c = 0, d;

	has_xsave = __get_cpuid(1, &a, &b, &c, &d) && (c & bit_OSXSAVE);
	return (uintptr_t)visit_entry;
}

void visit_time_keeping_vectors(struct thread *thread, uintptr_t site, struct coz_counter *counter,
				const uint64_t *key)
{
	uint64_t state[VECTOR_STATE_SIZE / 8] __attribute__((aligned(64)));

	for (int i = 0; i < 8; i++)
		((volatile uint64_t *)state)[XSAVE_HEADER / 8 + i] = 0;
	if (has_xsave)
		__asm__ volatile("xsave64 (%0)"
				 :
				 : "r"(state), "a"(VECTOR_STATE), "d"(0)
				 : "memory");
	else
		__asm__ volatile("fxsave64 (%0)" : : "r"(state) : "memory");
	wait_time_visit(thread, site, counter, key);
	if (has_xsave)
		__asm__ volatile("xrstor64 (%0)"
				 :
				 : "r"(state), "a"(VECTOR_STATE), "d"(0)
				 : "memory");
	else
		__asm__ volatile("fxrstor64 (%0)" : : "r"(state) : "memory");
}
