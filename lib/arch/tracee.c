#include "lib/arch/tracee.h"

#include "lib/arch/native_thread.h"
#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/linux/perf.h"
#include "lib/linux/proc.h"
#include "runtime/abi.h"

#include <errno.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <sys/wait.h>

/* A tracer cannot let go of a thread without stopping it, so it waits no longer than this. */
#define LONGEST_TRANSFER (400 * MILLISECOND)

long tracee_request(enum __ptrace_request request, const struct tracee *tracee, uintptr_t address,
		    uintptr_t data)
{
	return ptrace(request, tracee->tid, address, data);
}

size_t tracee_get(const struct tracee *tracee, int note, void *set, size_t room)
{
	struct iovec extent = { set, room };

	return tracee_request(PTRACE_GETREGSET, tracee, note, (uintptr_t)&extent) == 0 ?
		       extent.iov_len :
		       0;
}

bool tracee_set(const struct tracee *tracee, int note, const void *set, size_t size)
{
	struct iovec extent = { (void *)set, size };

	return tracee_request(PTRACE_SETREGSET, tracee, note, (uintptr_t)&extent) == 0;
}

bool tracee_get_registers(const struct tracee *tracee, struct user_regs_struct *registers)
{
	return tracee_get(tracee, NT_PRSTATUS, registers, sizeof *registers);
}

bool tracee_set_registers(const struct tracee *tracee, const struct user_regs_struct *registers)
{
	return tracee_set(tracee, NT_PRSTATUS, registers, sizeof *registers);
}

/* An end is left for the parent to hear of, which may be we. */
static int next_stop_among(idtype_t kind, pid_t *tid, uint64_t deadline)
{
	const int options = WSTOPPED | WNOHANG | __WALL | __WNOTHREAD;
	siginfo_t info = { 0 };
	int failed;

	while (!(failed = waitid(kind, *tid, &info, options | WEXITED | WNOWAIT)) && !info.si_pid &&
	       clock_now() < deadline)
		usleep(20);
	errno = failed || info.si_pid ? ESRCH : ETIMEDOUT;
	if (failed || !info.si_pid || info.si_code != CLD_TRAPPED)
		return NO_STOP;
	*tid = info.si_pid;
	waitid(P_PID, *tid, &(siginfo_t){ 0 }, options);
	return info.si_status;
}

int tracee_next_stop(const struct tracee *tracee, uint64_t deadline)
{
	return next_stop_among(P_PID, &(pid_t){ tracee->tid }, deadline);
}

static bool is_sampling_signal(int number)
{
	return number == COZ_SIGNAL || number == COZ_GO_SIGNAL;
}

static bool is_sample(const siginfo_t *info)
{
	return is_sampling_signal(info->si_signo) &&
	       (info->si_code == SI_TIMER || info->si_code == POLL_IN);
}

/* A sample's handler would turn the restart of a system call into EINTR. */
int tracee_signal_to_pass(const struct tracee *tracee, int stop)
{
	siginfo_t info;

	if (is_sampling_signal(stop) &&
	    tracee_request(PTRACE_GETSIGINFO, tracee, 0, (uintptr_t)&info) == 0 && is_sample(&info))
		return 0;
	return stop > 0 && stop < NSIG ? stop : 0;
}

static bool is_hardware_trap(const siginfo_t *info)
{
	return info->si_signo == SIGTRAP && info->si_code == TRAP_HWBKPT;
}

static bool is_perf_sample(const siginfo_t *info)
{
	return is_sample(info) && info->si_code == POLL_IN;
}

uint64_t tracee_signal_mask(const struct tracee *tracee)
{
	uint64_t mask = 0;

	tracee_request(PTRACE_GETSIGMASK, tracee, sizeof mask, (uintptr_t)&mask);
	return mask;
}

bool tracee_set_signal_mask(const struct tracee *tracee, uint64_t mask)
{
	return tracee_request(PTRACE_SETSIGMASK, tracee, sizeof mask, (uintptr_t)&mask) == 0;
}

/* Such signals as wait for this thread, as a mask. */
static uint64_t pending(const struct tracee *tracee, bool (*fits)(const siginfo_t *))
{
	siginfo_t queue[8];
	uint64_t found = 0;
	long count = tracee_request(
		PTRACE_PEEKSIGINFO, tracee,
		(uintptr_t) & (struct __ptrace_peeksiginfo_args){ .nr = COUNT_OF(queue) },
		(uintptr_t)queue);

	while (count-- > 0)
		if (fits(&queue[count]))
			found |= UINT64_C(1) << (queue[count].si_signo - 1);
	return found;
}

