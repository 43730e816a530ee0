/* Beginning, watching and ending runs under GDB. */
#include "cli/serve/server.h"

#include "lib/base/clock.h"
#include "lib/control/edits.h"
#include "lib/profile/file.h"

#include <inttypes.h>
#include <stddef.h>

void stop_recording(struct server *server)
{
	struct error *error = session_end_run(server->session);

	status_line_erase(&server->line);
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

	/* GDB writes them first, and a static program has hundreds. */
	server->continues_by += 50 * MILLISECOND;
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
	struct session *session = server->session;

	processes_update(session_processes(session));

	const struct process *process =
		processes_find(session_processes(session), pid_in(words[0]));

	if (!process || !segment_is_mapped_by(session_processes(session)->segment, process->pid))
		return;
	edits_list(&session_counting(session)->patcher, process,
		   strcmp(words[1], "running") == 0 ? EDITS_WHILE_RUNNING : purpose, add_edit,
		   server);
	EACH (count, &session_counting(session)->gdb_counts) {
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

static void tell_notices(struct server *server)
{
	for (struct error *notice; (notice = session_take_notice(server->session));)
		say(&server->reply, notice);
}

/* PID THREADS: gives the edits that take every patch out. */
struct error *unpatch(struct server *server, char *const *words, size_t count)
{
	(void)count;
	stop_recording(server);
	patcher_disable_all(&session_counting(server->session)->patcher);
	add_edits(server, words, EDITS_FOR_PROMPT);
	return NULL;
}

/* PID THREADS COMMAND MANNER, then the settings. MANNER is "open" for a run that has no end of its
 * own, and "shown" for one with a status line. Gives the address and value of `stops_key`, "jvm" or
 * "native", then edits.
 */
struct error *begin_run(struct server *server, char *const *words, size_t count)
{
	enum { PID, THREADS, COMMAND, MANNER, SETTINGS };
	AUTO(options_clear) struct options options = options_default();
	struct session *session = server->session;
	const bool is_open = strcmp(words[MANNER], "open") == 0;

	stop_recording(server);
	TRY(read_settings(&options, words + SETTINGS, count - SETTINGS));
	options.output = server->remote_profile ?: options.output;
	options.duration = is_open ? 0 : options.duration;
	server->awaits_debugger = false;
	server->debugged = pid_in(words[PID]);
	options.is_open_ended = is_open;
	TRY(session_begin_run(session, &options, words[COMMAND], server->debugged));
	tell_notices(server);
	server->line.is_wanted =
		strcmp(words[MANNER], "shown") == 0 && session_options(session)->verbosity >= 0;
	server->stops_program = !is_open;
	server->last_traced = clock_now();
	server->continues_by = clock_now() + (server->remote_profile ? 30 : 2) * SECOND;
	server->switches = 0;
	session_expect_execution(session);

	const struct process *process =
		processes_find(session_processes(session), server->debugged);

	add_data(&server->data, "0x%" PRIx64,
		 shared_address(process, offsetof(struct coz_shared, stops_key)));
	add_data(&server->data, "0x%" PRIx64,
		 session_processes(session)->segment->shared->stops_key);
	add_data(&server->data, session_expects_jvm(session, process) ? "jvm" : "native");
	add_edits(server, words, EDITS_FOR_RUN);
	return NULL;
}

static void finish_execution(struct server *server)
{
	if (session_state(server->session) != SESSION_IDLE)
		session_finish_execution(server->session, 0);
}

/* PID THREADS, with a PID of 0 once it has ended or is about to. Gives our own, by which the
 * plug-in knows our SIGSTOP, "here" or "elsewhere" for the results, and then edits. */
struct error *end_run(struct server *server, char *const *words, size_t count)
{
	const bool is_elsewhere = !session_result(server->session);

	(void)count;
	if (!pid_in(words[0])) {
		finish_execution(server);
		server->leaves = clock_now() + 5 * SECOND;
	}
	stop_recording(server);
	say(&server->reply, server->failure);
	server->failure = NULL;
	tell_notices(server);
	if (is_elsewhere)
		say(&server->reply,
		    error_new("the results are with the first to join: coz report %s",
			      session_options(server->session)->output));
	add_data(&server->data, "%#x", getpid());
	add_data(&server->data, is_elsewhere ? "elsewhere" : "here");
	add_edits(server, words, EDITS_FOR_PROMPT);
	return NULL;
}

/* REASON: gives a word unless the run is without results. */
struct error *note_interruption(struct server *server, char *const *words, size_t count)
{
	(void)count;
	if (session_state(server->session) == SESSION_IDLE ||
	    session_note_interruption(server->session, words[0]))
		add_data(&server->data, "results");
	return NULL;
}

/* REMARK */
struct error *note_slowing(struct server *server, char *const *words, size_t count)
{
	(void)count;
	if (session_state(server->session) != SESSION_IDLE)
		record_warning(session_recorder(server->session), "slow-breakpoint", "%s",
			       words[0]);
	return NULL;
}

/* REMARK: likewise under `coz start`, where the run may have ended with the program. */
struct error *note_earlier_slowing(struct server *server, char *const *words, size_t count)
{
	struct recorder *recorder = session_recorder(server->session);

	if (session_state(server->session) != SESSION_IDLE || !recorder->path)
		return note_slowing(server, words, count);
	TRY(profile_file_open(recorder->path, &recorder->file));
	record_warning(recorder, "slow-breakpoint", "%s", words[0]);
	recorder_end(recorder);
	return NULL;
}

struct error *flush_run(struct server *server, char *const *words, size_t count)
{
	(void)words;
	(void)count;
	tend_run(server);
	if (session_state(server->session) != SESSION_IDLE)
		session_flush(server->session);
	return NULL;
}

/* Gives the name, kind, mechanism, visits and remarks of each point. */
struct error *list_points(struct server *server, char *const *words, size_t count)
{
	(void)words;
	(void)count;
	if (session_state(server->session) != SESSION_IDLE)
		points_read(session_points(server->session), clock_now());
	EACH (each, &session_points(server->session)->list) {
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
	struct processes *processes = session_processes(server->session);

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
	const uint64_t stops = session_processes(server->session)->segment->shared->stops;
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
	server->awaits_sigstop = traced;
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
	struct session *session = server->session;

	if (session_state(session) != SESSION_IDLE && has_lost_program(server)) {
		const bool stops_program = server->stops_program;

		if (!process_state(server->debugged))
			finish_execution(server);
		stop_recording(server);
		server->stops_program = stops_program;
	}
	/* `continue` failed, and the user is back at the prompt. */
	if (server->stops_program && !session_stops(session)->has_run &&
	    clock_now() > server->continues_by)
		stop_recording(server);
	if (session_stops(session)->is_stopped)
		status_line_erase(&server->line);
	else if (session_state(session) != SESSION_IDLE)
		status_line_update(&server->line, session);
	if (session_state(session) != SESSION_IDLE && session_stops(session)->has_run &&
	    (session_load_is_over(session) || session_is_done(session)) && server->stops_program) {
		stop_recording(server);
		server->stops_program = true;
		/* Lets threads leave their pauses, so that the user finds them in their own code.
		 */
		usleep(5000);
	}
	if (server->stops_program && session_state(session) == SESSION_IDLE)
		stop_program(server);
}
