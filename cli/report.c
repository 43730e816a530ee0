/* coz report */
#include "cli/output.h"
#include "cli/viewing.h"

#include "lib/base/system.h"
#include "lib/report/exports.h"
#include "lib/report/report.h"
#include "runtime/abi.h"

static const char help[] =
	"Usage: coz report [OPTIONS] [FILE...]\n\n"
	"Says what is worth making faster. FILE defaults to " COZ_DEFAULT_PROFILE ".\n\n"
	"  --json, --csv        write JSON, or CSV\n"
	"  --format text|json|csv|markdown|pprof|folded\n"
	"                       the last two are stacks, for pprof and flame graph tools\n"
	"  -o, --output FILE    write it there\n"
	"  --by line|function|path|thread\n"
	"                       rank these, in place of the outline\n"
	"  --point NAME         only for this point; repeatable\n"
	"  --line FILE[:LINE]   only here; repeatable\n"
	"  --function NAME      only in this function; repeatable\n"
	"  --min-experiments N  only results with that many\n"
	"  -n, --top N          show N results for each point; 0 shows all\n" METRIC_HELP
		VIEWING_HELP;

enum format { FORMAT_TEXT, FORMAT_MARKDOWN, FORMAT_JSON, FORMAT_CSV, FORMAT_PPROF, FORMAT_FOLDED };

static const char *const formats[] = { "text", "markdown", "json", "csv", "pprof", "folded", NULL };

struct request {
	struct viewing viewing;
	name_list paths;
	enum format format;
	const char *format_option; /* as it was given, or NULL */
	const char *output;	   /* or NULL */
};

static void request_clear(struct request *request)
{
	viewing_clear(&request->viewing);
	CLEAR(&request->paths);
}

static bool is_of_stacks(enum format format)
{
	return format == FORMAT_PPROF || format == FORMAT_FOLDED;
}

static struct error *set_format(struct request *request, const char *prefix, const char *name)
{
	const enum format format = find_word(formats, name);
	AUTO_FREE char *option = text_format("%s%s", prefix, name);

	if (!formats[format])
		return error_advise(error_new("there is no format \"%s\"", name),
				    "Choose text, json, csv, markdown, pprof or folded.");
	if (request->format_option && format != request->format)
		return error_advise(
			error_new("%s and %s exclude each other", request->format_option, option),
			"Choose one.");
	request->format = format;
	request->format_option = name_of(option);
	return NULL;
}

static struct error *check_request(const struct request *request)
{
	const struct viewing *viewing = &request->viewing;

	if (is_of_stacks(request->format) &&
	    (viewing->has_ranking || viewing->top || filter_is_narrow(&viewing->filter)))
		return error_advise(error_new("%s writes whole stacks, and ranks nothing",
					      request->format_option),
				    "Narrow it with --point, --under, --thread or --exclude.");
	/* At GDB's prompt, all that a view prints is shown. */
	if (request->format == FORMAT_PPROF && !request->output && !viewing->wants_help &&
	    (isatty(STDOUT_FILENO) || getenv(COZ_VIEW_VARIABLE)))
		return error_advise(error_new("a pprof profile is not text"),
				    "Name a file for it: -o profile.pb.gz");
	return NULL;
}

static struct error *parse(int argc, char **argv, struct request *request)
{
	static const struct option table[] = {
		{ "json", no_argument, NULL, 0 },
		{ "csv", no_argument, NULL, 0 },
		{ "format", required_argument, NULL, 0 },
		{ "output", required_argument, NULL, 'o' },
		{ "by", required_argument, NULL, 0 },
		{ "point", required_argument, NULL, 0 },
		{ "line", required_argument, NULL, 0 },
		{ "function", required_argument, NULL, 0 },
		{ "min-experiments", required_argument, NULL, 0 },
		{ "top", required_argument, NULL, 'n' },
		METRIC_OPTION,
		VIEWING_OPTIONS,
		{ 0 },
	};

