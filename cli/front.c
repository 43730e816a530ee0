#include "cli/front.h"

#include "lib/base/system.h"
#include "lib/report/report.h"
#include "runtime/abi.h"

void print_run_options(bool starts_program)
{
	printf("What to measure:\n"
	       "  -p, --progress [NAME=]LOC     count throughput here; repeatable\n"
	       "  --begin [NAME=]LOC, --end [NAME=]LOC\n"
	       "                                measure the latency between two places\n"
	       "%s"
	       "  --load COMMAND                run a client on the same virtual clock\n\n"
	       "What to test:\n"
	       "  -b, --binary-scope PATTERN    these files; %% is the wildcard; default MAIN\n"
	       "  -s, --source-scope PATTERN    these sources; default all but system headers\n"
	       "  --fixed-line FILE:LINE        only this line; repeatable\n"
	       "  --fixed-function NAME         only this function; repeatable\n"
	       "  --fixed-speedup 0..100        only this speedup, between baselines\n\n"
	       "When:\n"
	       "  --wait DURATION               start experiments after this long\n"
	       "  --duration DURATION           then stop after this long\n"
	       "  --until-settled               stop when the ranking is sure\n"
	       "%s\n"
	       "How:\n"
	       "  -o, --output FILE             append to this profile; default " COZ_DEFAULT_PROFILE
	       "\n"
	       "  --max-slowdown FACTOR         bound what pauses may cost; default 4\n"
	       "  --sampler perf|timer          force a sampler\n"
	       "  --count-by patch|hardware|trap\n"
	       "                                count points by nothing cheaper\n"
	       "  --seed N                      repeat a sequence of choices\n"
	       "  -q, --quiet, -v, --verbose    say less, or more\n",
	       starts_program ? "  --end-to-end                  measure the whole execution\n" :
				"",
	       starts_program ? "  --repeat N                    run the command N times\n" : "");
}

void list_locations(const struct controller *controller)
{
	EACH (marker, &controller->markers.list) {
		const struct location *location = &marker->search.location;
		AUTO_FREE char *typed_line = text_format(":%d", location->line);

		if (!marker->place || (!marker->request && controller->options.fixed_by_chance) ||
		    (controller->options.verbosity < 1 &&
		     (controller->options.verbosity < 0 ||
		      (location->kind == LOCATION_LINE && ends_with(marker->place, typed_line)))))
			continue;

		AUTO_FREE char *line =
			marker->request && controller->options.verbosity > 0 ?
				text_format("coz: %s is at %s, counted by %s", location->text,
					    marker->place,
					    mechanism_name(marker->point->mechanism)) :
				text_format("coz: %s is at %s", location->text, marker->place);

		text_print(stderr, line);
		fputc('\n', stderr);
	}
}

void show_report(const struct controller *controller)
{
	const char *path = controller->options.output;
	AUTO(profile_clear) struct profile file = { .skips_addresses = true, .skips_stacks = true };
	const struct profile *profile = &controller->recorder.profile;

	/* The file adds earlier runs, if it can be read back. */
	if (!controller->recorder.has_gaps && is_regular_file(path)) {
		struct error *error = profile_read_file(&file, path);

		if (error)
			error_exit_status(error);
		else if (table_get(&file.run_index, KEY(name_of(controller->recorder.run)), 0))
			profile = &file;
	}

	AUTO(analysis_clear)
	struct analysis analysis = analyse(profile, (struct analysis_options){ 0 });
	AUTO(view_clear) struct view view = view_of(&analysis, stderr, NULL);

	setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
	if (controller->options.verbosity >= 0) {
		fputc('\n', stderr);
		report_table(&view, 0);
	} else if (analysis.experiments == 0) {
		view_print_warnings(&view, &view.terminal, true);
	}
	fflush(stderr);
}

void show_notice(struct controller *controller, struct status_line *line)
{
	if (controller->notice && controller->options.verbosity >= 0) {
		status_line_erase(line);
		error_print(controller->notice, stderr);
	}
	error_free(controller->notice);
	controller->notice = NULL;
}
