/* coz diff */
#include "cli/output.h"
#include "cli/viewing.h"

#include "lib/report/difference.h"
#include "runtime/abi.h"

enum { USUAL_ROWS = 5 };

static const char help[] =
	"Usage: coz diff [OPTIONS] BEFORE AFTER\n"
	"       coz diff [OPTIONS] [FILE]\n\n"
	"Shows how throughput and latency really changed, beside what BEFORE predicted.\n"
	"With one profile, by default " COZ_DEFAULT_PROFILE
	", it compares the last two builds in it.\n\n"
	"  --before FILE, --after FILE\n"
	"                       merge this file into that side; repeatable\n"
	"  --point NAME         only for this point of AFTER; repeatable\n"
	"  --by line|function   what to compare\n"
	"  -n, --top N          show N rows in each table; 0 shows all\n"
	"  --json               write JSON\n"
	"  -o, --output PAGE    draw it as a page like that of coz plot, and open it\n" PAGE_HELP
	"  --source-dir FOLDER  look for source files here first\n" METRIC_HELP FOCUS_HELP;

struct request {
	struct viewing viewing;
	struct page_request page;
	name_list before, after; /* `before` is empty if both sides are in one profile */
};

static void request_clear(struct request *request)
{
	viewing_clear(&request->viewing);
	CLEAR(&request->before);
	CLEAR(&request->after);
}

static struct error *take_operands(struct request *request, char *const *words, int count)
{
	const bool has_sides = request->before.count || request->after.count;

	if (count > 2 || (count == 1 && has_sides) ||
	    (count == 0 && !request->before.count != !request->after.count))
		return error_advise(
			error_new("there must be two sides to compare"),
			"Name BEFORE and AFTER. To merge more, add --before FILE or --after FILE.");
	if (count == 2)
		PUSH(&request->before, *words++);
	add_operands(&request->after, words);
	return NULL;
}

static struct error *parse(int argc, char **argv, struct request *request)
{
	static const struct option table[] = {
		{ "before", required_argument, NULL, 0 },
		{ "after", required_argument, NULL, 0 },
		{ "point", required_argument, NULL, 0 },
		{ "by", required_argument, NULL, 0 },
		{ "top", required_argument, NULL, 'n' },
		{ "json", no_argument, NULL, 0 },
		{ "source-dir", required_argument, NULL, 0 },
		PAGE_OPTIONS,
		METRIC_OPTION,
		FOCUS_OPTIONS,
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};

	for (const char *name;;) {
		TRY(next_option(argc, argv, "n:o:", table, &name));
		if (!name && request->viewing.analysis.by > SUBJECT_FUNCTION)
			return usage_error(
				argv[0],
				error_advise(
					error_new("only lines and functions can be compared"),
					"Choose --by line or --by function. --under and --thread narrow either."));
		if (!name && request->page.path && request->viewing.wants_json)
			return usage_error(
				argv[0],
				error_advise(error_new("--json and -o exclude each other"),
					     "-o writes a page. Send JSON to a file with >."));
		if (!name)
			return usage_error(argv[0],
					   take_operands(request, argv + optind, argc - optind));
		TRY(usage_error(argv[0], viewing_set(&request->viewing, name)));
		page_request_set(&request->page, name);
		if (IS_OPTION("before") || IS_OPTION("after"))
			PUSH(IS_OPTION("before") ? &request->before : &request->after, optarg);
	}
}

static struct error *check_experiments(const struct analysis *analysis, const name_list *paths)
{
	if (analysis->experiments && analysis->points.count)
		return NULL;
	return error_advise(error_new("%s holds no experiments%s",
				      paths->count ? paths->items[0] : default_profile(),
				      analysis->has_other_builds ? " of its newest build" : ""),
			    "Each side needs a `coz run` with a progress point.");
}

static struct error *show(const struct request *request, const struct analysis *before,
			  const struct analysis *after)
{
	const struct viewing *viewing = &request->viewing;
	AUTO(comparison_clear) struct comparison comparison = compare(before, after);
	AUTO(view_clear) struct view view = view_of(after, stdout, viewing->source_folder);

	if (comparison.points.count == 0)
		return error_advise(
			error_new("the two sides have no point in common"),
			"BEFORE has %s, and AFTER has %s. Give them the same name: -p NAME=LOCATION",
			before->points.items[0].point->name, after->points.items[0].point->name);
	difference_warn(&comparison, &view);
	if (request->page.path)
		return publish_page(&request->page, &view, &comparison);
	if (viewing->wants_json)
		difference_json(&comparison, &view);
	else
		difference_table(&comparison, &view, viewing->top ?: USUAL_ROWS);
	return NULL;
}

static struct error *diff(const struct request *request)
{
	AUTO(profile_clear)
	struct profile first = { .skips_addresses = true, .skips_stacks = true }, second = first;
	struct analysis_options options = viewing_analysis(&request->viewing);
	const bool is_one_file = request->before.count == 0;

	if (!is_one_file)
		TRY(load_profiles(&first, &request->before));
	TRY(load_profiles(&second, &request->after));

	options.with_stacks = options.with_tail = request->page.path;

	AUTO(analysis_clear) struct analysis after = analyse(&second, options);

	options.with_stacks = options.with_tail = false;
	TRY(check_experiments(&after, &request->after));
	TRY(analysis_filter(&after, &request->viewing.filter));
	options.build = is_one_file ? analysis_previous_build(&after) : NULL;
	if (is_one_file && !options.build)
		return usage_error(
			"diff",
			error_advise(
				error_new("the profile holds only one build of the program"),
				"Change it and profile it again, or name two files: coz diff BEFORE AFTER"));
	if (is_one_file)
		analysis_drop_warning(&after, "other-builds");

	AUTO(analysis_clear)
	struct analysis before = analyse(is_one_file ? &second : &first, options);

	TRY(check_experiments(&before, &request->before));
	return show(request, &before, &after);
}

int command_diff(int argc, char **argv)
{
	AUTO(request_clear) struct request request = { 0 };
	struct error *error = parse(argc, argv, &request);

	if (!error && request.viewing.wants_help)
		fputs(help, stdout);
	else if (!error)
		error = diff(&request);
	return viewing_status(error);
}
