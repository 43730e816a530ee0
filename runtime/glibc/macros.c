/* The entry points behind coz.h. */
#include "runtime/wrap/wrapper.h"

#include <string.h>

struct coz_counter *_coz_get_counter(int kind, const char *name);
void _coz_time_visit(struct coz_counter *counter);
void _coz_time_keyed_visit(struct coz_counter *counter, size_t key);
void _coz_add_delays(void);
void _coz_pre_block(void);
void _coz_post_block(int skip);

/* Two threads may race to add the same name; the controller adds them up. */
static int find_point(uint32_t kind, const char *name)
{
	for (int i = 0; i < COZ_MAX_MACRO_POINTS; i++) {
		struct coz_macro_point *point = &runtime.shared->macro_points[i];
		uint32_t state = COZ_SLOT_FREE;

		if (LOAD(point->state) == state &&
		    atomic_compare_exchange_strong(&point->state, &state, COZ_SLOT_CLAIMED)) {
			point->kind = kind;
			memcpy(point->name, name, strnlen(name, COZ_MAX_NAME - 1));
			point->state = COZ_SLOT_READY;
			return i;
		}
		if (point->state == COZ_SLOT_READY && point->kind == kind &&
		    strncmp(point->name, name, COZ_MAX_NAME - 1) == 0)
			return i;
	}
	trouble(COZ_TROUBLE_POINTS);
	return -1;
}

EXPORT struct coz_counter *_coz_get_counter(int kind, const char *name)
{
	/* Some callers do not check for NULL. */
	static struct coz_counter unread;

	process_start(); /* a library's constructor may run before ours */
	if (!runtime.shared || !name || kind < COZ_POINT_THROUGHPUT || kind > COZ_POINT_END)
		return &unread;

	const int index = find_point(kind, name);

	return index < 0 ? &unread : counter_in_lane(index);
}

EXPORT void _coz_time_visit(struct coz_counter *counter)
{
	struct thread *thread = current_thread();

	wait_time_visit(thread, CALL_SITE(thread), counter, NULL);
}

EXPORT void _coz_time_keyed_visit(struct coz_counter *counter, size_t key)
{
	struct thread *thread = current_thread();

	wait_time_visit(thread, CALL_SITE(thread), counter, &key);
}

EXPORT void _coz_add_delays(void)
{
	struct thread *thread = current_thread();

	if (!thread || !delay_may_be_owed(thread))
		return;
	thread->is_extra = true;
	wait_wake(thread, CALL_SITE(thread), 0);
}

EXPORT void _coz_pre_block(void)
{
	struct thread *thread = current_thread();

	if (thread)
		thread->block_began = wait_begin(thread, CALL_SITE(thread), 0).began;
}

EXPORT void _coz_post_block(int skip)
{
	struct thread *thread = current_thread();

	if (!thread || !thread->block_began)
		return;

	struct wait wait = { .thread = thread,
			     .site = CALL_SITE(thread),
			     .began = thread->block_began };

	wait.is_all_blocked = skip;
	thread->block_began = 0;
	wait_finish(&wait, skip ? WAIT_WOKEN : WAIT_TIMEOUT, 0);
}
