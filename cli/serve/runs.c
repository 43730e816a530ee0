/* Beginning, watching and ending runs under GDB. */
#include "cli/serve/server.h"

#include "lib/base/clock.h"
#include "lib/control/edits.h"

#include <inttypes.h>
#include <stddef.h>

void stop_recording(struct server *server)
{
	load_note_end(&server->load, server->controller);

	struct error *error = controller_end_run(server->controller);

	status_line_erase(&server->line);
	load_stop(&server->load);
	server->stops_program = false;
	if (server->failure)
		error_free(error);
	else
		server->failure = error;
}

static void add_hex(struct server *server, const uint8_t *bytes, size_t size)
{
	FILE *out = text_stream(&server->data);

	fputc('+', out);
	for (size_t i = 0; i < size; i++)
		fprintf(out, "%02x", bytes[i]);
	fputc('\0', out);
}

/* write ADDRESS BYTES EXPECTED */
static void add_edit(void *context, struct edit edit)
{
	struct server *server = context;

	add_data(&server->data, "write");
	add_data(&server->data, "0x%" PRIx64, edit.address);
	add_hex(server, edit.bytes, edit.size);
	add_hex(server, edit.expected, edit.expected ? COZ_BRANCH_SIZE : 0);
}

static uint64_t shared_address(const struct process *process, size_t offset)
{
	return process->counters - offsetof(struct coz_shared, counters) + offset;
}

/* `words` are PID and whether its threads are "running" or "stopped". Adds the writes, and
 * then: count ADDRESS "COUNTER INTERRUPTED" BREAKPOINT */
static void add_edits(struct server *server, char *const *words, enum edits_purpose purpose)
{
	struct controller *controller = server->controller;

	processes_update(&controller->processes);

	const struct process *process = processes_find(&controller->processes, pid_in(words[0]));

	if (!process || !segment_is_mapped_by(&controller->segment, process->pid))
		return;
	edits_list(&controller->counting.patcher, process,
		   strcmp(words[1], "running") == 0 ? EDITS_WHILE_RUNNING : purpose, add_edit,
		   server);
	EACH (count, &controller->counting.gdb_counts) {
		add_data(&server->data, "count");
		add_data(&server->data, "0x%" PRIx64, count->address);
		add_data(&server->data, "0x%" PRIx64 " 0x%" PRIx64,
			 process->counters + count->spot->counter * sizeof(struct coz_counter),
			 shared_address(process, offsetof(struct coz_shared, interrupted) +
							 count->address % COZ_INTERRUPTIONS *
								 sizeof(uint64_t)));
		add_data(&server->data, "%d", count->spot->breakpoint);
	}
}

/* PID THREADS: gives the edits that take every patch out. */
struct error *unpatch(struct server *server, char *const *words, size_t count)
{
	(void)count;
	stop_recording(server);
	patcher_disable_all(&server->controller->counting.patcher);
	add_edits(server, words, EDITS_FOR_PROMPT);
	return NULL;
}

/* PID THREADS COMMAND MANNER, then the settings. MANNER is "open" for a run that has no end of its
 * own, and "shown" for one with a status line. Gives the address and value of `stops_key`, then
 * edits.
 */
struct error *begin_run(struct server *server, char *const *words, size_t count)
{
	enum { PID, THREADS, COMMAND, MANNER, SETTINGS };
	AUTO(options_clear) struct options options = options_default();
	struct controller *controller = server->controller;
	const bool is_open = strcmp(words[MANNER], "open") == 0;

	stop_recording(server);
	TRY(read_settings(&options, words + SETTINGS, count - SETTINGS));
	options.output = server->remote_profile ?: options.output;
	options.duration = is_open ? 0 : options.duration;
	server->debugged = pid_in(words[PID]);
	controller->is_open_ended = is_open;
	TRY(controller_begin_run(controller, &options, words[COMMAND], server->debugged));
	say(&server->reply, controller->notice);
	controller->notice = NULL;
	server->line.is_wanted =
		strcmp(words[MANNER], "shown") == 0 && controller->options.verbosity >= 0;
	server->load = (struct load){ 0 };
	server->stops_program = !is_open;
	server->began = server->last_traced = clock_now();
	server->switches = 0;
	controller_expect_execution(controller);

	const struct process *process = processes_find(&controller->processes, server->debugged);

	add_data(&server->data, "0x%" PRIx64,
		 shared_address(process, offsetof(struct coz_shared, stops_key)));
	add_data(&server->data, "0x%" PRIx64, controller->segment.shared->stops_key);
	add_edits(server, words, EDITS_FOR_RUN);
	return NULL;
}