	for (const char *name;;) {
		TRY(next_option(argc, argv, "n:o:", table, &name));
		if (!name)
			break;
		TRY(usage_error(argv[0], viewing_set(&request->viewing, name)));
		if (IS_OPTION("json") || IS_OPTION("csv"))
			TRY(usage_error(argv[0], set_format(request, "--", name)));
		else if (IS_OPTION("format"))
			TRY(usage_error(argv[0], set_format(request, "--format ", optarg)));
		else if (IS_OPTION("output"))
			request->output = strcmp(optarg, "-") == 0 ? NULL : optarg;
	}
	add_operands(&request->paths, argv + optind);
	return usage_error(argv[0], check_request(request));
}

static struct error *write_report(const struct request *request, const struct analysis *analysis,
				  FILE *out)
{
	const struct viewing *viewing = &request->viewing;
	const struct terminal notes = terminal_for(stderr);
	AUTO(view_clear) struct view view = view_of(analysis, out, viewing->source_folder);

	view.lists_all = filter_is_narrow(&viewing->filter);
	view.terminal.has_colour &= out == stdout;
	if (request->format == FORMAT_MARKDOWN)
		view.terminal = terminal_for_markdown(out);
	switch (request->format) {
	case FORMAT_TEXT:
	case FORMAT_MARKDOWN:
		if (viewing->has_ranking || viewing->top || view.lists_all)
			report_table(&view, viewing->top);
		else
			report_outline(&view);
		return NULL;
	case FORMAT_JSON:
		report_json(analysis, out);
		return NULL;
	case FORMAT_CSV:
		report_csv(analysis, out);
		break;
	case FORMAT_PPROF:
		export_pprof(analysis, out);
		break;
	case FORMAT_FOLDED:
		TRY(export_folded(analysis, out));
		break;
	}
	view_print_warnings(&view, &notes, request->format == FORMAT_CSV || analysis->experiments);
	return NULL;
}

/* A slip such as `-o server.c` must lose nothing. */
static struct error *check_output(const struct request *request)
{
	static const char *const endings[] = {
		".txt", ".md", ".json", ".csv", ".pb.gz", ".folded"
	};
	const char *path = request->output, *ending = endings[request->format];

	if (is_filled_profile(path))
		return error_advise(error_new("%s is a profile, so coz will not replace it", path),
				    "Choose another file with -o.");
	if (!is_filled_file(path) || ends_with(path, ending))
		return NULL;
	return error_advise(
		error_new("%s may hold something else, so coz will not replace it", path),
		"Remove it first, or choose a name that ends in %s.", ending);
}

static struct error *save_report(const struct request *request, const struct analysis *analysis)
{
	TRY(check_output(request));

	struct text report = { 0 };
	struct error *error = write_report(request, analysis, text_stream(&report));
	const size_t size = ftell(text_stream(&report));
	AUTO_FREE char *bytes = text_finish(&report);

	return error ?: write_output("report", request->output, bytes, size);
}

static struct error *report(struct request *request)
{
	AUTO(profile_clear)
	struct profile profile = { .skips_addresses = true, .skips_stacks = true };
	struct viewing *viewing = &request->viewing;
	const enum format format = request->format;

	TRY(load_profiles(&profile, &request->paths));
	viewing->analysis.with_stacks = is_of_stacks(format);
	viewing->analysis.with_tail = format != FORMAT_CSV && !is_of_stacks(format) &&
				      !filter_is_narrow(&viewing->filter);

	AUTO(analysis_clear)
	struct analysis analysis = analyse(&profile, viewing_analysis(viewing));

	/* A table says how many it leaves out. */
	viewing->filter.top = format == FORMAT_JSON || format == FORMAT_CSV ? viewing->top : 0;
	TRY(analysis_filter(&analysis, &viewing->filter));
	return request->output ? save_report(request, &analysis) :
				 write_report(request, &analysis, stdout);
}

int command_report(int argc, char **argv)
{
	AUTO(request_clear) struct request request = { 0 };
	struct error *error = parse(argc, argv, &request);

	if (!error && request.viewing.wants_help)
		fputs(help, stdout);
	else if (!error)
		error = report(&request);
	return viewing_status(error);
}
