/* Threads get their state at their first tap, and are known by their ids. */
#include "runtime/bare/bare.h"

#include "runtime/signal/patches.h"
#include "runtime/signal/sampler.h"
#include "runtime/slot.h"
#include "runtime/thread_pool.h"

#include <errno.h>
#include <sys/mman.h>

enum { REMEMBERED = 16384 };

static _Atomic(struct thread *) by_id[REMEMBERED];
/* On a page that fork clears, and vfork does not. */
static volatile bool *is_original;

struct thread *thread_of_caller(void)
{
	if (runtime.is_confined)
		return NULL;

	const int tid = (int)SYSCALL(gettid, 0);
	struct thread *thread = LOAD(by_id[tid % REMEMBERED]);

	if (thread && LOAD(thread->tid) == tid)
		return thread;
	for (thread = runtime.threads; thread && LOAD(thread->tid) != tid;)
		thread = thread->next;
	if (thread)
		STORE(by_id[tid % REMEMBERED], thread);
	return thread;
}

static volatile bool *map_wiped_page(void)
{
	const long page = SYSCALL(mmap, 0, getpagesize(), PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return page < 0 || SYSCALL(madvise, page, getpagesize(), MADV_WIPEONFORK) != 0 ?
		       NULL :
		       (volatile bool *)page;
}

void threads_prepare(void)
{
	/* Go forks only to run another program. */
	if (!is_go() && (is_original = is_original ?: map_wiped_page()))
		*is_original = true;
	/* A call that was under way at a release has passed no second tap. */
	for (struct thread *thread = runtime.threads; thread; thread = thread->next) {
		thread->host = (struct host_thread){ 0 };
		thread->awaits_signal = false;
	}
}

static struct thread *find_forker(uint64_t sp)
{
	for (struct thread *thread = runtime.threads; thread; thread = thread->next)
		for (size_t i = 0; i < sizeof thread->host.calls / sizeof(struct call); i++)
			if (LOAD(thread->tid) && thread->host.calls[i].address &&
			    thread->host.calls[i].kind == COZ_CALL_CLONE &&
			    thread->host.calls[i].sp == sp)
				return thread;
	return NULL;
}

static void in_forked_child(uint64_t sp)
{
	struct thread *survivor = find_forker(sp);

	*is_original = true;
	patches_in_forked_child();
	slot_claim_in_child();
	threads_restart(survivor);
	if (survivor)
		survivor->host = (struct host_thread){ 0 };
}

/* A thread that has given up its stack ends with no tap. Each new one looks at a few others. */
static void reclaim_ended(void)
{
	enum { LOOKS = 4 };
	static _Atomic(struct thread *) next;
	struct thread *thread = next ?: runtime.threads;

	for (int look = 0; thread && look < LOOKS; look++, thread = thread->next) {
		int tid = LOAD(thread->tid);

		if (!tid || SYSCALL(tgkill, runtime.pid, tid, 0) != -ESRCH ||
		    !atomic_compare_exchange_strong(&thread->tid, &tid, 0))
			continue;
		sampler_stop(thread);
		thread->slot->tid = 0;
		thread_release(thread);
	}
	next = thread;
}

struct thread *thread_adopt(uint64_t sp)
{
	if (is_original && !*is_original) {
		in_forked_child(sp);
		if (this_thread)
			return this_thread;
	}
	if (!runtime.shared || !runtime.signals || !controller_lives() || !is_profiled_process())
		return NULL;
	reclaim_ended();

	struct thread *thread = thread_begin_late();

	if (thread)
		thread->host = (struct host_thread){ 0 };
	if (is_go())
		go_forget_schedulers();
	return thread;
}
