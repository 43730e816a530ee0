/* Where taps come. The system call itself is made by the program's own instruction, between two
 * of them, so that cancelling, cloning and unwinding find what they expect. */
#include "runtime/bare/bare.h"

#include "runtime/clock/steps.h"
#include "runtime/exec.h"
#include "runtime/mlock.h"
#include "runtime/seccomp.h"
#include "runtime/signal/paths.h"
#include "runtime/thread_pool.h"

#include <sys/mman.h>

struct passage {
	struct tapped tapped;
	enum coz_tap tap;
	struct call call;
	uintptr_t go_frame; /* 0 in C */
};

/* One that was left by a jump, or whose second tap is missing, is still open. */
static struct call *room_for_call(struct host_thread *thread, uint64_t sp)
{
	struct call *end = thread->calls + sizeof thread->calls / sizeof *thread->calls;
	struct call *deepest = thread->calls;

	for (struct call *call = thread->calls; call < end; call++) {
		if (call->address && call->sp == sp)
			return call;
		if (deepest->address && (!call->address || call->sp < deepest->sp))
			deepest = call;
	}
	return deepest;
}

/* The second tap may be in a caller, one return further on. */
static struct call *find_call(struct host_thread *thread, uint64_t address, uint64_t sp)
{
	for (size_t i = 0; i < sizeof thread->calls / sizeof *thread->calls; i++)
		if (thread->calls[i].address == address && sp - thread->calls[i].sp <= sizeof sp)
			return &thread->calls[i];
	return NULL;
}

static void announce_exec(const struct call *call)
{
	const char *path = (const char *)call->arguments[0];
	struct coz_program *program;

	if (exec_foresee(path, (char *const *)call->arguments[2], false) && !runtime.is_load &&
	    (program = path_of_program(path)))
		program->starts++;
}

/* For the calls that bear on the runtime itself. Returns whether the thread has no more to do. */
static bool mind_runtime(const struct passage *passage)
{
	const struct call *call = &passage->call;
	const bool may_stand_in =
		passage->tap != COZ_TAP_BEFORE_STUB && (call->has_after || !ARCH_KEEPS_CALL_NUMBER);

	switch (call->kind) {
	case COZ_CALL_SIGNAL_ACTION:
		if (may_stand_in && signals_stand_in(call))
			arch_skip_call(passage->tapped.visit);
		return true;
	case COZ_CALL_LOCK_ALL:
		if (may_stand_in && lock_all_but_ours((int)call->arguments[0]) == 0)
			arch_skip_call(passage->tapped.visit);
		return true;
	case COZ_CALL_CONFINE:
		seccomp_foresee(call->number, call->arguments);
		return true;
	case COZ_CALL_MAP:
		if ((call->arguments[2] & PROT_EXEC) && !(call->arguments[3] & MAP_ANONYMOUS))
			mappings_note_code();
		return true;
	case COZ_CALL_UNMAP:
		mappings_note_unmapping(call->arguments[0], call->arguments[1]);
		return true;
	case COZ_CALL_CLOSE:
		mappings_note_close();
		return false;
	case COZ_CALL_EXEC:
		announce_exec(call);
		return true;
	default:
		return false;
	}
}

static void begin(struct thread *thread, const struct passage *passage)
{
	const struct tapped *tapped = &passage->tapped;
	struct call *call = room_for_call(&thread->host, passage->call.sp);
	struct thread *timed = if_timed(thread);
	uintptr_t site = site_make(tapped->address + 1, thread->stack_top - passage->call.sp);

	*call = passage->call;
	if (!is_go()) {
		signals_before(thread, call);
	} else if (timed) {
		site = go_site(thread, tapped->address + 1, passage->go_frame);
		go_note_idling(thread, 0);
	}
	call_begin(timed, call, site);
	if (!call->has_after)
		call->address = 0;
	if (call->kind != COZ_CALL_EXIT)
		return;
	thread->host.tapped = NULL;
	thread_finish(thread);
}

static void finish(struct thread *thread, const struct passage *passage)
{
	uint64_t *result = &passage->tapped.visit->registers[VISIT_RESULT];
	struct call *open = find_call(&thread->host, passage->call.address, passage->call.sp);

	if (!open)
		return;

	struct call call = *open;

	open->address = 0;
	if (!is_go())
		signals_after(thread, &call, (long)*result);
	*result = call_finish(&call, (long)*result);
}

static void pass(void *argument)
{
	const struct passage *passage = argument;

	if (passage->tap < COZ_TAP_AFTER && mind_runtime(passage))
		return;

	struct thread *thread = (passage->go_frame ? go_thread_at(passage->tapped.visit) : NULL) ?:
					this_thread						 ?:
					thread_adopt(passage->call.sp);

	if (!thread)
		return;

	const struct tapped *outer = thread->host.tapped;

	thread->host.tapped = &passage->tapped;
	if (passage->tap > COZ_TAP_AFTER)
		go_tap(thread, &passage->tapped, passage->tap);
	else if (passage->tap == COZ_TAP_AFTER)
		finish(thread, passage);
	else
		begin(thread, passage);
	/* Once it has ended, another thread may have the state. */
	if (passage->call.kind != COZ_CALL_EXIT)
		thread->host.tapped = outer;
}

/* Returns whether it is of any interest. */
static bool read_call(struct passage *passage)
{
	struct call *call = &passage->call;

	call->number = arch_read_call(passage->tapped.visit, passage->tap == COZ_TAP_BEFORE_STUB,
				      call->arguments);
	if (passage->tap == COZ_TAP_BEFORE_EXIT)
		call->number = SYS_exit_group;
	call->kind = coz_call_of(call->number);
	call->has_after = passage->tap == COZ_TAP_BEFORE || passage->tap == COZ_TAP_BEFORE_STUB;
	return call->kind != COZ_CALL_OTHER && !(is_go() && call->kind >= COZ_CALL_SLEEP);
}

bool host_takes_visit(struct visit *visit, const struct coz_action *action, uintptr_t *site)
{
	uint64_t *sp = &visit->registers[COZ_REGISTER_SP];

	if (action->is_in_go) {
		*site = ((const uint64_t *)*sp)[1];
		*sp = ((const uint64_t *)*sp)[0] + action->red_zone;
	}
	if (action->tap == COZ_TAP_AFTER)
		arch_end_skipping(visit);
	if (action->tap == COZ_TAP_NONE || runtime.is_confined ||
	    (action->tap > COZ_TAP_AFTER && !go_tap_quickly(visit, action->tap)))
		return action->tap != COZ_TAP_NONE;

	const struct coz_loaded_module *loaded = module_loaded(action->module);

	if (!loaded)
		return true;

	struct passage passage = { { visit, loaded->bias + action->place },
				   action->tap,
				   .call = { loaded->bias + action->call, *sp },
				   .go_frame =
					   action->is_in_go ? visit->registers[VISIT_FRAME] : 0 };

	if (action->tap >= COZ_TAP_AFTER || read_call(&passage))
		arch_keeping_vectors(pass, &passage);
	return true;
}
