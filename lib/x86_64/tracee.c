#include "lib/x86_64/tracee.h"

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/x86_64/decode.h"
#include "runtime/abi.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <ucontext.h>

/* The kernel's codes for a system call that is to be made again. */
enum { RESTART_FIRST = 512, RESTART_UNLESS_HANDLED = 514, RESTART_LAST = 516 };
enum { LARGEST_XSAVE = 16384, SYSCALL_STOP = SIGTRAP | 0x80, NO_STOP = -1 };

#define GRACE (100 * MILLISECOND)

static long trace(enum __ptrace_request request, const struct tracee *tracee, uintptr_t address,
		  uintptr_t data)
{
	return ptrace(request, tracee->tid, address, data);
}

/* Returns the stop's signal, with any event above it. */
static int next_stop(const struct tracee *tracee, uint64_t deadline)
{
	int status = 0;
	pid_t changed;

	while ((changed = waitpid(tracee->tid, &status, __WALL | WNOHANG)) == 0 &&
	       clock_now() < deadline)
		usleep(20);
	errno = changed == 0 ? ETIMEDOUT : ESRCH;
	return changed > 0 && WIFSTOPPED(status) ? status >> 8 : NO_STOP;
}

static bool is_sample(const siginfo_t *info)
{
	return info->si_signo == COZ_SIGNAL &&
	       (info->si_code == SI_TIMER || info->si_code == POLL_IN);
}

/* A sample's handler would turn the restart of a system call into EINTR. */
static int signal_to_pass(const struct tracee *tracee, int stop)
{
	siginfo_t info;

	if (stop == COZ_SIGNAL && trace(PTRACE_GETSIGINFO, tracee, 0, (uintptr_t)&info) == 0 &&
	    is_sample(&info))
		return 0;
	return stop > 0 && stop < NSIG ? stop : 0;
}

static bool is_hardware_trap(const siginfo_t *info)
{
	return info->si_signo == SIGTRAP && info->si_code == TRAP_HWBKPT;
}

/* Whether it will take such a signal as soon as it goes on. */
static bool is_pending(const struct tracee *tracee, bool (*fits)(const siginfo_t *))
{
	siginfo_t queue[8];
	uint64_t blocked = 0;
	long count =
		trace(PTRACE_PEEKSIGINFO, tracee,
		      (uintptr_t) & (struct __ptrace_peeksiginfo_args){ .nr = COUNT_OF(queue) },
		      (uintptr_t)queue);

	trace(PTRACE_GETSIGMASK, tracee, sizeof blocked, (uintptr_t)&blocked);
	while (count-- > 0)
		if (fits(&queue[count]) && !(blocked >> (queue[count].si_signo - 1) & 1))
			return true;
	return false;
}

/* Brings it from `stop`, or from running, to the one kind of stop in which its registers
 * can all be changed. */
static bool interrupt(const struct tracee *tracee, int stop, uint64_t deadline)
{
	do {
		if (trace(PTRACE_INTERRUPT, tracee, 0, 0) != 0 ||
		    (stop != NO_STOP &&
		     trace(PTRACE_CONT, tracee, 0, signal_to_pass(tracee, stop)) != 0) ||
		    (stop = next_stop(tracee, deadline)) == NO_STOP)
			return false;
	} while (stop >> 8 != PTRACE_EVENT_STOP);
	return true;
}

static bool read_registers(struct tracee *tracee)
{
	struct user_regs_struct *registers = &tracee->registers;

	if (trace(PTRACE_GETREGS, tracee, 0, (uintptr_t)registers) != 0)
		return false;
	/* epoll_wait and a few others fail at any stop, unless told otherwise. */
	if ((long)registers->orig_rax < 0 || (long)registers->rax != -EINTR ||
	    registers->orig_rax == SYS_close || registers->orig_rax == SYS_connect)
		return true;
	registers->rax = -RESTART_UNLESS_HANDLED;
	return trace(PTRACE_SETREGS, tracee, 0, (uintptr_t)registers) == 0;
}

