#include "runtime/signal/arena.h"

#include "runtime/signal/modules.h"

#include <sys/mman.h>

enum { LARGE = 2 * COZ_MAX_CODE, SMALL = 1 << 20, MOST_ARENAS = 32 };
/* Is left below the main thread's stack. */
enum { ROOM_TO_GROW = COZ_BRANCH_REACH / 2 };

static struct arena {
	uintptr_t begin;
	size_t size;
} arenas[MOST_ARENAS];
static _Atomic size_t count;
static uintptr_t helper, go_helper;

void arena_use_helpers(uintptr_t usual, uintptr_t for_go)
{
	helper = usual;
	go_helper = for_go;
}

bool code_set_writable(uintptr_t address, size_t size, bool is_writable)
{
	const uintptr_t first = page_start(address);
	struct module_extent module;
	const int own = module_find(address, &module) ? module_code_protection(&module) : 0;

	return SYSCALL(mprotect, first, address + size - first,
		       PROT_READ | PROT_EXEC | own | (is_writable ? PROT_WRITE : 0)) == 0;
}

/* Of more code than a branch can cross, the first part is reached. */
static bool is_in_reach(struct arena arena, const struct module_extent *module)
{
	const uintptr_t begin = smaller(module->begin, arena.begin), end = arena.begin + arena.size;
	const uintptr_t code_end = smaller(module_code_end(module),
					   module->begin + COZ_BRANCH_REACH - 2 * (size_t)LARGE);

	return larger(module->end, end) - begin < COZ_DATA_REACH &&
	       larger(code_end, end) - begin < COZ_BRANCH_REACH;
}

static bool map_exactly(struct arena arena)
{
	const long mapped =
		SYSCALL(mmap, arena.begin, arena.size, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);

	if (mapped > 0 && mapped != (long)arena.begin)
		SYSCALL(munmap, mapped, arena.size);
	return mapped == (long)arena.begin;
}

/* Above an executable is where its heap grows, unless it is Go's. */
static bool map_near(const struct module_extent *module, struct arena *arena)
{
	const size_t size = arena->size;

	for (arena->begin = module->begin - size; is_in_reach(*arena, module) && arena->begin;
	     arena->begin -= size)
		if (arena->begin < module->begin && map_exactly(*arena))
			return true;
	for (arena->begin = (module->end + size) & -size;
	     (module->name[0] || runtime.host == COZ_HOST_GO) && is_in_reach(*arena, module) &&
	     host_stack_end() - arena->begin > ROOM_TO_GROW;
	     arena->begin += size)
		if (map_exactly(*arena))
			return true;
	return false;
}

static bool add_arena(const struct module_extent *module)
{
	static uintptr_t crowded; /* a search is slow, and would fail for the neighbours too */
	struct arena arena = { .size = LARGE };

	if (count == MOST_ARENAS ||
	    (crowded && module->begin - crowded + LARGE < (size_t)2 * LARGE))
		return false;
	while (!map_near(module, &arena)) {
		if ((arena.size /= 4) < SMALL) {
			crowded = module->begin;
			return false;
		}
	}
	*(struct coz_arena *)arena.begin = (struct coz_arena){
		.counters = (uintptr_t)runtime.shared->counters,
		.lane_offset = host_lane_place(),
		.helper = helper,
		.go_helper = go_helper,
	};
	if (!code_set_writable(arena.begin, arena.size, false)) {
		SYSCALL(munmap, arena.begin, arena.size);
		return false;
	}
	arenas[count] = arena;
	count++;
	return true;
}

bool arena_provide(struct coz_loaded_module *loaded, uintptr_t address)
{
	struct module_extent module;
	size_t near = 0;

	if (loaded->arena || !module_find(address, &module))
		return loaded->arena;
	while (near < count && !is_in_reach(arenas[near], &module))
		near++;
	if (near == count && !add_arena(&module))
		return false;
	loaded->arena = arenas[near].begin;
	loaded->arena_size = arenas[near].size;
	module_publish(loaded);
	return true;
}

bool arenas_hold(uintptr_t address)
{
	for (size_t i = 0; i < count; i++)
		if (address - arenas[i].begin < arenas[i].size)
			return true;
	return false;
}

void arenas_retire(void)
{
	static struct arena retired[MOST_ARENAS];

	for (size_t i = 0; i < MOST_ARENAS; i++) {
		if (retired[i].begin)
			SYSCALL(munmap, retired[i].begin, retired[i].size);
		retired[i] = i < count ? arenas[i] : (struct arena){ 0 };
	}
	count = 0;
}
