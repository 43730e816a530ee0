/* Saves what a visit would change. Any system call drops the state of SVE, so unlike the vector
 * registers of other processors these are saved at every visit. */
#include "runtime/visit.h"

#include "runtime/clock/waits.h"

#include <sys/auxv.h>

enum { HAS_SVE = 1 << 0, HAS_SME = 1 << 1, SME_CAPABILITY = 1 << 23 };

__attribute__((visibility("hidden"), used)) uint32_t visit_features;

void visit_entry(void);

#define PREDICATES "0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15"
#define VECTORS PREDICATES ", 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31"
#define CALLERS_OWN "3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18"

/* x0 is the action. The trampoline's frame of 48 bytes opens with x0, x1, x2 and x30. In SME's
 * streaming mode our code could not run, so a visit there is not counted. */
__asm__(".text\n"
	".balign 4\n"
	".arch_extension sve\n"
	".globl visit_entry; .hidden visit_entry; .type visit_entry, %function\n"
	"visit_entry: .cfi_startproc\n"
	"	hint #34\n" /* bti c */
	"	sub sp, sp, #288; .cfi_adjust_cfa_offset 288\n"
	"	.irp n, " CALLERS_OWN ", 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29\n"
	"	str x\\n, [sp, #8 * \\n]\n"
	"	.endr\n"
	"	stp x30, x0, [sp, #264]; .cfi_rel_offset x29, 232; .cfi_rel_offset x30, 264\n"
	"	ldp x0, x1, [sp, #288]; stp x0, x1, [sp]\n"
	"	ldp x0, x1, [sp, #304]; str x0, [sp, #16]; str x1, [sp, #240]\n"
	"	add x0, sp, #288 + 48; mrs x1, nzcv; stp x0, x1, [sp, #248]\n"
	"	mrs x0, fpsr; str w0, [sp, #280]\n"
	"	mrs x0, fpcr; str w0, [sp, #284]; cbz w0, 4f; msr fpcr, xzr; 4:\n"
	"	mov x29, sp; .cfi_def_cfa_register x29\n"
	"	mov x0, sp\n"
	"	adrp x1, visit_features; ldr w1, [x1, :lo12:visit_features]\n"
	"	tbz w1, #1, 1f; mrs x2, s3_3_c4_c2_2; tbnz x2, #0, 3f\n" /* svcr */
	"1:	tbnz w1, #0, 2f\n"
	"	sub sp, sp, #512\n"
	"	.irp n, " VECTORS "; str q\\n, [sp, #16 * \\n]; .endr\n"
	"	bl visit_perform\n"
	"	.irp n, " VECTORS "; ldr q\\n, [sp, #16 * \\n]; .endr\n"
	"	b 3f\n"
	"2:	addvl sp, sp, #-32; addvl sp, sp, #-3\n"
	"	.irp n, " PREDICATES "; str p\\n, [sp, #\\n, mul vl]; .endr\n"
	"	rdffr p0.b; str p0, [sp, #16, mul vl]\n"
	"	.irp n, " VECTORS "; str z\\n, [sp, #3 + \\n, mul vl]; .endr\n"
	"	bl visit_perform\n"
	"	.irp n, " VECTORS "; ldr z\\n, [sp, #3 + \\n, mul vl]; .endr\n"
	"	ldr p0, [sp, #16, mul vl]; wrffr p0.b\n"
	"	.irp n, " PREDICATES "; ldr p\\n, [sp, #\\n, mul vl]; .endr\n"
	"3:	mov sp, x29; .cfi_def_cfa_register sp\n"
	"	ldr x0, [sp]; str x0, [sp, #288]\n" /* a tap may have changed it */
	"	ldr w0, [sp, #280]; msr fpsr, x0\n"
	"	ldr w0, [sp, #284]; cbz w0, 5f; msr fpcr, x0; 5:\n"
	"	ldp x0, x30, [sp, #256]; msr nzcv, x0\n"
	"	.irp n, " CALLERS_OWN ", 29; ldr x\\n, [sp, #8 * \\n]; .endr\n"
	"	add sp, sp, #288; .cfi_adjust_cfa_offset -288; .cfi_restore x29; .cfi_restore x30\n"
	"	ret\n"
	"	.cfi_endproc\n"
	".size visit_entry, . - visit_entry\n");

uintptr_t visit_prepare(void)
{
	visit_features = (getauxval(AT_HWCAP) & HWCAP_SVE ? HAS_SVE : 0) |
			 (getauxval(AT_HWCAP2) & SME_CAPABILITY ? HAS_SME : 0);
	return (uintptr_t)visit_entry;
}

void visit_time_keeping_vectors(struct thread *thread, uintptr_t site, struct coz_counter *counter,
				const uint64_t *key)
{
	wait_time_visit(thread, site, counter, key);
}
