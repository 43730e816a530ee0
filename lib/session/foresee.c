/* What can be told of a run from its first process, before main(). */
#include "lib/session/state.h"

struct error *session_foresee(struct session *session, const struct process *process)
{
	if (session->markers.list.count && session_expects_jvm(session, process))
		return NULL;
	EACH (marker, &session->markers.list)
		/* With no debug info at all, it is most likely a shell that starts the program. */
		if (!marker->search.found && marker->search.location.text &&
		    (marker->search.saw_debug_info || search_foreign_language(&marker->search)))
			return error_advise(
				search_explain_failure(&marker->search),
				"It stays pending, in case a library or a program that loads later has it.");
	if (session->options.points.count || session->options.end_to_end ||
	    session->options.times_only || session->options.join)
		return NULL;
	if (process_has_own(process, &session->code, module_uses_macros))
		return process->host == COZ_HOST_GLIBC ?
			       NULL :
			       error_advise(
				       error_new(
					       "the macros of coz.h need glibc's loader, so they count nothing here"),
				       "Name their lines instead: `-p FILE:LINE`, or --begin and --end.");
	/* A shell or the like, which is about to start the real program. */
	if (!session->segment.plan->debugged && process_may_load_more(process, &session->code) &&
	    !session_expects_jvm(session, process))
		return NULL;
	return error_advise(error_new("there is no progress point"), NO_POINT_REMEDY);
}

struct error *session_require_point(struct session *session, const struct process *process)
{
	if (session->options.points.count || session->options.end_to_end ||
	    process_has_own(process, &session->code, module_uses_macros) ||
	    session->points.macros_known || process_may_load_more(process, &session->code))
		return NULL;
	return error_advise(
		error_new("there is no progress point"),
		session->segment.plan->debugged ?
			"Set a breakpoint where a unit of work is done, then type `coz progress`." :
			NAME_A_POINT ".");
}
