#include "runtime/signal/arena.h"

#include "runtime/signal/modules.h"

#include <dlfcn.h>
#include <sys/mman.h>

enum { LARGE = 16 << 20, SMALL = 1 << 20, REACH = 0x7ff00000 };

static uintptr_t helper;

void arena_use_helper(uintptr_t address)
{
	helper = address;
}

bool code_set_writable(uintptr_t address, size_t size, bool is_writable)
{
	const uintptr_t first = address & -(uintptr_t)PAGE;

	return SYSCALL(mprotect, first, address + size - first,
		       PROT_READ | PROT_EXEC | (is_writable ? PROT_WRITE : 0)) == 0;
}

/* Below the module: above an executable is where its heap grows. */
static uintptr_t map_below(uintptr_t begin, uintptr_t end, size_t size)
{
	for (uintptr_t at = begin; at > size && end - (at - size) < REACH; at -= size) {
		const uintptr_t wanted = at - size;
		const long mapped = SYSCALL(
			mmap, wanted, size, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);

		if (mapped == (long)wanted)
			return wanted;
		if (mapped > 0)
			SYSCALL(munmap, mapped, size);
	}
	return 0;
}

bool arena_provide(struct coz_loaded_module *loaded, uintptr_t address)
{
	struct dl_find_object found;
	uintptr_t arena = 0;
	size_t size = LARGE;

	if (loaded->arena || _dl_find_object((void *)address, &found) != 0)
		return loaded->arena;
	for (; size >= SMALL; size /= 4)
		if ((arena = map_below((uintptr_t)found.dlfo_map_start & -(uintptr_t)PAGE,
				       (uintptr_t)found.dlfo_map_end, size)))
			break;
	if (!arena)
		return false;
	*(struct coz_arena *)arena = (struct coz_arena){
		.counters = (uintptr_t)runtime.shared->counters,
		.lane_offset = (uintptr_t)&lane_offset - arch_thread_pointer(),
		.helper = helper,
	};
	if (!code_set_writable(arena, size, false)) {
		SYSCALL(munmap, arena, size);
		return false;
	}
	loaded->arena = arena;
	loaded->arena_size = size;
	module_publish(loaded);
	return true;
}

void arena_release(const struct coz_loaded_module *loaded)
{
	if (loaded->arena)
		SYSCALL(munmap, loaded->arena, loaded->arena_size);
}
