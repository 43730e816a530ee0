/* A program without glibc's loader as the host; see runtime/host.h. There is no thread-local
 * storage, so the kernel tells which thread is calling. */
#ifndef COZ_BARE_HOST_H
#define COZ_BARE_HOST_H

#include "runtime/clock/wait.h"

#define HOST_SIGNAL coz_signal_for(runtime.host)
#define HOST_PLAN_SIZE (sizeof(struct coz_plan) + sizeof(struct coz_guides))
#define HOST_IS_BARE true
#define HOST_CALLS SYS_getcpu, SYS_read, SYS_sched_yield, PATH_SYSCALL_NUMBER(open, openat),

enum { CALL_ARGUMENTS = 6 };

/* A system call between its two taps. */
struct call {
	uint64_t address; /* of its instruction, or 0 if there is none */
	uint64_t sp;
	long number, arguments[CALL_ARGUMENTS];
	enum coz_call kind;
	bool has_after;
	struct wait wait;
	enum wait_end end;
	uint64_t key;
};

/* A trampoline's registers, and the place that they hold for. */
struct tapped {
	struct visit *visit;
	uint64_t address;
};

struct host_thread {
	struct call calls[4]; /* signal handlers make theirs meanwhile */
	const struct tapped *tapped;
	/* In Go: the goroutines that schedule and that run here. */
	uintptr_t scheduler, goroutine;
	bool is_scheduling;
};

extern struct coz_bare_orders coz_bare_orders;

struct thread *thread_of_caller(void);
#define this_thread thread_of_caller()

bool host_step_without_cfi(struct registers *registers, bool *is_interrupted);
bool host_takes_visit(struct visit *visit, const struct coz_action *action, uintptr_t *site);

static inline void host_set_thread(struct thread *thread)
{
	(void)thread;
}

/* As in its trampolines, the stack picks the lane. */
static inline uint64_t host_lane(void)
{
	const uint32_t stack = (uintptr_t)__builtin_frame_address(0) >> 16;

	return (uint64_t)(stack * 0x9e3779b1 >> 27) * COZ_MAX_COUNTERS * sizeof(struct coz_counter);
}

static inline void host_set_lane(uint64_t offset)
{
	(void)offset;
}

static inline uint64_t host_lane_place(void)
{
	return 0;
}

static inline void host_note_haste(const _Atomic uint64_t *delay, uint64_t limit)
{
	(void)delay, (void)limit;
}

static inline bool host_is_alone(void)
{
	return false;
}

static inline bool host_is_unloading(void)
{
	return false;
}

uintptr_t host_stack_end(void);

#endif