bool tracee_stop(struct tracee *tracee, pid_t tid, uint64_t deadline)
{
	tracee->tid = tid;
	return trace(PTRACE_SEIZE, tracee, 0, PTRACE_O_TRACESYSGOOD) == 0 &&
	       interrupt(tracee, NO_STOP, deadline) && read_registers(tracee);
}

void tracee_let_go(const struct tracee *tracee)
{
	const int stop = is_pending(tracee, is_sample) && trace(PTRACE_CONT, tracee, 0, 0) == 0 ?
				 next_stop(tracee, clock_now() + GRACE) :
				 0;

	trace(PTRACE_DETACH, tracee, 0, signal_to_pass(tracee, stop));
}

static bool set_debug_register(const struct tracee *tracee, size_t number, uint64_t value)
{
	return trace(PTRACE_POKEUSER, tracee,
		     offsetof(struct user, u_debugreg) + number * sizeof value, value) == 0;
}

static bool has_arrived(const struct tracee *tracee, int stop)
{
	siginfo_t info;

	return stop == SIGTRAP && trace(PTRACE_GETSIGINFO, tracee, 0, (uintptr_t)&info) == 0 &&
	       is_hardware_trap(&info);
}

bool tracee_run_to(struct tracee *tracee, uint64_t address, uint64_t deadline)
{
	enum { CONTROL = 7 };
	uint64_t blocked = 0;
	int stop = 0;

	/* A trap that is blocked would cost the program its handler. */
	trace(PTRACE_GETSIGMASK, tracee, sizeof blocked, (uintptr_t)&blocked);
	if ((blocked & 1U << (SIGTRAP - 1)) || !set_debug_register(tracee, 0, address) ||
	    !set_debug_register(tracee, CONTROL, 1))
		return true;
	do {
		trace(PTRACE_CONT, tracee, 0, signal_to_pass(tracee, stop));
		stop = next_stop(tracee, deadline);
	} while (stop != NO_STOP && !has_arrived(tracee, stop));
	if (stop == NO_STOP) {
		trace(PTRACE_INTERRUPT, tracee, 0, 0);
		stop = next_stop(tracee, NEVER);
	}
	set_debug_register(tracee, CONTROL, 0);
	/* The trap may have been raised just as it stopped, and must not reach the program. */
	while (is_pending(tracee, is_hardware_trap) &&
	       trace(PTRACE_CONT, tracee, 0, signal_to_pass(tracee, stop)) == 0)
		stop = next_stop(tracee, NEVER);
	return interrupt(tracee, has_arrived(tracee, stop) ? 0 : stop, clock_now() + GRACE) &&
	       read_registers(tracee);
}

struct saved_state {
	uint8_t vectors[LARGEST_XSAVE];
	struct iovec extent;
	uint64_t mask;
};

static bool push(const struct tracee *tracee, uint64_t *sp, const void *bytes, size_t size)
{
	*sp = (*sp - size) & -UINT64_C(64);
	return process_vm_writev(tracee->tid, &(struct iovec){ (void *)bytes, size }, 1,
				 &(struct iovec){ (void *)*sp, size }, 1, 0) == (ssize_t)size;
}

/* The vector registers, marked as rt_sigreturn wants them. */
static bool push_vectors(const struct tracee *tracee, uint64_t *sp, const struct saved_state *saved)
{
	enum { SOFTWARE_PART = 464, HEADER = 512, WITHOUT_TILES = 2696, TILE_DATA = 18 };
	const uint32_t last_mark = FP_XSTATE_MAGIC2;
	uint8_t area[LARGEST_XSAVE + sizeof last_mark];
	uint64_t features, in_use;

	memcpy(area, saved->vectors, saved->extent.iov_len);
	memcpy(&features, area + SOFTWARE_PART, sizeof features);
	memcpy(&in_use, area + HEADER, sizeof in_use);

	const uint32_t size = in_use >> TILE_DATA & 1 ? saved->extent.iov_len :
							MIN(saved->extent.iov_len, WITHOUT_TILES);
	const struct _fpx_sw_bytes mark = {
		FP_XSTATE_MAGIC1, size + sizeof last_mark, features, size, { 0 }
	};

	memcpy(area + SOFTWARE_PART, &mark, sizeof mark);
	memcpy(area + size, &last_mark, sizeof last_mark);
	return push(tracee, sp, area, size + sizeof last_mark);
}

