#include "runtime/sleep.h"

#include "runtime/signal/memory.h"

/* The program's own time is up, so a signal here ends the sleep as a success. */
void sleep_finish(struct wait *wait, enum wait_end end, bool completed)
{
	uint64_t extension;

	while (completed && (extension = wait_extension(wait, end))) {
		const struct timespec time = timespec_of(extension);

		completed = SYSCALL(nanosleep, &time, 0) == 0;
	}
	wait_finish(wait, end, 0);
}

uint64_t sleep_length(const struct timespec *time)
{
	struct memory_reader memory = { 0 };
	uint64_t seconds, rest;

	if (!memory_read_word(&memory, (uintptr_t)time, &seconds) ||
	    !memory_read_word(&memory, (uintptr_t)time + sizeof seconds, &rest))
		return 0;
	return SECONDS(smaller(seconds, UINT32_MAX)) + rest;
}
