/* coz prof */
#include "cli/viewing.h"

#include "cli/background.h"
#include "cli/supervise.h"
#include "lib/base/clock.h"
#include "lib/profile/file.h"
#include "lib/report/time_table.h"
#include "runtime/abi.h"

#include <sys/stat.h>

enum { USUAL_ROWS = 40 };

static const char help[] =
	"Usage: coz prof [OPTIONS] [COMMAND... | FILE...]\n\n"
	"Shows where the CPU time goes. It needs no progress point and makes no experiments.\n"
	"Without a command it shows the profile so far, by default " COZ_DEFAULT_PROFILE ".\n\n"
	"  -l, --lines          by line; the default\n"
	"  -f, --functions      by function\n"
	"  -n, --names          with the files' whole names\n"
	"  -v, --zeros          with the rows that took no time\n"
	"  -m, --module MODULE  only this binary, by name or path; repeatable\n"
	"  -e, --executable     only the command's own executable\n"
	"  -s, --interval MS    sample this often; default 1\n"
	"  -b, --background     start the command in the background, and return\n"
	"  -o, --output FILE    the profile to append to, or to show\n"
	"  --folded, --json     write stacks for a flame graph, or JSON\n"
	"  --top N              show N rows; 0 shows all\n" VIEWING_HELP;

struct request {
	struct viewing viewing;
	struct time_request times;
	const char *output;
	uint64_t period;
	bool in_background, with_files, with_zeros, wants_folded;
};

static void request_clear(struct request *request)
{
	viewing_clear(&request->viewing);
	CLEAR(&request->times.modules);
}

static struct error *set_period(struct request *request, const char *text)
{
	char *end;
	const double milliseconds = strtod(text, &end);

	if ((*end && strcmp(end, "ms") != 0) || !(milliseconds >= 0.1 && milliseconds <= 1000))
		return error_advise(error_new("\"%s\" is not a valid interval", text),
				    "Give milliseconds, from 0.1 to 1000.");
	request->period = (uint64_t)(milliseconds * MILLISECOND);
	return NULL;
}

static struct error *set_option(struct request *request, const char *name)
{
	if (IS_OPTION("interval"))
		return set_period(request, optarg);
	if (IS_OPTION("lines") || IS_OPTION("functions"))
		request->times.by = IS_OPTION("functions") ? SUBJECT_FUNCTION : SUBJECT_LINE;
	if (IS_OPTION("module"))
		PUSH(&request->times.modules, optarg);
	if (IS_OPTION("output"))
		request->output = optarg;
	request->times.programs_only |= IS_OPTION("executable");
	request->in_background |= IS_OPTION("background");
	request->with_files |= IS_OPTION("names");
	request->with_zeros |= IS_OPTION("zeros");
	request->wants_folded |= IS_OPTION("folded");
	return viewing_set(&request->viewing, name);
}

/* Leaves `optind` at the operands. */
static struct error *parse(int argc, char **argv, struct request *request)
{
	static const struct option table[] = {
		{ "lines", no_argument, NULL, 'l' },
		{ "functions", no_argument, NULL, 'f' },
		{ "names", no_argument, NULL, 'n' },
		{ "zeros", no_argument, NULL, 'v' },
		{ "module", required_argument, NULL, 'm' },
		{ "executable", no_argument, NULL, 'e' },
		{ "interval", required_argument, NULL, 's' },
		{ "background", no_argument, NULL, 'b' },
		{ "output", required_argument, NULL, 'o' },
		{ "folded", no_argument, NULL, 0 },
		{ "json", no_argument, NULL, 0 },
		{ "top", required_argument, NULL, 0 },
		VIEWING_OPTIONS,
		{ 0 },
	};

	for (const char *name; optind < argc && strcmp(argv[optind], "---") != 0;) {
		TRY(next_option(argc, argv, "+lfnvm:es:bo:", table, &name));
		if (!name)
			return NULL;
		TRY(usage_error(argv[0], set_option(request, name)));
	}
	optind += optind < argc;
	return NULL;
}