/* Whether it will take such a signal as soon as it goes on. */
static bool is_due(const struct tracee *tracee, bool (*fits)(const siginfo_t *))
{
	return pending(tracee, fits) & ~tracee_signal_mask(tracee);
}

bool tracee_interrupt(const struct tracee *tracee, int stop, uint64_t deadline)
{
	do {
		if (tracee_request(PTRACE_INTERRUPT, tracee, 0, 0) != 0 ||
		    (stop != NO_STOP && tracee_request(PTRACE_CONT, tracee, 0,
						       tracee_signal_to_pass(tracee, stop)) != 0) ||
		    (stop = tracee_next_stop(tracee, deadline)) == NO_STOP)
			return false;
	} while (stop >> 8 != PTRACE_EVENT_STOP);
	return true;
}

static bool read_registers(struct tracee *tracee)
{
	return tracee_get_registers(tracee, &tracee->registers) && native_note_stop(tracee);
}

/* A thread that runs may be inside a transfer, which a stop would cut short. A sample comes only in
 * user mode, so we wait for one. Gives the stop that it is at, or NO_STOP. */
static int await_user_mode(const struct tracee *tracee, int sample)
{
	AUTO_CLOSE const int marker = perf_reserve_marker();
	AUTO_CLOSE const int sampler =
		thread_blocks_signal(tracee->tid, sample) ?
			-1 :
			perf_open_sampler(tracee->tid, 10 * MICROSECOND, marker, sample);
	const uint64_t give_up = clock_now() + LONGEST_TRANSFER;
	int stop = NO_STOP;

	while (sampler >= 0 && stop == NO_STOP && clock_now() < give_up &&
	       thread_state(tracee->tid) != THREAD_WAITS)
		stop = tracee_next_stop(tracee, clock_now() + 200 * MICROSECOND);
	return stop;
}

static void look_before_stop(struct tracee *tracee)
{
	tracee->sleeps_before = thread_sleeps(tracee->tid);
	tracee->before = thread_blocked_call(tracee->tid);
}

bool tracee_ask_to_stop(struct tracee *tracee, pid_t tid, int sample)
{
	const enum thread_state state = thread_state(tid);

	*tracee = (struct tracee){ .tid = tid };
	errno = EBUSY;
	if (state == THREAD_TRANSFERS ||
	    tracee_request(PTRACE_SEIZE, tracee, 0, PTRACE_O_TRACESYSGOOD) != 0)
		return false;

	const int stop = state == THREAD_RUNS ? await_user_mode(tracee, sample) : NO_STOP;

	look_before_stop(tracee);
	return tracee_request(PTRACE_INTERRUPT, tracee, 0, 0) == 0 &&
	       (stop == NO_STOP ||
		tracee_request(PTRACE_CONT, tracee, 0, tracee_signal_to_pass(tracee, stop)) == 0);
}

bool tracee_await_stop(struct tracee *tracee, uint64_t deadline)
{
	const int stop = tracee_next_stop(tracee, deadline);

	return stop != NO_STOP &&
	       (stop >> 8 == PTRACE_EVENT_STOP || tracee_interrupt(tracee, stop, deadline)) &&
	       read_registers(tracee);
}

bool tracee_watch_for_exec(struct tracee *tracee, pid_t tid, bool in_child)
{
	*tracee = (struct tracee){ .tid = tid };
	return tracee_request(PTRACE_SEIZE, tracee, 0,
			      PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC |
				      (in_child ? PTRACE_O_TRACEVFORK : 0)) == 0;
}

bool tracee_await_exec(struct tracee *tracee, uint64_t deadline)
{
	for (int stop; (stop = next_stop_among(P_ALL, &tracee->tid, deadline)) != NO_STOP;) {
		if (stop >> 8 == PTRACE_EVENT_EXEC)
			return tracee_interrupt(tracee, stop, deadline) && read_registers(tracee);
		tracee_request(stop >> 8 == PTRACE_EVENT_VFORK ? PTRACE_DETACH : PTRACE_CONT,
			       tracee, 0, tracee_signal_to_pass(tracee, stop));
	}
	return false;
}