static void finish_execution(struct server *server)
{
	if (!server->controller->is_recording)
		return;
	controller_finish_execution(server->controller);
	/* It may all have been between two polls. */
	server->controller->stops.has_run = true;
}

/* PID THREADS, with a PID of 0 once it has ended or is about to. Gives our own, by which the
 * plug-in knows our SIGSTOP, and then edits. */
struct error *end_run(struct server *server, char *const *words, size_t count)
{
	(void)count;
	if (!pid_in(words[0])) {
		finish_execution(server);
		server->leaves = clock_now() + 5 * SECOND;
	}
	stop_recording(server);
	say(&server->reply, server->failure);
	server->failure = NULL;
	add_data(&server->data, "%#x", getpid());
	add_edits(server, words, EDITS_FOR_PROMPT);
	return NULL;
}

struct error *flush_run(struct server *server, char *const *words, size_t count)
{
	(void)words;
	(void)count;
	tend_run(server);
	if (server->controller->is_recording)
		controller_flush(server->controller);
	return NULL;
}

/* Gives the name, kind, mechanism, visits and remarks of each point. */
struct error *list_points(struct server *server, char *const *words, size_t count)
{
	(void)words;
	(void)count;
	if (server->controller->is_recording)
		points_read(&server->controller->points, clock_now(), true);
	EACH (each, &server->controller->points.list) {
		const struct live_point *point = *each;
		AUTO_FREE char *failures =
			text_format(", %" PRIu64 " failed conditions", point->failures);

		add_data(&server->data, "%s", point->name);
		add_data(&server->data, "%s", point_kind_name(point->kind));
		add_data(&server->data, "%s", mechanism_name(point->mechanism));
		add_data(&server->data, "%" PRIu64, point->visits);
		add_data(&server->data, "%s%s", point->failures ? failures : "",
			 point->distorts ? "; its cost distorts the program" : "");
	}
	return NULL;
}

/* GDB may have followed a fork. */
pid_t find_traced(struct server *server)
{
	struct processes *processes = &server->controller->processes;

	processes_update(processes);
	for (int wants_debugged = 1; wants_debugged >= 0; wants_debugged--)
		EACH (process, &processes->list)
			if (((*process)->pid == server->debugged) == wants_debugged &&
			    process_status_field((*process)->pid, "TracerPid") > 0 &&
			    process_is_genuine(processes, *process))
				return (*process)->pid;
	return 0;
}

/* No program can block this signal. At a stop it would stay pending, and with no
 * tracer the program would stay stopped. */
static void stop_program(struct server *server)
{
	const pid_t traced = find_traced(server) ?:
				     process_status_field(server->debugged, "TracerPid") > 0 ?
				     server->debugged :
				     0;
	const uint64_t stops = server->controller->segment.shared->stops;
	const long switches = thread_switches(traced);
	/* GDB may be nearly always busy with stops of its own, as for each library. */
	const bool gets_on =
		server->switches && switches != server->switches && stops == server->stops;

	server->switches = switches;
	server->stops = stops;
	if (traced && !gets_on && thread_is_at_a_stop(traced))
		return;
	if (traced)
		kill(traced, SIGSTOP);
	server->stops_program = false;
}

/* It has ended or made an exec, or GDB has let go of it. */
static bool has_lost_program(struct server *server)
{
	const uint64_t now = clock_now();

	if (find_traced(server))
		server->last_traced = now;
	/* A child that GDB follows takes a moment to join. */
	else if (server->stops_program || process_state(server->debugged))
		return now - server->last_traced > SECOND;
	return server->last_traced != now;
}

void tend_run(struct server *server)
{
	struct controller *controller = server->controller;
	const uint64_t patience = server->remote_profile ? 30 * SECOND : 2 * SECOND;

	load_reap(&server->load, controller);
	if (controller->is_recording && has_lost_program(server)) {
		const bool stops_program = server->stops_program;

		if (!process_state(server->debugged))
			finish_execution(server);
		stop_recording(server);
		server->stops_program = stops_program;
	}
	/* `continue` failed, and the user is back at the prompt. */
	if (server->stops_program && !controller->stops.has_run &&
	    clock_now() - server->began > patience)
		stop_recording(server);
	if (controller->stops.is_stopped)
		status_line_erase(&server->line);
	else if (controller->is_recording)
		status_line_update(&server->line, controller);
	if (controller->is_recording && controller->stops.has_run &&
	    (load_tend(&server->load, controller) || controller_is_done(controller)) &&
	    server->stops_program) {
		stop_recording(server);
		server->stops_program = true;
		/* Lets threads leave their pauses, so that the user finds them in their own code.
		 */
		usleep(5000);
	}
	if (server->stops_program && !controller->is_recording)
		stop_program(server);
}
