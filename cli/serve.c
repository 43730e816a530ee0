/* The controller under GDB: answers the plug-in's requests; see abi.h. */
#include "cli/commands.h"

#include "cli/status_line.h"
#include "lib/base/clock.h"
#include "lib/base/system.h"
#include "lib/control/edits.h"
#include "lib/control/launch.h"
#include "lib/profile/file.h"
#include "lib/symbols/program.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { PLUGIN = STDIN_FILENO };

typedef VECTOR(char *) word_list;

struct server {
	struct controller *controller;
	VECTOR(char) input;
	struct text reply, data; /* what to show, and the words after it */
	struct status_line line;
	struct load load;
	pid_t debugged;
	bool stops_program, has_resumed;
	uint64_t next_look;
	struct error *failure; /* from between two requests */
};

static void add_data(struct server *server, const char *word)
{
	fprintf(text_stream(&server->data), "+%s%c", word, 0);
}

static void say(struct server *server, struct error *notice)
{
	if (notice)
		error_print(notice, text_stream(&server->reply));
	error_free(notice);
}

/* KIND NAME LOCATION NUMBER ADDRESSES BYTECODE */
static void add_point(struct options *options, char *const *words)
{
	struct point_request request = {
		.kind = strcmp(words[0], "begin") == 0 ? COZ_POINT_BEGIN :
			strcmp(words[0], "end") == 0   ? COZ_POINT_END :
							 COZ_POINT_THROUGHPUT,
		.name = name_of(words[1]),
		.bytecode = *words[5] ? name_of(words[5]) : NULL,
		.breakpoint = (int)strtol(words[3], NULL, 10),
	};
	struct error *error = location_parse(words[2], &request.location);
	uint64_t address;

	/* GDB's *ADDRESS is one in the process, not in the file. A condition holds only
	 * where GDB has compiled it. */
	request.has_location =
		!error && !request.bytecode && request.location.kind != LOCATION_ADDRESS;
	if (!request.has_location)
		request.location = (struct location){ 0 };
	error_free(error);
	for (char *at = words[4]; (address = strtoull(at, &at, 16));)
		PUSH(&request.addresses, address);
	PUSH(&options->points, request);
}

/* Pairs of an option and its value, and "point" with its six words, and "occupied" with any text
 * that holds addresses. */
static struct error *read_settings(struct options *options, char *const *words, size_t count)
{
	for (size_t at = 0; at + 1 < count;) {
		if (strcmp(words[at], "point") == 0 && at + 6 < count) {
			add_point(options, words + at + 1);
			at += 7;
		} else if (strcmp(words[at], "occupied") == 0) {
			for (char *text = words[at + 1]; (text = strstr(text, "0x"));)
				PUSH(&options->occupied, strtoull(text, &text, 16));
			at += 2;
		} else {
			TRY(options_set(options, words[at], words[at + 1]));
			at += 2;
		}
	}
	return NULL;
}

static struct error *check_option(struct server *server, char *const *words, size_t count)
{
	AUTO(options_clear) struct options options = options_default();
	AUTO_CLOSE int file = -1;

	(void)server;
	TRY(read_settings(&options, words, count));
	return strcmp(words[0], "output") == 0 ? profile_file_open(options.output, &file) : NULL;
}

/* PROGRAM LOCATION PURPOSE: whether the program has it, or may once it runs. */
static struct error *check_location(struct server *server, char *const *words, size_t count)
{
	AUTO(module_close_at) struct module *module = NULL;
	AUTO(search_clear)
	struct search search = { .purpose = strcmp(words[2], "point") == 0 ? FOR_POINT :
									     FOR_EXPERIMENT };
	struct error *error =
		location_parse(words[1], &search.location) ?: module_open(words[0], &module);

	(void)count;
	/* We cannot judge it, so GDB's word stands. */
	if (error) {
		error_free(error);
		return NULL;
	}
	search_module(&search, module, false);
	if (search.found ||
	    (search.location.function && module_imports(module, search.location.function)))
		return NULL;
	error = search_explain_failure(&search);
	if (!search_may_succeed_later(&search) ||
	    !(module_may_load_more(module) || module_needs_own_libraries(module)))
		return error;
	say(server, error_advise(error, "It stays pending, in case a library has it."));
	return NULL;
}

/* PROGRAM, then the present value of each variable: gives their names and new values. */
static struct error *prepare_launch(struct server *server, char *const *words, size_t count)
{
	TRY(program_check(words[0]));
	for (size_t i = 0; i < COUNT_OF(segment_variables); i++) {
		const char *present = NULL;

		for (size_t at = 1; at < count; at++)
			if (starts_with(words[at], segment_variables[i]) &&
			    words[at][strlen(segment_variables[i])] == '=')
				present = words[at] + strlen(segment_variables[i]) + 1;

		AUTO_FREE char *value =
			segment_variable_value(&server->controller->segment, i, present);

		add_data(server, segment_variables[i]);
		add_data(server, value);
	}
	return NULL;
}

