/* coz plot */
#include "cli/output.h"
#include "cli/viewing.h"

#include "lib/base/system.h"
#include "lib/report/report.h"
#include "runtime/abi.h"

static const char help[] =
	"Usage: coz plot [OPTIONS] [FILE...]\n\n"
	"Draws the profile as one HTML page, and opens it if there is a display.\n"
	"FILE defaults to " COZ_DEFAULT_PROFILE ". `coz diff -o PAGE` draws a change.\n\n"
	"  -o, --output PAGE    where to write it; default " DEFAULT_PAGE
	", and - is stdout\n" PAGE_HELP "  -i, --input FILE     the same as FILE\n"
	"  -t, --text           print what `coz report` does instead\n"
	"  -j, --json [X.json]  likewise as JSON, or write that to a file\n" METRIC_HELP
		VIEWING_HELP;

struct request {
	struct viewing viewing;
	name_list paths;
	struct page_request page;
	const char *json;
	bool wants_text;
};

static void request_clear(struct request *request)
{
	viewing_clear(&request->viewing);
	CLEAR(&request->paths);
}

static struct error *parse(int argc, char **argv, struct request *request)
{
	static const struct option table[] = {
		PAGE_OPTIONS,
		{ "input", required_argument, NULL, 'i' },
		{ "text", no_argument, NULL, 't' },
		{ "json", no_argument, NULL, 'j' },
		/* Coz's, which mean nothing here. */
		{ "verbose", no_argument, NULL, 'v' },
		{ "port", required_argument, NULL, 'p' },
		METRIC_OPTION,
		VIEWING_OPTIONS,
		{ 0 },
	};

	for (const char *name;;) {
		TRY(next_option(argc, argv, "o:i:tjvp:", table, &name));
		if (!name)
			break;
		TRY(usage_error(argv[0], viewing_set(&request->viewing, name)));
		if (IS_OPTION("input"))
			PUSH(&request->paths, optarg);
		page_request_set(&request->page, name);
		request->wants_text |= IS_OPTION("text");
	}
	for (char **word = argv + optind; *word; word++) {
		if (request->viewing.wants_json && !request->json && ends_with(*word, ".json") &&
		    !is_filled_profile(*word))
			request->json = *word;
		else
			PUSH(&request->paths, *word);
	}
	return NULL;
}

static struct error *write_json(const char *path, const struct analysis *analysis)
{
	AUTO_FREE char *before = read_small_file("%s", path);
	struct text json = { 0 };

	if (before && *before &&
	    !(starts_with(before, "{\n  \"version\": ") &&
	      strstr(before, "\n  \"experiments\": ") && strstr(before, "\n  \"results\": ")))
		return error_advise(
			error_new("%s holds something else, so coz will not replace it", path),
			"Choose another file.");
	report_json(analysis, text_stream(&json));

	AUTO_FREE char *text = text_finish(&json);

	return write_output("report", path, text, strlen(text));
}

static struct error *plot(const struct request *request)
{
	AUTO(profile_clear)
	struct profile profile = { .skips_addresses = true, .skips_stacks = true };
	struct analysis_options options = viewing_analysis(&request->viewing);

	options.with_tail = true;
	options.with_stacks = !request->viewing.wants_json && !request->wants_text;
	TRY(load_profiles(&profile, &request->paths));

	AUTO(analysis_clear)
	struct analysis analysis = analyse(&profile, options);
	AUTO(view_clear)
	struct view view = view_of(&analysis, stdout, request->viewing.source_folder);

	TRY(analysis_check_focus(&analysis, &request->viewing.focus));
	if (request->json)
		return write_json(request->json, &analysis);
	if (request->viewing.wants_json)
		report_json(&analysis, stdout);
	else if (request->wants_text)
		report_outline(&view);
	else
		return publish_page(&request->page, &view, NULL);
	return NULL;
}

int command_plot(int argc, char **argv)
{
	AUTO(request_clear) struct request request = { 0 };
	struct error *error = parse(argc, argv, &request);

	if (!error && request.viewing.wants_help)
		fputs(help, stdout);
	else if (!error)
		error = plot(&request);
	return viewing_status(error);
}
