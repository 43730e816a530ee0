/* How the program joins a session, and leaves it. */
#include "lib/session/state.h"

#include "lib/attach/errands.h"
#include "lib/attach/inject.h"
#include "lib/attach/reach.h"
#include "lib/attach/target.h"

void session_catch_signals(struct session *session, const int *numbers,
			   void (*handler)(const siginfo_t *))
{
	launch_prepare(&session->segment.shared->doorbell, numbers, handler);
}

struct error *session_launch(struct session *session, const char *path, char *const *arguments,
			     pid_t *pid)
{
	AUTO_FREE variable_list variables = segment_environment(&session->segment, false);

	return launch_program(&variables, path, arguments, pid);
}

struct error *session_reach(struct session *session, pid_t pid, const char **library)
{
	return reach_process(&session->segment, &session->code, pid, library);
}

struct error *session_attach(struct session *session, pid_t pid)
{
	const char *library;

	TRY(target_check_access(pid));
	if (process_state(pid) == 'T')
		return error_advise(error_new("process %d is stopped", pid),
				    "Let it go on first: kill -CONT %d", pid);
	TRY(session_reach(session, pid, &library));
	TRY(inject_runtime(&session->processes, library, pid));
	/* A debugger is about to take it, and there can be only one tracer. */
	strays_adopt(&session->processes, processes_find(&session->processes, pid),
		     session->segment.plan->debugged);
	return NULL;
}

struct error *session_release(struct session *session)
{
	struct error *error = release_processes(&session->processes);

	reach_end();
	return error;
}
