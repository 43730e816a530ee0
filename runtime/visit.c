#include "runtime/visit.h"

#include "runtime/signal/condition.h"
#include "runtime/signal/modules.h"
#include "runtime/signal/timing.h"

static void time_visit(uintptr_t site, struct coz_counter *counter, const uint64_t *key)
{
	struct thread *thread = this_thread;

	if (timing_is_enough(thread) || thread->guard || !LOAD(runtime.plan->sampling))
		timing_note_now(counter, key);
	else
		visit_time_keeping_vectors(thread, site, counter, key);
}

static enum truth evaluate(const struct coz_action *action, const struct visit *visit,
			   uint64_t *key)
{
	const struct thread *thread = HOST_IS_BARE ? NULL : this_thread;
	const struct coz_loaded_module *loaded = module_loaded(action->module);
	const struct coz_operation *operations = &runtime.plan->operations[action->first_operation];
	const uint64_t sp = visit->registers[COZ_REGISTER_SP];
	const bool is_on_own_stack = thread && thread->stack_top - sp < thread->stack_size;

	if (!loaded || (action->image && action->image != runtime.image))
		return TRUTH_FALSE;

	const struct safe_memory safe = {
		.stack = { sp - action->red_zone,
			   is_on_own_stack ? thread->stack_top : sp | (SMALLEST_PAGE - 1) },
		.data = { loaded->bias + action->data_begin, loaded->bias + action->data_end },
		.bias = loaded->bias,
		.is_alone = host_is_alone(),
	};

	const enum truth outcome = action->condition_length ?
					   condition_evaluate(operations, action->condition_length,
							      visit->registers, &safe, key) :
					   TRUTH_TRUE;

	if (outcome == TRUTH_TRUE && action->key_length &&
	    condition_evaluate(operations + action->condition_length, action->key_length,
			       visit->registers, &safe, key) == TRUTH_FAILED)
		return TRUTH_FAILED;
	return outcome;
}

void visit_perform(struct visit *visit)
{
	const struct coz_action *action = &runtime.plan->actions[visit->action];
	uintptr_t site = visit->trampoline;
	uint64_t key = 0;

	if (!runtime.shared || host_takes_visit(visit, action, &site))
		return;

	const enum truth outcome = action->condition_length || action->key_length ?
					   evaluate(action, visit, &key) :
					   TRUTH_TRUE;
	struct coz_counter *counter = counter_in_lane(action->counter + (outcome == TRUTH_FAILED));

	if (outcome == TRUTH_TRUE && action->is_timed)
		time_visit(site, counter, action->key_length ? &key : NULL);
	else if (outcome != TRUTH_FALSE)
		counter->visits++;
}
