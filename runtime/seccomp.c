#include "runtime/seccomp.h"

#include "runtime/signal/memory.h"
#include "runtime/signal/sampler.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

/* What the runtime calls of its own accord while it profiles. coz(1) lists them too. */
static const int calls[] = { SYS_clock_gettime,
			     SYS_close,
			     SYS_connect,
			     SYS_fcntl,
			     SYS_fstat,
			     SYS_futex,
			     SYS_getcwd,
			     SYS_getpeername,
			     SYS_getpid,
			     SYS_getrusage,
			     SYS_getsockname,
			     SYS_getsockopt,
			     SYS_gettid,
			     SYS_madvise,
			     SYS_membarrier,
			     SYS_mmap,
			     SYS_mprotect,
			     SYS_munlock,
			     SYS_munmap,
			     SYS_mremap,
			     SYS_nanosleep,
			     SYS_process_vm_readv,
			     PATH_SYSCALL_NUMBER(readlink, readlinkat),
			     SYS_recvmsg,
			     SYS_rt_sigaction,
			     SYS_rt_sigprocmask,
			     SYS_rt_sigreturn,
			     SYS_sendto,
			     SYS_setsockopt,
			     SYS_sigaltstack,
			     SYS_socket,
			     PATH_SYSCALL_NUMBER(stat, newfstatat),
			     SYS_tgkill,
			     SYS_timer_create,
			     SYS_timer_delete,
			     SYS_timer_settime,
			     HOST_CALLS };

/* And these, to look at a program before it runs. */
static const int file_calls[] = { PATH_SYSCALL_NUMBER(open, openat), SYS_pread64, SYS_fgetxattr };

static bool is_taken(uint16_t code, uint32_t value, uint32_t operand)
{
	return BPF_OP(code) == BPF_JEQ ? value == operand :
	       BPF_OP(code) == BPF_JGT ? value > operand :
	       BPF_OP(code) == BPF_JGE ? value >= operand :
					 value & operand;
}

/* Follows every path that the call's arguments could choose. In doubt it says yes. */
static bool may_kill(const struct sock_fprog *filter, size_t at, uint32_t call, int *budget)
{
	enum { FORK_COST = 20 }; /* keeps the recursion shallow */
	uint32_t value = 0;
	bool is_known = false;

	for (; at < filter->len && (*budget)-- > 0; at++) {
		const struct sock_filter step = filter->filter[at];
		const uint32_t action = step.k & SECCOMP_RET_ACTION_FULL;

		if (BPF_CLASS(step.code) == BPF_RET)
			return BPF_RVAL(step.code) != BPF_K || action == SECCOMP_RET_KILL_PROCESS ||
			       action == SECCOMP_RET_KILL_THREAD || action == SECCOMP_RET_TRAP;
		if (step.code == (BPF_LD | BPF_W | BPF_ABS)) {
			is_known = step.k <= offsetof(struct seccomp_data, arch);
			value = step.k == offsetof(struct seccomp_data, nr) ? call : ARCH_AUDIT;
		} else if (step.code == (BPF_JMP | BPF_JA)) {
			at += step.k;
		} else if (BPF_CLASS(step.code) != BPF_JMP) {
			is_known = false;
		} else if (is_known && BPF_SRC(step.code) == BPF_K) {
			at += is_taken(step.code, value, step.k) ? step.jt : step.jf;
		} else {
			*budget -= FORK_COST;
			if (may_kill(filter, at + 1 + step.jt, call, budget))
				return true;
			at += step.jf;
		}
	}
	return true;
}

static bool is_deadly(const struct sock_fprog *filter, const int *made, size_t count)
{
	struct memory_reader memory = { 0 };

	/* libseccomp tests the kernel with calls that must fail. */
	if (!memory_is_readable(&memory, (uintptr_t)filter, sizeof *filter) || !filter->len ||
	    !memory_is_readable(&memory, (uintptr_t)filter->filter, sizeof *filter->filter))
		return false;
	for (size_t i = 0; i < count; i++)
		if (may_kill(filter, 0, made[i], &(int){ BPF_MAXINSNS }))
			return true;
	return false;
}

static bool confine(bool is_strict, const struct sock_fprog *filter)
{
	/* A pause may be under way in another thread, and the controller has events to close. */
	const struct timespec settling = timespec_of(MILLISECONDS(100));

	if (!runtime.shared || !is_profiled_process())
		return false;
	if (!is_strict && !is_deadly(filter, calls, sizeof calls / sizeof *calls)) {
		runtime.may_not_read_files |=
			is_deadly(filter, file_calls, sizeof file_calls / sizeof *file_calls);
		return false;
	}
	trouble(COZ_TROUBLE_SECCOMP);
	runtime.is_confined = true;
	for (struct thread *thread = runtime.threads; thread; thread = thread->next) {
		sampler_stop(thread);
		if (thread->slot)
			thread->slot->tid = 0;
	}
	SYSCALL(nanosleep, &settling, 0);
	runtime.pid = 0;
	return true;
}

bool seccomp_foresee(long call, const long arguments[static 3])
{
	const void *filter = (const void *)arguments[2];

	if (call == SYS_prctl)
		return (int)arguments[0] == PR_SET_SECCOMP &&
		       confine(arguments[1] == SECCOMP_MODE_STRICT, filter);
	/* libseccomp first asks for strict mode with a flag, which fails. */
	return call == SYS_seccomp && (unsigned)arguments[0] <= SECCOMP_SET_MODE_FILTER &&
	       confine((unsigned)arguments[0] == SECCOMP_SET_MODE_STRICT && !(unsigned)arguments[1],
		       filter);
}
