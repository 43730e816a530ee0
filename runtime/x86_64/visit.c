#include "runtime/x86_64/visit.h"

#include "runtime/clock/waits.h"
#include "runtime/signal/condition.h"
#include "runtime/signal/modules.h"
#include "runtime/signal/timing.h"

#include <cpuid.h>
#include <sys/single_threaded.h>

/* What the entry below leaves on the stack. */
struct visit {
	uint64_t registers[COZ_REGISTERS];
	uint64_t trampoline, action;
};

void visit_entry(void);
void visit_perform(struct visit *visit);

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

static __attribute__((noinline)) void settle_and_time(struct thread *thread, uintptr_t site,
						      struct coz_counter *counter,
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

static void time_visit(uintptr_t site, struct coz_counter *counter, const uint64_t *key)
{
	struct thread *thread = this_thread;

	if (timing_is_enough(thread) || thread->guard || !LOAD(runtime.plan->sampling))
		timing_note_now(counter, key);
	else
		settle_and_time(thread, site, counter, key);
}

static enum truth evaluate(const struct coz_action *action, struct visit *visit, uint64_t *key)
{
	const struct thread *thread = this_thread;
	const struct coz_loaded_module *loaded = module_loaded(action->module);
	const struct coz_operation *operations = &runtime.plan->operations[action->first_operation];
	const uint64_t sp = (uintptr_t)(visit + 1) + COZ_RED_ZONE;
	const bool is_on_own_stack = thread && thread->stack_top - sp < thread->stack_size;

	if (!loaded || (action->image && action->image != runtime.image))
		return TRUTH_FALSE;

	const struct safe_memory safe = {
		.stack = { sp - COZ_RED_ZONE, is_on_own_stack ? thread->stack_top : sp },
		.data = { loaded->bias + action->data_begin, loaded->bias + action->data_end },
		.bias = loaded->bias,
		.is_alone = __libc_single_threaded,
	};

	visit->registers[COZ_REGISTER_SP] = sp;

	const enum truth outcome = action->condition_length ?
					   condition_evaluate(operations, action->condition_length,
							      visit->registers, &safe, key) :
					   TRUTH_TRUE;

	if (outcome == TRUTH_TRUE && action->key_length &&
	    condition_evaluate(operations + action->condition_length, action->key_length,
			       visit->registers, &safe, key) == TRUTH_FAILED)
		return TRUTH_FAILED;
	return outcome;
}

void visit_perform(struct visit *visit)
{
	const struct coz_action *action = &runtime.plan->actions[visit->action];
	uint64_t key = 0;

	if (!runtime.shared)
		return;

	const enum truth outcome = action->condition_length || action->key_length ?
					   evaluate(action, visit, &key) :
					   TRUTH_TRUE;
	struct coz_counter *counter = counter_in_lane(action->counter + (outcome == TRUTH_FAILED));

	if (outcome == TRUTH_TRUE && action->is_timed)
		time_visit(visit->trampoline, counter, action->key_length ? &key : NULL);
	else if (outcome != TRUTH_FALSE)
		counter->visits++;
}
