/* coz report */
#include "cli/commands.h"

#include "lib/control/options.h"
#include "lib/report/report.h"

#include <limits.h>

static const char help[] =
	"Usage: coz report [OPTIONS] [FILE...]\n\n"
	"Ranks the lines that are worth making faster. FILE defaults to " DEFAULT_PROFILE ".\n\n"
	"  --json               write JSON\n"
	"  --by line|function   what to rank\n"
	"  -n, --top N          show N results for each point; 0 shows all\n"
	"  --all                count runs of every build, not only the newest\n"
	"  --since NANOSECONDS  leave out runs that started before this Unix time\n";

struct request {
	struct analysis_options analysis;
	bool wants_json, wants_help;
	long top;
};

static struct error *set_option(struct request *request, const char *name)
{
	long since;

	if (strcmp(name, "top") == 0)
		return parse_integer("count", optarg, 0, LONG_MAX, &request->top);
	if (strcmp(name, "since") == 0) {
		TRY(parse_integer("time", optarg, 0, LONG_MAX, &since));
		request->analysis.since = since;
	}
	if (strcmp(name, "by") == 0) {
		request->analysis.by_function = strcmp(optarg, "function") == 0;
		if (!request->analysis.by_function && strcmp(optarg, "line") != 0)
			return error_advise(error_new("cannot rank by \"%s\"", optarg),
					    "Choose line or function.");
	}
	request->analysis.all_builds |= strcmp(name, "all") == 0;
	request->wants_json |= strcmp(name, "json") == 0;
	request->wants_help |= strcmp(name, "help") == 0;
	return NULL;
}

static struct error *parse(int argc, char **argv, struct request *request)
{
	static const struct option table[] = {
		{ "json", no_argument, NULL, 0 },
		{ "all", no_argument, NULL, 0 },
		{ "by", required_argument, NULL, 0 },
		{ "top", required_argument, NULL, 'n' },
		{ "since", required_argument, NULL, 0 },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};

	for (const char *name;;) {
		TRY(next_option(argc, argv, "n:", table, &name));
		if (!name)
			return NULL;
		TRY(usage_error(argv[0], set_option(request, name)));
	}
}

static struct error *load(struct profile *profile, char **paths)
{
	if (!*paths)
		return profile_read_file(profile, getenv("COZ_PROFILE") ?: DEFAULT_PROFILE);
	for (; *paths; paths++)
		TRY(profile_read_file(profile, *paths));
	return NULL;
}

int command_report(int argc, char **argv)
{
	AUTO(profile_clear) struct profile profile = { 0 };
	struct request request = { .top = DEFAULT_ROWS };
	struct error *error = parse(argc, argv, &request);

	if (!error && request.wants_help) {
		fputs(help, stdout);
		return finish_output();
	}
	if (error || (error = load(&profile, argv + optind)))
		return error_exit_status(error);

	AUTO(analysis_clear) struct analysis analysis = analyse(&profile, request.analysis);
	const struct terminal terminal = terminal_for(stdout);

	if (request.wants_json)
		report_json(&analysis, stdout);
	else
		report_table(&analysis, request.top ? (size_t)request.top : SIZE_MAX, &terminal);
	return finish_output();
}
