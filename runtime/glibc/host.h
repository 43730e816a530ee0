/* glibc as the host; see runtime/host.h. */
#ifndef COZ_GLIBC_HOST_H
#define COZ_GLIBC_HOST_H

#include <pthread.h>
#include <sys/single_threaded.h>

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

#define HOST_SIGNAL COZ_SIGNAL
#define HOST_PLAN_SIZE sizeof(struct coz_plan)
#define HOST_IS_BARE false
/* The system calls that it makes beyond the engine's. */
#define HOST_CALLS

struct host_thread {
	void *(*start)(void *);
	void *argument;
};

extern THREAD_LOCAL struct thread *this_thread;
/* Locks that nobody else wants are not timed while `*delay` is below `limit`. It starts
 * zeroed, since a resolver may lock before the loader has copied any initial value. */
extern THREAD_LOCAL struct haste {
	const _Atomic uint64_t *delay;
	uint64_t limit;
} haste;
/* Trampolines read it. */
extern THREAD_LOCAL uint64_t lane_offset;

extern void *__libc_stack_end;

static inline void host_set_thread(struct thread *thread)
{
	this_thread = thread;
}

static inline uint64_t host_lane(void)
{
	return lane_offset;
}

static inline void host_set_lane(uint64_t offset)
{
	lane_offset = offset;
}

static inline uint64_t host_lane_place(void)
{
	return (uintptr_t)&lane_offset - arch_thread_pointer();
}

static inline void host_note_haste(const _Atomic uint64_t *delay, uint64_t limit)
{
	haste.delay = delay;
	haste.limit = limit;
}

static inline bool host_is_alone(void)
{
	return __libc_single_threaded;
}

/* The loader's own word covers a dlclose that passed no wrapper. */
static inline bool host_is_unloading(void)
{
	return _r_debug.r_state == RT_DELETE;
}

static inline uintptr_t host_stack_end(void)
{
	return (uintptr_t)__libc_stack_end;
}

static inline bool host_step_without_cfi(struct registers *registers, bool *is_interrupted)
{
	return arch_step_without_cfi(registers, is_interrupted);
}

static inline bool host_takes_visit(const struct visit *visit, const struct coz_action *action,
				    const uintptr_t *site)
{
	(void)visit, (void)action, (void)site;
	return false;
}

#endif