static void end_run(struct server *server)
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

static void add_address(struct server *server, uint64_t address)
{
	fprintf(text_stream(&server->data), "+0x%" PRIx64 "%c", address, 0);
}

/* write ADDRESS BYTES EXPECTED */
static void add_edit(void *server, struct edit edit)
{
	add_data(server, "write");
	add_address(server, edit.address);
	add_hex(server, edit.bytes, edit.size);
	add_hex(server, edit.expected, edit.expected ? COZ_BRANCH_SIZE : 0);
}

/* Adds the writes, and then: count ADDRESS "COUNTER INTERRUPTED" BREAKPOINT */
static void add_edits(struct server *server, pid_t pid, bool at_prompt)
{
	struct controller *controller = server->controller;

	processes_update(&controller->processes);

	const struct process *process = processes_find(&controller->processes, pid);

	if (!process)
		return;
	edits_list(&controller->counting.patcher, process, at_prompt, add_edit, server);
	EACH (count, &controller->counting.gdb_counts) {
		add_data(server, "count");
		add_address(server, count->address);
		fprintf(text_stream(&server->data), "+0x%" PRIx64 " 0x%" PRIx64 "%c",
			process->counters + count->spot->counter * sizeof(struct coz_counter),
			process->counters - offsetof(struct coz_shared, counters) +
				offsetof(struct coz_shared, interrupted) +
				count->address % COZ_INTERRUPTIONS * sizeof(uint64_t),
			0);
		fprintf(text_stream(&server->data), "+%d%c", count->spot->breakpoint, 0);
	}
}

/* PID: gives the edits that take every patch out. */
static struct error *unpatch(struct server *server, char *const *words, size_t count)
{
	(void)count;
	end_run(server);
	patcher_disable_all(&server->controller->counting.patcher);
	add_edits(server, (pid_t)strtol(words[0], NULL, 10), true);
	return NULL;
}

/* BYTECODE ADDRESSES */
static struct error *check_condition(struct server *server, char *const *words, size_t count)
{
	uint64_t address;

	(void)server;
	(void)count;
	for (char *at = words[1]; (address = strtoull(at, &at, 16));) {
		AUTO_FREE operation_list operations = { 0 };

		TRY(condition_read(words[0], address, &operations));
	}
	return NULL;
}

/* PID COMMAND SHOW-STATUS, then the settings. Gives edits. */
static struct error *begin(struct server *server, char *const *words, size_t count)
{
	AUTO(options_clear) struct options options = options_default();
	struct controller *controller = server->controller;

	end_run(server);
	TRY(read_settings(&options, words + 3, count - 3));
	server->debugged = (pid_t)strtol(words[0], NULL, 10);
	TRY(controller_begin_run(controller, &options, words[1], server->debugged));
	say(server, controller->notice);
	controller->notice = NULL;
	server->line.is_wanted = strcmp(words[2], "yes") == 0 && controller->options.verbosity >= 0;
	server->load = (struct load){ 0 };
	server->stops_program = true;
	server->has_resumed = false;
	controller_expect_execution(controller);
	add_edits(server, server->debugged, false);
	return NULL;
}

/* PID: gives our own, by which the plug-in knows our SIGSTOP, and then edits. */
static struct error *end(struct server *server, char *const *words, size_t count)
{
	(void)count;
	if (!process_state(server->debugged) && server->controller->is_recording)
		controller_finish_execution(server->controller);
	end_run(server);
	say(server, server->failure);
	server->failure = NULL;

	AUTO_FREE char *pid = text_format("%#x", getpid());

	add_data(server, pid);
	add_edits(server, (pid_t)strtol(words[0], NULL, 10), true);
	return NULL;
}

/* Gives the name, kind, mechanism, visits and remarks of each point. */
static struct error *list_points(struct server *server, char *const *words, size_t count)
{
	(void)words;
	(void)count;
	EACH (each, &server->controller->points.list) {
		const struct live_point *point = *each;
		AUTO_FREE char *visits = text_format("%" PRIu64, point->visits);
		AUTO_FREE char *failures =
			text_format(", %" PRIu64 " failed conditions", point->failures);
		AUTO_FREE char *remarks =
			text_format("%s%s", point->failures ? failures : "",
				    point->distorts ? "; its cost distorts the program" : "");

		add_data(server, point->name);
		add_data(server, point_kind_name(point->kind));
		add_data(server, mechanism_name(point->mechanism));
		add_data(server, visits);
		add_data(server, remarks);
	}
	return NULL;
}

