#include "runtime/signal/memory.h"

#include "runtime/arch.h"

#include <errno.h>

static bool page_is_readable(struct memory_reader *reader, uintptr_t address)
{
	const uintptr_t page = address & -(uintptr_t)SMALLEST_PAGE;

	if (page == 0)
		return false;
	/* The kernel copies the set in before it rejects the operation, and no
	 * sandbox forbids this call. */
	if (page != reader->good_page && SYSCALL(rt_sigprocmask, -1, page, 0, 8) != -EINVAL)
		return false;
	reader->good_page = page;
	return true;
}

bool memory_is_readable(struct memory_reader *reader, uintptr_t address, size_t size)
{
	return page_is_readable(reader, address) && page_is_readable(reader, address + size - 1);
}

/* Under the fuzzer, any readable address includes the sanitizer's own. */
__attribute__((no_sanitize("address"))) bool memory_read_word(struct memory_reader *reader,
							      uintptr_t address, uint64_t *word)
{
	if (!memory_is_readable(reader, address, sizeof *word))
		return false;
	__builtin_memcpy(word, (const void *)address, sizeof *word);
	return true;
}