/* A call returns into a signal frame, which puts the thread back even if we are gone. */
static bool push_way_back(const struct tracee *tracee, uint64_t *sp,
			  const struct saved_state *saved, uint64_t signal_return)
{
	enum { HAS_XSTATE = 1, KEEP_SIGNAL_STACK = SS_ONSTACK | SS_DISABLE, SYSCALL_SIZE = 2 };
	const struct user_regs_struct *from = &tracee->registers;
	const bool restarts = (long)from->orig_rax >= 0 && -from->rax >= RESTART_FIRST &&
			      -from->rax <= RESTART_LAST;
	const uint64_t values[] = { from->r8,
				    from->r9,
				    from->r10,
				    from->r11,
				    from->r12,
				    from->r13,
				    from->r14,
				    from->r15,
				    from->rdi,
				    from->rsi,
				    from->rbp,
				    from->rbx,
				    from->rdx,
				    restarts ? from->orig_rax : from->rax,
				    from->rcx,
				    from->rsp,
				    from->rip - (restarts ? SYSCALL_SIZE : 0),
				    from->eflags,
				    from->cs | from->ss << 48 };
	struct {
		uint64_t alignment, return_address;
		ucontext_t context;
	} frame = { 0,
		    signal_return,
		    { .uc_flags = HAS_XSTATE, .uc_stack.ss_flags = KEEP_SIGNAL_STACK } };

	if (!push_vectors(tracee, sp, saved))
		return false;
	memcpy(frame.context.uc_mcontext.gregs, values, sizeof values);
	memcpy(&frame.context.uc_sigmask, &saved->mask, sizeof saved->mask);
	frame.context.uc_mcontext.fpregs = (void *)*sp;

	const bool is_written = push(tracee, sp, &frame, sizeof frame);

	*sp += sizeof frame.alignment;
	return is_written;
}

static bool begin_call(const struct tracee *tracee, const struct call *call,
		       const struct saved_state *saved, uint64_t *sp)
{
	const uint64_t all_but_faults =
		~(UINT64_C(1) << (SIGSEGV - 1) | UINT64_C(1) << (SIGSYS - 1));
	const uint64_t room[8] = { 0 };
	struct user_regs_struct registers = tracee->registers;

	*sp = registers.rsp - COZ_RED_ZONE;
	if (call->text && !push(tracee, sp, call->text, strlen(call->text) + 1))
		return false;
	registers.rdi = call->text ? *sp : call->arguments[0];
	if (call->has_result && !push(tracee, sp, room, sizeof room))
		return false;
	registers.rsi = call->has_result ? *sp : call->arguments[1];
	if (!push_way_back(tracee, sp, saved, call->signal_return))
		return false;
	registers.rsp = *sp;
	registers.rip = call->function;
	registers.orig_rax = -1;
	registers.eflags &= ~0x400ULL; /* the direction flag */
	return trace(PTRACE_SETREGS, tracee, 0, (uintptr_t)&registers) == 0 &&
	       trace(PTRACE_SETSIGMASK, tracee, sizeof all_but_faults,
		     (uintptr_t)&all_but_faults) == 0;
}