/* REQUEST FOLDER, then its own words. */
static struct error *perform(struct server *server, const word_list *words)
{
	static const struct {
		const char *name;
		size_t least;
		struct error *(*perform)(struct server *, char *const *, size_t);
	} requests[] = {
		{ "check-option", 2, check_option },
		{ "check-location", 3, check_location },
		{ "launch", 1, prepare_launch },
		{ "begin", 3, begin },
		{ "end", 1, end },
		{ "unpatch", 1, unpatch },
		{ "check-condition", 2, check_condition },
		{ "points", 0, list_points },
	};

	for (size_t i = 0; i < COUNT_OF(requests); i++) {
		if (words->count < 2 + requests[i].least ||
		    strcmp(words->items[0], requests[i].name) != 0)
			continue;
		if (*words->items[1] && chdir(words->items[1]) != 0)
			return error_from_errno("cannot enter %s", words->items[1]);
		return requests[i].perform(server, words->items + 2, words->count - 2);
	}
	return error_advise(error_new("the plug-in and the coz command do not match"),
			    "Install coz again, and restart GDB.");
}

static void answer(struct server *server, char *message)
{
	AUTO_FREE word_list words = { 0 };

	for (; *message; message += strlen(message) + 1)
		PUSH(&words, message + 1);

	struct error *error = perform(server, &words);
	const char *outcome = error ? "error" : "ok";

	say(server, error);

	AUTO_FREE char *text = text_finish(&server->reply);

	fflush(text_stream(&server->data));
	dprintf(PLUGIN, "+%s%c+%s%c", outcome, 0, text, 0);
	write_fully(PLUGIN, server->data.data, server->data.size + 1);
	free(text_finish(&server->data));
}

/* Returns false once GDB has gone. */
static bool read_requests(struct server *server)
{
	char bytes[4096];
	ssize_t size;

	while ((size = recv(PLUGIN, bytes, sizeof bytes, MSG_DONTWAIT)) > 0) {
		for (ssize_t i = 0; i < size; i++) {
			const size_t used = server->input.count;

			PUSH(&server->input, bytes[i]);
			if (bytes[i] == '\0' && used && server->input.items[used - 1] == '\0') {
				answer(server, server->input.items);
				server->input.count = 0;
			}
		}
	}
	return size < 0 && (errno == EAGAIN || errno == EINTR);
}

/* A thread also stops for a moment with each signal, so look more than once. */
static bool is_at_a_stop(pid_t pid)
{
	for (int look = 0; look < 4; look++) {
		if (process_state(pid) != 't')
			return false;
		usleep(700);
	}
	return true;
}

static void tend_run(struct server *server)
{
	struct controller *controller = server->controller;
	const bool is_stopped = is_at_a_stop(server->debugged);

	/* `continue` failed, and the user is back at the prompt. */
	server->has_resumed |= !is_stopped;
	if (!server->has_resumed && clock_now() - controller->experiments.began > 2 * SECOND) {
		end_run(server);
		return;
	}
	if (is_stopped)
		status_line_erase(&server->line);
	else if (controller->is_recording)
		status_line_update(&server->line, controller);
	if (controller->is_recording &&
	    (load_tend(&server->load, controller) || controller_is_done(controller))) {
		end_run(server);
		server->stops_program = true;
		/* Lets threads leave their pauses, so that the user finds them in their own code.
		 */
		usleep(5000);
	}
	/* No program can block this signal. At a stop it would stay pending, and with
	 * no tracer the program would stay stopped. */
	if (!controller->is_recording && !is_at_a_stop(server->debugged)) {
		if (process_status_field(server->debugged, "TracerPid") > 0)
			kill(server->debugged, SIGSTOP);
		server->stops_program = false;
	}
}

static void reap_load(struct server *server)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		load_note_exit(&server->load, server->controller, pid, status);
}

int command_serve(int argc, char **argv)
{
	static const int caught[] = { SIGIO, SIGCHLD, 0 };
	struct server server = { 0 };

	(void)argv;
	if (argc > 1 || isatty(PLUGIN))
		return error_exit_status(
			usage_error("gdb", error_new("only the GDB plug-in runs this")));
	/* Not GDB's child, nor in its process group: it must not reap or signal us. */
	if (fork() != 0)
		return 0;
	setsid();

	struct error *error = controller_create(true, &server.controller);

	if (error)
		return error_exit_status(error);
	launch_prepare(server.controller, caught, NULL);
	fcntl(PLUGIN, F_SETOWN, getpid());
	fcntl(PLUGIN, F_SETFL, O_ASYNC);
	while (read_requests(&server)) {
		error_free(controller_poll(server.controller));
		if (server.controller->awaits_execution && process_state(server.debugged) != 't')
			controller_begin_execution(server.controller);
		reap_load(&server);
		if (server.stops_program &&
		    (clock_now() >= server.next_look || controller_is_done(server.controller))) {
			tend_run(&server);
			server.next_look = clock_now() + 50 * MILLISECOND;
		}
	}
	end_run(&server);
	error_free(server.failure);
	controller_destroy(server.controller);
	CLEAR(&server.input);
	return 0;
}
