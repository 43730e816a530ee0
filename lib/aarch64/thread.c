/* A thread under ptrace. By the time that it stops, the kernel has forgotten any system call: it
 * has put the thread back before the call, or else the result in place of the first argument. */
#include "lib/arch/native_thread.h"

#include "lib/aarch64/decode.h"

#include <elf.h>
#include <errno.h>
#include <linux/futex.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>

/* The kind of branch that has led to the pc, which BTI holds against the instruction there. */
#define BRANCH_TYPE UINT64_C(0xc00)

enum { NUMBER = 8, MAILBOX = 19, STREAMING_NOTE = 0x40b, SHADOW_STACK_NOTE = 0x410 };
enum { STUBS = 64, BARE_CONTEXT = 1008 };

const size_t borrow_stubs_size = STUBS + BARE_CONTEXT;

/* No register is free for a jump, so even the first stub resumes as a signal handler does. */
__asm__(".section .rodata\n"
	".balign 16\n"
	".globl borrow_stubs, borrow_landing, borrow_data\n"
	"borrow_stubs:\n"
	"	svc #0\n"
	"	adr x0, 3f - 128; mov sp, x0; b 2f\n"
	"borrow_landing:\n"
	"	str x0, [x19], #8; mov x0, #1; stlr x0, [x19]; mov w1, #1 << 23\n"
	"1:	isb; subs w1, w1, #1; b.ne 1b\n"
	"2:	mov x8, #139; svc #0\n"
	"	.org borrow_stubs + 64\n"
	"borrow_data:\n"
	"3:	.text\n");

/* The start of the registers of SVE, as ptrace has them. */
struct scalable_header {
	uint32_t size, max_size;
	uint16_t length, max_length, is_in_use : 1, other_flags : 15, reserved;
};

struct key_registers key_registers_of(const struct user_regs_struct *registers)
{
	return (struct key_registers){ registers->pc, registers->sp, registers->regs[0],
				       registers->regs[1] };
}

static bool is_svc(const struct tracee *tracee, uint64_t address)
{
	return (uint32_t)tracee_request(PTRACE_PEEKTEXT, tracee, address, 0) == A64_SVC;
}

long native_restarting_call(const struct tracee *tracee, const struct user_regs_struct *registers)
{
	return is_svc(tracee, registers->pc) ? (long)registers->regs[NUMBER] : NO_SYSTEM_CALL;
}

