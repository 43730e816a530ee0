/* Waiting for any of several descriptors. */
#include "runtime/wrap/fortified.h"
#include "runtime/wrap/load_timers.h"
#include "runtime/wrap/signals.h"
#include "runtime/wrap/wrapper.h"

#include <sys/epoll.h>
#include <sys/select.h>

struct polling {
	struct wait wait;
	enum wait_end if_quiet;
	struct timespec extension;
};

static struct polling begin_polling(struct wait wait, bool watches)
{
	if (runtime.is_load)
		load_timers_put_off();
	return (struct polling){ wait, .if_quiet = watches ? WAIT_TIMEOUT : WAIT_SLEPT };
}

/* With nothing to watch it is a sleep. With no time to wait it is no wait. */
#define POLL_BEGIN(watches, waits) \
	begin_polling((waits) ? WAIT_BEGIN(0) : (struct wait){ 0 }, watches)

static bool goes_on(struct polling *polling, int ready)
{
	const uint64_t extension =
		ready == 0 ? wait_extension(&polling->wait, polling->if_quiet) : 0;

	polling->extension = timespec_of(extension);
	return extension > 0;
}

/* For calls that count in milliseconds; the remainder is spun off. */
static bool goes_on_coarsely(struct polling *polling, int ready, int *timeout)
{
	return goes_on(polling, ready) &&
	       (*timeout = (int)(nanoseconds(&polling->extension) / MILLISECONDS(1))) > 0;
}

static int finish(struct polling *polling, int ready)
{
	wait_finish(&polling->wait, ready > 0 ? WAIT_POLLED : polling->if_quiet, 0);
	return ready;
}

/* Defines `name`, which has a parameter `timeout` in milliseconds. */
#define WRAP_COARSE(name, parameters, arguments, watches, mask)             \
	EXPORT int name parameters                                          \
	{                                                                   \
		struct polling polling = POLL_BEGIN(watches, timeout != 0); \
		UNDER_MASK(mask);                                           \
		int ready;                                                  \
                                                                            \
		do                                                          \
			ready = REAL(name) arguments;                       \
		while (goes_on_coarsely(&polling, ready, &timeout));        \
		return finish(&polling, ready);                             \
	}

/* Defines `name`, whose parameter `timeout` is a timespec. */
#define WRAP_FINE(name, parameters, arguments, watches, mask)                 \
	EXPORT int name parameters                                            \
	{                                                                     \
		struct polling polling = POLL_BEGIN(watches, true);           \
		UNDER_MASK(mask);                                             \
		int ready = REAL(name) arguments;                             \
                                                                              \
		for (timeout = &polling.extension; goes_on(&polling, ready);) \
			ready = REAL(name) arguments;                         \
		return finish(&polling, ready);                               \
	}

#define TIMEOUT const struct timespec *timeout
#define MASK const sigset_t *mask

/* clang-format off */
WRAP_COARSE(poll, (struct pollfd *files, nfds_t count, int timeout),
	    (files, count, timeout), count, NULL)
WRAP_COARSE(__poll_chk, (struct pollfd *files, nfds_t count, int timeout, size_t room),
	    (files, count, timeout, room), count, NULL)
WRAP_COARSE(epoll_wait, (int file, struct epoll_event *events, int most, int timeout),
	    (file, events, most, timeout), true, NULL)
WRAP_COARSE(epoll_pwait, (int file, struct epoll_event *events, int most, int timeout, MASK),
	    (file, events, most, timeout, ALLOWING_TRAPS(mask)), true, mask)
WRAP_FINE(ppoll, (struct pollfd *files, nfds_t count, TIMEOUT, MASK),
	  (files, count, timeout, ALLOWING_TRAPS(mask)), count, mask)
WRAP_FINE(__ppoll_chk, (struct pollfd *files, nfds_t count, TIMEOUT, MASK, size_t room),
	  (files, count, timeout, ALLOWING_TRAPS(mask), room), count, mask)
WRAP_FINE(epoll_pwait2, (int file, struct epoll_event *events, int most, TIMEOUT, MASK),
	  (file, events, most, timeout, ALLOWING_TRAPS(mask)), true, mask)
/* clang-format on */

/* A select that times out has cleared its sets, so its extension watches
 * nothing. The caller sees what came meanwhile when it looks again. */
static int finish_select(struct polling *polling, int ready, const sigset_t *mask)
{
	while (goes_on(polling, ready))
		ready = REAL(pselect)(0, NULL, NULL, NULL, &polling->extension,
				      ALLOWING_TRAPS(mask));
	return finish(polling, ready);
}

EXPORT int select(int count, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *timeout)
{
	struct polling polling = POLL_BEGIN(count, true);

	return finish_select(&polling, REAL(select)(count, reads, writes, errors, timeout), NULL);
}

EXPORT int pselect(int count, fd_set *reads, fd_set *writes, fd_set *errors, TIMEOUT, MASK)
{
	struct polling polling = POLL_BEGIN(count, true);
	UNDER_MASK(mask);

	return finish_select(
		&polling,
		REAL(pselect)(count, reads, writes, errors, timeout, ALLOWING_TRAPS(mask)), mask);
}