/* Else the handler would run first, and the call wait on as if no signal had come. */
static int reenter(const struct tracee *tracee)
{
	const uint64_t mask = tracee_signal_mask(tracee);

	if (!tracee_set_signal_mask(tracee, UINT64_MAX))
		return 0;

	const int stop = tracee_request(PTRACE_SYSCALL, tracee, 0, 0) == 0 ?
				 tracee_next_stop(tracee, NEVER) :
				 0;

	tracee_set_signal_mask(tracee, mask);
	return stop;
}

/* Unblocks only perf's samples for this: the kernel may drop a timer's, and no stop would come. */
static int stop_at_next_signal(const struct tracee *tracee)
{
	const uint64_t mask = tracee_signal_mask(tracee),
		       opened = mask & pending(tracee, is_perf_sample);

	if (opened)
		tracee_set_signal_mask(tracee, mask & ~opened);

	const int stop = tracee_request(PTRACE_CONT, tracee, 0, 0) == 0 ?
				 tracee_next_stop(tracee, clock_now() + TRACEE_GRACE) :
				 NO_STOP;

	if (opened && stop != NO_STOP)
		tracee_set_signal_mask(tracee, tracee_signal_mask(tracee) | opened);
	return stop;
}

/* The program's own handler would get them, also one that is blocked just now. Gives the stop that
 * it is then at. */
static int drop_samples(const struct tracee *tracee)
{
	enum { MOST_SIGNALS = 8 };
	int stop = 0;

	for (int turn = 0; turn < MOST_SIGNALS && stop != NO_STOP &&
			   (pending(tracee, is_perf_sample) || is_due(tracee, is_sample));
	     turn++) {
		if (!tracee_signal_to_pass(tracee, stop))
			stop = stop_at_next_signal(tracee);
		else if (tracee->must_reenter)
			break;
		else
			stop = tracee_interrupt(tracee, stop, clock_now() + TRACEE_GRACE) ? 0 :
											    NO_STOP;
	}
	return stop;
}

void tracee_let_go(const struct tracee *tracee)
{
	int stop = drop_samples(tracee);

	if (tracee->must_reenter && !tracee_signal_to_pass(tracee, stop) &&
	    (thread_signals_due(tracee->tid) & ~(UINT64_C(1) << (COZ_SIGNAL - 1))))
		stop = reenter(tracee);
	tracee_request(PTRACE_DETACH, tracee, 0, tracee_signal_to_pass(tracee, stop));
}

static bool has_arrived(const struct tracee *tracee, int stop)
{
	siginfo_t info;

	return stop == SIGTRAP &&
	       tracee_request(PTRACE_GETSIGINFO, tracee, 0, (uintptr_t)&info) == 0 &&
	       is_hardware_trap(&info);
}

bool tracee_run_to(struct tracee *tracee, uint64_t address, uint64_t deadline)
{
	int stop = 0;

	/* A trap that is blocked would cost the program its handler. */
	if ((tracee_signal_mask(tracee) & 1U << (SIGTRAP - 1)) ||
	    !native_set_breakpoint(tracee, address))
		return true;
	do {
		tracee_request(PTRACE_CONT, tracee, 0, tracee_signal_to_pass(tracee, stop));
		stop = tracee_next_stop(tracee, deadline);
	} while (stop != NO_STOP && !has_arrived(tracee, stop));
	if (stop == NO_STOP) {
		look_before_stop(tracee);
		tracee_request(PTRACE_INTERRUPT, tracee, 0, 0);
		stop = tracee_next_stop(tracee, NEVER);
	}
	native_set_breakpoint(tracee, 0);
	/* The trap may have been raised just as it stopped, and must not reach the program. */
	while (is_due(tracee, is_hardware_trap) &&
	       tracee_request(PTRACE_CONT, tracee, 0, tracee_signal_to_pass(tracee, stop)) == 0)
		stop = tracee_next_stop(tracee, NEVER);
	return tracee_interrupt(tracee, has_arrived(tracee, stop) ? 0 : stop,
				clock_now() + TRACEE_GRACE) &&
	       read_registers(tracee);
}

uint64_t tracee_find_errno(const struct tracee *tracee, int memory, uint64_t errno_location)
{
	uint8_t bytes[32] = { 0 };
	const ssize_t size = pread(memory, bytes, sizeof bytes, (off_t)errno_location);
	const uint64_t entry =
		native_offset_entry((struct code_bytes){ bytes, errno_location, MAX(size, 0) });
	uint64_t offset;

	return entry && pread(memory, &offset, sizeof offset, (off_t)entry) == sizeof offset ?
		       native_thread_pointer(tracee) + offset :
		       0;
}
