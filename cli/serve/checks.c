/* Requests that need no process: they are always answered on GDB's side. */
#include "cli/serve/server.h"

#include "lib/control/option_table.h"
#include "lib/profile/file.h"
#include "lib/symbols/java.h"
#include "lib/symbols/program.h"

#include <sys/stat.h>

/* KIND NAME LOCATION NUMBER ADDRESSES BYTECODE KEY */
static struct error *add_point(struct options *options, char *const *words)
{
	struct point_request request = {
		.kind = strcmp(words[0], "begin") == 0 ? COZ_POINT_BEGIN :
			strcmp(words[0], "end") == 0   ? COZ_POINT_END :
							 COZ_POINT_THROUGHPUT,
		.name = name_of(words[1]),
		.clauses.key = *words[6] ? name_of(words[6]) : NULL,
		.bytecode = *words[5] ? name_of(words[5]) : NULL,
		.breakpoint = (int)strtol(words[3], NULL, 10),
	};
	struct error *error = location_parse(words[2], &request.location);
	uint64_t address;

	if (!error && request.bytecode && location_is_only_java(&request.location))
		return error_advise(
			error_new("GDB cannot compile a condition for Java code"),
			"Remove it with `condition %d`, and name a line within an `if`.",
			request.breakpoint);
	if (!error)
		TRY(point_request_check(&request));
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
	return NULL;
}

struct error *read_settings(struct options *options, char *const *words, size_t count)
{
	for (size_t at = 0; at + 1 < count;) {
		if (strcmp(words[at], "point") == 0 && at + 7 < count) {
			TRY(add_point(options, words + at + 1));
			at += 8;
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

/* NAME VALUE, and perhaps more settings. Gives a word if the first adds to its earlier values. */
struct error *check_option(struct server *server, char *const *words, size_t count)
{
	AUTO(options_clear) struct options options = options_default();
	AUTO_CLOSE int file = -1;
	const struct run_option *option = run_option_named(words[0]);

	TRY(read_settings(&options, words, count));
	if (options.on)
		return error_advise(
			error_new("GDB has its own way to another machine"),
			"Use gdbserver and `target remote`, or `coz run --on` in the shell.");
	if (option && (option->traits & OPTION_REPEATS))
		add_data(&server->data, "repeats");
	if (strcmp(words[0], "output") != 0)
		return NULL;
	if (strcmp(options.output, "-") == 0 || is_pipe(options.output))
		return error_advise(error_new("%s is a pipe, and reports read the profile back",
					      options.output),
				    "Name a file: coz output FILE");
	return profile_file_open(options.output, &file);
}

static struct error *check_key(const struct search *search, struct module *module, const char *key)
{
	EACH (match, &search->matches) {
		AUTO_FREE operation_list operations = { 0 };

		TRY(clause_compile(
			"key", key, search->location.text,
			clauses_viewpoint(&(struct clauses){ .key = key },
					  (struct viewpoint){ module, match->address,
							      match->source.function.name }),
			&operations));
	}
	return NULL;
}

/* PROGRAM LOCATION PURPOSE LOAD KEY FOUND: whether the program has it, or may once it runs. FOUND
 * is not empty if GDB has found it, perhaps in a library. */
struct error *check_location(struct server *server, char *const *words, size_t count)
{
	AUTO(module_close_at) struct module *module = NULL;
	AUTO(search_clear)
	struct search search = { .purpose = strcmp(words[2], "point") == 0 ? FOR_POINT :
									     FOR_EXPERIMENT };
	struct error *error =
		location_parse(words[1], &search.location) ?: module_open(words[0], &module);

	/* We cannot judge it, so GDB's word stands. */
	if (error) {
		error_free(error);
		return NULL;
	}

	const char *key = count > 4 && *words[4] ? words[4] : NULL;

	TRY(point_request_check(
		&(struct point_request){ .location = search.location, .clauses.key = key }));
	/* Only a JVM that runs can tell. */
	if (location_is_only_java(&search.location) || module_is_java_launcher(module))
		return NULL;
	search_module(&search, module, false);
	if (key && search.location.kind != LOCATION_ADDRESS)
		TRY(check_key(&search, module, key));
	if (search.found || (count > 5 && *words[5]) ||
	    (search.location.function && module_imports(module, search.location.function)))
		return NULL;
	error = search_explain_failure(&search);
	if (!search_may_succeed_later(&search) ||
	    !(module_may_load_more(module) || module_needs_own_libraries(module) ||
	      (count > 3 && *words[3])))
		return error;
	say(&server->reply, error_advise(error, "It stays pending, in case a library has it."));
	return NULL;
}

/* PROGRAM, then the present value of each variable: gives their names and new values. For the bare
 * runtime there is only the first. */
struct error *prepare_launch(struct server *server, char *const *words, size_t count)
{
	TRY(program_check(words[0]));
	for (size_t i = 0;
	     i < (program_host(words[0]) == COZ_HOST_GLIBC ? COUNT_OF(segment_variables) : 1);
	     i++) {
		const char *present = NULL;

		for (size_t at = 1; at < count; at++)
			if (starts_with(words[at], segment_variables[i]) &&
			    words[at][strlen(segment_variables[i])] == '=')
				present = words[at] + strlen(segment_variables[i]) + 1;

		AUTO_FREE char *value = segment_variable_value(
			session_processes(server->session)->segment, i, present);

		add_data(&server->data, "%s", segment_variables[i]);
		add_data(&server->data, "%s", value);
	}
	return NULL;
}

/* BYTECODE ADDRESSES */
struct error *check_condition(struct server *server, char *const *words, size_t count)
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

/* PATH TEXT: records from a remote target. */
struct error *append_profile(struct server *server, char *const *words, size_t count)
{
	AUTO_CLOSE int file = -1;

	(void)server;
	(void)count;
	return profile_file_open(words[0], &file) ?: profile_file_append(file, words[0], words[1]);
}
