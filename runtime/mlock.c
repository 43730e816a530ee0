#include "runtime/mlock.h"

#include "runtime/maps.h"
#include "runtime/signal/state.h"

#include <sys/mman.h>

static bool is_ours(uintptr_t begin)
{
	for (const struct thread *thread = runtime.threads; thread; thread = thread->next)
		if (begin == (uintptr_t)thread->signal_stack.ss_sp)
			return true;
	return begin == (uintptr_t)runtime.shared || begin == (uintptr_t)runtime.plan ||
	       begin == (uintptr_t)runtime.process;
}

static long lock_mapping(const struct mapping *mapping, int flags)
{
	const size_t size = mapping->end - mapping->begin;
	const bool is_the_kernels = (intptr_t)mapping->begin < 0;

	if (is_ours(mapping->begin) || is_the_kernels || mapping->protection == PROT_NONE)
		return 0;

	const long result = SYSCALL(mlock2, mapping->begin, size, MLOCK_ONFAULT);

	/* mlockall too passes over pages that cannot be filled in. */
	if (result == 0 && !(flags & MCL_ONFAULT))
		SYSCALL(mlock, mapping->begin, size);
	return result;
}

long lock_all_but_ours(int flags)
{
	const bool is_usual =
		(flags & MCL_CURRENT) && !(flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT));
	struct maps maps;
	struct mapping mapping;
	long result = 0;

	if (!runtime.shared || runtime.is_confined || !is_usual || !maps_open(&maps))
		return LOCKING_NOT_TRIED;
	while (result == 0 && maps_next(&maps, &mapping, NULL, 0))
		result = lock_mapping(&mapping, flags);
	maps_close(&maps);
	if (result == 0)
		return flags & MCL_FUTURE ? SYSCALL(mlockall, flags & ~MCL_CURRENT) : 0;
	SYSCALL(munlockall, 0);
	return result;
}
