/* mlockall(2) would fill in the whole segment, and charge it to the program's limit. */
#include "runtime/wrap/wrapper.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

static bool is_ours(uintptr_t begin)
{
	for (const struct thread *thread = runtime.threads; thread; thread = thread->next)
		if (begin == (uintptr_t)thread->signal_stack.ss_sp)
			return true;
	return begin == (uintptr_t)runtime.shared || begin == (uintptr_t)runtime.plan ||
	       begin == (uintptr_t)runtime.process;
}

/* A newer glibc's headers turn strtoul into a function that older ones lack. */
static uintptr_t take_address(const char **text)
{
	uintptr_t address = 0;

	for (const char *digit; *(digit = (*text)++) >= '0';)
		address = 16 * address + (*digit <= '9' ? *digit - '0' : *digit - 'a' + 10);
	return address;
}

/* `row` is the start of a line of /proc/self/maps. */
static long lock_mapping(const char *row, int flags)
{
	const uintptr_t begin = take_address(&row), end = take_address(&row);
	const bool is_the_kernels = (intptr_t)begin < 0;

	if (is_ours(begin) || is_the_kernels || strncmp(row, "---", 3) == 0)
		return 0;

	const long result = SYSCALL(mlock2, begin, end - begin, MLOCK_ONFAULT);

	/* mlockall too passes over pages that cannot be filled in. */
	if (result == 0 && !(flags & MCL_ONFAULT))
		SYSCALL(mlock, begin, end - begin);
	return result;
}

static long lock_each_mapping(long maps, int flags)
{
	char bytes[512] = "", row[48];
	size_t used = 0;
	long size, result = 0;

	while (result == 0 && (size = SYSCALL(read, maps, bytes, sizeof bytes)) > 0) {
		for (long i = 0; i < size && result == 0; i++) {
			row[used] = '\0';
			if (bytes[i] == '\n') {
				result = lock_mapping(row, flags);
				used = 0;
			} else if (used + 1 < sizeof row) {
				row[used++] = bytes[i];
			}
		}
	}
	return result;
}

EXPORT int mlockall(int flags)
{
	const bool is_usual =
		(flags & MCL_CURRENT) && !(flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT));
	const long maps =
		runtime.shared && !runtime.is_confined && is_usual ?
			PATH_SYSCALL(open, openat, "/proc/self/maps", O_RDONLY | O_CLOEXEC) :
			-1;

	if (maps < 0)
		return REAL(mlockall)(flags);

	const long result = lock_each_mapping(maps, flags);

	SYSCALL(close, maps);
	if (result == 0)
		return flags & MCL_FUTURE ? REAL(mlockall)(flags & ~MCL_CURRENT) : 0;
	SYSCALL(munlockall, 0);
	errno = (int)-result;
	return -1;
}
