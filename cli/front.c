#include "cli/front.h"

#include "cli/commands.h"
#include "lib/base/system.h"
#include "lib/control/option_table.h"
#include "lib/report/report.h"
#include "runtime/abi.h"

void print_run_options(bool starts_program)
{
	enum { USAGE_WIDTH = 30 };

	for (const struct run_option *option = run_options; option->name; option++) {
		if (option->heading)
			printf("%s%s:\n", option == run_options ? "" : "\n", option->heading);
		if (!option->help || (!starts_program && (option->traits & OPTION_STARTS_PROGRAM)))
			continue;

		AUTO_FREE char *letter = text_format("-%c, ", option->letter);
		AUTO_FREE char *usage = text_format("%s--%s %s", option->letter ? letter : "",
						    option->name, option->value ?: "");

		printf("  %-*s  %s%s\n", USAGE_WIDTH, usage, option->help,
		       option->traits & OPTION_REPEATS ? "; repeatable" : "");
	}
}

struct error *read_run_options(int argc, char **argv, bool before_command, struct options *options,
			       bool *wants_help)
{
	AUTO_FREE VECTOR(struct option) table = { 0 };
	struct text text = { 0 };

	fputs(before_command ? "+" : "", text_stream(&text));
	for (const struct run_option *option = run_options; option->name; option++) {
		PUSH(&table,
		     (struct option){ option->name, option->value ? required_argument : no_argument,
				      NULL, option->letter });
		if (option->letter)
			fprintf(text_stream(&text), "%c%s", option->letter,
				option->value ? ":" : "");
	}
	PUSH(&table, (struct option){ 0 });

	AUTO_FREE char *letters = text_finish(&text);

	while (!before_command || (optind < argc && strcmp(argv[optind], "---") != 0)) {
		const char *name;

		TRY(next_option(argc, argv, letters, table.items, &name));
		if (!name)
			return NULL;
		*wants_help |= IS_OPTION("help");
		TRY(options_set(options, name, optarg));
	}
	optind += optind < argc;
	return NULL;
}

void list_locations(const struct session *session)
{
	EACH (marker, &session_markers(session)->list) {
		const struct location *location = &marker->search.location;
		AUTO_FREE char *typed_line = text_format(":%d", location->line);

		if (!marker->place ||
		    (!marker->request && session_options(session)->fixed_by_chance) ||
		    (session_options(session)->verbosity < 1 &&
		     (session_options(session)->verbosity < 0 ||
		      (location->kind == LOCATION_LINE && ends_with(marker->place, typed_line)))))
			continue;

		AUTO_FREE char *line =
			marker->request && session_options(session)->verbosity > 0 ?
				text_format("coz: %s is at %s, counted by %s", location->text,
					    marker->place,
					    mechanism_name(marker->point->mechanism)) :
				text_format("coz: %s is at %s", location->text, marker->place);

		text_print(stderr, line);
		fputc('\n', stderr);
	}
}

void print_report(const struct options *options, const struct recorder *recorder)
{
	const char *path = options->output;
	AUTO(profile_clear) struct profile file = { .skips_addresses = true, .skips_stacks = true };
	const struct profile *profile = &recorder->profile;

	/* The file adds earlier runs, if it can be read back. */
	if (!recorder->has_gaps && is_regular_file(path)) {
		struct error *error = profile_read_file(&file, path);

		if (error)
			error_exit_status(error);
		else if (table_get(&file.run_index, KEY(name_of(recorder->run)), 0))
			profile = &file;
	}

	AUTO(analysis_clear)
	struct analysis analysis = analyse(profile, (struct analysis_options){ .with_tail = true });
	AUTO(view_clear) struct view view = view_of(&analysis, stderr, NULL);

	setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
	if (options->verbosity >= 0) {
		fputc('\n', stderr);
		report_outline(&view);
	} else if (analysis.experiments == 0) {
		view_print_warnings(&view, &view.terminal, true);
	}
	fflush(stderr);
}

void show_report(struct session *session)
{
	if (!session_tell_gateway(session, MESSAGE_REPORT, "") && session_result(session))
		print_report(session_options(session), session_result(session));
}

char *join_words(char *const *words)
{
	struct text text = { 0 };

	for (char *const *word = words; *word; word++)
		fprintf(text_stream(&text), "%s%s", word == words ? "" : " ", *word);
	return text_finish(&text);
}

void show_notice(struct session *session, struct status_line *line)
{
	for (struct error *notice; (notice = session_take_notice(session)); error_free(notice)) {
		if (session_options(session)->verbosity >= 0) {
			status_line_erase(line);
			error_print(notice, stderr);
		}
	}
}