static void explain_gaps(const struct times *times, struct view *view)
{
	if (times->samples == 0)
		view_warn(
			view, "no-samples",
			"The profile holds no samples.\nThey are taken only while a program uses the CPU. `coz prof COMMAND` adds some.");
	else if (times->rows.count == 0)
		view_warn(view, "no-samples",
			  "No sample fell in the command's own executable.\nLeave -e out.");
	if (times->lacks_functions)
		view_warn(
			view, "no-functions",
			"The profile names no functions, so its lines are summed by file.\nUse -l.");
}

static struct error *show(struct profile *profile, const struct request *request)
{
	const struct viewing *viewing = &request->viewing;
	AUTO(analysis_clear) struct analysis analysis = analyse(profile, viewing_analysis(viewing));
	AUTO(view_clear) struct view view = view_of(&analysis, stdout, viewing->source_folder);
	AUTO(times_clear) struct times times = { &analysis, .request = &request->times };
	const struct terminal notes = terminal_for(stderr);

	TRY(analysis_check_focus(&analysis, &viewing->focus));
	profile_list_times(profile, &viewing->focus);
	TRY(times_add_up(&times));
	explain_gaps(&times, &view);
	if (request->with_zeros)
		times_add_zeros(&times, &view);
	times_sort(&times);
	if (viewing->wants_json && !request->wants_folded) {
		times_json(&times, &view, viewing->top ?: ALL_ROWS);
		return NULL;
	}
	if (request->wants_folded)
		times_folded(&times, stdout);
	else
		times_table(&times, &view,
			    viewing->top		?:
				    request->with_zeros ? ALL_ROWS :
							  USUAL_ROWS,
			    request->with_files);
	view_print_warnings(&view, &notes, false);
	return NULL;
}

static struct error *show_files(const struct request *request, char *const *words)
{
	AUTO(profile_clear) struct profile profile = { .skips_stacks = !request->wants_folded };
	AUTO_FREE name_list paths = { 0 };

	if (request->output)
		PUSH(&paths, request->output);
	add_operands(&paths, words);
	TRY(load_profiles(&profile, &paths));
	return show(&profile, request);
}

static struct error *profile_command(struct request *request, char *const *words, int *status)
{
	AUTO(options_clear) struct options options = options_default();
	struct session *session;

	options.output = name_of(request->output ?: default_profile());
	if (strcmp(options.output, "-") == 0)
		return usage_error(
			"prof",
			error_advise(
				error_new("the profile cannot go to standard output"),
				"Name a file. --folded and --json print their results there."));
	options.times_only = true;
	options.period = request->period ?: MILLISECOND;
	options.verbosity = request->in_background ? -1 : 0;
	EACH (module, &request->times.modules)
		PUSH(&options.modules, *module);
	if (request->in_background)
		TRY(background_enter(options.output));
	TRY(session_create(false, NULL, &session));

	struct error *error = supervise(session, &options, words,
					request->in_background ? background_started : NULL, status);

	/* As any filter does, end quietly once the reader has had enough. */
	signal(SIGPIPE, SIG_DFL);
	if (!error && !request->in_background)
		error = show(&session_recorder(session)->profile, request);
	session_destroy(session);
	return error;
}

static bool names_a_profile(const char *word)
{
	struct stat status;

	if (strcmp(word, "-") == 0 || ends_with(word, ".coz"))
		return true;
	if (stat(word, &status) != 0 || S_ISDIR(status.st_mode))
		return false;
	return !S_ISREG(status.st_mode) ||
	       (is_profile_file(word) && (status.st_size || !(status.st_mode & S_IXUSR)));
}

int command_prof(int argc, char **argv)
{
	AUTO(request_clear)
	struct request request = { .viewing.analysis.with_time_profiles = true };
	struct error *error = parse(argc, argv, &request);
	char *const *words = argv + optind;
	int status = 0;

	if (!error && request.viewing.wants_help)
		fputs(help, stdout);
	else if (!error && (!*words || names_a_profile(*words)))
		error = show_files(&request, words);
	else if (!error)
		error = profile_command(&request, words, &status);
	if (error)
		background_fail(error);
	/* The plug-in would take the command's status for a failure of ours. */
	if (status && getenv(COZ_VIEW_VARIABLE)) {
		printf("The command ended with status %d.\n", status);
		status = 0;
	}
	return viewing_status(error) ?: status;
}
