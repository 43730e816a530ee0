/* What can be told of a run from its first process, before main(). */
#include "lib/control/internal.h"

struct error *controller_foresee(struct controller *controller, const struct process *process)
{
	EACH (marker, &controller->markers.list)
		/* With no debug info at all, it is most likely a shell that starts the program. */
		if (!marker->search.found && marker->search.location.text &&
		    marker->search.saw_debug_info)
			return error_advise(
				search_explain_failure(&marker->search),
				"It stays pending, in case a library or a program that loads later has it.");
	if (controller->options.points.count || controller->options.end_to_end ||
	    controller->options.times_only ||
	    process_has_own(process, &controller->code, module_uses_macros))
		return NULL;
	/* A shell or the like, which is about to start the real program. */
	if (!controller->segment.plan->debugged &&
	    process_has_own(process, &controller->code, module_may_load_more))
		return NULL;
	return error_advise(error_new("there is no progress point"), NO_POINT_REMEDY);
}

struct error *controller_require_point(struct controller *controller, const struct process *process)
{
	if (controller->options.points.count || controller->options.end_to_end ||
	    process_has_own(process, &controller->code, module_uses_macros) ||
	    controller->points.macros_known ||
	    process_has_own(process, &controller->code, module_may_load_more))
		return NULL;
	return error_advise(
		error_new("there is no progress point"),
		controller->segment.plan->debugged ?
			"Set a breakpoint where a unit of work is done, then type `coz progress`." :
			NAME_A_POINT ".");
}
