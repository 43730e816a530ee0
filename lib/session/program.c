/* How the program joins a session, and leaves it. */
#include "lib/session/state.h"

#include "lib/attach/bare.h"
#include "lib/attach/errands.h"
#include "lib/attach/inject.h"
#include "lib/attach/reach.h"
#include "lib/attach/target.h"
#include "lib/base/system.h"
#include "lib/symbols/program.h"

void session_catch_signals(struct session *session, const int *numbers,
			   void (*handler)(const siginfo_t *))
{
	launch_prepare(&session->segment.shared->doorbell, numbers, handler);
}

static void open_gate(void *gate)
{
	write_fully(*(const int *)gate, "", 1);
}

static struct error *follow_launch(pid_t child, int gate, void *context)
{
	const struct session *session = context;

	return bare_follow_exec(&(struct awaited_exec){ &session->segment, child,
							.is_essential = true, open_gate, &gate });
}

struct error *session_launch(struct session *session, const char *path, char *const *arguments,
			     pid_t *pid)
{
	AUTO_FREE variable_list variables = segment_environment(&session->segment, false);

	return launch_program(&variables, path, arguments,
			      program_host(path) == COZ_HOST_GLIBC ? NULL : follow_launch, session,
			      pid);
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
	TRY(program_host_of(pid) == COZ_HOST_GLIBC ?
		    inject_runtime(&session->processes, library, pid) :
		    bare_attach(&session->processes, pid));
	PUSH(&session->attached, pid);
	/* A debugger is about to take it, and there can be only one tracer. */
	strays_adopt(&session->processes, processes_find(&session->processes, pid),
		     session->segment.plan->debugged);
	return NULL;
}

/* Processes with one command line are one service, as a server's workers are. It is NULL if that is
 * true of all. */
static const char *service_of(const struct session *session, pid_t pid)
{
	AUTO_FREE char *command = process_command(pid), *program = thread_name(pid);
	bool has_others = false, has_namesake = false;
	pid_t first = 0;

	EACH (other, &session->attached) {
		AUTO_FREE char *its_command = process_command(*other),
			       *its_program = thread_name(*other);
		const bool is_same = strcmp(command, its_command) == 0;

		first = first ?: is_same ? *other : 0;
		has_others |= !is_same;
		has_namesake |= !is_same && strcmp(program, its_program) == 0;
	}

	AUTO_FREE char *name = text_format(has_namesake ? "%s-%d" : "%s", program, first);

	return has_others && !session->options.join ? name_of(name) : NULL;
}

void session_tell_apart(struct session *session, const struct process *process)
{
	EACH (pid, &session->attached) {
		if (*pid != process->pid || session->attached.count == 1)
			continue;
		reach_files(&session->code, *pid);
		EACH (loaded, &process->modules)
			code_file(&session->code, loaded->module);
		if (service_of(session, *pid))
			table_set(&session->kinds.services, process->image, 0,
				  service_of(session, *pid));
	}
}

void record_attached_services(struct session *session)
{
	EACH (pid, &session->attached) {
		AUTO_FREE char *command = process_command(*pid);
		const char *name = service_of(session, *pid);

		if (name)
			record_service(&session->recorder,
				       (struct run_service){ name, .command = command });
	}
}

struct error *session_release(struct session *session)
{
	struct error *error = release_processes(&session->processes);

	reach_end();
	return error;
}