static bool wait_for_return(const struct tracee *tracee, uint64_t sp, uint64_t deadline)
{
	struct user_regs_struct now = { 0 };

	for (int stop = 0;
	     stop != SYSCALL_STOP || now.orig_rax != SYS_rt_sigreturn || now.rsp != sp + sizeof sp;)
		if (trace(PTRACE_SYSCALL, tracee, 0, signal_to_pass(tracee, stop)) != 0 ||
		    (stop = next_stop(tracee, deadline)) == NO_STOP ||
		    trace(PTRACE_GETREGS, tracee, 0, (uintptr_t)&now) != 0)
			return false;
	return true;
}

static bool is_in_futex(const struct tracee *tracee)
{
	struct user_regs_struct now;

	return trace(PTRACE_GETREGS, tracee, 0, (uintptr_t)&now) == 0 &&
	       now.orig_rax == SYS_futex && -now.rax >= RESTART_FIRST && -now.rax <= RESTART_LAST;
}

bool tracee_call(struct tracee *tracee, const struct call *call, uint64_t deadline)
{
	struct saved_state saved = { .extent = { saved.vectors, sizeof saved.vectors } };
	uint64_t sp;

	if (trace(PTRACE_GETREGSET, tracee, NT_X86_XSTATE, (uintptr_t)&saved.extent) != 0 ||
	    trace(PTRACE_GETSIGMASK, tracee, sizeof saved.mask, (uintptr_t)&saved.mask) != 0 ||
	    !begin_call(tracee, call, &saved, &sp))
		return false;

	const bool has_returned = wait_for_return(tracee, sp, deadline);

	if (!has_returned && !(interrupt(tracee, NO_STOP, clock_now() + GRACE) &&
			       call->may_abandon && is_in_futex(tracee)))
		return false;

	/* rt_sigreturn would spoil the restart of a sleep, so getpid takes its place. Should we
	 * die here, the stub runs again. */
	struct user_regs_struct now;

	if (has_returned && trace(PTRACE_GETREGS, tracee, 0, (uintptr_t)&now) == 0) {
		now.orig_rax = SYS_getpid;
		now.rip = call->signal_return;
		if (trace(PTRACE_SETREGS, tracee, 0, (uintptr_t)&now) != 0 ||
		    !interrupt(tracee, SYSCALL_STOP, clock_now() + SECOND))
			return false;
	}
	trace(PTRACE_SETSIGMASK, tracee, sizeof saved.mask, (uintptr_t)&saved.mask);
	trace(PTRACE_SETREGSET, tracee, NT_X86_XSTATE, (uintptr_t)&saved.extent);
	trace(PTRACE_SETREGS, tracee, 0, (uintptr_t)&tracee->registers);
	return has_returned;
}

uint64_t tracee_find_signal_return(int memory, uint64_t begin, uint64_t end)
{
	static const uint8_t stub[] = { 0x48, 0xc7, 0xc0, SYS_rt_sigreturn, 0, 0, 0, 0x0f, 0x05 };
	AUTO_FREE uint8_t *code = allocate(end - begin, 1);
	const ssize_t size = pread(memory, code, end - begin, (off_t)begin);
	const uint8_t *found = size > 0 ? memmem(code, size, stub, sizeof stub) : NULL;

	return found ? begin + (found - code) : 0;
}

uint64_t tracee_find_errno(const struct tracee *tracee, int memory, uint64_t errno_location)
{
	uint8_t bytes[32] = { 0 };
	const ssize_t size = pread(memory, bytes, sizeof bytes, (off_t)errno_location);
	const struct code_bytes code = { bytes, errno_location, MAX(size, 0) };
	struct instruction instruction;
	uint64_t offset;

	for (uint64_t at = errno_location; instruction_decode(code, at, &instruction);
	     at = instruction_end(&instruction))
		if (instruction_reference(&instruction) &&
		    pread(memory, &offset, sizeof offset,
			  (off_t)instruction_reference(&instruction)) == sizeof offset)
			return tracee->registers.fs_base + offset;
	return 0;
}
