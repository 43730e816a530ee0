#include "runtime/signal/hooks.h"

#include "runtime/signal/memory.h"

#include <sys/mman.h>

static struct hook {
	void **entry;
	void *original, *wrapper;
	bool is_protected;
} hooks[COZ_MAX_HOOKS];
static size_t count;

static uintptr_t open_page; /* a protected one that is writable for now, or 0 */

void hooks_protect(void)
{
	if (open_page)
		SYSCALL(mprotect, open_page, getpagesize(), PROT_READ);
	open_page = 0;
}

static void store(const struct hook *hook, void *value)
{
	const uintptr_t page = page_start((uintptr_t)hook->entry);

	if (hook->is_protected && page != open_page) {
		hooks_protect();
		if (SYSCALL(mprotect, page, getpagesize(), PROT_READ | PROT_WRITE) != 0)
			return;
		open_page = page;
	}
	__atomic_store_n(hook->entry, value, __ATOMIC_RELEASE);
}

void hook_add(void **entry, void *wrapper, bool is_protected)
{
	if (count == COZ_MAX_HOOKS) {
		trouble(COZ_TROUBLE_HOOKS);
		return;
	}
	hooks[count] = (struct hook){ entry, *entry, wrapper, is_protected };
	store(&hooks[count++], wrapper);
}

static bool is_in_place(const struct hook *hook, struct memory_reader *memory)
{
	uint64_t value;

	return memory_read_word(memory, (uintptr_t)hook->entry, &value) &&
	       value == (uintptr_t)hook->wrapper;
}

void hooks_forget_unloaded(void)
{
	struct memory_reader memory = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		if (is_in_place(&hooks[i], &memory))
			hooks[kept++] = hooks[i];
	count = kept;
}

void hooks_remove_all(void)
{
	struct memory_reader memory = { 0 };

	for (; count; count--)
		if (is_in_place(&hooks[count - 1], &memory))
			store(&hooks[count - 1], hooks[count - 1].original);
	hooks_protect();
}
