/* Preloaded into a stock program, it adds one line of adjustable length before a call.
 *
 * KNOB_SLOWS and KNOB_COUNTS each name a PROGRAM:FUNCTION. The line's length and the number of
 * visits are in the file KNOB_FILE, so that both are at hand while the program runs.
 */
#include "turns.h"

#include <coz.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static struct dial {
	_Atomic uint64_t turns;
	uint64_t rest_of_cache_line[7];
	_Atomic uint64_t visits;
} *dial;

struct hook {
	long (*next)(long, long, long, long, long, long);
	_Bool is_slowed, is_counted;
};

static _Bool is_named_by(const char *variable, const char *function)
{
	const char *value = getenv(variable) ?: "", *colon = strchr(value, ':');

	return colon && strcmp(colon + 1, function) == 0 &&
	       strncmp(value, program_invocation_short_name, colon - value) == 0;
}

static void prepare(struct hook *hook, const char *function)
{
	hook->is_slowed = is_named_by("KNOB_SLOWS", function);
	hook->is_counted = is_named_by("KNOB_COUNTS", function);
	if (!dial && (hook->is_slowed || hook->is_counted))
		dial = mmap(NULL, sizeof *dial, PROT_READ | PROT_WRITE, MAP_SHARED,
			    open(getenv("KNOB_FILE") ?: "", O_RDWR | O_CLOEXEC), 0);
	hook->next = dlsym(RTLD_NEXT, function);
}

__attribute__((noinline)) static void added_work(void)
{
	TURNS(dial->turns); /* added */
}

/* A server may write over its name and its environment, so it looks before main(). */
#define HOOK(name)                                                                \
	static struct hook name##_hook;                                           \
	__attribute__((constructor)) static void name##_prepare(void)             \
	{                                                                         \
		prepare(&name##_hook, #name);                                     \
	}                                                                         \
	long name##_hooked(long, long, long, long, long, long) __asm__(#name);    \
	long name##_hooked(long a, long b, long c, long d, long e, long f)        \
	{                                                                         \
		if (!name##_hook.next)                                            \
			name##_prepare();                                         \
		if (name##_hook.is_slowed)                                        \
			added_work();                                             \
		if (name##_hook.is_counted) {                                     \
			COZ_PROGRESS_NAMED("unit");                               \
			dial->visits++;                                           \
		}                                                                 \
		return name##_hook.next(a, b, c, d, e, f);                        \
	}

HOOK(read)
HOOK(write)
HOOK(writev)
HOOK(send)
HOOK(sendmsg)
