/* coz run */
#include "cli/commands.h"

#include "cli/supervise.h"
#include "lib/base/system.h"
#include "lib/report/report.h"
#include "lib/symbols/program.h"

#include <sys/stat.h>

static const char help[] =
	"Usage: coz run [OPTIONS] --- COMMAND...\n\n"
	"Profiles a command and its descendants, then ranks the lines worth making faster.\n"
	"LOC is FILE:LINE, a function or *ADDRESS. A DURATION is like 500ms, 20s or 2m.\n\n"
	"What to measure:\n"
	"  -p, --progress [NAME=]LOC     count throughput here; repeatable\n"
	"  --begin [NAME=]LOC, --end [NAME=]LOC\n"
	"                                measure the latency between two places\n"
	"  --end-to-end                  measure the whole execution\n"
	"  --load COMMAND                run a client on the same virtual clock\n\n"
	"What to test:\n"
	"  -b, --binary-scope PATTERN    these files; % is the wildcard; default MAIN\n"
	"  -s, --source-scope PATTERN    these sources; default all but system headers\n"
	"  --fixed-line FILE:LINE        only this line; repeatable\n"
	"  --fixed-function NAME         only this function; repeatable\n"
	"  --fixed-speedup 0..100        only this speedup, between baselines\n\n"
	"When:\n"
	"  --wait DURATION               start experiments after this long\n"
	"  --duration DURATION           then stop after this long\n"
	"  --until-settled               stop when the ranking is sure\n"
	"  --repeat N                    run the command N times\n\n"
	"How:\n"
	"  -o, --output FILE             append to this profile; default " DEFAULT_PROFILE "\n"
	"  --max-slowdown FACTOR         bound what pauses may cost; default 4\n"
	"  --sampler perf|timer          force a sampler\n"
	"  --count-by hardware|trap      do not patch points\n"
	"  --seed N                      repeat a sequence of choices\n"
	"  -q, --quiet, -v, --verbose    say less, or more\n";

/* Leaves `optind` at the command. */
static struct error *parse(int argc, char **argv, struct options *options, bool *wants_help)
{
	const char *name;

	while (optind < argc && strcmp(argv[optind], "---") != 0) {
		TRY(next_option(argc, argv, "+" RUN_SHORT_OPTIONS, run_option_table, &name));
		if (!name)
			return NULL;
		*wants_help |= strcmp(name, "help") == 0;
		TRY(options_set(options, name, optarg));
	}
	optind += optind < argc;
	return NULL;
}

static char *join_words(char *const *words)
{
	struct text text = { 0 };

	for (char *const *word = words; *word; word++)
		fprintf(text_stream(&text), "%s%s", word == words ? "" : " ", *word);
	return text_finish(&text);
}

static void show_report(const struct controller *controller)
{
	const char *path = controller->options.output;
	const struct terminal terminal = terminal_for(stderr);
	AUTO(profile_clear) struct profile file = { 0 };
	const struct profile *profile = &controller->recorder.profile;
	struct stat status;

	/* The file adds earlier runs, if it can be read back. */
	if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
		struct error *error = profile_read_file(&file, path);

		if (error)
			error_exit_status(error);
		else if (table_get(&file.run_index, KEY(name_of(controller->recorder.run)), 0))
			profile = &file;
	}

	AUTO(analysis_clear)
	struct analysis analysis = analyse(profile, (struct analysis_options){ 0 });

	setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
	if (controller->options.verbosity >= 0) {
		fputc('\n', stderr);
		report_table(&analysis, DEFAULT_ROWS, &terminal);
	} else if (analysis.experiments == 0) {
		report_warnings(&analysis, &terminal);
	}
	fflush(stderr);
}

static struct error *profile_command(struct options *options, char *const *words, int *status)
{
	AUTO_FREE char *path = NULL;
	AUTO_FREE char *command = join_words(words);
	struct controller *controller;

	if (!words[0])
		return error_advise(error_new("there is no command to run"),
				    "Put it after the options: coz run -p FUNCTION --- ./program");
	TRY(find_command(words[0], &path));
	TRY(program_check(path));
	TRY(controller_create(false, &controller));

	struct error *error = controller_begin_run(controller, options, command, 0) ?:
				      supervise(controller, path, words, status);

	if (!error)
		show_report(controller);
	controller_destroy(controller);
	return error;
}

int command_run(int argc, char **argv)
{
	AUTO(options_clear) struct options options = options_default();
	bool wants_help = false;
	struct error *error = parse(argc, argv, &options, &wants_help);
	int status = 0;

	if (!error && wants_help) {
		fputs(help, stdout);
		return finish_output();
	}
	if (!error && !(error = profile_command(&options, argv + optind, &status)))
		return status;
	/* Every lower status is the program's own. */
	if (error->status < STATUS_CANNOT_START)
		error->status = STATUS_CANNOT_START;
	return error_exit_status(error);
}
