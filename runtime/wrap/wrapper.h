/* What every wrapper needs. None of these helpers changes errno. */
#ifndef COZ_RUNTIME_WRAPPER_H
#define COZ_RUNTIME_WRAPPER_H

#include "runtime/clock/steps.h"
#include "runtime/clock/waits.h"
#include "runtime/glibc/process.h"
#include "runtime/glibc/real.h"
#include "runtime/glibc/threads.h"
#include "runtime/transfer.h"
#include "runtime/wrap/load_clock.h"

/* The calling thread, or NULL if the call should just be passed on. */
static inline struct thread *current_thread(void)
{
	struct thread *thread = this_thread;

	if (__builtin_expect(!thread, 0))
		thread = thread_adopt();
	return if_timed(thread);
}

/* Tells calls apart. A library makes all of its calls from one address, so the
 * depth of the stack counts too. */
#define CALL_SITE(thread)                                                               \
	((thread) ? site_make((uintptr_t)__builtin_return_address(0),                   \
			      (thread)->stack_top - (uintptr_t)__builtin_dwarf_cfa()) : \
		    0)

/* Starts a wait in the wrapper that uses it. */
#define WAIT_BEGIN(wake_key)                                       \
	({                                                         \
		struct thread *thread_ = current_thread();         \
		wait_begin(thread_, CALL_SITE(thread_), wake_key); \
	})

#define TRANSFER_BEGIN(descriptor, direction)                                       \
	({                                                                          \
		struct thread *thread_ = current_thread();                          \
		transfer_begin(thread_, CALL_SITE(thread_), descriptor, direction); \
	})

#define WAKE(key)                                            \
	do {                                                 \
		struct thread *thread_ = current_thread();   \
		wait_wake(thread_, CALL_SITE(thread_), key); \
	} while (0)

static inline uint64_t address_key(const volatile void *address)
{
	return (uintptr_t)address;
}

/* If the wait should go on, moves `*deadline` to `*later` and sets that. */
static inline bool extend_deadline(struct wait *wait, clockid_t clock,
				   const struct timespec **deadline, struct timespec *later)
{
	const uint64_t extension = wait_extension(wait, WAIT_TIMEOUT);

	if (extension == 0)
		return false;
	*later = timespec_of(kernel_clock(clock) + extension);
	*deadline = later;
	return true;
}

/* Defines `name`, which waits until another thread acts on `key`. */
#define WRAP_WAIT(type, name, parameters, arguments, key, wake_key) \
	EXPORT type name parameters                                 \
	{                                                           \
		struct wait waiting = WAIT_BEGIN(wake_key);         \
		const type result = REAL(name) arguments;           \
                                                                    \
		wait_finish(&waiting, WAIT_WOKEN, key);             \
		return result;                                      \
	}

/* Defines `name`, which may release a thread that waits on `key`. */
#define WRAP_WAKE(name, parameters, arguments, key) \
	EXPORT int name parameters                  \
	{                                           \
		WAKE(key);                          \
		return REAL(name) arguments;        \
	}

#define DEADLINE const struct timespec *deadline

/* Defines `name`, which waits on `object` until a DEADLINE on `clock`.
 * `timed_out` is a test of `result`. */
#define WRAP_TIMED(name, parameters, arguments, clock, timed_out, wake_key)              \
	EXPORT int name parameters                                                       \
	{                                                                                \
		struct wait wait = WAIT_BEGIN(wake_key);                                 \
		struct timespec later;                                                   \
		int result;                                                              \
                                                                                         \
		deadline = load_real_deadline(deadline, &later);                         \
		do                                                                       \
			result = REAL(name) arguments;                                   \
		while ((timed_out) && extend_deadline(&wait, clock, &deadline, &later)); \
		wait_finish(&wait, (timed_out) ? WAIT_TIMEOUT : WAIT_WOKEN,              \
			    address_key((const void *)object));                          \
		return result;                                                           \
	}

#endif