/* Made again as it was, such a call would wait for all of its time once more. */
static bool has_relative_timeout(const struct blocked_call *call)
{
	return call->number == SYS_nanosleep ||
	       (call->number == SYS_clock_nanosleep && !(call->arguments[1] & TIMER_ABSTIME)) ||
	       (call->number == SYS_futex && (call->arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT &&
		call->arguments[3]);
}

/* Whether it has not slept since it was seen in that call, but to stop. */
static bool is_in_call_seen(const struct tracee *tracee, uint64_t past_call)
{
	return tracee->before.number == tracee->system_call && tracee->before.pc == past_call &&
	       thread_sleeps(tracee->tid) <= tracee->sleeps_before + 1;
}

bool tracee_jump(struct tracee *tracee, uint64_t address)
{
	tracee->registers.pc = address;
	return tracee_set_registers(tracee, &tracee->registers);
}

bool native_note_stop(struct tracee *tracee)
{
	struct user_regs_struct *registers = &tracee->registers;
	const bool is_past = is_svc(tracee, registers->pc - A64_SIZE);
	const long call =
		is_past ? (long)registers->regs[NUMBER] : native_restarting_call(tracee, registers);
	/* epoll_wait and a few others fail at any stop. */
	const bool has_failed = is_past && (long)registers->regs[0] == -EINTR &&
				call != SYS_close && call != SYS_connect;

	tracee->system_call = call;
	tracee->must_reenter = call != NO_SYSTEM_CALL && (has_failed || !is_past) &&
			       is_in_call_seen(tracee, registers->pc + (is_past ? 0 : A64_SIZE));
	if (!tracee->must_reenter)
		return true;
	if (!has_failed) {
		if (has_relative_timeout(&tracee->before))
			registers->regs[NUMBER] = SYS_restart_syscall;
		return true;
	}
	registers->regs[0] = tracee->before.arguments[0];
	registers->pc -= A64_SIZE;
	return tracee_set_registers(tracee, registers);
}

bool native_set_breakpoint(const struct tracee *tracee, uint64_t address)
{
	enum { ENABLED_FOR_USER = 0x1e5 };
	const struct {
		uint64_t header, address, control;
	} set = { 0, address, address ? ENABLED_FOR_USER : 0 };

	return tracee_set(tracee, NT_ARM_HW_BREAK, &set, sizeof set);
}

uint64_t native_thread_pointer(const struct tracee *tracee)
{
	uint64_t pointer = 0;

	tracee_get(tracee, NT_ARM_TLS, &pointer, sizeof pointer);
	return pointer;
}

uint64_t native_offset_entry(struct code_bytes function)
{
	uint64_t entry = 0;

	for (size_t at = 0; at < function.size && !entry; at += A64_SIZE)
		entry = architecture_native()->stub_entry(function, function.address + at);
	return entry;
}

static bool has_live_state(const struct tracee *tracee, int note)
{
	struct scalable_header header = { 0 };

	return tracee_get(tracee, note, &header, sizeof header) && header.is_in_use;
}

static bool has_shadow_stack(const struct tracee *tracee)
{
	uint64_t features[3] = { 0 };

	return tracee_get(tracee, SHADOW_STACK_NOTE, features, sizeof features) &&
	       (features[0] & 1);
}

/* No call can be made in SME's streaming mode, nor return past a shadow stack. */
bool native_save_vectors(const struct tracee *tracee, struct vectors *vectors)
{
	if (has_live_state(tracee, STREAMING_NOTE) || has_shadow_stack(tracee)) {
		errno = EBUSY;
		return false;
	}
	vectors->note = has_live_state(tracee, NT_ARM_SVE) ? NT_ARM_SVE : NT_PRFPREG;
	vectors->size = tracee_get(tracee, vectors->note, vectors->bytes, sizeof vectors->bytes);
	return vectors->size;
}

static void add_scalable(const struct vectors *vectors, uint8_t *at, size_t room)
{
	struct scalable_header header;

	memcpy(&header, vectors->bytes, sizeof header);

	const size_t size = SVE_SIG_CONTEXT_SIZE(sve_vq_from_vl(header.length));
	const struct sve_context record = { { SVE_MAGIC, (size + 15) / 16 * 16 },
					    .vl = header.length };

	if (record.head.size + sizeof record > room)
		return;
	memcpy(at, vectors->bytes, size);
	memcpy(at, &record, sizeof record);
}

/* What rt_sigreturn needs to put the thread back. */
static bool make_context(const struct borrowed *borrowed, bool with_scalable, ucontext_t *context)
{
	enum { KEEP_SIGNAL_STACK = SS_ONSTACK | SS_DISABLE };
	const struct tracee *tracee = borrowed->tracee;
	mcontext_t *machine = &context->uc_mcontext;
	struct user_fpsimd_struct vectors;
	struct fpsimd_context record = { .head = { FPSIMD_MAGIC, sizeof record } };

	if (!tracee_get(tracee, NT_PRFPREG, &vectors, sizeof vectors))
		return false;
	*context = (ucontext_t){ .uc_stack.ss_flags = KEEP_SIGNAL_STACK };
	memcpy(&context->uc_sigmask, &borrowed->mask, sizeof borrowed->mask);
	memcpy(machine->regs, tracee->registers.regs, sizeof machine->regs);
	/* That call makes the kernel forget how to restart any other. */
	if (tracee->must_reenter)
		machine->regs[NUMBER] = tracee->system_call;
	machine->sp = tracee->registers.sp;
	machine->pc = tracee->registers.pc;
	machine->pstate = tracee->registers.pstate;
	record.fpsr = vectors.fpsr;
	record.fpcr = vectors.fpcr;
	memcpy(record.vregs, vectors.vregs, sizeof record.vregs);
	memcpy(machine->__reserved, &record, sizeof record);
	if (with_scalable)
		add_scalable(&borrowed->vectors, machine->__reserved + sizeof record,
			     sizeof machine->__reserved - sizeof record);
	return true;
}

bool native_aim_system_call(const struct borrowed *borrowed, long number,
			    const uint64_t arguments[static 6], struct user_regs_struct *registers)
{
	ucontext_t context;

	memcpy(registers->regs, arguments, 6 * sizeof *arguments);
	registers->regs[NUMBER] = number;
	registers->pc = borrowed->stubs;
	registers->pstate &= ~BRANCH_TYPE;
	return make_context(borrowed, false, &context) &&
	       borrowed_write(borrowed, borrowed_label(borrowed, borrow_data), &context,
			      BARE_CONTEXT);
}

bool native_aim_call(const struct borrowed *borrowed, struct call call, uint64_t mailbox,
		     struct user_regs_struct *registers)
{
	struct {
		siginfo_t unused;
		ucontext_t context;
	} frame = { 0 };
	uint64_t sp = mailbox;

	if (!make_context(borrowed, borrowed->vectors.note == NT_ARM_SVE, &frame.context) ||
	    !borrowed_push(borrowed, &sp, &frame, sizeof frame))
		return false;
	memcpy(registers->regs, call.arguments, sizeof call.arguments);
	registers->regs[MAILBOX] = mailbox;
	registers->regs[A64_LINK] = borrowed_label(borrowed, borrow_landing);
	registers->sp = sp;
	registers->pc = call.function;
	registers->pstate &= ~BRANCH_TYPE;
	return true;
}
