/* coz report */
#include "cli/viewing.h"

#include "lib/report/report.h"
#include "runtime/abi.h"

static const char help[] =
	"Usage: coz report [OPTIONS] [FILE...]\n\n"
	"Says what is worth making faster. FILE defaults to " COZ_DEFAULT_PROFILE ".\n\n"
	"  --json, --csv        write JSON, or CSV\n"
	"  --by line|function|path|thread\n"
	"                       rank these, in place of the outline\n"
	"  --point NAME         only for this point; repeatable\n"
	"  --line FILE[:LINE]   only here; repeatable\n"
	"  --function NAME      only in this function; repeatable\n"
	"  --min-experiments N  only results with that many\n"
	"  -n, --top N          show N results for each point; 0 shows all\n" METRIC_HELP
		VIEWING_HELP;

static struct error *parse(int argc, char **argv, struct viewing *viewing, bool *wants_csv)
{
	static const struct option table[] = {
		{ "json", no_argument, NULL, 0 },
		{ "csv", no_argument, NULL, 0 },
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
		TRY(next_option(argc, argv, "n:", table, &name));
		if (!name)
			break;
		TRY(usage_error(argv[0], viewing_set(viewing, name)));
		*wants_csv |= IS_OPTION("csv");
	}
	if (*wants_csv && viewing->wants_json)
		return usage_error(argv[0],
				   error_advise(error_new("--json and --csv exclude each other"),
						"Choose one."));
	return NULL;
}

static struct error *report(int argc, char **argv)
{
	AUTO(profile_clear)
	struct profile profile = { .skips_addresses = true, .skips_stacks = true };
	AUTO(viewing_clear) struct viewing viewing = { 0 };
	AUTO_FREE name_list paths = { 0 };
	bool wants_csv = false;

	TRY(parse(argc, argv, &viewing, &wants_csv));
	if (viewing.wants_help) {
		fputs(help, stdout);
		return NULL;
	}
	add_operands(&paths, argv + optind);
	TRY(load_profiles(&profile, &paths));
	viewing.analysis.with_tail = !wants_csv && !filter_is_narrow(&viewing.filter);

	AUTO(analysis_clear)
	struct analysis analysis = analyse(&profile, viewing_analysis(&viewing));
	AUTO(view_clear) struct view view = view_of(&analysis, stdout, viewing.source_folder);
	const struct terminal notes = terminal_for(stderr);

	/* The table says how many it leaves out. */
	viewing.filter.top = wants_csv || viewing.wants_json ? viewing.top : 0;
	TRY(analysis_filter(&analysis, &viewing.filter));
	view.lists_all = filter_is_narrow(&viewing.filter);
	if (viewing.wants_json) {
		report_json(&analysis, stdout);
	} else if (wants_csv) {
		report_csv(&analysis, stdout);
		view_print_warnings(&view, &notes, true);
	} else if (!viewing.has_ranking && !viewing.top && !view.lists_all) {
		report_outline(&view);
	} else {
		report_table(&view, viewing.top);
	}
	return NULL;
}

int command_report(int argc, char **argv)
{
	return viewing_status(report(argc, argv));
}
