/* The bare runtime's entries. */
#include "runtime/bare/bare.h"

#define FUNCTION(name, visibility) \
	".globl " #name "; ." #visibility " " #name "; .type " #name ", @function\n" #name ":\n"
#define VECTORS "0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15"

_Static_assert(GO_STACKS == 512 && GO_STACK_SIZE == 65536 &&
		       offsetof(struct coz_bare_orders, entry) == 0,
	       "as the code has them");

/* clang-format off */
__asm__(".text\n"
	/* A program's entry point is given the stack, and a function in rdx. */
	FUNCTION(coz_bare_entry, protected)
	"	push %rdx; push %rdx; call bare_begin; pop %rdx; pop %rdx\n"
	"	jmp *coz_bare_orders(%rip)\n"

	FUNCTION(coz_bare_detour, protected)
	"	lea detour_stack + 65536(%rip), %rsp; cld\n"
	"	lea coz_bare_attach(%rip), %rdi; call arch_keeping_vectors\n"
	FUNCTION(coz_bare_detour_end, protected)
	"	ud2\n"
	".local detour_stack; .comm detour_stack, 65536, 16\n"

	FUNCTION(arch_return_from_signal, hidden)
	"	mov $15, %rax; syscall\n"

	FUNCTION(arch_keeping_vectors, hidden)
	"	sub $264, %rsp\n"
	"	.irp n, " VECTORS "; movaps %xmm\\n, 16 * \\n(%rsp); .endr\n"
	"	stmxcsr 256(%rsp); movl $0x1fa0, 260(%rsp); ldmxcsr 260(%rsp)\n"
	"	mov %rdi, %rax; mov %rsi, %rdi; call *%rax\n"
	"	ldmxcsr 256(%rsp)\n"
	"	.irp n, " VECTORS "; movaps 16 * \\n(%rsp), %xmm\\n; .endr\n"
	"	add $264, %rsp; ret\n"

	/* It takes a free stack, by the flag at its top. With none, the visit is passed by. */
	FUNCTION(arch_go_entry, hidden)
	"	endbr64\n"
	"	push %rax; lahf; seto %al; push %rax; push %rcx; push %rdx\n"
	"	mov %rsp, %rcx; shr $13, %rcx; imul $0x9e3779b1 - (1 << 32), %ecx, %ecx; shr $23, %ecx\n"
	"	mov $512, %edx\n"
	"1:	and $511, %ecx; lea 1(%rcx), %eax; shl $16, %rax; add go_stacks(%rip), %rax\n"
	"	sub $64, %rax; lock btsl $0, (%rax); jnc 2f\n"
	"	inc %ecx; dec %edx; jnz 1b; jmp 3f\n"
	"2:	lea 48(%rsp), %rdx; mov %rdx, -16(%rax); mov 32(%rsp), %rdx; mov %rdx, -8(%rax)\n"
	"	mov %rsp, %rcx; lea -144(%rax), %rsp; pushq 40(%rcx)\n"
	"	mov 16(%rcx), %rax; add $0x7f, %al; sahf\n"
	"	mov 24(%rcx), %rax; mov (%rcx), %rdx; mov 8(%rcx), %rcx\n"
	"	call visit_entry\n"
	"	mov 136(%rsp), %rcx; mov %rax, -24(%rcx)\n"
	"	mov %rsp, %rax; lea -48(%rcx), %rsp; movl $0, 152(%rax)\n"
	"3:	pop %rdx; pop %rcx; pop %rax; add $0x7f, %al; sahf; pop %rax\n"
	"	ret\n");
/* clang-format on */
